"""What the evidence supports: the cheap judge, the cascade, the strong judge, or nothing yet."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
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


def verdict(passes: Passes, topic: Topic, info: CascadeInfo | None, live: Sequence[Routed]) -> Verdict | None:
    names, margin = topic[:3], passes.study.margin
    if info and passes.is_cascaded(topic):
        blank = Verdict(*names, "undecided", "incomplete", info.first, info.then, margin)
        return _with_cascade(
            passes, topic, blank, info, [row for row in live if row.unit.case.task == topic.task]
        )
    judges = cheap_to_strong(passes, topic)
    strong = judges[-1] if len(judges) > 1 else None
    found = (
        _alone(passes, topic, Verdict(*names, "undecided", "one_judge", cheap, strong, margin))
        for cheap in judges[:-1] or judges
    )
    # The cheapest that is good enough; failing that, the one that may yet prove to be.
    return min(found, key=lambda each: ("cheap", "undecided", "strong").index(each.use), default=None)


def _alone(passes: Passes, topic: Topic, blank: Verdict) -> Verdict:
    units = passes.units(topic, blank.cheap, blank.strong)
    if blank.strong not in passes.judges(topic) or not units:
        return replace(blank, reason="one_judge")
    if not all(unit.first and unit.then for unit in units):
        return replace(blank, reason="incomplete")
    trials = [_trial(unit, unit.first_decision) for unit in units if unit.gold]
    cheap, strong = (cost_per_case(passes, topic, judge) for judge in (blank.cheap, blank.strong or ""))
    saving = None if cheap is None or strong is None else tidy(1000 * (strong - cheap))
    found = _compared(replace(blank, saving_per_1000_usd=saving), topic, trials)
    return (
        replace(found, use="undecided", reason="costs_more")
        if found.use == "cheap" and (saving or 0) < 0
        else found
    )


def _trial(unit: Unit, candidate: str | None) -> Trial:
    return Trial(unit.gold or "", candidate, unit.then_decision, unit.family)


def _compared(blank: Verdict, topic: Topic, labelled: list[Trial]) -> Verdict:
    if not labelled:
        return replace(blank, reason="no_labels")
    # The candidate's failures count against it. The strong judge's must not count for it.
    trials = [trial for trial in labelled if trial.strong is not None]
    if not trials or len(labelled) - len(trials) > blank.margin * len(labelled):
        return replace(blank, reason="strong_fails", cases=len(labelled))
    shape = next(iter(topic.shapes.values()))
    two_sided = len(shape.labels) == 2
    # Where defects are rare, never flagging any is accurate. So each of two answers must hold by itself.
    parts = grouped(trials, lambda trial: trial.gold if two_sided else "")
    losses = [
        _loss(replace(blank, loss_among=gold or None), part, len(trials))
        for gold, part in sorted(parts.items())
    ]
    worse = [
        v for v in losses if v.loss_interval and v.loss_interval[0] > 0 and v.loss_interval[1] > v.margin
    ]
    worst = max(worse or losses, key=lambda verdict: verdict.loss_interval[1] if verdict.loss_interval else 1)
    needs = [verdict.more_cases for verdict in losses]
    worst = replace(worst, cases=len(trials), more_cases=None, reason="too_few_cases")
    if shape.type == "noul" and topic.question in topic.shapes:
        worst.loss_among = "yes" if worst.loss_among == "defect" else "no"
    candidate_tells, strong_tells = (_beats_guessing(trials, side) for side in ("candidate", "strong"))
    if not (candidate_tells or strong_tells):
        return replace(worst, reason="no_better_than_guessing")
    if worse and any(verdict.loss_interval and verdict.loss_interval[1] < 0 for verdict in losses):
        # Worse on one side and better on the other: the choice depends on which error costs more.
        return replace(worst, reason="different_errors")
    if worse:
        return replace(worst, use="strong", reason="worse") if strong_tells else worst
    if set(needs) == {0} and candidate_tells:
        return replace(worst, use="cheap", reason="within_margin")
    return replace(worst, more_cases=None if None in needs else max(filter(None, needs), default=None))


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
    policy, summary, alone = info.policy, info.live, _alone(passes, topic, blank)
    if policy and policy.bounds and policy.clear is policy.flag is policy.accept is None:
        lacking = max(bound.needed - bound.units for bound in policy.bounds.values())
        if lacking > 0:
            return replace(blank, reason="too_few_to_certify", more_cases=lacking)
        return _strong_if_it_holds(replace(blank, reason="nothing_certified"), alone, summary)
    if info.shadow:
        return alone
    if policy and all(row.route == "check" for row in live):
        return replace(blank, reason="no_cases")
    if policy is None or summary is None or summary.pending:
        return blank
    blank = replace(
        blank, about="cascade", cases=summary.cases, saving_per_1000_usd=summary.saving_per_1000_usd
    )
    if summary.undecided > blank.margin * summary.cases:
        return replace(blank, reason="strong_fails")
    saves = bool(summary.fewer_strong_calls) and (summary.saving is None or summary.saving > 0)
    if policy.kind == "pile" or policy.bounds:
        if _exceeds(policy, summary):
            return replace(blank, reason="bound_exceeded")
        if not saves:
            return _strong_if_it_holds(replace(blank, reason="no_saving"), alone, summary)
        return replace(blank, use="cascade", reason="certified" if policy.bounds else "certified_pile")
    strong = {unit.case.id: unit for unit in passes.units(topic, info.then or "", info.then)}
    trials = [
        _trial(strong[r.unit.case.id], r.decision) for r in live if r.unit.gold and r.unit.case.id in strong
    ]
    if alone.use == "cheap" or not (trials and saves):
        return alone
    found = _compared(blank, topic, trials)
    return replace(found, use="cascade") if found.use == "cheap" else found


def _strong_if_it_holds(blank: Verdict, alone: Verdict, summary: RoutingSummary | None) -> Verdict:
    """That a cascade fails says nothing for the strong judge, so its own results must not speak against it."""
    if alone.reason in ("no_better_than_guessing", "different_errors", "strong_fails"):
        return alone
    if summary and summary.undecided > blank.margin * summary.cases:
        return replace(blank, reason="strong_fails")
    if alone.reason in ("within_margin", "costs_more"):
        return replace(alone, use="undecided", reason="strong_no_better")
    return replace(blank, use="strong")


def _exceeds(policy: Policy, summary: RoutingSummary) -> bool:
    """Whether the evaluation cases show, beyond chance, a rate above the risk that was certified."""
    realised = ((summary.realised[name], bound.risk) for name, bound in policy.bounds.items())
    return any((found.family_interval or found.interval or (0, 1))[0] > risk for found, risk in realised)
