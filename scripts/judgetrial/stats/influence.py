"""Intervals for statistics that are not plain rates, from each case's influence on them.

A case's influence is how fast the statistic moves as that case gains weight. Its spread gives the variance that
a bootstrap would estimate, in one pass and with no random numbers.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from judgetrial.stats.intervals import Codes, Floats, Z, design_effect

Statistic = Callable[[Floats], tuple[float, Floats]]
"""From each case's share of the sample, to the statistic's value and each case's influence on it."""


class Bounded(NamedTuple):
    """A statistic with its 95% interval."""

    value: float
    low: float
    high: float


def with_interval(
    statistic: Statistic, families: Codes, imagined: Floats, limits: tuple[float, float]
) -> Bounded:
    """Compute a statistic, with Agresti and Coull's adjusted interval on the effective sample size.

    The statistic's cases are the real ones, whose `families` are given, and then a few imagined ones, half of
    them right and half wrong. `imagined` says how many cases each of those counts for. They count only toward
    the interval, and keep it open on a perfect or tiny sample. `limits` are the statistic's possible values.
    """
    count = len(families)
    value, influence = statistic(np.concatenate([np.full(count, 1 / count), np.zeros(len(imagined))]))
    # Rounded, so that floating-point noise does not pass for variation.
    effect = design_effect(influence[:count].round(9), families)
    # An imagined case stands for a whole family, since a few errors cannot show how much errors cluster.
    sizes = np.bincount(families)
    family = float((sizes**2).sum()) / count / effect
    weights = np.concatenate([np.full(count, 1 / effect), imagined * family])
    size = float(weights.sum())
    centre, influence = statistic(weights / size)
    squares = weights * influence**2
    reach = Z * math.sqrt(float(squares[:count].sum() + family * squares[count:].sum())) / size
    low, high = max(limits[0], centre - reach), min(limits[1], centre + reach)
    return Bounded(value, min(low, value), max(high, value))


def weight_below(order: Codes, weights: Floats) -> Floats:
    """For each case, the weight of the cases before it in `order`, plus half of those tied with it."""
    tied = np.bincount(order, weights)
    below: Floats = (np.cumsum(tied) - tied / 2)[order]
    return below
