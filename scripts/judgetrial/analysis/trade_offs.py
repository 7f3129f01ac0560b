"""Quality against escalation and cost: over all thresholds in hindsight, and as a fitted policy would get it."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from judgetrial.analysis.article import TradeOff, TradeOffPoint
from judgetrial.analysis.measures import mean, rate, tidy
from judgetrial.analysis.passes import Pass, Passes, Topic
from judgetrial.cascade.fitting import certify
from judgetrial.cascade.routing import route_all
from judgetrial.cascade.units import Unit
from judgetrial.inputs.cases.sampling import shuffled
from judgetrial.policy import Policy
from judgetrial.stats.intervals import Floats

FOLDS, MOST_POINTS = 5, 101
Flags = NDArray[np.bool_]


def cost_per_case(passes: Passes, topic: Topic, judge: str) -> float | None:
    responses = passes.responses.get(Pass(judge, topic.task, topic.condition), {}).values()
    costs = [found.cost_usd for found in responses if found.status == "ok"]
    return None if None in costs else mean(costs)


def cheap_to_strong(passes: Passes, topic: Topic) -> list[str]:
    """The cascade's two judges; else all, by cost where every cost is known, or as the study lists them."""
    cascade, judges = passes.study.cascade, passes.judges(topic)
    if cascade and cascade.then and {cascade.first, cascade.then} <= set(judges):
        return [cascade.first, cascade.then]
    costs = {judge: cost_per_case(passes, topic, judge) for judge in judges}
    return judges if None in costs.values() else sorted(judges, key=lambda judge: costs[judge] or 0)


def trade_offs(passes: Passes, topic: Topic, policy: Policy | None) -> Iterator[TradeOff]:
    def ranks(judge: str) -> bool:
        responses = passes.responses[Pass(judge, topic.task, topic.condition)].values()
        answers = (found.answers.get(name) for found in responses for name in topic.shapes)
        return any(answer and (answer.probabilities or answer.confidence is not None) for answer in answers)

    *cheaper, strong = cheap_to_strong(passes, topic) or [""]
    for cheap in cheaper:
        if ranks(cheap):
            yield from filter(None, [_trade_off(passes, topic, cheap, strong, policy)])
        elif ranks(strong):
            # Where only the dearer judge gives probabilities, it is the one that could go first.
            yield from filter(None, [_trade_off(passes, topic, strong, cheap, None)])


def _sureness(unit: Unit, name: str) -> float:
    """The decision's probability; or the vendor's confidence, where a recorded table has only that."""
    assert unit.first
    answer = unit.first.response.answers.get(name)
    if answer and answer.confidence is not None and not answer.probabilities:
        return answer.confidence
    return -1.0 if unit.first.signal.confidence is None else unit.first.signal.confidence


class _Table:
    """The two judges' results on the same cases, as arrays."""

    def __init__(self, topic: Topic, units: list[Unit], labelled: bool) -> None:
        truth = [unit.gold if labelled else unit.then_decision for unit in units]
        self.sure = np.array([_sureness(unit, next(iter(topic.shapes))) for unit in units])
        self.right, self.cost = [], []
        for side in ([u.first for u in units if u.first], [u.then for u in units if u.then]):
            self.right.append(np.array([s.signal.decision == t for s, t in zip(side, truth, strict=True)]))
            # A failed call's unknown cost should not blank the whole curve.
            costs = [
                s.response.cost_usd or (s.response.cost_usd if s.response.status == "ok" else 0) for s in side
            ]
            self.cost.append(np.array(costs, dtype=float))

    def point(self, threshold: float | None, escalated: Flags, right: Flags | None = None) -> TradeOffPoint:
        right = np.where(escalated, self.right[1], self.right[0]) if right is None else right
        cost = 1000 * (self.cost[0].sum() + self.cost[1][escalated].sum()) / len(escalated)
        return TradeOffPoint(
            threshold, tidy(escalated.mean()), tidy(right.mean()), None if np.isnan(cost) else tidy(cost)
        )

    def at(self, threshold: float) -> TradeOffPoint:
        return self.point(None if np.isinf(threshold) else float(threshold), self.sure < threshold)

    def thresholds(self, among: Flags) -> Floats:
        return np.append(np.unique(self.sure[among & (self.sure >= 0)]), np.inf)

    def matching(self, among: Flags, slack: float) -> float:
        """The lowest threshold at which, on these cases, the cascade is as good as the strong judge less the slack."""
        order = np.argsort(self.sure[among], kind="stable")
        loss = (self.right[1][among].astype(int) - self.right[0][among])[order]
        lost_from = np.append(np.cumsum(loss[::-1])[::-1], 0)
        thresholds = self.thresholds(among)
        good = lost_from[np.searchsorted(self.sure[among][order], thresholds)] <= slack * among.sum()
        return float(thresholds[np.argmax(good)])


def _trade_off(passes: Passes, topic: Topic, first: str, then: str, policy: Policy | None) -> TradeOff | None:
    study = passes.study
    units = [unit for unit in passes.units(topic, first, then) if unit.first and unit.then]
    labelled = any(unit.gold for unit in units)
    units = [unit for unit in units if (unit.gold if labelled else unit.then_decision)]
    table, everyone = _Table(topic, units, labelled), np.ones(len(units), dtype=bool)
    if not (table.sure >= 0).any():
        return None
    slack, thresholds = 0 if labelled else study.margin, table.thresholds(everyone)
    shown = thresholds[np.unique(np.linspace(0, len(thresholds) - 1, MOST_POINTS).round().astype(int))]
    certifying = (
        policy
        and study.cascade
        and study.cascade.policy.needs_dev_answers
        and passes.is_cascaded(topic)
        and labelled
    )
    found = TradeOff(
        *(first, then, topic.task, topic.question, topic.condition, len(units)),
        "accuracy" if labelled else "agreement",
        [table.at(threshold) for threshold in shown],
        table.at(table.matching(everyone, slack)),
        None,
        None,
        "certifying" if certifying else "matching",
    )
    families = shuffled({unit.family for unit in units}, study.seed)
    if len(families) < 2:
        return found
    fold_of = {family: i % FOLDS for i, family in enumerate(families)}
    folds = np.array([fold_of[unit.family] for unit in units])
    escalated, right = everyone.copy(), everyone.copy()
    for held in (folds == fold for fold in np.unique(folds)):
        if certifying and policy and study.cascade:
            fitted = certify(policy, study.cascade.policy, [units[i] for i in np.flatnonzero(~held)])
            rows = route_all(fitted, [units[i] for i in np.flatnonzero(held)], study.seed)
            escalated[held], right[held] = (
                [r.asks_strong for r in rows],
                [r.decision == r.unit.gold for r in rows],
            )
        else:
            escalated[held] = table.sure[held] < table.matching(~held, slack)
            right[held] = np.where(escalated, table.right[1], table.right[0])[held]
    found.cross_validated = table.point(None, escalated, right)
    found.cross_validated_quality = rate(zip(right, (unit.family for unit in units), strict=True))
    return found
