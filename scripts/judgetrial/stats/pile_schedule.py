"""How densely to audit a pile, so that few disagreements slip through. It depends on no data.

While cases are audited at one rate, the disagreements missed before the next one is caught are geometric,
wherever they lie. So a schedule of rates, each kept for a set number of catches, misses a total whose
distribution is known exactly. Validity rests on that distribution; the constants only decide the cost.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import betainccinv, gammaln, xlog1py

from judgetrial.stats.intervals import normal_quantile

MOST_STAGES = 12
# A look accepts the whole pile unless it makes this many catches. Each spends a share of delta.
LOOK_CATCHES = (2, 5, 17, 65)
LOOK_SHARE = 0.02
# The stages' scale is searched on a grid, so that another machine's rounding picks the same one.
GRID = 1 << 14
# Above the rounding error of `overrun_chance`, even for millions of cases.
SLACK = 1e-7


class AuditStage(NamedTuple):
    """A part of an audit in which every case has the same chance of being audited."""

    rate: float  # the chance that a case is audited
    catches: int  # the audited disagreements that end it


class Schedule(NamedTuple):
    """Rates rise through the looks and on through the stages."""

    looks: tuple[AuditStage, ...]
    stages: tuple[AuditStage, ...]


@lru_cache(maxsize=64)
def schedule(allowed: int, delta: float) -> Schedule:
    """Audits that leave more than `allowed` disagreements with probability at most `delta`."""
    shape = _shape(allowed, delta)
    stages = _sparsest(shape, allowed, delta) if allowed else ()
    if not stages:
        return Schedule((), ())
    # Each rate solves P(Binomial(allowed + catches, rate) < catches) = the look's share of delta.
    looks = [AuditStage(float(betainccinv(n, allowed + 1, LOOK_SHARE * delta)), n) for n in LOOK_CATCHES]
    # Sparser than the first stage, a look asks nothing that the walk would not.
    looks = [look for look in looks if look.rate < stages[0].rate]
    if looks:
        stages = _sparsest(shape, allowed, delta * (1 - LOOK_SHARE * len(looks)))
    return Schedule(tuple(looks), stages)


def overrun_chance(stages: Sequence[AuditStage], allowed: int) -> float:
    """The chance that more than `allowed` disagreements go unaudited over these stages."""
    misses = np.arange(allowed + 1)
    log_orders = gammaln(misses + 1)
    size = 1 << (2 * allowed).bit_length()
    total = np.ones(1)
    for rate, catches in stages:
        ways = gammaln(misses + catches) - log_orders - gammaln(catches)
        chances = np.exp(ways + catches * math.log(rate) + xlog1py(misses, -rate))
        total = np.fft.irfft(np.fft.rfft(total, size) * np.fft.rfft(chances, size), size)[: allowed + 1]
    return 1 - float(total.sum())


def most_unaudited(allowed: int, delta: float, alpha: float) -> int:
    """The most disagreements that the schedule for `allowed` and `delta` misses, but for a chance of `alpha`.

    It is `allowed` itself unless `alpha` is the smaller chance.
    """
    looks, stages = schedule(allowed, delta)
    if delta <= alpha + SLACK or not stages:
        return allowed
    left = max(alpha - LOOK_SHARE * delta * len(looks), SLACK)
    limits = range(allowed, 20 * allowed + 100)
    return allowed + bisect_left(limits, True, key=lambda limit: overrun_chance(stages, limit) <= left)


def _sparsest(shape: Sequence[tuple[float, int]], allowed: int, delta: float) -> tuple[AuditStage, ...]:
    """The sparsest safe stages of this shape; none if everything must be escalated."""

    def scaled(step: int) -> tuple[AuditStage, ...]:
        misses = allowed * step / GRID
        return tuple(
            sorted(AuditStage(catches / (catches + share * misses), catches) for share, catches in shape)
        )

    steps = range(1, GRID + 1)
    safe = bisect_left(steps, True, key=lambda step: overrun_chance(scaled(step), allowed) > delta - SLACK)
    return scaled(safe) if safe else ()


def _shape(allowed: int, delta: float) -> list[tuple[float, int]]:
    """Each stage's share of the expected misses, and its catches.

    An audit wastes little where disagreements are nearly as dense as at the cut. With r the ratio of the
    two densities, the cheapest odds of an audit for a given variance are proportional to sqrt(r / (1 - r)).
    A density that rises linearly has r = sqrt(share of misses so far). Weighing audits against a margin of
    z standard deviations gives about (z * allowed)^(2/3) catches in all.
    """
    z = max(0.5, normal_quantile(delta))
    total = max(1, round((z * allowed) ** (2 / 3)))
    # Steps are finest at both ends, where the odds change fastest.
    missed = np.sin(np.linspace(0, math.pi / 2, 64 * MOST_STAGES + 1)) ** 2
    ratio = np.sqrt((missed[:-1] + missed[1:]) / 2)
    caught = np.append(0, np.cumsum(np.sqrt(ratio / (1 - ratio)) * np.diff(missed)))
    caught *= total / caught[-1]
    ends = np.unique(np.round(caught[::64]))
    shares = np.diff(np.interp(ends, caught, missed))
    return [(float(share), int(catches)) for share, catches in zip(shares, np.diff(ends), strict=True)]
