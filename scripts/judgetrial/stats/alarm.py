"""An alarm for a stream of audited cases whose error rate has passed a bound.

It bets against the bound. Every case opens a small fresh stake, so that a long good spell does
not use up the capital that a later drift needs. The stakes sum to 1, and while the bound holds
no bet gains on average. By Ville's inequality the wealth then reaches 1 / alpha with a chance of
at most alpha, however long the stream is watched.
"""

from collections.abc import Iterable
from dataclasses import dataclass

# Each bet is that the odds of an error are this multiple of the bound's, with its share of every
# stake. A large drift shows quickly whatever its share, so the small ones get most.
BETS = {1.5: 0.4, 2.2: 0.5, 5.0: 0.1}
# Half of the stakes are placed within this many cases, and the rest ever more thinly.
HALF_STAKED_AFTER = 1000


@dataclass(frozen=True)
class Alarm:
    """Whether and where the alarm sounded.

    Attributes:
        sounded_at: How many cases had been seen when it sounded, or None if it never did.
        level: The wealth as a share of what sounds the alarm: 1 if it sounded, and otherwise
            its value after the last case.
    """

    sounded_at: int | None
    level: float

    @property
    def sounded(self) -> bool:
        """Whether the alarm sounded."""
        return self.sounded_at is not None


def watch(errors: Iterable[bool], bound: float, alpha: float) -> Alarm:
    """Watch a stream of cases for evidence that their error rate has risen above `bound`.

    Later cases never change where it sounded, so call it again on the whole stream as that grows.
    To watch several streams with one chance of a false alarm, divide `alpha` among them.

    Args:
        errors: For each randomly sampled case, whether it was an error. The order must not
            depend on the outcomes.
        bound: The highest error rate that is acceptable.
        alpha: The chance of ever sounding while each case's chance of error, given the cases
            before it, is at most `bound`.

    Example:
        >>> watch([False] * 500, bound=0.05, alpha=0.05).sounded
        False
    """
    if not 0 <= bound <= 1:
        raise ValueError(f"bound must be between 0 and 1, not {bound}")
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must be above 0 and below 1, not {alpha}")
    capital = dict.fromkeys(BETS, 0.0)
    unplaced = wealth = 1.0
    for seen, error in enumerate(errors, start=1):
        stake = unplaced / (seen + HALF_STAKED_AFTER)
        unplaced -= stake
        for odds_ratio, share in BETS.items():
            payout = odds_ratio if error else 1.0
            fair_price = 1 - bound + odds_ratio * bound
            capital[odds_ratio] = (capital[odds_ratio] + share * stake) * payout / fair_price
        wealth = unplaced + sum(capital.values())
        # Stopping here also keeps the capital from overflowing.
        if wealth * alpha >= 1:
            return Alarm(sounded_at=seen, level=1.0)
    return Alarm(sounded_at=None, level=wealth * alpha)
