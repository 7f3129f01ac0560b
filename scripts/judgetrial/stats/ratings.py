"""The agreement of ratings with gold, with intervals that allow for families. Ratings are positions on a scale."""

import math

import numpy as np

from judgetrial.stats import ordinal
from judgetrial.stats.influence import Bounded, weight_below, with_interval
from judgetrial.stats.intervals import Codes, Floats

# The imagined cases pair up at most this many of the ratings that occur.
IMAGINED_LEVELS = 5


def quadratic_kappa(gold: Floats, given: Floats, families: Codes) -> Bounded | None:
    """Kappa with quadratic weights. None where both sides give one and the same rating throughout."""
    if math.isnan(ordinal.weighted_kappa(gold, given, np.ones(len(gold)))):
        return None
    gold, given, imagined = _with_imagined(gold, given)
    error = gold - given

    def statistic(shares: Floats) -> tuple[float, Floats]:
        kappa, gap = ordinal.weighted_kappa(gold, given, shares), float((shares * error).sum())
        # Kappa is 1 less the ratio of the mean squared error to this one's mean, which chance would give.
        by_chance = _centred(gold, shares) ** 2 + _centred(given, shares) ** 2 + gap * (2 * error - gap)
        return kappa, ((1 - kappa) * by_chance - error**2) / float((shares * by_chance).sum())

    return with_interval(statistic, families, imagined, (-1, 1))


def rank_correlation(gold: Floats, given: Floats, families: Codes) -> Bounded | None:
    """Spearman's rank correlation. None where either side never varies."""
    if np.ptp(gold) == 0 or np.ptp(given) == 0:
        return None
    gold, given, imagined = _with_imagined(gold, given)
    gold_order, given_order = (np.unique(side, return_inverse=True)[1] for side in (gold, given))

    def statistic(shares: Floats) -> tuple[float, Floats]:
        rho = ordinal.spearman(gold, given, shares)
        one, one_spread = _standard_ranks(gold_order, shares)
        other, other_spread = _standard_ranks(given_order, shares)
        at_fixed_ranks = one * other - rho * (one**2 + other**2) / 2
        # A case that gains weight also raises the rank of every case above it.
        through_gold = weight_below(gold_order, shares * (other - rho * one)) / one_spread
        through_given = weight_below(given_order, shares * (one - rho * other)) / other_spread
        return rho, at_fixed_ranks - through_gold - through_given

    return with_interval(statistic, families, imagined, (-1, 1))


def mean_distance(gold: Floats, given: Floats, levels: int, families: Codes) -> Bounded:
    """The mean absolute error, on a scale of this many levels."""
    distances = np.abs(gold - given)
    # The imagined wrong cases miss by one level, and by as much as the worst real one.
    distances = np.concatenate([distances, [0, 0, 1, max(1, distances.max())]])

    def statistic(shares: Floats) -> tuple[float, Floats]:
        mean = float((shares * distances).sum())
        return mean, distances - mean

    return with_interval(statistic, families, np.ones(4), (0, levels - 1))


def _with_imagined(gold: Floats, given: Floats) -> tuple[Floats, Floats, Floats]:
    """Append two right and two wrong imagined cases, spread over the ratings in use, and give their weights."""
    used = np.union1d(gold, given)
    count = min(len(used), IMAGINED_LEVELS)
    levels = used[np.linspace(0, len(used) - 1, count).round().astype(int)]
    one, other = np.repeat(levels, count), np.tile(levels, count)
    weights = np.where(one == other, 2 / count, 2 / (count * (count - 1)))
    return np.concatenate([gold, one]), np.concatenate([given, other]), weights


def _centred(values: Floats, shares: Floats) -> Floats:
    return values - float((shares * values).sum())


def _standard_ranks(order: Codes, shares: Floats) -> tuple[Floats, float]:
    """Each case's rank in standard deviations from the mean rank, and that standard deviation."""
    ranks = _centred(weight_below(order, shares), shares)
    spread = math.sqrt(float((shares * ranks**2).sum()))
    return ranks / spread, spread
