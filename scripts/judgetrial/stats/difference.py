"""The difference between two judges' accuracy on a pile, from labels on a random sample of their disagreements."""

import math
from typing import NamedTuple

from judgetrial.stats.intervals import Z, tango


class Tally(NamedTuple):
    """What the labels said about the drawn disagreements."""

    lost: int
    """Only the reference was right."""
    gained: int
    """Only the other judge was right."""
    tied: int
    """Both were right, or neither was."""
    skipped: int = 0


def disagreement_interval(tally: Tally, disagreements: int, cases: int) -> tuple[float, float]:
    """A 95% interval for the reference's accuracy minus the other judge's, on these `cases`.

    It is Tango's interval, narrowed for the share of the disagreements that was drawn. A skipped case counts as
    lost at the upper end and as gained at the lower. With every disagreement labelled, both ends are the difference.
    """
    drawn = sum(tally)
    unseen = disagreements - drawn
    net = tally.lost - tally.gained
    low, high = float(net - tally.skipped - unseen), float(net + tally.skipped + unseen)
    if drawn and unseen:
        z = Z * math.sqrt(unseen / (disagreements - 1))
        lowest_mean = tango(tally.lost, tally.gained + tally.skipped, drawn, z)[0]
        highest_mean = tango(tally.lost + tally.skipped, tally.gained, drawn, z)[1]
        # The pile's net loss is a whole number of cases, so round outward.
        low = max(low, math.floor(disagreements * lowest_mean))
        high = min(high, math.ceil(disagreements * highest_mean))
    return low / cases, high / cases
