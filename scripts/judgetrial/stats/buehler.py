"""Buehler's exact upper limit for the number of positive cases in up to three sampled strata.

docs/guarantees.md has the argument, including why the grid can only raise the limit.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from judgetrial.stats.hypergeometric import chance_of_at_most, log_chances
from judgetrial.stats.intervals import Floats, Mask, Z
from judgetrial.stats.strata import MOST_STRATA

Counts = NDArray[np.int64]

GRID_STEP = 0.2  # in standard errors of a stratum's rate
FEWEST_KNOTS = 40
MOST_KNOTS = 200
ROUNDING = 1e-7  # relative allowance for floating-point error, always spent on a higher limit


@dataclass(frozen=True)
class Stratum:
    """A stratum of `size` cases, of which `drawn` were drawn at random and `positives` of those counted."""

    size: int
    drawn: int
    positives: int


def upper_limits(strata: Sequence[Stratum], risks: Sequence[float]) -> Counts:
    """For each risk, a count that the strata's true number of positives exceeds with at most that chance."""
    sampled = [stratum for stratum in strata if 0 < stratum.drawn < stratum.size]
    settled = [stratum for stratum in strata if stratum.drawn in (0, stratum.size)]
    lowered = [risk * (1 - ROUNDING) for risk in risks]
    if len(sampled) > 1:
        limits = list(_joint_limits(tuple(sampled), tuple(lowered)))
    elif sampled:
        limits = [_single_limit(sampled[0], risk) for risk in lowered]
    else:
        limits = [0 for _ in risks]
    return np.minimum(limits, _most_possible(sampled), dtype=np.int64) + _most_possible(settled)


def order(strata: Sequence[Stratum], positives: Sequence[ArrayLike]) -> Floats:
    """Rank possible results by a rough upper limit: the estimate plus the strata's pooled Wilson margins.

    `positives` has a count, or an array of counts, for each stratum. The rank rises with every count,
    because Wilson's limit does. Any such order gives a valid limit; this one gives a low one.
    """
    estimate, squared_margin = np.zeros(()), np.zeros(())
    for stratum, count in zip(strata, positives, strict=True):
        if stratum.drawn == 0:
            continue
        share = np.asarray(count) / stratum.drawn
        pull = Z * Z * (1 - stratum.drawn / stratum.size) / stratum.drawn
        wilson = (share + pull / 2 + np.sqrt(pull * share * (1 - share) + pull * pull / 4)) / (1 + pull)
        estimate = estimate + stratum.size * share
        squared_margin = squared_margin + (stratum.size * (wilson - share)) ** 2
    return estimate + np.sqrt(squared_margin)


def _most_possible(strata: Sequence[Stratum]) -> int:
    """The number of positives if every case that was not drawn is one."""
    return sum(stratum.size - stratum.drawn + stratum.positives for stratum in strata)


def _log_chances(stratum: Stratum, truth: ArrayLike) -> Floats:
    """The log chance of drawing 0, 1, ... positives (last axis) if the stratum holds `truth` of them."""
    return log_chances(np.arange(stratum.drawn + 1), stratum.drawn, truth, stratum.size)


def _single_limit(stratum: Stratum, risk: float) -> int:
    """The hypergeometric limit: the most positives at which so few are drawn with chance above `risk`."""

    def ruled_out(truth: int) -> bool:
        return chance_of_at_most(stratum.positives, stratum.drawn, truth, stratum.size) <= risk

    return bisect_left(range(stratum.size + 1), True, key=ruled_out) - 1


def _knots(stratum: Stratum) -> Counts:
    """The true counts at which chances are computed: evenly spaced in standard errors, or all if few."""
    if stratum.size <= FEWEST_KNOTS:
        return np.arange(stratum.size + 1)
    standard_errors = math.pi * math.sqrt(stratum.drawn / (1 - stratum.drawn / stratum.size))
    count = int(np.clip(standard_errors / GRID_STEP, FEWEST_KNOTS, MOST_KNOTS))
    shares = np.sin(np.linspace(0, math.pi / 2, count)) ** 2
    return np.unique(np.rint(stratum.size * shares).astype(np.int64))


def _knots_near_the_limits(strata: Sequence[Stratum], axis: int, risks: Sequence[float]) -> Counts:
    """The knots of one stratum at which a limit can lie, and a spare one on each side.

    Lower ones are not ruled out even if the other strata hold only positives. Higher ones are, even if
    those hold none.
    """
    stratum, knots = strata[axis], _knots(strata[axis])
    chances = np.exp(_log_chances(stratum, knots[:, None]))

    def tail(others: list[ArrayLike]) -> Floats:
        positives = [*others[:axis], np.arange(stratum.drawn + 1), *others[axis + 1 :]]
        return np.asarray((chances * _ranks_no_higher(strata, positives)).sum(axis=1))

    never_ruled_out = int((tail([each.drawn for each in strata]) > max(risks)).sum())
    not_always_ruled_out = int((tail([0 for _ in strata]) > min(risks)).sum())
    return knots[max(0, never_ruled_out - 2) : not_always_ruled_out + 2]


def _chance_ceilings(stratum: Stratum, knots: Counts) -> Floats:
    """For each knot and each count drawn, a chance so raised that log-linear interpolation never falls short.

    The log chance of a count is concave in the truth. So it lies under the line through its values at
    the two middle points of a cell; where one of those is impossible, its peak in the cell serves.
    """
    if stratum.size == 0:
        return np.ones((1, 1))
    start, stop = knots[:-1, None], knots[1:, None]
    middle = (start + stop) // 2
    likeliest = np.arange(stratum.drawn + 1) * (stratum.size + 1) // stratum.drawn
    peak = _log_chances(stratum, np.clip(likeliest, start, stop))
    here, after = _log_chances(stratum, middle), _log_chances(stratum, middle + 1)
    possible = np.isfinite(here) & np.isfinite(after)
    height = np.where(possible, here, peak)
    slope = np.subtract(after, here, out=np.zeros_like(here), where=possible)

    # A cell with no count inside needs no allowance.
    adjacent = stop - start == 1
    at_start = np.where(adjacent, here, height + slope * (start - middle))
    at_stop = np.where(adjacent, after, height + slope * (stop - middle))
    ceilings = np.full((len(knots), stratum.drawn + 1), -np.inf)
    ceilings[:-1] = at_start
    ceilings[1:] = np.maximum(ceilings[1:], at_stop)
    # Raising the negligible ones keeps logarithms finite and products clear of slow subnormal numbers.
    return np.asarray(np.exp(ceilings.clip(min=-100)), float)


def _ranks_no_higher(strata: Sequence[Stratum], positives: Sequence[ArrayLike]) -> Mask:
    """Whether possible results rank no higher than the one that the strata had."""
    observed = order(strata, [stratum.positives for stratum in strata])
    return order(strata, positives) <= observed * (1 + 1e-12)


def _results_no_higher(strata: Sequence[Stratum]) -> Counts:
    """For each pair of counts in the first two strata, how many in the third rank no higher than the result."""
    first, second, third = strata
    rows, columns = np.arange(first.drawn + 1)[:, None], np.arange(second.drawn + 1)
    taken = np.zeros((len(rows), len(columns)), dtype=np.int64)
    for bit in reversed(range(int(third.drawn + 1).bit_length())):
        trial = np.minimum(taken + 2**bit, third.drawn + 1)
        taken = np.where(_ranks_no_higher(strata, [rows, columns, trial - 1]), trial, taken)
    return taken


# Of two labels, one's lower limit is the other's upper limit.
@lru_cache(maxsize=16)
def _joint_limits(sampled: tuple[Stratum, ...], risks: tuple[float, ...]) -> list[int]:
    """For each risk, the highest total at which a result ranked this low may have a chance above it."""
    padding = [Stratum(size=0, drawn=0, positives=0) for _ in range(MOST_STRATA - len(sampled))]
    # The stratum with most labels goes last, where it costs least.
    strata = sorted([*padding, *sampled], key=lambda stratum: stratum.drawn)
    knots = [_knots_near_the_limits(strata, axis, risks) for axis in range(MOST_STRATA)]
    first, second, third = map(_chance_ceilings, strata, knots)
    taken = _results_no_higher(strata)
    cumulative = np.pad(third.cumsum(axis=1), ((0, 0), (1, 0)))
    tail = np.stack([first @ row[taken] @ second.T for row in cumulative])
    return _furthest_crossings(tail, [knots[2], knots[0], knots[1]], risks)


def _furthest_crossings(tail: Floats, knots: Sequence[Counts], risks: Sequence[float]) -> list[int]:
    """For each risk, the highest total on any edge of the grid at which `tail` falls to that risk."""
    everything = sum(int(axis[-1]) for axis in knots)
    limits = [everything if tail[-1, -1, -1] > risk else 0 for risk in risks]
    above_some, below_some = tail > min(risks), tail <= max(risks)
    for axis in range(tail.ndim):
        candidates = above_some & np.roll(below_some, -1, axis)
        np.moveaxis(candidates, axis, 0)[-1] = False
        near = np.unravel_index(np.flatnonzero(candidates), tail.shape)
        far = tuple(index + 1 if each == axis else index for each, index in enumerate(near))
        totals = np.sum([counts[index] for counts, index in zip(knots, near, strict=True)], axis=0)
        lengths = np.diff(knots[axis])[near[axis]]
        log_near, log_far = np.log(tail[near]), np.log(tail[far])
        for position, log_risk in enumerate(np.log(risks)):
            crosses = (log_near > log_risk) & (log_far <= log_risk)
            fraction = (log_near[crosses] - log_risk) / (log_near[crosses] - log_far[crosses])
            reached = totals[crosses] + fraction * lengths[crosses]
            limits[position] = int(reached.max(initial=limits[position]))
    return limits
