"""Intervals for rates and for paired differences, allowing for families of related cases."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Z = 1.959963984540054
Floats = NDArray[np.float64]


def wilson(successes: float, trials: float) -> tuple[float, float]:
    """Wilson's 95% interval for a rate. The counts may be fractions, as an effective sample size makes them."""
    share, z2 = successes / trials, Z * Z
    centre = share + z2 / (2 * trials)
    spread = Z * math.sqrt(share * (1 - share) / trials + z2 / (4 * trials * trials))
    return max(0.0, (centre - spread) / (1 + z2 / trials)), min(1.0, (centre + spread) / (1 + z2 / trials))


def by_cluster(values: ArrayLike, clusters: ArrayLike) -> tuple[Floats, Floats]:
    """Each cluster's sum and size, in order of first appearance."""
    _, first_seen, index = np.unique(np.asarray(clusters), return_index=True, return_inverse=True)
    order = np.argsort(first_seen)
    sums, sizes = np.bincount(index, np.asarray(values, dtype=float)), np.bincount(index)
    return sums[order].astype(float), sizes[order].astype(float)


def design_effect(values: ArrayLike, clusters: ArrayLike) -> float:
    """How many related cases are worth one independent case: from 1 up to Kish's mean family size."""
    array = np.asarray(values, dtype=float)
    sums, sizes = by_cluster(array, clusters)
    count, families, most = len(array), len(sizes), float((sizes**2).sum() / sizes.sum())
    # With no variation, or one family, nothing shows that relatives are any less than copies.
    if families in (1, count) or array.var() == 0:
        return most
    from scipy.special import stdtrit

    between = families / (families - 1) * float(((sums - sizes * array.mean()) ** 2).sum())
    # Korn and Graubard's allowance for a variance that rests on few families.
    few = float(stdtrit(families - 1, 0.975) / stdtrit(count - 1, 0.975)) ** 2
    return min(max(1.0, between / (count * float(array.var()))) * few, most)


def tango(gains: float, losses: float, pairs: float, z: float = Z) -> tuple[float, float]:
    """Tango's score interval for a paired difference. Unlike a bootstrap, it stays open when no pair differs."""

    def statistic(difference: float) -> float:
        linear = (2 * pairs - gains + losses) * difference - gains - losses
        root = math.sqrt(max(0.0, linear**2 + 8 * pairs * losses * difference * (1 - difference)))
        variance = pairs * ((root - linear) / (2 * pairs) + difference * (1 - difference))
        return (gains - losses - pairs * difference) / math.sqrt(max(variance, 1e-300))

    def edge(outside: float) -> float:
        inside = (gains - losses) / pairs
        for _ in range(50):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if abs(statistic(middle)) <= z else (inside, middle)
        return inside

    return edge(-1.0), edge(1.0)


def mcnemar(left_only: int, right_only: int) -> float:
    """McNemar's exact two-sided p-value, from the pairs in which only one side is right."""
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(left_only, right_only), left_only + right_only, 0.5)))


def kolmogorov_smirnov(one: ArrayLike, other: ArrayLike) -> tuple[float, float]:
    """The largest gap between two samples' distributions, and its asymptotic p-value."""
    from scipy.special import kolmogorov

    first, second = np.sort(one), np.sort(other)
    points = np.concatenate([first, second])
    gaps = np.searchsorted(first, points, "right") / len(first) - np.searchsorted(
        second, points, "right"
    ) / len(second)
    distance = float(np.abs(gaps).max())
    return distance, float(kolmogorov(distance * math.sqrt(len(first) * len(second) / len(points))))
