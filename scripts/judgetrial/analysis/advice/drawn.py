"""What labels from a `rate` or `comparison` draw show about an option. docs/guarantees.md has the argument."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from judgetrial.analysis.advice.sample import NOT_IN_DRAW, Sample
from judgetrial.analysis.advice.trial import Labels, Trial
from judgetrial.stats import betting
from judgetrial.stats.difference import Tally, disagreement_interval
from judgetrial.stats.intervals import (
    Floats,
    Mask,
    design_effect,
    shows_more_lost,
    wilson,
)
from judgetrial.stats.rates import Interval, rate_interval


class DrawnLoss:
    """An option's loss over all of a trial's cases, or those of one label, weighted by how the labels were drawn.

    The trial's truth is the reference's answer wherever there is no label, which is the worst for the option.
    `unweighted_bound` bounds the loss against that truth, on all cases, for a given alpha.
    """

    def __init__(
        self, trial: Trial, decisions: Labels, label: str | None, unweighted_bound: Callable[[float], float]
    ) -> None:
        assert trial.sample
        self.unweighted_bound = unweighted_bound
        self.trial, self.decisions, self.label, self.sample = trial, decisions, label, trial.sample
        self.unsettled = ~self.sample.labelled & (decisions != trial.reference.decisions)
        counted = self.sample.reached if label is None else (trial.truth == label) & (self.sample.weights > 0)
        self.cases = int(counted.sum())
        # The estimate takes neither side where no label says who is right.
        losses, among = self._losses(trial.truth)
        weights = self.sample.weights[among]
        losses = np.where(self.unsettled[among], 0, losses)
        self.value = float(np.average(losses, weights=weights)) if weights.any() else 0.0

    def _losses(self, truth: Labels) -> tuple[NDArray[np.int_], Mask]:
        """The losses on the cases that count, if this were the truth, and which cases those are."""
        among = np.full(len(truth), True) if self.label is None else truth == self.label
        losses = (self.trial.reference.decisions == truth).astype(int) - (self.decisions == truth)
        return losses[among], among

    def _counts(self, truth: Labels) -> Floats:
        """The weight of the cases with a loss of -1, 0 and 1, scaled down for families of related cases."""
        losses, among = self._losses(truth)
        weights, families = self.sample.weights[among], self.trial.families[among]
        counts: Floats = np.bincount(losses + 1, weights, minlength=3).astype(float)
        if not weights.any():
            return counts
        counted = weights > 0
        return counts / design_effect(losses[counted], families[counted])

    @cached_property
    def _counts_at_worst(self) -> Floats:
        return self._counts(self.trial.truth)

    def bound(self, alpha: float, scale: float = 1.0) -> float:
        """The lower of two bounds: from the weighted labels, and with every unlabelled disagreement lost."""
        # Half of alpha, since the weights come from the same cases as the losses.
        weighted = betting.upper_bound(np.array([-1.0, 0.0, 1.0]), self._counts_at_worst * scale, alpha / 2)
        return min(weighted, self.unweighted_bound(alpha / 2))

    def shows_a_loss(self, alpha: float) -> bool:
        """Whether the option loses beyond chance, even if it is right on every case that was skipped."""
        at_best = np.where(self.unsettled, self.decisions, self.trial.truth)
        gained, equal, lost = self._counts(at_best)
        return shows_more_lost(lost, gained, gained + equal + lost, alpha)


def loss_interval(trial: Trial, decisions: Labels) -> tuple[float, float] | None:
    """The plain 95% interval of an option's loss on these cases. None if it differs on cases outside the draw."""
    sample, reference = trial.sample, trial.reference.decisions
    assert sample
    differ = decisions != reference
    if (differ & (sample.strata == NOT_IN_DRAW)).any():
        return None
    labelled = differ & sample.labelled
    lost = int((labelled & (reference == trial.truth)).sum())
    gained = int((labelled & (decisions == trial.truth)).sum())
    tally = Tally(lost, gained, int(labelled.sum()) - lost - gained, int((differ & sample.skipped).sum()))
    return disagreement_interval(tally, int(differ.sum()), len(differ))


def accuracy(sample: Sample, right: Mask) -> Interval:
    """The share of all cases on which a judge is right, and its exact interval, from a rate draw's labels."""
    return rate_interval(
        sample.count(np.full(len(right), True)),
        sample.count(sample.labelled),
        sample.count(sample.labelled & right),
        unknown=sample.count(sample.skipped),
        confidence=sample.confidence,
    )


def beats_guessing(trial: Trial, decisions: Labels) -> bool:
    """Whether a rate draw's weighted labels show a judge to do better than always giving the same answer."""
    assert trial.sample
    weights = trial.sample.weights * trial.sample.labelled
    right = decisions == trial.truth
    by_label = [weights * (trial.truth == label) for label in np.unique(trial.truth[weights > 0])]

    def lowest(among: Floats) -> float:
        return wilson(float(among[right].sum()), float(among.sum()))[0]

    commonest = max(float(among.sum()) for among in by_label) / float(weights.sum())
    return sum(map(lowest, by_label)) > 1 or lowest(weights) > commonest
