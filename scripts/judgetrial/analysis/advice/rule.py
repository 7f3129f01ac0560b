"""The one rule: recommend the cheapest option that is shown to lose no more than the margin."""

from bisect import bisect_left

import numpy as np

from judgetrial.analysis.advice import drawn
from judgetrial.analysis.advice.losses import LossEvidence, loss_evidence, positions
from judgetrial.analysis.advice.trial import Option, Trial
from judgetrial.analysis.article.measures import Rate
from judgetrial.analysis.article.verdict import Loss, OptionResult, Standing
from judgetrial.analysis.measures import rate, tidy, tidy_interval
from judgetrial.stats.intervals import Floats, Z
from judgetrial.stats.ordinal import jackknife_error, spearman, weighted_kappa

# The chance that any option is wrongly shown to be within the margin. The options that are tried share it.
ALPHA = 0.05
# The chance that an option which loses nothing is shown to lose: overall, and again over all its labels.
ALPHA_TO_LOSE = 0.025
# A label is too rare to check if a loss this large on it would not be ruled out even by equal answers.
CHECKABLE_LOSS = 0.25
LISTED_RECALLS = 5
# How many times the present cases an estimate of `more_cases` may ask for, in steps of 2%.
GROWTH_STEPS = 1.02 ** np.arange(400)


def saves(option: Option, reference: Option) -> bool:
    """Whether an option may cost less than the reference, or at least no more."""
    cost, reference_cost = option.cost_per_1000_usd, reference.cost_per_1000_usd
    is_dearer = cost is not None and reference_cost is not None and cost > reference_cost
    return option.strong_calls < 1 and not is_dearer


def weigh(trial: Trial, margin: float, looks: int = 1) -> tuple[list[OptionResult], int]:
    """Weigh every option against the reference. Returns them cheapest first, and how many were tried.

    `looks` counts this study and the earlier trials of other judges on the same cases.
    """
    tried = looks * max(1, sum(saves(option, trial.reference) for option in trial.options))
    reference_tells = beats_guessing(trial, trial.reference)
    # Holm's method: an option that is shown to be within the margin passes its share of alpha to the others.
    passed: dict[str, OptionResult] = {}
    while True:
        alpha = ALPHA / max(1, tried - len(passed))
        results = [
            passed.get(option.name) or _weigh(trial, option, margin, alpha, reference_tells)
            for option in trial.options
        ]
        within = {result.name: result for result in results if result.standing == "within_margin"}
        if len(within) == len(passed) or all(result.standing != "too_few_cases" for result in results):
            return results, tried
        passed = within


def recommended(results: list[OptionResult]) -> OptionResult | None:
    """The cheapest option that is within the margin, if there is one."""
    return next((result for result in results if result.standing == "within_margin"), None)


def _weigh(trial: Trial, option: Option, margin: float, alpha: float, reference_tells: bool) -> OptionResult:
    """Find one option's standing. `reference_tells` says whether the reference beats guessing."""
    result = describe(trial, option)
    overall = loss_evidence(trial, option)
    labels = [] if trial.basis == "ratings" else list(dict.fromkeys([*trial.must_hold, *trial.label_counts]))
    held_labels, held_overall = trial.must_hold, [overall]
    if option.certified and option.margin:
        # Its policy says how many defects it may miss, and bounds its false flags itself.
        result.margin = margin = option.margin
        labels = held_labels = [option.certified.label]
        held_overall = []
    by_label = {label: loss_evidence(trial, option, label) for label in labels}
    losing = [
        label
        for label, evidence in by_label.items()
        if evidence.value > margin and evidence.shows_a_loss(ALPHA_TO_LOSE / len(labels))
    ]
    losing.sort(key=lambda label: -by_label[label].value)
    result.loss = _loss(None, overall, alpha)
    result.label_losses = [
        _loss(label, by_label[label], alpha) for label in dict.fromkeys([*losing, *held_labels])
    ]
    result.unchecked_labels = _unchecked(trial, [*losing, *held_labels])

    must_hold = [*held_overall, *(by_label[label] for label in held_labels)]
    holds = all(evidence.bound(alpha) <= margin for evidence in must_hold)
    option_tells = beats_guessing(trial, option)
    standing: Standing
    if not saves(option, trial.reference):
        standing = "costs_more" if option.strong_calls < 1 else "no_saving"
    elif not (option_tells or reference_tells):
        standing = "no_better_than_guessing"
    elif (losing or overall.value > margin) and overall.shows_a_loss(ALPHA_TO_LOSE) and _has_gold(trial):
        standing = "worse"
    elif losing:
        standing = "label_loses"
    elif option.breaks_its_bound:
        standing = "bound_exceeded"
    elif holds and option_tells:
        standing = "within_margin"
    elif not _has_gold(trial) and overall.value > margin:
        standing = "no_labels"
    elif trial.audit:
        standing = "sparse_audit"
    else:
        standing = "too_few_cases"
        more = _more_cases(must_hold, margin, alpha)
        is_beyond_the_draw = more and trial.sample and more > trial.sample.unreached
        result.more_cases = None if is_beyond_the_draw else more
    result.standing = standing
    return result


def _has_gold(trial: Trial) -> bool:
    """Whether the truth is a label. Without one, an option that differs from the reference is not thereby wrong."""
    return trial.basis in ("accuracy", "ratings", "disagreements", "strata")


def _loss(label: str | None, evidence: LossEvidence, alpha: float) -> Loss:
    return Loss(label, evidence.cases, tidy(evidence.value), round(evidence.bound(alpha), 6))


def _unchecked(trial: Trial, checked: list[str]) -> list[str]:
    """The labels, apart from these, that have too few families for even a large loss to show."""
    if trial.basis == "ratings" or trial.shape.type == "noul":
        return []
    fewest = np.log(ALPHA) / np.log(1 - CHECKABLE_LOSS)
    labels = dict.fromkeys([*trial.shape.labels, *trial.label_counts])
    return [
        label
        for label in labels
        if label not in checked
        and np.count_nonzero(np.bincount(trial.families[trial.truth == label])) < fewest
    ]


def _more_cases(must_hold: list[LossEvidence], margin: float, alpha: float) -> int | None:
    """How many more cases would show every loss to be within the margin, if the rates held. None if none would."""
    if any(evidence.value >= margin or not evidence.cases for evidence in must_hold):
        return None
    step = bisect_left(
        GROWTH_STEPS, True, key=lambda scale: all(each.bound(alpha, scale) <= margin for each in must_hold)
    )
    return round((GROWTH_STEPS[step] - 1) * must_hold[0].cases) if 0 < step < len(GROWTH_STEPS) else None


def describe(trial: Trial, option: Option) -> OptionResult:
    """How well an option does by itself, and what it costs."""
    result = OptionResult(
        name=option.name,
        quality=None,
        quality_interval=None,
        weighted_kappa=None,
        failures=0 if trial.audit else int((option.decisions == "").sum()),
        recalls={},
        cost_per_1000_usd=option.cost_per_1000_usd,
        strong_calls=option.strong_calls,
    )
    if trial.basis == "ratings":
        correlation, low, high = _correlation(trial, option)
        ratings = positions(trial, trial.truth), positions(trial, option.decisions)
        result.quality, result.quality_interval = tidy(correlation), tidy_interval((low, high))
        result.weighted_kappa = tidy(np.nan_to_num(weighted_kappa(*ratings, np.ones(len(trial.truth)))))
    elif trial.basis == "audit":
        result.quality = 1.0 if option is trial.reference else tidy(1 - loss_evidence(trial, option).value)
    elif trial.basis == "disagreements":
        result.quality = tidy((option.decisions == trial.reference.decisions).mean())
    elif trial.sample:
        estimate, low, high = drawn.accuracy(trial.sample, option.decisions == trial.truth)
        result.quality, result.quality_interval = tidy(estimate), tidy_interval((low, high))
    else:
        accuracy = rate(option.decisions == trial.truth, trial.families)
        result.quality, result.quality_interval = accuracy.value, accuracy.best_interval
        worst_first = sorted(_recalls(trial, option).items(), key=lambda item: item[1].value or 0)
        result.recalls = dict(worst_first[:LISTED_RECALLS])
    return result


def _recalls(trial: Trial, option: Option) -> dict[str, Rate]:
    """For each label, the share of its cases that an option gives it."""
    right = option.decisions == trial.truth
    return {label: rate(right, trial.families, trial.truth == label) for label in trial.label_counts}


def _correlation(trial: Trial, option: Option) -> tuple[float, float, float]:
    """An option's Spearman correlation with gold ratings, and the ends of its 95% interval."""

    def correlation(rows: Floats, weights: Floats) -> float:
        return float(np.nan_to_num(spearman(rows[:, 0], rows[:, 1], weights)))

    ratings = np.column_stack([positions(trial, trial.truth), positions(trial, option.decisions)])
    value, error = jackknife_error(correlation, ratings, trial.families)
    # A few cases can agree perfectly by chance, and then show no error of their own.
    spread = Z * error + Z**2 / len(np.unique(trial.families))
    return value, max(-1.0, value - spread), min(1.0, value + spread)


def beats_guessing(trial: Trial, option: Option) -> bool:
    """Whether an option is shown to do better than always giving the same answer.

    Only labels that stand for all the cases can deny it.
    """
    if not _has_gold(trial) or trial.basis == "disagreements":
        return True
    if trial.sample:
        return drawn.beats_guessing(trial, option.decisions)
    if trial.basis == "ratings":
        return _correlation(trial, option)[1] > 0

    def lowest(share: Rate) -> float:
        return (share.best_interval or (0.0, 1.0))[0]

    # A constant answer has recalls that add up to 1, and the accuracy of the commonest label.
    if sum(map(lowest, _recalls(trial, option).values())) > 1:
        return True
    accuracy = rate(option.decisions == trial.truth, trial.families)
    return lowest(accuracy) > max(trial.label_counts.values()) / len(trial.truth)
