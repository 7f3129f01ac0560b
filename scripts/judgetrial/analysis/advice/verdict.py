"""From a topic's scored cases to its verdict: the checks before the rule, and the wording of its result."""

import pandas as pd
from msgspec.structs import replace

from judgetrial.analysis.advice import drawn, rule
from judgetrial.analysis.advice.trial import (
    Gathered,
    Option,
    Trial,
    add_drawn_labels,
    as_labels,
    cost_per_1000,
    evaluation_cases,
    evaluation_pass,
    gather,
)
from judgetrial.analysis.article.cascade import CascadeInfo
from judgetrial.analysis.article.measures import Interval
from judgetrial.analysis.article.verdict import DrawnLabels, OptionResult, Verdict
from judgetrial.analysis.columns import tally
from judgetrial.analysis.drawn_labels import serves, uneven_draw
from judgetrial.analysis.measures import paired, tidy, tidy_interval
from judgetrial.analysis.scored_study import ScoredStudy, Topic
from judgetrial.scoring.label_sample import labels_look_chosen
from judgetrial.scoring.reference import reference_judge
from judgetrial.study.schema import CASCADE

# A reference that fails on most of a label's cases, if it has this many, is no yardstick for that label.
FEWEST_TO_FAIL_A_LABEL = 5
# When nothing is recommended, the verdict speaks of the option that is nearest to it, in this order.
NEAREST_FIRST = (
    "too_few_cases",
    "sparse_audit",
    "bound_exceeded",
    "no_labels",
    "label_loses",
    "worse",
    "no_better_than_guessing",
    "costs_more",
    "no_saving",
)


def verdict(
    scored: ScoredStudy, topic: Topic, info: CascadeInfo | None, routed: pd.DataFrame | None
) -> Verdict | None:
    """Recommend which judge, or the cascade, to use for one topic. `routed` holds the cascade's cases."""
    study = scored.study
    baselines = [judge for judge in scored.judges(topic) if judge in study.baseline_judges]
    passes = {judge: evaluation_pass(scored, topic, judge) for judge in baselines}
    cascade = None
    if (
        info
        and info.then
        and routed is not None
        and scored.is_cascaded(topic)
        and (not info.shadow or info.then in passes)
    ):
        cascade = info, routed[routed["task"] == topic.task].reset_index(drop=True)
    if not (passes or cascade):
        return None
    draw, unranked = uneven_draw(scored, topic.task), []
    if draw and draw.goal == "comparison" and serves(draw, topic):
        unranked = [judge for judge in passes if judge not in draw.judges]
        passes = {judge: own for judge, own in passes.items() if judge in draw.judges}
        if cascade and [cascade[0].first, cascade[0].then] != draw.judges:
            cascade, unranked = None, [*unranked, CASCADE]
    costs = {judge: own["cost_usd"][own["answered"]] for judge, own in passes.items()}
    reference = (cascade[0].then if cascade else None) or reference_judge(study, costs)
    cheap = (
        cascade[0].first if cascade else next((judge for judge in passes if judge != reference), reference)
    )
    blank = Verdict(
        topic.task, topic.name, topic.condition, "undecided", "incomplete", cheap, reference, study.margin
    )
    if cheap == reference:
        blank.strong = None
    if draw:
        blank.drawn = DrawnLabels(0, 0, sum(map(len, draw.strata)), unranked)

    if info and info.awaits and scored.is_cascaded(topic):
        return replace(blank, reason=info.awaits)
    if not all(own["settled"].all() for own in passes.values()):
        return blank
    cases = cascade[1] if cascade else evaluation_cases(scored, topic, cheap, blank.strong)
    if cases.empty:
        return replace(blank, reason="no_cases")
    if cascade and cases["check_failed"].all():
        return replace(blank, reason="all_failed_checks", failed_checks=_failed_checks(scored, cases))
    if cascade and not cases["settled"].all():
        return blank
    if labels_look_chosen(cases):
        return replace(blank, reason="chosen_labels", cases=int(cases["gold"].count()))
    if blank.strong is None:
        return _of_one_judge(scored, blank, topic, cases)
    gathered = gather(scored, topic, passes, reference, cascade)
    outcome = _decide(scored, blank, gathered) if gathered else replace(blank, reason="no_labels")
    if outcome.use == "cheap" and outcome.cheap != cheap:
        # Labels may have been chosen by this judge's answers, which the check above did not see.
        own = evaluation_cases(scored, topic, outcome.cheap, reference)
        if labels_look_chosen(own):
            return replace(blank, reason="chosen_labels", cases=int(own["gold"].count()))
    return _if_uncertified(outcome, cascade[0]) if cascade else outcome


def _failed_checks(scored: ScoredStudy, cases: pd.DataFrame) -> dict[str, int]:
    """Count how many of these cases failed each check that the cascade heeds."""
    assert scored.study.cascade
    checks, heeded = scored.tables.checks, scored.study.cascade.checks
    failures = tally(checks["name"][(checks["value"] == "fail") & checks["case"].isin(cases["case"])])
    return {name: count for name, count in failures.items() if heeded is None or name in heeded}


def _of_one_judge(scored: ScoredStudy, blank: Verdict, topic: Topic, cases: pd.DataFrame) -> Verdict:
    """Say how far the study's only judge agrees with the labels."""
    # Drawn labels are weighted against all the cases, and any others stand by themselves.
    counted = cases if blank.drawn else cases[cases["gold"].notna()]
    shape = next(iter(topic.questions.values()))
    judge = Option(blank.cheap, as_labels(topic, counted["first_decision"]), cost_per_1000(cases, "first_"))
    trial = Trial(
        basis="ratings" if shape.type == "score" else "accuracy",
        shape=shape,
        truth=as_labels(topic, counted["gold"]),
        families=counted["family_code"].to_numpy(),
        reference=judge,
        options=[],
    )
    add_drawn_labels(scored, topic, trial, counted["case"])
    if (trial.truth == "").all():
        return replace(blank, reason="one_judge")
    return replace(
        blank,
        reason="one_judge",
        cases=len(counted),
        drawn=_drawn_labels(blank, trial),
        basis=trial.basis,
        options=[rule.describe(trial, judge)],
        beats_guessing=rule.beats_guessing(trial, judge),
    )


def _drawn_labels(blank: Verdict, trial: Trial) -> DrawnLabels | None:
    """Count the drawn labels that a trial rests on."""
    if not (blank.drawn and trial.sample):
        return blank.drawn
    sample = trial.sample
    return replace(
        blank.drawn,
        labelled=int(sample.labelled.sum()),
        skipped=int(sample.skipped.sum()),
        drawn_from=int(sample.reached.sum()) + sample.unreached,
        confidence=sample.confidence,
    )


def _decide(scored: ScoredStudy, blank: Verdict, gathered: Gathered) -> Verdict:
    """Apply the rule, and state its result."""
    trial = gathered.trial
    outcome = replace(
        blank,
        cases=len(trial.truth),
        basis=trial.basis,
        drawn=_drawn_labels(blank, trial),
        strong_failures=gathered.reference_failures,
        strong_assumed_right=gathered.reference_assumed_right,
        decided_by_checks=gathered.decided_by_checks,
        costs_known=all(option.cost_per_1000_usd is not None for option in trial.options),
    )
    if _reference_fails(gathered, blank.margin):
        return replace(outcome, reason="strong_fails")
    results, outcome.options_tried = rule.weigh(trial, blank.margin, 1 + scored.tables.facts.earlier_looks)
    reference = rule.describe(trial, trial.reference)
    outcome.options = sorted([*results, reference], key=lambda result: -(result.quality or 0))

    chosen = rule.recommended(results) or min(results, key=_distance)
    assert chosen.standing and chosen.loss
    outcome.reason, outcome.more_cases = chosen.standing, chosen.more_cases
    outcome.margin = chosen.margin or blank.margin
    if chosen.name == CASCADE:
        outcome.about = "cascade"
    else:
        outcome.cheap = chosen.name
    if chosen.standing == "within_margin":
        outcome.use = outcome.about
    elif chosen.standing == "worse" and rule.beats_guessing(trial, trial.reference):
        outcome.use = "strong"
    outcome.loss = chosen.loss.value
    outcome.loss_interval = _plain_interval(scored, blank, gathered, chosen.name)
    outcome.loss_among = next(
        (loss.label for loss in chosen.label_losses if loss.bound > outcome.margin), None
    )
    if chosen.cost_per_1000_usd is not None and reference.cost_per_1000_usd is not None:
        outcome.saving_per_1000_usd = tidy(reference.cost_per_1000_usd - chosen.cost_per_1000_usd)
    return outcome


def _reference_fails(gathered: Gathered, margin: float) -> bool:
    """Whether the reference lacks too many answers to be a yardstick: overall, or for some label."""
    failures, compared = gathered.reference_failures, len(gathered.trial.truth)
    failed = sum(failures.values())
    fails_a_label = gathered.trial.basis == "accuracy" and any(
        cases >= FEWEST_TO_FAIL_A_LABEL and failures.get(label, 0) > cases / 2
        for label, cases in gathered.labels.items()
    )
    return not compared or failed > margin * (compared + failed) or fails_a_label


def _distance(result: OptionResult) -> tuple[int, float]:
    """How far an option is from being recommended."""
    assert result.loss
    return NEAREST_FIRST.index(result.standing), result.loss.bound


def _plain_interval(scored: ScoredStudy, blank: Verdict, gathered: Gathered, name: str) -> Interval | None:
    """The 95% interval of an option's loss, drawn as the report's table of differences draws it."""
    trial = gathered.trial
    option = next(option for option in trial.options if option.name == name)
    if trial.basis == "disagreements":
        interval = drawn.loss_interval(trial, option.decisions)
        return tidy_interval(interval) if interval else None
    if trial.basis not in ("accuracy", "agreement"):
        return None
    difference = paired(
        option.decisions == trial.truth,
        trial.reference.decisions == trial.truth,
        ids=gathered.ids + f"__{blank.condition}",
        families=trial.families,
        seed=scored.study.seed,
    )
    return difference.interval if difference else None


def _if_uncertified(outcome: Verdict, info: CascadeInfo) -> Verdict:
    """Where nothing is recommended and the development cases could certify nothing, that is what to mend first."""
    policy = info.policy
    if info.withdrawn and outcome.reason == "no_labels":
        return replace(outcome, reason="withdrawn")
    if (
        outcome.use in ("cheap", "cascade")
        or outcome.reason == "strong_fails"
        or not (policy and policy.bounds)
    ):
        return outcome
    is_certified = any(bound.bound is not None for bound in policy.bounds.values())
    if policy.rounds and is_certified and outcome.reason == "no_labels":
        # Every drawn label fitted the policy, so none is left to compare it with the strong judge.
        return replace(outcome, reason="only_certified")
    if policy.withheld:
        return replace(outcome, use="undecided", reason=policy.withheld)
    lacking = max(bound.needed - bound.units for bound in policy.bounds.values())
    if lacking > 0 and all(bound.bound is None for bound in policy.bounds.values()):
        return replace(outcome, use="undecided", reason="too_few_to_certify", more_cases=lacking)
    return outcome
