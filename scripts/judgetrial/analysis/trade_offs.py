"""Quality against escalation and cost: over all thresholds in hindsight, and as a fitted policy would get it."""

from collections.abc import Iterator

import msgspec
import numpy as np
import pandas as pd

from judgetrial.analysis.article.cascade import TradeOff, TradeOffPoint
from judgetrial.analysis.columns import places
from judgetrial.analysis.measures import mean_of_all, rate, side_costs, tidy
from judgetrial.analysis.scored_study import ScoredStudy, Topic
from judgetrial.common.frames import right_answers
from judgetrial.common.records import Shape
from judgetrial.inputs.cases.sampling import shuffled
from judgetrial.policies.base import PolicyKind
from judgetrial.policies.frozen import Policy
from judgetrial.scoring.cascade import route_cases
from judgetrial.scoring.fitting import fit_among
from judgetrial.scoring.label_sample import labels_look_chosen
from judgetrial.stats.intervals import Floats, Mask
from judgetrial.study.wordings import cheap_wordings

FOLDS, MOST_POINTS = 5, 101


def _cost_per_case(scored: ScoredStudy, topic: Topic, judge: str) -> float | None:
    """The mean cost of a judge's first-pass answers. None if any is unknown."""
    decisions = scored.decisions(topic, judge)
    return mean_of_all(decisions["cost_usd"][decisions["answered"]])


def _cheap_to_strong(scored: ScoredStudy, topic: Topic) -> list[str]:
    """The cascade's two judges; else all, by cost where every cost is known, with a named `reference` last."""
    cascade = scored.study.cascade
    judges = [judge for judge in scored.judges(topic) if judge not in scored.study.dev_only]
    if cascade and cascade.then and {cascade.first, cascade.then} <= set(judges):
        return [cascade.first, cascade.then]
    costs = {judge: _cost_per_case(scored, topic, judge) for judge in judges}
    if None not in costs.values():
        judges.sort(key=lambda judge: costs[judge] or 0)
    return sorted(judges, key=lambda judge: judge == scored.study.reference)


def trade_offs(scored: ScoredStudy, topic: Topic, policy: Policy | None) -> Iterator[TradeOff]:
    """A curve for each cheaper judge in front of the strongest."""

    def states_confidence(judge: str) -> bool:
        decisions = scored.decisions(topic, judge)
        return bool(decisions["confidence"].count() or decisions["vendor_confidence"].count())

    *cheaper, strong = _cheap_to_strong(scored, topic) or [""]
    for cheap in cheaper:
        curve = None
        if states_confidence(cheap):
            curve = _trade_off(scored, topic, cheap, strong, policy)
        elif states_confidence(strong):
            # Where only the dearer judge gives probabilities, it is the one that could go first.
            curve = _trade_off(scored, topic, strong, cheap, None)
        if curve:
            yield curve


class _Outcomes:
    """Two judges' results on the same cases, from which any threshold's quality and cost follow."""

    def __init__(self, cases: pd.DataFrame, truth: "pd.Series[str]", shape: Shape | None) -> None:
        # Below every threshold where the first judge gives no confidence.
        self.confidence = cases["vendor_confidence"].fillna(cases["confidence"]).fillna(-1.0).to_numpy()
        self.first_right = right_answers(cases["first_decision"], truth, shape).to_numpy()
        self.then_right = right_answers(cases["then_decision"], truth, shape).to_numpy()
        self.first_cost = side_costs(cases, "first").to_numpy()
        self.then_cost = side_costs(cases, "then").to_numpy()

    def right(self, escalated: Mask) -> Mask:
        """Whether each final answer is right when these cases are escalated."""
        return np.where(escalated, self.then_right, self.first_right)

    def point(self, threshold: float | None, escalated: Mask, right: Mask) -> TradeOffPoint:
        """The cost and quality when these cases are escalated, and those are right."""
        cost = 1000 * (self.first_cost.sum() + self.then_cost[escalated].sum()) / len(escalated)
        return TradeOffPoint(
            threshold, tidy(escalated.mean()), tidy(right.mean()), None if np.isnan(cost) else tidy(cost)
        )

    def at(self, threshold: float) -> TradeOffPoint:
        """The result of accepting the first judge's answers from this confidence up."""
        escalated = self.confidence < threshold
        return self.point(None if np.isinf(threshold) else float(threshold), escalated, self.right(escalated))

    def thresholds(self, among: Mask) -> Floats:
        """Every threshold that routes these cases differently. The last escalates them all."""
        return np.append(np.unique(self.confidence[among & (self.confidence >= 0)]), np.inf)

    def matching_threshold(self, among: Mask, slack: float) -> float:
        """The lowest threshold at which, on these cases, the cascade is as good as the strong judge less the slack."""
        order = np.argsort(self.confidence[among], kind="stable")
        loss = (self.then_right[among].astype(int) - self.first_right[among])[order]
        loss_from_here_up = np.append(np.cumsum(loss[::-1])[::-1], 0)
        thresholds = self.thresholds(among)
        positions = np.searchsorted(self.confidence[among][order], thresholds)
        return float(thresholds[np.argmax(loss_from_here_up[positions] <= slack * among.sum())])


def _trade_off(
    scored: ScoredStudy, topic: Topic, first: str, then: str, policy: Policy | None
) -> TradeOff | None:
    """The curve of one judge in front of another. None if the first states no confidence on these cases."""
    study, cases = scored.study, scored.compared(topic, first, then)
    cases = cases[cases["first_settled"] & cases["then_settled"]]
    # Labels that were chosen, in one split or over both, give no accuracy for all cases.
    labels_chosen = labels_look_chosen(cases) or bool(scored.chosen_splits[topic.key])
    labelled = bool(cases["gold"].notna().any()) and not labels_chosen
    truth = "gold" if labelled else "then_decision"
    cases = cases[cases[truth].notna()]
    outcomes = _Outcomes(cases, cases[truth], topic.questions.get(topic.name))
    everyone = np.ones(len(cases), dtype=bool)
    if not (outcomes.confidence >= 0).any():
        return None
    slack, thresholds = 0 if labelled else study.margin, outcomes.thresholds(everyone)
    shown = thresholds[np.unique(np.linspace(0, len(thresholds) - 1, MOST_POINTS).round().astype(int))]
    certifies = study.cascade and study.cascade.policy.needs_dev_answers and scored.is_cascaded(topic)
    certified_policy = policy if certifies and labelled else None
    curve = TradeOff(
        first=first,
        then=then,
        task=topic.task,
        question=topic.name,
        condition=topic.condition,
        cases=len(cases),
        quality="accuracy" if labelled else "agreement",
        hindsight=[outcomes.at(threshold) for threshold in shown],
        hindsight_best=outcomes.at(outcomes.matching_threshold(everyone, slack)),
        cross_validated=None,
        cross_validated_quality=None,
        fitted_by="certifying" if certified_policy else "matching",
    )
    families = shuffled(cases["family"].unique().tolist(), study.seed)
    if len(families) < 2:
        return curve
    folds = places(cases["family"], families) % FOLDS
    escalated, right = everyone.copy(), everyone.copy()
    for fold in np.unique(folds):
        held_out = folds == fold
        if certified_policy:
            routed = _route_held_out(scored, certified_policy, cases[~held_out], cases[held_out])
            escalated[held_out], right[held_out] = routed["asks_strong"], routed["right"]
        else:
            escalated[held_out] = outcomes.confidence[held_out] < outcomes.matching_threshold(
                ~held_out, slack
            )
            right[held_out] = outcomes.right(escalated)[held_out]
    curve.cross_validated = outcomes.point(None, escalated, right)
    curve.cross_validated_quality = rate(right, cases["family_code"])
    return curve


def _route_held_out(
    scored: ScoredStudy, policy: Policy, training: pd.DataFrame, held_out: pd.DataFrame
) -> pd.DataFrame:
    """Certify the study's policy afresh on some cases, and route the others with it."""
    settings = scored.study.cascade and scored.study.cascade.policy
    assert isinstance(settings, PolicyKind)
    refitted = msgspec.structs.replace(policy, bounds={})
    fit_among(cheap_wordings(scored.study), settings, refitted, training)
    return route_cases(refitted, held_out, scored.study.seed)
