"""How densely to audit a pile, so that few disagreements slip through. It depends on no data.

While cases are audited at one rate, the disagreements missed before the next one is caught are geometric,
wherever they lie. So a schedule of rates, each kept for a set number of catches, misses a total whose
distribution is known exactly. Validity rests on `overrun` alone; the shape only decides the cost.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, ndtri, xlog1py

STAGES = 12
# The schedule's scale is searched on a grid, so that rounding on another machine picks the same one.
GRID = 1 << 14
# Far above the rounding error of `overrun`.
SLACK = 1e-9


class Stage(NamedTuple):
    rate: float  # the chance that a case is audited
    catches: int  # audited disagreements that end the stage


@lru_cache(maxsize=64)
def schedule(allowed: int, delta: float) -> tuple[Stage, ...]:
    """Rising audit rates that miss more than `allowed` disagreements with probability at most `delta`."""
    if allowed == 0:
        return ()
    shape = _shape(allowed, delta)

    def scaled(step: int) -> tuple[Stage, ...]:
        misses = allowed * step / GRID
        return tuple(Stage(catches / (catches + share * misses), catches) for share, catches in shape)

    steps = range(1, GRID + 1)
    safe = bisect_left(steps, True, key=lambda step: overrun(scaled(step), allowed) > delta - SLACK)
    return scaled(safe) if safe else ()


def overrun(stages: Sequence[Stage], allowed: int) -> float:
    """The chance that the stages' negative binomial misses add up to more than `allowed`."""
    misses = np.arange(allowed + 1)
    size = 1 << (2 * allowed).bit_length()
    total = np.ones(1)
    for rate, catches in stages:
        ways = gammaln(misses + catches) - gammaln(misses + 1) - gammaln(catches)
        chances = np.exp(ways + catches * math.log(rate) + xlog1py(misses, -rate))
        total = np.fft.irfft(np.fft.rfft(total, size) * np.fft.rfft(chances, size), size)[: allowed + 1]
    return 1 - float(total.sum())


def _shape(allowed: int, delta: float) -> list[tuple[float, int]]:
    """Each stage's share of the expected misses, and its catches."""
    z = max(0.5, -float(ndtri(delta)))
    total = max(1, round(0.7 * (z * allowed) ** (2 / 3)))
    angles = np.linspace(0, math.pi / 2, 1025)
    caught = total * (2 * angles - np.sin(2 * angles)) / math.pi
    ends = np.unique(np.round(np.interp(np.linspace(0, math.pi / 2, STAGES + 1), angles, caught)))
    shares = np.diff(np.sin(np.interp(ends, caught, angles)) ** 2)
    return [(float(share), int(catches)) for share, catches in zip(shares, np.diff(ends), strict=True)]
