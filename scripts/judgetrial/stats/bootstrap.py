"""Seeded percentile bootstraps over families."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from judgetrial.stats.intervals import Floats, distinct_rows

RESAMPLES = 4000
# Up to here families are drawn one by one, exactly as `random.Random(seed).choices` draws them.
ONE_BY_ONE = 300


def bootstrap(strata: Sequence[tuple[Floats, Floats, float]], seed: int) -> tuple[float, float]:
    """The 95% interval of a weighted mean over strata. Each gives its families' sums and sizes, and its weight."""
    kinds, counts = zip(*(_kinds(sums, sizes) for sums, sizes, _ in strata), strict=True)
    means = np.zeros(RESAMPLES)
    for taken, own, (_, _, weight) in zip(_resamples(counts, seed), kinds, strata, strict=True):
        sums, sizes = (taken @ own).T
        means += weight * sums / sizes
    low, high = np.quantile(means, [0.025, 0.975])
    return float(low), float(high)


def _kinds(sums: Floats, sizes: Floats) -> tuple[Floats, tuple[int, ...]]:
    """What a stratum is drawn from: a row of sum and size for each kind of family, and how many are of each."""
    families = np.column_stack([sums, sizes])
    if len(families) <= ONE_BY_ONE:
        return families, (1,) * len(families)
    # Families with one sum and size are interchangeable, so it is enough to draw how many of each kind.
    kinds, kind = distinct_rows(families)
    return kinds, tuple(np.bincount(kind).tolist())


# A study compares one pair after another on the same families, and so with the same draws.
@lru_cache(maxsize=1)
def _resamples(counts: tuple[tuple[int, ...], ...], seed: int) -> list[Floats]:
    """For each stratum, how often each resample (row) takes each kind of family (column)."""
    random, totals = np.random.RandomState([seed]), [sum(own) for own in counts]
    # A resample takes its draws for each stratum in turn.
    draws = random.random_sample((RESAMPLES, sum(total for total in totals if total <= ONE_BY_ONE)))
    resamples = []
    for own, total in zip(counts, totals, strict=True):
        if total <= ONE_BY_ONE:
            drawn, draws = (draws[:, :total] * total).astype(np.intp), draws[:, total:]
            cells = drawn + total * np.arange(RESAMPLES)[:, None]
            taken = np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape)
        else:
            taken = random.multinomial(total, np.divide(own, total), RESAMPLES)
        resamples.append(taken.astype(float))
    return resamples
