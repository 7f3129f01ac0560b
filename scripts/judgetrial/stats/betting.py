"""An upper bound on a mean loss that holds however often it is recomputed. docs/verdict.md has the argument.

To test that the mean loss is at least m, bet on each unit that its loss is below m. If the mean really is m or
more, the bettor's wealth is a supermartingale, and ever reaches 1/alpha with probability at most alpha.
"""

import numpy as np

from judgetrial.stats.intervals import Floats

# The share of the wealth that each of several bettors stakes on every unit, and the share that each starts with.
# Large stakes win soonest where two judges seldom differ, and small ones where they often do.
STAKES = np.array([0.02, 0.05, 0.1, 0.2, 0.35, 0.55, 0.8])
FIRST_WEALTH = np.array([0.03, 0.05, 0.08, 0.12, 0.17, 0.35, 0.2])


def shows_below(
    losses: Floats, counts: Floats, limit: float, alpha: float, weights: Floats | float = 1.0
) -> bool:
    """Whether units with these losses, each at most 1 and seen so many times, show a mean below the limit."""
    if limit >= 1:
        return True
    payouts = 1 + STAKES[:, None] * weights * (limit - losses) / (1 - limit)
    log_wealth = (counts * np.log(np.maximum(payouts, 1e-300))).sum(axis=1) + np.log(FIRST_WEALTH)
    return bool(np.logaddexp.reduce(log_wealth) >= -np.log(alpha))


def upper_bound(losses: Floats, counts: Floats, alpha: float, weights: Floats | float = 1.0) -> float:
    """The lowest limit that the mean loss is shown to be below. It is 1 where there is no unit.

    With `weights`, the bound is on the weighted mean. A weight above 1 can ruin a bettor, and makes it approximate.
    """
    low, high = -1.0, 1.0
    for _ in range(24):
        middle = (low + high) / 2
        low, high = (low, middle) if shows_below(losses, counts, middle, alpha, weights) else (middle, high)
    return high
