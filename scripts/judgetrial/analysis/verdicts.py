"""What the evidence supports: the cheap judge, the cascade, the strong judge, or nothing yet."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from judgetrial.analysis.article import CascadeInfo, RoutingSummary, Verdict
from judgetrial.analysis.measures import grouped, rate, tidy, tidy_interval
from judgetrial.analysis.passes import Passes, Topic
from judgetrial.analysis.trade_offs import cheap_to_strong, cost_per_case
from judgetrial.cascade.routing import Routed
from judgetrial.cascade.units import Unit
from judgetrial.policy import Policy
from judgetrial.stats.intervals import design_effect, tango

MOST_CASES = 10_000_000


class Trial(NamedTuple):
    """One labelled case, as a candidate and the strong judge decided it."""

    gold: str
    candidate: str | None
    strong: str | None
    cluster: str


def verdicts(passes: Passes, info: CascadeInfo | None, live: Sequence[Routed]) -> Iterator[Verdict]:
    for topic in passes.topics():
        if not passes.headline(topic.task):
            continue
        names, margin = topic[:3], passes.study.margin
        if info and passes.is_cascaded(topic):
            blank = Verdict(*names, "undecided", "incomplete", info.first, info.then, margin)
            yield _with_cascade(
                passes, topic, blank, info, [row for row in live if row.unit.case.task == topic.task]
            )
        elif judges := cheap_to_strong(passes, topic):
            strong = judges[-1] if len(judges) > 1 else None
            found = [
                _alone(passes, topic, Verdict(*names, "undecided", "one_judge", cheap, strong, margin))
                for cheap in judges[:-1] or judges
            ]
            # The cheapest that is good enough; failing that, the one that may yet prove to be.
            yield min(found, key=lambda verdict: ("cheap", "undecided", "strong").index(verdict.use))


def _alone(passes: Passes, topic: Topic, blank: Verdict) -> Verdict:
    units = passes.units(topic, blank.cheap, blank.strong)
    if blank.strong not in passes.judges(topic) or not units:
        return replace(blank, reason="one_judge")
    if not all(unit.first and unit.then for unit in units):
        return replace(blank, reason="incomplete")
    trials = [_trial(unit, unit.first_decision) for unit in units if unit.gold]
    cheap, strong = (cost_per_case(passes, topic, judge) for judge in (blank.cheap, blank.strong or ""))
    saving = None if cheap is None or strong is None else tidy(1000 * (strong - cheap))
    return _compared(replace(blank, saving_per_1000_usd=saving), topic, trials)


def _trial(unit: Unit, candidate: str | None) -> Trial:
    return Trial(unit.gold or "", candidate, unit.then_decision, unit.family)


def _compared(blank: Verdict, topic: Topic, trials: list[Trial]) -> Verdict:
    if not trials:
        return replace(blank, reason="no_labels")
    nouls = next(iter(topic.shapes.values())).type == "noul"
    # Where defects are rare, never flagging any is accurate. So each side of a yes/no must hold by itself.
    parts = grouped(trials, lambda trial: trial.gold if nouls else "")
    losses = [
        _loss(replace(blank, loss_among=gold or None), part, len(trials))
        for gold, part in sorted(parts.items())
    ]
    worse = [
        v for v in losses if v.loss_interval and v.loss_interval[0] > 0 and v.loss_interval[1] > v.margin
    ]
    worst = max(worse or losses, key=lambda verdict: verdict.loss_interval[1] if verdict.loss_interval else 1)
    needs = [verdict.more_cases for verdict in losses]
    worst = replace(worst, cases=len(trials), more_cases=None)
    if worst.loss_among and topic.question in topic.shapes:
        worst.loss_among = "yes" if worst.loss_among == "defect" else "no"
    if not any(_beats_guessing(trials, side) for side in ("candidate", "strong")):
        return replace(worst, reason="no_better_than_guessing")
    if worse and any(verdict.loss_interval and verdict.loss_interval[1] < 0 for verdict in losses):
        # Worse on one side and better on the other: the choice depends on which error costs more.
        return replace(worst, reason="different_errors")
    if worse:
        return (
            replace(worst, use="strong", reason="worse")
            if _beats_guessing(trials, "strong")
            else replace(worst, reason="too_few_cases")
        )
    if set(needs) == {0} and len(parts) == 1 + nouls:
        return replace(worst, use="cheap", reason="within_margin")
    return replace(
        worst,
        reason="too_few_cases",
        more_cases=None if None in needs else max(filter(None, needs), default=None),
    )


def _beats_guessing(trials: list[Trial], side: str) -> bool:
    """Whether the judge is shown to tell labels apart: its recalls add up to more than a constant answer's 1."""
    parts = grouped(trials, lambda trial: trial.gold)
    if len(parts) == 2:
        recalls = [rate((getattr(t, side) == gold, t.cluster) for t in part) for gold, part in parts.items()]
        return sum((r.family_interval or r.interval or (0, 1))[0] for r in recalls) > 1
    accuracy = rate((getattr(trial, side) == trial.gold, trial.cluster) for trial in trials)
    commonest = max(Counter(trial.gold for trial in trials).values()) / len(trials)
    return (accuracy.family_interval or accuracy.interval or (0, 1))[0] > commonest


def _loss(blank: Verdict, trials: list[Trial], all_cases: int) -> Verdict:
    losses = [(trial.strong == trial.gold) - (trial.candidate == trial.gold) for trial in trials]
    effect = design_effect(losses, [trial.cluster for trial in trials])

    def interval(cases: int) -> tuple[float, float]:
        scale = cases / all_cases / effect
        return tango(losses.count(1) * scale, losses.count(-1) * scale, len(losses) * scale)

    sizes = range(all_cases, MOST_CASES)
    more = bisect_left(sizes, True, key=lambda cases: interval(cases)[1] <= blank.margin)
    loss, bounds = tidy(sum(losses) / len(losses)), tidy_interval(interval(all_cases))
    return replace(blank, loss=loss, loss_interval=bounds, more_cases=more if more < len(sizes) else None)


def _with_cascade(
    passes: Passes, topic: Topic, blank: Verdict, info: CascadeInfo, live: list[Routed]
) -> Verdict:
    policy, summary = info.policy, info.live
    if policy and policy.bounds and policy.clear is policy.flag is policy.accept is None:
        lacking = max(bound.needed - bound.units for bound in policy.bounds.values())
        if lacking > 0:
            return replace(blank, reason="too_few_to_certify", more_cases=lacking)
        return replace(blank, use="strong", reason="nothing_certified")
    if info.shadow:
        return _alone(passes, topic, blank)
    if policy is None or summary is None or summary.pending:
        return blank
    blank = replace(blank, cases=summary.cases, saving_per_1000_usd=summary.saving_per_1000_usd)
    saves = bool(summary.fewer_strong_calls) and (summary.saving is None or summary.saving > 0)
    if policy.kind == "pile" or policy.bounds:
        blank.about = "cascade"
        if _exceeds(policy, summary):
            return replace(blank, reason="bound_exceeded")
        if not saves:
            return replace(blank, use="strong", reason="no_saving")
        return replace(blank, use="cascade", reason="certified" if policy.bounds else "certified_pile")
    alone = _alone(passes, topic, replace(blank, saving_per_1000_usd=None))
    strong = {unit.case.id: unit for unit in passes.units(topic, info.then or "", info.then)}
    trials = [
        _trial(strong[r.unit.case.id], r.decision) for r in live if r.unit.gold and r.unit.case.id in strong
    ]
    if alone.use == "cheap" or not trials:
        return alone
    if not saves and alone.use != "strong":
        return alone
    found = _compared(replace(blank, about="cascade"), topic, trials)
    if found.use == "cheap":
        return replace(found, use="cascade") if saves else replace(found, use="strong", reason="no_saving")
    return found


def _exceeds(policy: Policy, summary: RoutingSummary) -> bool:
    """Whether the evaluation cases show, beyond chance, a rate above the risk that was certified."""
    realised = ((summary.realised[name], bound.risk) for name, bound in policy.bounds.items())
    return any((found.family_interval or found.interval or (0, 1))[0] > risk for found, risk in realised)
