"""Seeded percentile bootstraps over families."""

from collections.abc import Sequence

import numpy as np

from judgetrial.stats.intervals import Floats, distinct_rows

RESAMPLES = 4000
# Up to here families are drawn one by one, exactly as `random.Random(seed).choices` draws them.
ONE_BY_ONE = 300


def bootstrap(strata: Sequence[tuple[Floats, Floats, float]], seed: int) -> tuple[float, float]:
    """The 95% interval of a weighted mean over strata. Each gives its families' sums and sizes, and its weight."""
    random, means = np.random.RandomState([seed]), np.zeros(RESAMPLES)
    # A row is one resample, which takes its draws for each stratum in turn.
    draws = random.random_sample(
        (RESAMPLES, sum(len(sums) for sums, _, _ in strata if len(sums) <= ONE_BY_ONE))
    )
    for sums, sizes, weight in strata:
        if (count := len(sums)) <= ONE_BY_ONE:
            drawn, draws = (draws[:, :count] * count).astype(np.intp), draws[:, count:]
            means += weight * sums[drawn].sum(axis=1) / sizes[drawn].sum(axis=1)
        else:
            # Families with one sum and size are interchangeable, so it is enough to draw how many of each kind.
            kinds, kind = distinct_rows(np.column_stack([sums, sizes]))
            kind_sums, kind_sizes = kinds.T
            taken = random.multinomial(count, np.bincount(kind) / count, RESAMPLES)
            means += weight * (taken * kind_sums).sum(axis=1) / (taken * kind_sizes).sum(axis=1)
    low, high = np.quantile(means, [0.025, 0.975])
    return float(low), float(high)
