"""An unlabelled pile, certified against the strong judge. docs/guarantees.md has the argument.

Walk from the safest case to the riskiest, auditing each at random. The rate rises with the number of
disagreements caught, and after the schedule's last catch the rest of the pile is escalated.
"""

import math
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr

from judgetrial.stats.intervals import Codes, Floats, Mask
from judgetrial.stats.pile_schedule import schedule

# These three were chosen on synthetic piles, and affect cost alone.
RISK_SLOPE = 0.6  # log risk per logit of the confidence rank
PRIOR_CATCHES = 3  # weight of the belief that the predicted label makes no difference
LEGS = 3  # times that the order is revised in a stage
MANY = 10**9  # more cases than any pile has


@dataclass(frozen=True)
class PileStep:
    """Where an audit stands after one round. Cases are positions in the pile.

    `audited` and `escalated` only grow, and already include `ask`.
    """

    ask: list[int]  # to put to the strong judge now; empty when finished
    audited: list[int]
    escalated: list[int]  # when finished, every case in neither list is accepted
    allowed: int  # the disagreements that the target allows
    # When finished, each case's chance of having been asked: 1 for those that the walk never passed.
    rates: list[float] = field(default_factory=list, compare=False)


def allowed_disagreements(cases: int, target: float) -> int:
    """How many of these cases may differ from the strong judge under an agreement target.

    The target is read as the decimal that was written: in floats, (1 - 0.9) * 100 is below 10.
    """
    return math.floor((1 - Fraction(str(target))) * cases)


def most_unseen(catches: int, rate: float, alpha: float) -> int:
    """The most disagreements that an audit at this rate or more can have missed, but for a chance of alpha."""
    if rate == 0:
        return MANY
    return bisect_left(
        range(1, MANY), True, key=lambda missed: float(bdtr(catches, catches + missed, rate)) <= alpha
    )


def next_step(
    confidence: ArrayLike,
    predicted: ArrayLike,
    agrees: Mapping[int, bool],
    target: float,
    delta: float,
    seed: int,
) -> PileStep:
    """Replay the audit from its seed, up to the first round that `agrees` does not fully answer.

    A NaN confidence is a failed cheap answer, and escalates. `predicted` codes the cheap judge's labels.
    """
    if not (0 < target <= 1 and 0 < delta < 1):
        raise ValueError(f"target must lie in (0, 1] and delta in (0, 1), not {target} and {delta}")
    allowed = allowed_disagreements(np.size(confidence), target)
    return audit_pile(confidence, predicted, agrees, allowed, delta, seed)


def audit_pile(
    confidence: ArrayLike,
    predicted: ArrayLike,
    agrees: Mapping[int, bool],
    allowed: int,
    delta: float,
    seed: int,
) -> PileStep:
    """As `next_step`, for a target that is given as the number of disagreements that may go unseen."""
    scores = np.asarray(confidence, dtype=float)
    looks, stages = schedule(allowed, delta)
    walk = _Walk(scores, np.asarray(predicted), seed)
    if len(walk.ahead) <= allowed:
        walk.accept_rest(0.0)

    audited = np.zeros(len(scores), dtype=bool)
    for number, (rate, catches) in enumerate([*looks, *stages]):
        # Rates only rise, so a case drawn beyond the end of this stage would be asked later anyway.
        drawn = walk.ahead[walk.draws[walk.ahead] < rate]
        sample = drawn.tolist()
        audited[drawn] = True
        if ask := sorted(case for case in sample if case not in agrees):
            return PileStep(ask, np.flatnonzero(audited).tolist(), [], allowed)
        wrong = np.zeros(len(scores), dtype=bool)
        wrong[drawn] = [not agrees[case] for case in sample]
        if wrong.sum() < catches:
            walk.accept_rest(rate)
        elif number >= len(looks):
            for leg in np.array_split(np.arange(catches), min(LEGS, catches)):
                walk.advance(rate, len(leg), wrong)

    escalate = np.isnan(scores)
    escalate[walk.ahead] = ~audited[walk.ahead]
    escalated = np.flatnonzero(escalate).tolist()
    ask = [case for case in escalated if case not in agrees]
    return PileStep(ask, np.flatnonzero(audited).tolist(), escalated, allowed, walk.rates.tolist())


class _Walk:
    """The cases still ahead, safest first. The order may learn only from audits already walked past."""

    def __init__(self, scores: Floats, predicted: Codes, seed: int) -> None:
        random = np.random.RandomState(seed % 2**32)
        shuffled = random.permutation(len(scores))
        self.draws = random.random_sample(len(scores))
        answered = shuffled[~np.isnan(scores[shuffled])]

        # Ranks, because a cheap judge's confidence is seldom calibrated.
        _, tie, counts = np.unique(-scores[answered], return_inverse=True, return_counts=True)
        rank = (np.cumsum(counts) - counts / 2) / len(answered)
        self.risk = np.zeros(len(scores))
        self.risk[answered] = ((rank / (1 - rank)) ** RISK_SLOPE)[tie]
        self.ahead = answered[np.argsort(tie, kind="stable")]

        labels, self.label = np.unique(predicted, return_inverse=True)
        self.rates = np.ones(len(scores))
        self.caught = np.zeros(len(labels))
        self.exposure = np.zeros(len(labels))

    def accept_rest(self, rate: float) -> None:
        """Walk past all the cases ahead, which have been audited at this rate."""
        self.rates[self.ahead] = rate
        self.ahead = self.ahead[:0]

    def advance(self, rate: float, catches: int, wrong: Mask) -> None:
        """Walk past so many catches, then hold back the labels that have had more than their share."""
        end = np.flatnonzero(wrong[self.ahead])[catches - 1] + 1
        passed, ahead = self.ahead[:end], self.ahead[end:]
        self.rates[passed] = rate
        audits = passed[self.draws[passed] < rate]
        np.add.at(self.caught, self.label[audits], wrong[audits])
        np.add.at(self.exposure, self.label[audits], self.risk[audits])
        expected = self.exposure * (self.caught.sum() / self.exposure.sum())
        excess = (self.caught + PRIOR_CATCHES) / (expected + PRIOR_CATCHES)
        self.ahead = ahead[np.argsort(self.risk[ahead] * excess[self.label[ahead]], kind="stable")]
