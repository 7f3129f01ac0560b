"""An unlabelled pile, certified against the strong judge. docs/guarantees.md has the argument.

Walk from the most confident case to the least, auditing each at random. The rate rises with the number
of disagreements caught, and after the schedule's last catch the rest of the pile is escalated.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from judgetrial.stats.pile_schedule import schedule


@dataclass(frozen=True)
class PileStep:
    """Cases are positions in the pile. `audited` and `escalated` only grow, and already include `ask`."""

    ask: list[int]  # to put to the strong judge now; empty when finished
    audited: list[int]
    escalated: list[int]  # when finished, every case in neither list is accepted
    allowed: int  # the disagreements that the target allows


def allowed_disagreements(cases: int, target: float) -> int:
    """The target is read as the decimal that was written: in floats, (1 - 0.9) * 100 is below 10."""
    return math.floor((1 - Fraction(str(target))) * cases)


def next_step(
    confidence: ArrayLike,
    predicted: ArrayLike,
    agrees: Mapping[int, bool],
    target: float,
    delta: float,
    seed: int,
) -> PileStep:
    """Replay the audit from its seed, up to the first round that `agrees` does not fully answer."""
    if not (0 < target <= 1 and 0 < delta < 1):
        raise ValueError(f"target must lie in (0, 1] and delta in (0, 1), not {target} and {delta}")
    scores = np.asarray(confidence, dtype=float)
    allowed = allowed_disagreements(len(scores), target)
    random = np.random.RandomState(seed % 2**32)
    shuffled = random.permutation(len(scores))
    draws = random.random_sample(len(scores))
    failed = np.isnan(scores)
    answered = shuffled[~failed[shuffled]]
    ahead = answered[np.argsort(-scores[answered], kind="stable")]
    if len(ahead) <= allowed:
        ahead = ahead[:0]

    audited = np.zeros(len(scores), dtype=bool)
    for rate, catches in schedule(allowed, delta):
        # Rates only rise, so a case drawn beyond the end of this stage would be asked later anyway.
        places = np.flatnonzero(draws[ahead] < rate)
        sample = ahead[places].tolist()
        audited[sample] = True
        if ask := sorted(case for case in sample if case not in agrees):
            return PileStep(ask, np.flatnonzero(audited).tolist(), [], allowed)
        caught = places[[not agrees[case] for case in sample]]
        ahead = ahead[caught[catches - 1] + 1 :] if len(caught) >= catches else ahead[:0]

    escalated = np.union1d(ahead[~audited[ahead]], np.flatnonzero(failed)).tolist()
    ask = [case for case in escalated if case not in agrees]
    return PileStep(ask, np.flatnonzero(audited).tolist(), escalated, allowed)
