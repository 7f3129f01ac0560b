"""Finding the defects in an unlabelled pile, with recall and precision certified against the strong judge.

docs/guarantees.md has the argument. There are three phases, and each starts when the last has its answers:

1. Where precision may be traded, audit the cheap judge's flags, and accept the surest unasked.
2. Ask about the other cases from the highest score down, while that still finds many defects.
3. The defects found so far say how many may be missed. Audit the rest from the lowest score up.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from judgetrial.stats.intervals import Codes, Floats
from judgetrial.stats.pile import PileStep, allowed_disagreements, audit_pile

# These affect cost alone.
SMALLEST_BATCH = 50
# Phase 2 ends with the first batch in which defects are rarer than this: where they are rare, and where common.
LEAST_YIELD, LEAST_YIELD_IF_COMMON, COMMON = 0.1, 0.3, 0.05
# Phase 1 is worth its share of delta only if the cheap judge flags at least this share of the pile.
FEWEST_FLAGS = 0.1
# Some flags will be withdrawn, so phase 1 uses only this share of the false flags that precision allows.
FALSE_FLAG_SHARE = 0.8

Answers = Mapping[int, bool | None]
"""By case, whether the strong judge found a defect. None where it failed to answer."""


class WalkTerms(NamedTuple):
    """How many disagreements one audit may leave unseen, and the chance that it leaves more."""

    allowed: int
    delta: float


@dataclass
class Search:
    """Where the search stands. Cases are positions in the pile, and the lists only grow."""

    ask: list[int] = field(default_factory=list)
    """To put to the strong judge now. Empty when finished."""
    audited: list[int] = field(default_factory=list)
    escalated: list[int] = field(default_factory=list)
    flagged: list[int] = field(default_factory=list)
    """When finished, the cases that count as defects unasked. Every other unasked case is cleared."""
    rates: list[float] = field(default_factory=list)
    """When finished, each case's chance of having been asked."""
    trusted_flags: list[int] = field(default_factory=list)
    """The cases that the audit of flags walked past: those in `flagged`, and those audited among them."""
    walks: list[WalkTerms] = field(default_factory=list)
    most_missed: int = 0
    """When finished, the most defects that the guarantee leaves among the cleared cases."""
    most_false_flags: int = 0
    """When finished, the most clean cases that it leaves in `flagged`."""


def search_pile(
    scores: ArrayLike,
    flags: ArrayLike,
    answers: Answers,
    recall: float,
    precision: float | None,
    delta: float,
    seed: int,
) -> Search:
    """Replay the search from its seed, up to the first round that `answers` does not fully answer.

    `scores` rise with the chance of a defect, and are NaN where the cheap judge failed. `flags` are its yeses.
    """
    pile = _Pile(np.asarray(scores, dtype=float), answers, seed)
    search, left = pile.search, pile.highest_first
    is_flag = np.asarray(flags, dtype=bool)[left] & ~np.isnan(pile.scores[left])
    flag_delta = 0.0
    flag_share = int(is_flag.sum()) / max(1, len(left))
    if precision is not None and flag_share >= FEWEST_FLAGS:
        flag_delta = delta * min(0.5, flag_share)
        pile.audit_flags(left[is_flag], precision, flag_delta)
        if search.ask:
            return search
        left = left[~np.isin(left, [*search.audited, *search.flagged])]

    left = pile.ask_from_the_top(left)
    if search.ask:
        return search
    surely_found = pile.confirmed() + len(search.flagged) - search.most_false_flags
    target = Fraction(str(recall))
    pile.audit_the_rest(left, math.floor(surely_found * (1 - target) / target), delta - flag_delta)
    if search.ask:
        return search

    flagged = pile.confirmed() + len(search.flagged)
    if precision is not None and search.most_false_flags > allowed_disagreements(flagged, precision):
        # Too few defects turned up to dilute the false flags that may have been accepted.
        pile.verify_flags()
    search.rates = pile.rates.tolist()
    return search


class _Pile:
    """The scores, the answers so far, and the phases of the search. A phase that must wait sets `search.ask`."""

    def __init__(self, scores: Floats, answers: Answers, seed: int) -> None:
        self.scores, self.answers, self.search = scores, answers, Search()
        self.rates = np.ones(len(scores))
        self.is_answered, self.is_defect = np.zeros((2, len(scores)), dtype=bool)
        self.is_answered[list(answers)] = True
        self.is_defect[[case for case, answer in answers.items() if answer]] = True
        # Each audit needs draws of its own, and so does the order of ties.
        self.flag_seed, self.clear_seed = seed * 3 + 1, seed * 3 + 2
        shuffled = np.random.RandomState(seed * 3 % 2**32).permutation(len(scores))
        # A case that the cheap judge failed on could be anything, so it comes first.
        order = np.argsort(-np.nan_to_num(scores[shuffled], nan=np.inf), kind="stable")
        self.highest_first: Codes = shuffled[order]

    def confirmed(self) -> int:
        """The defects that the strong judge has found among the cases asked so far."""
        return int(self.is_defect[[*self.search.audited, *self.search.escalated]].sum())

    def escalate(self, cases: Codes) -> None:
        """Put these cases to the strong judge."""
        self.search.escalated += cases.tolist()
        self.search.ask = cases[~self.is_answered[cases]].tolist()

    def audit_flags(self, cases: Codes, precision: float, delta: float) -> None:
        """Audit the cheap judge's flags from the surest down, and accept those that the walk passes."""
        allowed = math.floor(FALSE_FLAG_SHARE * allowed_disagreements(len(cases), precision))
        step = self._audit(cases, self.scores[cases], True, WalkTerms(allowed, delta), self.flag_seed)
        if step.rates:
            # The flags that the walk did not reach are left to the later phases, which may clear some.
            self.search.ask = []
            self.search.flagged = np.delete(cases, [*step.audited, *step.escalated]).tolist()
            self.search.trusted_flags = cases[self.rates[cases] < 1].tolist()
            self.search.most_false_flags = min(allowed, len(self.search.flagged))

    def verify_flags(self) -> None:
        """Put to the strong judge all the flags that were accepted unasked."""
        self.rates[self.search.trusted_flags] = 1
        self.escalate(np.array(self.search.flagged, dtype=np.intp))
        self.search.flagged, self.search.most_false_flags = [], 0

    def ask_from_the_top(self, cases: Codes) -> Codes:
        """Ask in batches while they are rich in defects. Returns the cases that are left."""
        start, total = 0, self.confirmed() + len(self.search.flagged)
        while start < len(cases):
            # Batches grow, so that a large pile takes few rounds.
            batch = cases[start : start + max(SMALLEST_BATCH, start // 4)]
            start += len(batch)
            self.escalate(batch)
            if self.search.ask:
                break
            defects = int(self.is_defect[batch].sum())
            total += defects
            least = LEAST_YIELD_IF_COMMON if total > COMMON * len(self.scores) else LEAST_YIELD
            if defects < least * len(batch) and not np.isnan(self.scores[batch[-1]]):
                break
        return cases[start:]

    def audit_the_rest(self, cases: Codes, allowed: int, delta: float) -> None:
        """Audit these cases from the lowest score up, clear those that the walk passes, and escalate the others."""
        if not len(cases):
            return
        step = self._audit(cases, -self.scores[cases], False, WalkTerms(allowed, delta), self.clear_seed)
        self.search.escalated += cases[step.escalated].tolist()
        self.search.most_missed = min(allowed, len(cases) - len(step.audited) - len(step.escalated))

    def _audit(self, cases: Codes, sureness: Floats, expected: bool, terms: WalkTerms, seed: int) -> PileStep:
        """Walk over cases that should all get the expected answer. The step has rates once the walk has ended."""
        # A failed strong call confirms nothing, so it counts as a disagreement.
        answered = np.flatnonzero(self.is_answered[cases]).tolist()
        given = map(self.answers.get, cases[answered].tolist())
        agrees = {place: answer is expected for place, answer in zip(answered, given, strict=True)}
        step = audit_pile(sureness, np.zeros(len(cases), dtype=int), agrees, terms.allowed, terms.delta, seed)
        self.search.walks.append(terms)
        self.search.audited += cases[step.audited].tolist()
        self.search.ask = cases[step.ask].tolist()
        if step.rates:
            self.rates[cases] = step.rates
        return step
