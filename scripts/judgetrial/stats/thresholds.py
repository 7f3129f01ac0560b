"""Cascade thresholds certified on labelled development cases. docs/guarantees.md has the argument.

A family is one unit of evidence, and an error if any of its cases is on the wrong side. The exact
binomial tail bounds the share of such families, and the bound on cases supposes that they are the largest.
Scores are probabilities; NaN is a failed cheap answer, which escalates and so is never an error.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betainccinv


@dataclass(frozen=True)
class Certified:
    """A threshold lies one float short of a score that it must exclude, so it may never be rounded."""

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


def units_needed(risk: float, delta: float, errors: int = 0) -> int:
    """The fewest units among which so many errors still certify the risk."""
    if not (0 < risk < 1 and 0 < delta < 1):
        raise ValueError(f"risk and delta must lie strictly between 0 and 1, not {risk} and {delta}")
    enough = errors + 1
    while upper_bound(errors, enough, delta) > risk:
        enough *= 2
    return bisect_left(range(enough), True, key=lambda units: upper_bound(errors, units, delta) <= risk)


def _lowest_safe(
    scores: NDArray[np.float64],
    families: ArrayLike,
    risk: float,
    delta: float,
    span: tuple[float, float] = (0.0, 1.0),
) -> Certified:
    """The lowest threshold in `span` that at most `risk` of cases reach."""
    worst, sizes = _by_family(scores, families)
    units = len(sizes)
    uneven = units > 0 and sizes.min() < sizes.max()
    family_risk = risk
    if uneven:
        # The largest `family_shares[i]` of the families hold `case_shares[i]` of the cases.
        family_shares = np.arange(units + 1) / units
        case_shares = np.append(0, np.cumsum(np.sort(sizes)[::-1])) / len(scores)
        family_risk = float(np.interp(risk, case_shares, family_shares))
    nothing = Certified(None, None, units, 0, units_needed(family_risk, delta))

    def family_bound(errors: int) -> float:
        bound = upper_bound(errors, units, delta)
        # Families of different sizes may err at different rates. The binomial tail still covers
        # them at zero, and from one below the mean (Hoeffding 1956).
        return max(bound, (errors + 1) / units) if uneven and errors else bound

    allowed = bisect_left(range(units), True, key=lambda errors: family_bound(errors) > family_risk) - 1
    if allowed < 0:
        return nothing
    excluded = float(-np.partition(-worst, allowed)[allowed])
    if excluded >= span[1]:
        return nothing
    threshold = max(math.nextafter(excluded, math.inf), span[0])
    # Ties can leave fewer errors than were allowed. A bound from that count would be chosen by the data.
    bound = family_bound(allowed)
    if uneven:
        bound = min(risk, float(np.interp(bound, family_shares, case_shares)))
    return replace(nothing, threshold=threshold, bound=bound, errors=int((worst >= threshold).sum()))


def _by_family(
    scores: NDArray[np.float64], families: ArrayLike
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Each family's highest score (minus infinity if it has none) and its number of cases."""
    seen: dict[object, int] = {}
    names = np.asarray(families, dtype=object).tolist()
    codes = np.array([seen.setdefault(name, len(seen)) for name in names], dtype=np.intp)
    worst = np.full(len(seen), -np.inf)
    np.fmax.at(worst, codes, scores)
    return worst, np.bincount(codes)
