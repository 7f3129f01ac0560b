"""Seeded percentile bootstraps over clusters."""

from collections.abc import Sequence

import numpy as np

from judgetrial.stats.intervals import Floats

RESAMPLES = 4000
# Up to here clusters are drawn one by one, exactly as `random.Random(seed).choices` draws them.
ONE_BY_ONE = 300


def _resampled_means(sums: Floats, sizes: Floats, random: np.random.RandomState) -> Floats:
    count = len(sums)
    if count <= ONE_BY_ONE:
        drawn = (random.random_sample((RESAMPLES, count)) * count).astype(np.intp)
        return np.asarray(sums[drawn].sum(axis=1) / sizes[drawn].sum(axis=1))
    # Clusters with one sum and size are interchangeable, so it is enough to draw how many of each kind.
    kinds, counts = np.unique(sums + 1j * sizes, return_counts=True)
    taken = random.multinomial(count, counts / count, RESAMPLES)
    return np.asarray((taken * kinds.real).sum(axis=1) / (taken * kinds.imag).sum(axis=1))


def bootstrap(strata: Sequence[tuple[Floats, Floats, float]], seed: int) -> tuple[float, float]:
    """The 95% interval of a weighted mean over strata. Each gives its clusters' sums and sizes, and its weight."""
    random = np.random.RandomState([seed])
    means = sum(weight * _resampled_means(sums, sizes, random) for sums, sizes, weight in strata)
    low, high = np.quantile(means, [0.025, 0.975])
    return float(low), float(high)
