"""How well two sets of ratings agree. Ratings are positions on a scale, and may be fractions, as a mean is.

Each function takes a weight for every pair of ratings, so that a resample is a change of weights.
"""

from collections.abc import Callable

import numpy as np

from judgetrial.stats.influence import weight_below
from judgetrial.stats.intervals import Codes, Floats, distinct_rows

JACKKNIFE_GROUPS = 100


def weighted_kappa(one: Floats, other: Floats, weights: Floats) -> float:
    """Cohen's kappa with quadratic weights. NaN where both give one and the same rating throughout."""
    one_variance, other_variance, covariance, gap = _moments(one, other, weights)
    by_chance = one_variance + other_variance + gap**2
    return 2 * covariance / by_chance if by_chance > 1e-12 else np.nan


def spearman(one: Floats, other: Floats, weights: Floats) -> float:
    """Spearman's rank correlation, with tied ratings at their mean rank. NaN where either never varies."""
    one_variance, other_variance, covariance, _ = _moments(
        _ranks(one, weights), _ranks(other, weights), weights
    )
    spread = one_variance * other_variance
    return covariance / float(np.sqrt(spread)) if spread > 1e-24 else np.nan


def _moments(one: Floats, other: Floats, weights: Floats) -> tuple[float, float, float, float]:
    """The two variances, the covariance, and the gap between the two means."""
    shares = weights / weights.sum()
    one_mean, other_mean = float((shares * one).sum()), float((shares * other).sum())
    one, other = one - one_mean, other - other_mean
    return (
        float((shares * one * one).sum()),
        float((shares * other * other).sum()),
        float((shares * one * other).sum()),
        one_mean - other_mean,
    )


def _ranks(values: Floats, weights: Floats) -> Floats:
    """Each value's mean rank, as a share of the total weight."""
    return weight_below(np.unique(values, return_inverse=True)[1], weights) / float(weights.sum())


def jackknife_error(
    statistic: Callable[[Floats, Floats], float], rows: Floats, families: Codes
) -> tuple[float, float]:
    """A statistic of weighted rows, and its standard error from leaving out one group of families at a time."""
    kinds, kind = distinct_rows(rows)
    group = np.unique(families, return_inverse=True)[1] % JACKKNIFE_GROUPS
    weights, groups = np.bincount(kind).astype(float), int(group.max()) + 1
    value = statistic(kinds, weights)
    if groups < 2:
        return value, 1.0
    without = [
        statistic(kinds, weights - np.bincount(kind[group == left_out], minlength=len(kinds)))
        for left_out in range(groups)
    ]
    return value, float(np.sqrt((groups - 1) * np.var(without)))
