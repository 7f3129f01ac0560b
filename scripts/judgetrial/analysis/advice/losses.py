"""What the cases show about an option's loss against the reference, for each basis of comparison."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from judgetrial.analysis.advice.drawn import DrawnLoss
from judgetrial.analysis.advice.trial import Labels, Option, Trial
from judgetrial.analysis.measures import tidy
from judgetrial.stats import betting
from judgetrial.stats.intervals import (
    Codes,
    Floats,
    by_family,
    design_effect,
    distinct_rows,
    normal_quantile,
    shows_more_lost,
)
from judgetrial.stats.ordinal import jackknife_error, spearman, weighted_kappa
from judgetrial.stats.pile import most_unseen


class LossEvidence(Protocol):
    """An option's loss on some cases."""

    @property
    def cases(self) -> int:
        """How many cases the loss is measured on."""

    @property
    def value(self) -> float:
        """The best estimate of the loss."""

    def bound(self, alpha: float, scale: float = 1.0) -> float:
        """The most that the loss can be, but for a chance of alpha. `scale` imagines so many times the cases."""

    def shows_a_loss(self, alpha: float) -> bool:
        """Whether the loss is above zero, but for a chance of alpha."""


def loss_evidence(trial: Trial, option: Option, label: str | None = None) -> LossEvidence:
    """The evidence on an option's loss: over all of a trial's cases, or over those of one label."""
    observed = _observed_loss(trial, option, label)
    if option.certified and label == option.certified.label:
        return CertifiedLoss(observed, option.certified.most_missed_share, is_exact=trial.audit is None)
    return observed


def _observed_loss(trial: Trial, option: Option, label: str | None) -> LossEvidence:
    """What the cases themselves show about the loss, by the trial's basis."""
    if trial.basis == "audit":
        return AuditedLoss(trial, option.decisions, label)
    if trial.basis == "ratings":
        return RatingLoss(trial, option.decisions)
    among = slice(None) if label is None else trial.truth == label
    truth = trial.truth[among]
    losses = (trial.reference.decisions[among] == truth).astype(int) - (option.decisions[among] == truth)
    paired = PairedLoss(losses, trial.families[among])
    return DrawnLoss(trial, option.decisions, label, paired.bound) if trial.sample else paired


@dataclass
class CertifiedLoss:
    """The share of a pile's defects that a cascade misses, bounded by its certificate and not by alpha."""

    observed: LossEvidence
    most_missed_share: float
    is_exact: bool
    """Whether the reference has answered every case, so that a certificate which failed is seen to."""

    @property
    def cases(self) -> int:
        return self.observed.cases

    @property
    def value(self) -> float:
        return self.observed.value if self.is_exact else min(self.observed.value, self.most_missed_share)

    def bound(self, alpha: float, scale: float = 1.0) -> float:
        return max(self.most_missed_share, tidy(self.value)) if self.cases else 1.0

    def shows_a_loss(self, alpha: float) -> bool:
        return self.value > 0 if self.is_exact else self.observed.shows_a_loss(alpha)


@dataclass
class PairedLoss:
    """Case by case: 1 where only the reference is right, -1 where only the option is, and otherwise 0."""

    losses: NDArray[np.int_]
    families: Codes

    @property
    def cases(self) -> int:
        return len(self.losses)

    @property
    def value(self) -> float:
        return float(self.losses.mean()) if self.cases else 0.0

    @cached_property
    def _effective_counts(self) -> Floats:
        """The cases with a loss of -1, 0 and 1, scaled down to as many independent cases as they are worth."""
        return np.bincount(self.losses + 1, minlength=3) / design_effect(self.losses, self.families)

    @cached_property
    def _family_kinds(self) -> tuple[Floats, Floats, Floats]:
        """Each kind of family's mean loss, how many there are, and its size over that of the average case's family."""
        sums, sizes = by_family(self.losses, self.families)
        kinds, kind = distinct_rows(np.column_stack([sums, sizes]))
        kind_sums, kind_sizes = kinds.T
        weights = kind_sizes * sizes.sum() / (sizes**2).sum()
        return kind_sums / kind_sizes, np.bincount(kind).astype(float), weights

    def bound(self, alpha: float, scale: float = 1.0) -> float:
        if not self.cases:
            return 1.0
        losses, counts, weights = self._family_kinds
        return betting.upper_bound(losses, counts * scale, alpha, weights)

    def shows_a_loss(self, alpha: float) -> bool:
        if self.value <= 0:
            return False
        gained, equal, lost = self._effective_counts
        return shows_more_lost(lost, gained, gained + equal + lost, alpha)


class RatingLoss:
    """How far an option's weighted kappa or Spearman correlation with gold, whichever is worse, falls short."""

    def __init__(self, trial: Trial, decisions: Labels) -> None:
        gold = positions(trial, trial.truth)
        ratings = np.column_stack(
            [gold, positions(trial, trial.reference.decisions), positions(trial, decisions)]
        )
        self.cases, self.families = len(gold), len(np.unique(trial.families))
        self.estimates = [
            jackknife_error(partial(_shortfall, measure), ratings, trial.families)
            for measure in (weighted_kappa, spearman)
        ]
        self.value = max(value for value, _ in self.estimates)
        # What one rating at the wrong end of the scale takes from kappa, times the number of cases.
        top = len(trial.shape.labels) - 1
        self.gross_error = max(4.0, top**2 / (2 * max(float(gold.var()), 1e-9)))

    def bound(self, alpha: float, scale: float = 1.0) -> float:
        # About as strict as the betting bound, which leaves room for ten looks and more.
        z_squared = 2 * math.log(2 / alpha)
        # A few gross errors move a correlation far, and a sample may hold none of them.
        unseen = self.gross_error * z_squared / (2 * self.families * scale)
        return max(value + error * math.sqrt(z_squared / scale) for value, error in self.estimates) + unseen

    def shows_a_loss(self, alpha: float) -> bool:
        return any(value - normal_quantile(alpha) * error > 0 for value, error in self.estimates)


def _shortfall(measure: Callable[[Floats, Floats, Floats], float], rows: Floats, weights: Floats) -> float:
    """The reference's agreement with gold minus the option's, from rows of gold, reference and option."""
    reference, option = (measure(rows[:, 0], rows[:, side], weights) for side in (1, 2))
    # A judge that never varies has no correlation, which counts as none.
    return float(np.nan_to_num(reference) - np.nan_to_num(option))


def positions(trial: Trial, ratings: Labels) -> Floats:
    """Ratings as places on the scale. A failure counts as the level farthest from gold, so that it never helps."""
    place = {rating: trial.shape.position(rating) for rating in {*ratings, *trial.truth} - {""}}
    top = len(trial.shape.labels) - 1
    return np.array(
        [
            place[rating] if rating else (top if place[gold] < top / 2 else 0)
            for rating, gold in zip(ratings, trial.truth, strict=True)
        ],
        dtype=float,
    )


class AuditedLoss:
    """An option's disagreement with a reference that saw only the escalated cases and a random audit."""

    def __init__(self, trial: Trial, decisions: Labels, label: str | None) -> None:
        audit, truth = trial.audit, trial.truth
        assert audit
        seen = truth != "" if label is None else truth == label
        unasked, auditable = (truth == "") & (audit.rates < 1), audit.rates < 1
        # Where a case of this label could lie unseen, and the audits that found one there.
        could_hide = auditable if label is None else auditable & (audit.presumed != label)
        self.catch_rates = audit.rates[could_hide & seen & (audit.presumed != truth)]
        self.lowest_rate = float(audit.rates[could_hide].min(initial=1))
        self.most_hidden = min(audit.allowed, int((could_hide & unasked).sum()))
        self.seen_lost = int((seen & (decisions != truth)).sum())
        # Where an option departs from a decision that nobody checked, it is taken to be wrong.
        departs = (truth == "") & (decisions != audit.presumed)
        self.presumed_lost = int((departs if label is None else departs & (audit.presumed == label)).sum())
        self.hidden = min(float(((1 - self.catch_rates) / self.catch_rates).sum()), self.most_hidden)
        self.is_overall = label is None
        if label is None:
            self.cases = self.fewest_cases = len(truth)
        else:
            believed = int((unasked & (audit.presumed == label)).sum())
            # A case that a failed check decided counts only if it is lost, so that checks cannot dilute a loss.
            known = int((seen | (departs & ~unasked & (audit.presumed == label))).sum())
            self.cases = known + believed
            self.fewest_cases = known + max(0, believed - audit.allowed)
        self.value = self._share(self.hidden, self.cases)

    def _share(self, hidden: float, cases: int) -> float:
        """The loss if so many disagreements lie unseen. They add to a label's cases, but not to the pile's."""
        total = cases if self.is_overall else cases + hidden
        return (self.seen_lost + self.presumed_lost + hidden) / total if total else 0.0

    def bound(self, alpha: float, scale: float = 1.0) -> float:
        # Half of alpha, since the audit chose when to stop from what it found.
        hidden = min(self.most_hidden, most_unseen(len(self.catch_rates), self.lowest_rate, alpha / 2))
        return self._share(hidden, self.fewest_cases) if self.cases else 1.0

    def shows_a_loss(self, alpha: float) -> bool:
        # Were nothing hidden, the audit would have had to draw every disagreement that there is.
        return self.seen_lost > 0 or float(self.catch_rates.prod()) < alpha
