"""Intervals for rates and for paired differences, allowing for families of related cases."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Z = 1.959963984540054
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Codes = NDArray[np.intp]
"""Whole numbers from 0 that stand for things, such as each case's family or label."""


def wilson(successes: float, trials: float) -> tuple[float, float]:
    """Wilson's 95% interval for a rate. The counts may be fractions, as an effective sample size makes them."""
    share, z2 = successes / trials, Z * Z
    centre = share + z2 / (2 * trials)
    spread = Z * math.sqrt(share * (1 - share) / trials + z2 / (4 * trials * trials))
    return max(0.0, (centre - spread) / (1 + z2 / trials)), min(1.0, (centre + spread) / (1 + z2 / trials))


def by_family(values: ArrayLike, families: ArrayLike) -> tuple[Floats, Floats]:
    """Each family's sum of these values and its size, in the order of the families' numbers."""
    codes = np.asarray(families, dtype=np.intp)
    sums, sizes = np.bincount(codes, np.asarray(values, dtype=float)), np.bincount(codes)
    return sums[sizes > 0].astype(float), sizes[sizes > 0].astype(float)


def distinct_rows(rows: Floats) -> tuple[Floats, Codes]:
    """The distinct rows of a table in ascending order, and each row's place among them.

    `np.unique(axis=0)` gives the same, ten times slower.
    """
    place = np.zeros(len(rows), dtype=np.intp)
    for column in rows.T:
        values, codes = np.unique(column, return_inverse=True)
        place = np.unique(place * len(values) + codes, return_inverse=True)[1]
    distinct = np.empty((place.max(initial=-1) + 1, rows.shape[1]))
    distinct[place] = rows
    return distinct, place


def design_effect(values: ArrayLike, families: ArrayLike) -> float:
    """How many related cases are worth one independent case: from 1 up to Kish's mean family size."""
    array = np.asarray(values, dtype=float)
    sums, sizes = by_family(array, families)
    count, units, most = len(array), len(sizes), float((sizes**2).sum() / sizes.sum())
    # With no variation, or one family, nothing shows that relatives are any less than copies.
    if units in (1, count) or array.var() == 0:
        return most
    from scipy.special import stdtrit

    between = units / (units - 1) * float(((sums - sizes * array.mean()) ** 2).sum())
    # Korn and Graubard's allowance for a variance that rests on few families.
    few = float(stdtrit(units - 1, 0.975) / stdtrit(count - 1, 0.975)) ** 2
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


def shows_more_lost(lost: float, gained: float, pairs: float, alpha: float) -> bool:
    """Whether more pairs are lost than gained, but for a chance of alpha: Tango's one-sided test."""
    return lost > gained and tango(lost, gained, pairs, normal_quantile(alpha))[0] > 0


def normal_quantile(chance: float) -> float:
    """The number that a standard normal variable exceeds with this chance."""
    from scipy.special import ndtri

    return -float(ndtri(chance))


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
