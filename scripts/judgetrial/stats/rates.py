"""Exact intervals for the true rate of a label, from labels drawn at random within strata."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from judgetrial.stats.buehler import Counts, Stratum, upper_limits
from judgetrial.stats.strata import MOST_STRATA, probabilities

# The arc along which two limits share a risk; see `_shared_risks`.
WAYS = 33
MOST_TILT = 4


class Interval(NamedTuple):
    """An estimate with its confidence limits."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Sample:
    """What the labels showed in one group of cases. Each field has one count for each stratum.

    Attributes:
        sizes: All cases, drawn or not.
        labelled: Drawn cases that got a label.
        positives: Labelled cases that got the label in question.
        unknown: Drawn cases that were skipped. They are not among `labelled`.
    """

    sizes: ArrayLike
    labelled: ArrayLike
    positives: ArrayLike
    unknown: ArrayLike | None = None


def rate_estimate(sample: Sample) -> float:
    """The share of positives among all cases, as `rate_interval` estimates it."""
    return _Pile(sample).estimate()


def rate_interval(
    sizes: ArrayLike,
    labelled: ArrayLike,
    positives: ArrayLike,
    *,
    unknown: ArrayLike | None = None,
    confidence: float = 0.95,
) -> Interval:
    """The share of positives among all cases of one to three strata, with an exact interval.

    The counts are those of `Sample`. Each limit errs with chance at most (1 − confidence)/2, wherever the
    positives lie. A skipped case counts as positive for the upper limit and as negative for the lower.
    """
    pile = _Pile(Sample(sizes, labelled, positives, unknown))
    risks = [_risk_per_side(confidence)]
    return _around(pile.estimate(), pile.fewest(risks)[0] / pile.cases, pile.most(risks)[0] / pile.cases)


def future_rate_interval(
    sizes: ArrayLike,
    labelled: ArrayLike,
    positives: ArrayLike,
    *,
    unknown: ArrayLike | None = None,
    confidence: float = 0.95,
) -> Interval:
    """Like `rate_interval`, for the source of which these cases are an independent random sample.

    It allows both for the draw of labels from the cases and for the draw of cases from the source.
    """
    from scipy.special import betaincinv

    pile = _Pile(Sample(sizes, labelled, positives, unknown))
    label_risks, case_risks = _shared_risks(_risk_per_side(confidence), pile.noise(), pile.cases**-0.5)

    def lowest_rate(counts: Counts) -> float:
        clopper_pearson = betaincinv(counts, pile.cases - counts + 1, case_risks)
        return float(np.where(counts == 0, 0, clopper_pearson).min())

    low = lowest_rate(pile.fewest(label_risks))
    high = 1 - lowest_rate(pile.cases - pile.most(label_risks))
    return _around(pile.estimate(), low, high)


def difference_interval(first: Sample, second: Sample, *, confidence: float = 0.95) -> Interval:
    """The rate in `first` less the rate in `second`, two groups with no case in common, with an exact interval."""
    one, other = _Pile(first), _Pile(second)
    risks, other_risks = _shared_risks(_risk_per_side(confidence), one.noise(), other.noise())
    lows = one.fewest(risks) / one.cases - other.most(other_risks) / other.cases
    highs = one.most(risks) / one.cases - other.fewest(other_risks) / other.cases
    return _around(one.estimate() - other.estimate(), lows.min(), highs.max())


def round_confidence(rounds: int) -> float:
    """The confidence of an interval in this round of labelling: 95% in the first.

    The rounds after it share one more 5% between them, however many there are: 1/2, 1/6, 1/12 of it.
    """
    return round(1 - 0.05 / max(1, rounds * (rounds - 1)), 12)


def expected_width(
    sizes: ArrayLike, labelled: ArrayLike, mean_scores: ArrayLike, *, confidence: float = 0.95
) -> float:
    """The width that `rate_interval` will have if each stratum's labels bear out its mean score.

    It is a forecast for planning. An overconfident judge makes it too small.
    """
    positives = np.rint(np.asarray(labelled) * probabilities(mean_scores))
    interval = rate_interval(sizes, labelled, positives, confidence=confidence)
    return interval.high - interval.low


class _Pile:
    """A sample whose counts have been checked, with limits on the positives among all of its cases."""

    def __init__(self, sample: Sample) -> None:
        self.sizes = np.asarray(sample.sizes, dtype=np.int64)
        self.labelled = np.asarray(sample.labelled, dtype=np.int64)
        self.positives = np.asarray(sample.positives, dtype=np.int64)
        self.unknown = np.zeros_like(self.sizes)
        if sample.unknown is not None:
            self.unknown = np.asarray(sample.unknown, dtype=np.int64)
        self.cases = int(self.sizes.sum())

        shapes = {counts.shape for counts in (self.sizes, self.labelled, self.positives, self.unknown)}
        if len(shapes) > 1 or self.sizes.ndim != 1 or len(self.sizes) > MOST_STRATA:
            raise ValueError(f"Give one count of each kind for each of at most {MOST_STRATA} strata.")
        negatives, undrawn = self.labelled - self.positives, self.sizes - self.labelled - self.unknown
        if np.min([self.positives, negatives, self.unknown, undrawn], initial=0) < 0:
            raise ValueError("Each stratum needs 0 ≤ positives ≤ labelled ≤ size − unknown ≤ size.")
        if self.cases == 0:
            raise ValueError("A rate needs at least one case.")

    def estimate(self) -> float:
        """The strata's rates, weighted by size. A stratum without labels takes the rate of the others."""
        seen = self.labelled > 0
        if not seen.any():
            return 0.5
        return float(np.average(self.positives[seen] / self.labelled[seen], weights=self.sizes[seen]))

    def noise(self) -> float:
        """A number proportional to the estimate's standard error, which does not depend on any label."""
        drawn = max(1, int((self.labelled + self.unknown).sum()))
        return math.sqrt(1 / drawn - 1 / self.cases)

    def most(self, risks: Sequence[float]) -> Counts:
        """An upper limit on the number of positives, for each risk."""
        return self._upper_limits(self.positives, risks)

    def fewest(self, risks: Sequence[float]) -> Counts:
        """A lower limit on the number of positives, for each risk."""
        return self.cases - self._upper_limits(self.labelled - self.positives, risks)

    def _upper_limits(self, counted: Counts, risks: Sequence[float]) -> Counts:
        rows = zip(self.sizes, self.labelled + self.unknown, counted + self.unknown, strict=True)
        return upper_limits(
            [Stratum(int(size), int(drawn), int(count)) for size, drawn, count in rows], risks
        )


def _risk_per_side(confidence: float) -> float:
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must lie between 0 and 1, not {confidence}.")
    return (1 - confidence) / 2


def _around(estimate: float, low: float, high: float) -> Interval:
    """An interval, widened if need be to hold its estimate."""
    return Interval(estimate, min(float(low), estimate), max(float(high), estimate))


@lru_cache(maxsize=16)
def _shared_risks(
    risk: float, first_noise: float, second_noise: float
) -> tuple[Sequence[float], Sequence[float]]:
    """Ways to share a risk between two independent limits: each way's risk for the first, and for the second.

    With chance 1 − `risk`, both limits hold in at least one of the ways. As normal scores the ways lie on
    an arc, so the margins add like the sides of a right triangle and not end to end. The arc is tilted
    to give most of the risk to the noisier limit. Its shape affects the width, never the validity.
    """
    from scipy.special import ndtr

    tilt = float(np.clip(((first_noise + 1e-9) / (second_noise + 1e-9)) ** 0.25, 1 / MOST_TILT, MOST_TILT))
    rising = np.sin(np.linspace(0, math.pi / 2, WAYS))
    falling = tilt * rising[::-1]
    too_small, enough = 0.0, 50.0
    for _ in range(50):
        scale = (too_small + enough) / 2
        if np.diff(ndtr(scale * rising), prepend=0) @ ndtr(scale * falling) >= 1 - risk:
            enough = scale
        else:
            too_small = scale
    return ndtr(-enough * rising).tolist(), ndtr(-enough * falling).tolist()
