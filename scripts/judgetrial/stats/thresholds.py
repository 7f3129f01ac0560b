"""Cascade thresholds certified on labelled development cases. docs/guarantees.md has the argument.

A family is one unit of evidence, and an error if any of its cases is on the wrong side. The exact
binomial tail bounds the share of such families, and the bound on cases supposes that they are the largest.
A score of NaN is a failed answer, which is no evidence. An infinite score on the safe side is an answer that
never takes the route, so it is evidence and never an error.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainccinv

from judgetrial.stats.intervals import Codes

# The share of delta spent on the mean family size, where sizes differ.
SIZE_SHARE = 0.1
# The lowest and highest threshold that may be chosen.
Span = tuple[float, float]
PROBABILITIES: Span = (0.0, 1.0)
ANY_NUMBER: Span = (-math.inf, math.inf)


@dataclass(frozen=True)
class Certified:
    """A threshold that the development cases certify, with its bound and the evidence for it."""

    threshold: float | None  # None: too few units, or too many errors at the most extreme score
    bound: float | None  # on the share of cases; at most the risk asked
    units: int  # families
    errors: int  # families with a case on the wrong side of the threshold or, without one, of the strictest
    needed: int  # families of these sizes that it takes to certify anything, with no errors


def certify_clear(
    scores: ArrayLike,
    families: ArrayLike,
    risk: float,
    delta: float,
    useful: ArrayLike = (),
    span: Span = PROBABILITIES,
) -> Certified:
    """From the scores of defective cases, a safe threshold for clearing `score <= threshold`.

    `useful` are the scores of the cases that are worth clearing. The threshold goes no higher than they need.
    """
    lowest, highest = span
    mirrored = certify_flag(
        np.negative(scores), families, risk, delta, useful=np.negative(useful), span=(-highest, -lowest)
    )
    return mirrored if mirrored.threshold is None else replace(mirrored, threshold=0.0 - mirrored.threshold)


def certify_flag(
    scores: ArrayLike,
    families: ArrayLike,
    risk: float,
    delta: float,
    useful: ArrayLike = (),
    span: Span = PROBABILITIES,
) -> Certified:
    """From the scores of clean cases, a safe threshold for flagging `score >= threshold`.

    `useful` are the scores of the cases that are worth flagging. The threshold goes no lower than they need.
    """
    values = np.asarray(scores, dtype=float)
    answered = ~np.isnan(values)
    codes = _family_codes(np.asarray(families, dtype=object)[answered])
    allowance = _allowance(np.bincount(codes), risk, delta)
    worst = np.full(allowance.units, -np.inf)
    np.maximum.at(worst, codes, values[answered])

    gains = np.asarray(useful, dtype=float)
    observed = np.append(values, gains)
    observed = observed[np.isfinite(observed)]
    lowest, highest = span
    strictest = highest if math.isfinite(highest) else observed.max(initial=0.0)
    nothing = Certified(None, None, allowance.units, int((worst >= strictest).sum()), allowance.needed)
    if allowance.errors < 0:
        return nothing
    # Any threshold above this score is safe.
    excluded = np.sort(worst)[-1 - allowance.errors]
    gains = np.append(gains, highest)
    gains = gains[np.isfinite(gains) & (gains > excluded) & (gains >= lowest)]
    if not len(gains):
        return nothing
    first_gain = float(gains.min())
    below = observed[observed < first_gain]
    if len(below):
        threshold = max(_midway(float(below.max()), first_gain), lowest)
    else:
        threshold = lowest if math.isfinite(lowest) else first_gain
    errors = int((worst >= threshold).sum())
    return replace(nothing, threshold=threshold, bound=allowance.bound, errors=errors)


def certify_accept(
    confidences: ArrayLike,
    wrong: ArrayLike,
    families: ArrayLike,
    risk: float,
    delta: float,
    span: Span = PROBABILITIES,
) -> Certified:
    """A safe threshold for accepting `confidence >= threshold`, no lower than the right answers need.

    The risk is the share of all answered cases that are both accepted and wrong.
    """
    values, is_wrong = np.asarray(confidences, dtype=float), np.asarray(wrong, dtype=bool)
    harmful = np.where(is_wrong | np.isnan(values), values, -np.inf)
    return certify_flag(harmful, families, risk, delta, useful=values[~is_wrong], span=span)


def certify_labels(
    predicted: ArrayLike,
    wrong: ArrayLike,
    families: ArrayLike,
    risk: float,
    delta: float,
    labels: Collection[str],
) -> tuple[list[str], Certified]:
    """Choose the labels that can be trusted, from answers that have no score.

    The risk is the share of these cases that get a trusted label and are wrong. A case whose prediction is
    not among `labels` is never accepted. The threshold is 1 if any label is trusted.
    """
    said, is_wrong = np.asarray(predicted, dtype=object), np.asarray(wrong, dtype=bool)
    codes = _family_codes(families)
    sizes = np.bincount(codes)
    erring = {label: set(codes[(said == label) & is_wrong].tolist()) for label in labels}
    right = {label: int(((said == label) & ~is_wrong).sum()) for label in labels}
    useful = sorted(filter(right.get, labels), key=lambda label: len(erring[label]) / right[label])

    # The data choose the set, so half of delta goes to the whole set and the rest is split over all others.
    whole = _allowance(sizes, risk, delta / 2)
    other_sets = max(2 ** len(labels) - 2, 1)
    allowed, all_errors = whole.errors, len(set().union(*erring.values()))
    if all_errors > allowed:
        share = float(Fraction(delta / 2) / other_sets)
        allowed = _allowance(sizes, risk, share).errors if share else -1
    trusted: list[str] = []
    errors: set[int] = set()
    for label in useful:
        if len(errors | erring[label]) <= allowed:
            trusted.append(label)
            errors |= erring[label]
    if not trusted:
        fewest = min((len(erring[label]) for label in useful), default=all_errors)
        return [], Certified(None, None, whole.units, fewest, whole.needed)
    return sorted(trusted), Certified(1.0, risk, whole.units, len(errors), whole.needed)


def upper_bound(errors: int, units: int, delta: float) -> float:
    """The exact one-sided (Clopper-Pearson) upper bound on a binomial rate."""
    return 1.0 if errors >= units else float(betainccinv(errors + 1, units - errors, delta))


def fewest_units(risk: float, delta: float) -> int:
    """The fewest independent cases that can certify a risk, which they do only if none of them errs."""
    return _fewest_units(partial(upper_bound, 0, delta=delta), risk, delta)


def _fewest_units(bound: Callable[[int], float], risk: float, delta: float) -> int:
    """The smallest number of families at which a bound falls to the risk."""
    if not (0 < risk < 1 and 0 < delta < 1):
        raise ValueError(f"risk and delta must lie strictly between 0 and 1, not {risk} and {delta}")
    enough = 1
    while bound(enough) > risk:
        enough *= 2
    return bisect_left(range(enough), True, lo=1, key=lambda units: bound(units) <= risk)


@dataclass(frozen=True)
class _Allowance:
    """How many families of a sample may err while a risk is still certified."""

    units: int
    errors: int  # -1 where even none would be too many
    bound: float
    needed: int


def _allowance(sizes: Codes, risk: float, delta: float) -> _Allowance:
    """Work out, from the families' sizes alone, how many of them may err and what bound that gives."""
    units = len(sizes)
    uneven = units > 0 and sizes.min() < sizes.max()
    bound = _uneven_bound(sizes, delta) if uneven else partial(upper_bound, delta=delta)
    needed = _fewest_units(partial(bound, 0), risk, delta)
    allowed = bisect_left(range(units), True, key=lambda errors: bound(errors, units) > risk) - 1
    # Only a bound fixed before seeing the data holds: not one from the fewer errors that were seen,
    # nor one from the family sizes that happened to be drawn.
    attained = risk if uneven or allowed < 0 else bound(allowed, units)
    return _Allowance(units, allowed, attained, needed)


def _midway(low: float, high: float) -> float:
    """The number halfway between two scores, without floating-point noise, and always above the lower."""
    middle = float(f"{low / 2 + high / 2:.15g}")
    return middle if low < middle <= high else high


def _uneven_bound(sizes: Codes, delta: float) -> Callable[[int, int], float]:
    """The bound on cases from so many errors among so many families with this mix of sizes."""
    smallest, largest = int(sizes.min()), int(sizes.max())
    shares = np.linspace(0, 1, len(sizes) + 1)
    partial_means = np.append(0, np.cumsum(np.sort(sizes))) / len(sizes)

    def bound(errors: int, units: int) -> float:
        # A lower limit on the mean size: the largest families that the one-sided
        # Dvoretzky-Kiefer-Wolfowitz band leaves in doubt count as the smallest.
        doubt = min(1.0, math.sqrt(-math.log(SIZE_SHARE * delta) / (2 * units)))
        mean_size = float(np.interp(1 - doubt, shares, partial_means)) + doubt * smallest
        return upper_bound(errors, units, (1 - SIZE_SHARE) * delta) * largest / mean_size

    return bound


def _family_codes(families: ArrayLike) -> Codes:
    """Number the families from zero, and return each case's number."""
    seen: dict[object, int] = {}
    names = np.asarray(families, dtype=object).tolist()
    return np.array([seen.setdefault(name, len(seen)) for name in names], dtype=np.intp)
