"""Measures the alarm's false alarms and delays in simulated streams, and fails if it misses its targets.

Run it as `python benchmarks/alarm.py [STREAMS]`.
"""

import math
import statistics
import sys

import numpy as np

from judgetrial.stats.alarm import watch

BOUND, ALPHA = 0.05, 0.05
WATCHED = 6000
MAX_DELAY = 400
# The error rate before and after a shift, and the number of sampled cases before it.
TARGET_SHIFT = (0.03, 0.10, 2000)
SHIFTS = ((0.03, 0.10, 0), (0.03, 0.10, 500), TARGET_SHIFT, (0.03, 0.10, 10000), (0.028, 0.072, 2000))


def false_alarms(streams, alpha):
    """The share of streams that sound although their error rate is exactly the bound."""
    random = np.random.default_rng(0)
    sounded = [watch((random.random(WATCHED) < BOUND).tolist(), BOUND, alpha).sounded for _ in range(streams)]
    return statistics.mean(sounded)


def median_delay(streams, alpha, before, after, shift_at):
    """The median number of sampled cases from a shift to the alarm. An alarm before the shift is left out."""
    random = np.random.default_rng(1)
    rates = np.repeat([before, after], [shift_at, WATCHED])
    delays = []
    for _ in range(streams):
        alarm = watch((random.random(len(rates)) < rates).tolist(), BOUND, alpha)
        if not alarm.sounded:
            delays.append(math.inf)
        elif alarm.sounded_at > shift_at:
            delays.append(alarm.sounded_at - shift_at)
    return statistics.median(delays)


def main(streams):
    """Print the figures for one alarm with all of alpha, and for one of two or three that share it."""
    met = True
    for alpha in (ALPHA, ALPHA / 2, ALPHA / 3):
        share = false_alarms(streams, alpha)
        print(f"alpha {alpha:.3g}: false in {share:.2%} of {streams} streams of {WATCHED}")
        met &= share <= alpha
        for before, after, shift_at in SHIFTS:
            delay = median_delay(streams, alpha, before, after, shift_at)
            print(f"  {before:.1%} to {after:.1%} after {shift_at}: median delay {delay:.0f}")
            if (before, after, shift_at) == TARGET_SHIFT:
                met &= delay <= MAX_DELAY
    if not met:
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
