"""The chances of a draw without replacement. SciPy has them too, but `scipy.stats` is slow to import."""

import numpy as np
from numpy.typing import ArrayLike

from judgetrial.stats.intervals import Floats


def log_chances(counts: ArrayLike, drawn: int, positives: ArrayLike, size: int) -> Floats:
    """The log chance of each count of positives among the `drawn`, out of `size` cases with so many `positives`."""
    negatives = np.subtract(size, positives)
    ways = _log_choose(positives, counts) + _log_choose(negatives, np.subtract(drawn, counts))
    return ways - _log_choose(size, drawn)


def chance_of_at_most(count: int, drawn: int, positives: int, size: int) -> float:
    """The chance of no more than `count` positives among the `drawn`, out of `size` cases with so many `positives`."""
    return float(np.exp(log_chances(np.arange(count + 1), drawn, positives, size)).sum())


def _log_choose(total: ArrayLike, chosen: ArrayLike) -> Floats:
    """The logarithm of a binomial coefficient; minus infinity where more are chosen than there are."""
    from scipy.special import gammaln

    rest = np.subtract(total, chosen)
    return np.asarray(gammaln(np.add(total, 1)) - gammaln(np.add(chosen, 1)) - gammaln(rest + 1))
