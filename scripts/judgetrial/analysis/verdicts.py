"""What the evidence supports: the cheap judge, the cascade, the strong judge, or nothing yet."""

from bisect import bisect_left

import pandas as pd
from msgspec.structs import replace

from judgetrial.analysis.article.cascade import CascadeInfo, RoutingSummary
from judgetrial.analysis.article.verdict import Verdict
from judgetrial.analysis.measures import rate, tidy, tidy_interval
from judgetrial.analysis.scored_study import ScoredStudy, Topic
from judgetrial.analysis.trade_offs import cheap_to_strong, cost_per_case
from judgetrial.policies.frozen import Policy
from judgetrial.stats.intervals import design_effect, tango

MOST_CASES = 10_000_000


def verdict(
    scored: ScoredStudy, topic: Topic, info: CascadeInfo | None, live: pd.DataFrame | None
) -> Verdict | None:
    """What to use for one topic. `live` holds the cases as the cascade routed them."""
    names, margin = (topic.task, topic.name, topic.condition), scored.study.margin
    if info and live is not None and scored.is_cascaded(topic):
        blank = Verdict(*names, "undecided", "incomplete", info.first, info.then, margin)
        return _with_cascade(scored, topic, blank, info, live[live["task"] == topic.task])
    judges = cheap_to_strong(scored, topic)
    strong = judges[-1] if len(judges) > 1 else None
    outcome = (
        _alone(scored, topic, Verdict(*names, "undecided", "one_judge", cheap, strong, margin))
        for cheap in judges[:-1] or judges
    )
    # The cheapest that is good enough; failing that, the one that may yet prove to be.
    return min(outcome, key=lambda each: ("cheap", "undecided", "strong").index(each.use), default=None)


def _alone(scored: ScoredStudy, topic: Topic, blank: Verdict) -> Verdict:
    """Compare the cheap judge alone with the strong one."""
    cases = scored.compared(topic, blank.cheap, blank.strong)
    if blank.strong not in scored.judges(topic) or cases.empty:
        return replace(blank, reason="one_judge")
    if not (cases["first_settled"] & cases["then_settled"]).all():
        return replace(blank, reason="incomplete")
    trials = cases.assign(candidate=cases["first_decision"], strong=cases["then_decision"]).dropna(
        subset="gold"
    )
    cheap, strong = (cost_per_case(scored, topic, judge) for judge in (blank.cheap, blank.strong or ""))
    saving = None if cheap is None or strong is None else tidy(1000 * (strong - cheap))
    outcome = _compared(replace(blank, saving_per_1000_usd=saving), topic, trials)
    return (
        replace(outcome, use="undecided", reason="costs_more")
        if outcome.use == "cheap" and (saving or 0) < 0
        else outcome
    )


def _compared(blank: Verdict, topic: Topic, labelled: pd.DataFrame) -> Verdict:
    """Judge the `candidate` decisions about labelled cases against the `strong` ones."""
    if labelled.empty:
        return replace(blank, reason="no_labels")
    # The candidate's failures count against it. The strong judge's must not count for it.
    trials = labelled.dropna(subset="strong")
    if trials.empty or len(labelled) - len(trials) > blank.margin * len(labelled):
        return replace(blank, reason="strong_fails", cases=len(labelled))
    shape = next(iter(topic.questions.values()))
    two_sided = len(shape.labels) == 2
    # Where defects are rare, never flagging any is accurate. So each of two answers must hold by itself.
    parts = list(trials.groupby("gold")) if two_sided else [("", trials)]
    losses = [_loss(replace(blank, loss_among=str(gold) or None), part, len(trials)) for gold, part in parts]
    worse = [
        v for v in losses if v.loss_interval and v.loss_interval[0] > 0 and v.loss_interval[1] > v.margin
    ]
    worst = max(worse or losses, key=lambda verdict: verdict.loss_interval[1] if verdict.loss_interval else 1)
    needs = [verdict.more_cases for verdict in losses]
    worst = replace(worst, cases=len(trials), more_cases=None, reason="too_few_cases")
    if shape.type == "noul" and topic.name in topic.questions:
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


def _beats_guessing(trials: pd.DataFrame, side: str) -> bool:
    """Whether the judge is shown to tell labels apart: its recalls add up to more than a constant answer's 1."""
    right, families, labels = (
        trials[side] == trials["gold"],
        trials["family_code"],
        trials["gold"].value_counts(),
    )
    if len(labels) == 2:
        recalls = [rate(right, families, trials["gold"] == gold) for gold in labels.index]
        return sum((r.family_interval or r.interval or (0, 1))[0] for r in recalls) > 1
    accuracy = rate(right, families)
    return bool((accuracy.family_interval or accuracy.interval or (0, 1))[0] > labels.max() / len(trials))


def _loss(blank: Verdict, trials: pd.DataFrame, all_cases: int) -> Verdict:
    """Add the candidate's loss on these cases, and how many more cases would show it within the margin."""
    losses = (trials["strong"] == trials["gold"]).astype(int) - (trials["candidate"] == trials["gold"])
    effect = design_effect(losses, trials["family_code"])
    lost, gained = int((losses > 0).sum()), int((losses < 0).sum())

    def interval(cases: int) -> tuple[float, float]:
        scale = cases / all_cases / effect
        return tango(lost * scale, gained * scale, len(losses) * scale)

    sizes = range(all_cases, MOST_CASES)
    more = bisect_left(sizes, True, key=lambda cases: interval(cases)[1] <= blank.margin)
    loss, bounds = tidy((lost - gained) / len(losses)), tidy_interval(interval(all_cases))
    return replace(blank, loss=loss, loss_interval=bounds, more_cases=more if more < len(sizes) else None)


def _with_cascade(
    scored: ScoredStudy, topic: Topic, blank: Verdict, info: CascadeInfo, live: pd.DataFrame
) -> Verdict:
    policy, summary, alone = info.policy, info.live, _alone(scored, topic, blank)
    if policy and policy.bounds and set(policy.thresholds.values()) == {None}:
        lacking = max(bound.needed - bound.units for bound in policy.bounds.values())
        if lacking > 0:
            return replace(blank, reason="too_few_to_certify", more_cases=lacking)
        return _strong_if_it_holds(replace(blank, reason="nothing_certified"), alone, summary)
    if info.shadow:
        return alone
    if policy and (live["route"] == "check").all():
        return replace(blank, reason="no_cases")
    if policy is None or summary is None or summary.pending:
        return blank
    blank = replace(
        blank, about="cascade", cases=summary.cases, saving_per_1000_usd=summary.saving_per_1000_usd
    )
    if summary.undecided > blank.margin * summary.cases:
        return replace(blank, reason="strong_fails")
    saves = bool(summary.fewer_strong_calls) and (summary.saving is None or summary.saving > 0)
    if not policy.routes_new_cases or policy.bounds:
        if _exceeds(policy, summary):
            return replace(blank, reason="bound_exceeded")
        if not saves:
            return _strong_if_it_holds(replace(blank, reason="no_saving"), alone, summary)
        return replace(blank, use="cascade", reason="certified" if policy.bounds else "certified_pile")
    strong = scored.decisions(topic, info.then)[["case", "decision"]].rename(columns={"decision": "strong"})
    trials = live.rename(columns={"decision": "candidate"}).dropna(subset="gold").merge(strong, on="case")
    if alone.use == "cheap" or trials.empty or not saves:
        return alone
    outcome = _compared(blank, topic, trials)
    return replace(outcome, use="cascade") if outcome.use == "cheap" else outcome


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
    return any(
        (outcome.family_interval or outcome.interval or (0, 1))[0] > risk for outcome, risk in realised
    )
