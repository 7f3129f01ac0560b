"""Cascade thresholds certified on labelled development cases. docs/guarantees.md has the argument.

A family is one unit of evidence, and an error if any of its cases is on the wrong side. The exact
binomial tail bounds the share of such families, and the bound on cases supposes that they are the largest.
Scores are probabilities; NaN is a failed cheap answer, which escalates and so is never an error.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betainccinv

# The share of delta spent on the mean family size, where sizes differ.
SIZE_SHARE = 0.1


@dataclass(frozen=True)
class Certified:
    """A threshold that the development cases certify, with its bound and the evidence for it."""

    threshold: float | None  # None: too few units, or too many errors at the most extreme score
    bound: float | None  # on the share of cases; at most the risk asked
    units: int  # families
    errors: int  # families with a case on the wrong side of the threshold
    needed: int  # families of these sizes that it takes to certify anything, with no errors


def certify_clear(scores: ArrayLike, families: ArrayLike, risk: float, delta: float) -> Certified:
    """From the scores of defective cases, the highest safe threshold for clearing `score <= threshold`."""
    mirrored = _lowest_safe(-np.asarray(scores, dtype=float), families, risk, delta, span=(-1.0, 0.0))
    return mirrored if mirrored.threshold is None else replace(mirrored, threshold=abs(mirrored.threshold))


def certify_flag(scores: ArrayLike, families: ArrayLike, risk: float, delta: float) -> Certified:
    """From the scores of clean cases, the lowest safe threshold for flagging `score >= threshold`."""
    return _lowest_safe(np.asarray(scores, dtype=float), families, risk, delta)


def certify_accept(
    confidences: ArrayLike, wrong: ArrayLike, families: ArrayLike, risk: float, delta: float
) -> Certified:
    """The lowest safe threshold for accepting `confidence >= threshold`.

    The risk is the share of all cases that are both accepted and wrong.
    """
    scores = np.where(np.asarray(wrong, dtype=bool), np.asarray(confidences, dtype=float), np.nan)
    return _lowest_safe(scores, families, risk, delta)


def upper_bound(errors: int, units: int, delta: float) -> float:
    """The exact one-sided (Clopper-Pearson) upper bound on a binomial rate."""
    return 1.0 if errors >= units else float(betainccinv(errors + 1, units - errors, delta))


def _fewest_units(bound: Callable[[int], float], risk: float, delta: float) -> int:
    """The smallest number of families at which a bound falls to the risk."""
    if not (0 < risk < 1 and 0 < delta < 1):
        raise ValueError(f"risk and delta must lie strictly between 0 and 1, not {risk} and {delta}")
    enough = 1
    while bound(enough) > risk:
        enough *= 2
    return bisect_left(range(enough), True, lo=1, key=lambda units: bound(units) <= risk)


def _lowest_safe(
    scores: NDArray[np.float64],
    families: ArrayLike,
    risk: float,
    delta: float,
    span: tuple[float, float] = (0.0, 1.0),
) -> Certified:
    """The lowest threshold in `span` that at most `risk` of cases reach."""
    worst, sizes = _family_maxima_and_sizes(scores, families)
    units = len(sizes)
    uneven = units > 0 and sizes.min() < sizes.max()
    bound = _uneven_bound(sizes, delta) if uneven else partial(upper_bound, delta=delta)
    nothing = Certified(None, None, units, 0, _fewest_units(partial(bound, 0), risk, delta))

    allowed = bisect_left(range(units), True, key=lambda errors: bound(errors, units) > risk) - 1
    if allowed < 0:
        return nothing
    excluded = float(-np.partition(-worst, allowed)[allowed])
    if excluded >= span[1]:
        return nothing
    threshold = max(math.nextafter(excluded, math.inf), span[0])
    # Only a bound fixed before seeing the data holds: not one from the fewer errors that ties leave,
    # nor one from the family sizes that happened to be drawn.
    attained = risk if uneven else bound(allowed, units)
    return replace(nothing, threshold=threshold, bound=attained, errors=int((worst >= threshold).sum()))


def _uneven_bound(sizes: NDArray[np.intp], delta: float) -> Callable[[int, int], float]:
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


def _family_maxima_and_sizes(
    scores: NDArray[np.float64], families: ArrayLike
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Each family's highest score (minus infinity if it has none) and its number of cases."""
    seen: dict[object, int] = {}
    names = np.asarray(families, dtype=object).tolist()
    codes = np.array([seen.setdefault(name, len(seen)) for name in names], dtype=np.intp)
    worst = np.full(len(seen), -np.inf)
    np.fmax.at(worst, codes, scores)
    return worst, np.bincount(codes)
