"""The ceiling and the pace that all jobs of one run share."""

import math
from collections.abc import Iterable

from msgspec import Struct

# After a rate limit, calls are spaced at least this far apart; each success then narrows the gap.
FIRST_GAP, WIDEST_GAP = 0.01, 30.0
LEAST_WIDENING, MOST_WIDENING, NARROWING = 1.4, 4.0, 0.97
# Meeting the limit costs a wait, so the gap takes many such waits to narrow: within these bounds, in seconds.
WAITS_TO_RECOVER, RECOVERY_BOUNDS = 10, (0.5, 30.0)
INTERRUPTED = "Interrupted. The calls in flight were finished and kept. Run the same command to go on."


class Pace(Struct):
    next_at: float = 0.0
    gap: float = 0.0
    slowed_at: float = 0.0
    successes: int = 0
    """Since the gap was last widened."""
    achieved: float = 0.0
    """The mean gap between the calls that were let through, before that."""
    recovery: float = 1.0

    def take(self, now: float, least_gap: float, *, last_try: bool) -> float:
        """Book the next slot. Returns the seconds of quiet that come first, so that a last try finds room."""
        quiet = 2 * max(self.gap, self.achieved) if last_try else 0.0
        # A timer wakes late, so the lost time is made up, within a limit.
        self.next_at = max(self.next_at, now - 0.005) + quiet + max(self.gap, least_gap)
        return quiet

    def slow_down(self, sent_at: float, now: float, wait: float) -> None:
        self.next_at = max(self.next_at, now + wait)
        self.recovery = min(max(WAITS_TO_RECOVER * wait, RECOVERY_BOUNDS[0]), RECOVERY_BOUNDS[1])
        # Calls that were already in flight tell nothing about the new pace, nor does a limit that lets none by.
        if sent_at >= self.slowed_at and (self.successes or not self.gap):
            self.achieved = min((now - self.slowed_at) / self.successes, WIDEST_GAP) if self.gap else 0.0
            wider = min(max(self.achieved / 2, LEAST_WIDENING * self.gap), MOST_WIDENING * self.gap)
            self.gap, self.slowed_at, self.successes = min(max(wider, FIRST_GAP), WIDEST_GAP), now, 0

    def speed_up(self) -> None:
        self.successes += 1
        self.achieved *= NARROWING
        self.gap *= max(math.exp(-self.gap / self.recovery), NARROWING**self.successes)


class Holding(Struct):
    """One job's calls in flight."""

    judge: str
    calls: int = 0
    usd: float = 0.0


class RunBudget(Struct):
    run: str
    budget_usd: float | None
    spent_usd: float
    limit: int | None = None
    watched: bool = False
    """Whether Snakemake holds the build lock, so that its end can be noticed."""
    judges: str = ""
    """A digest of the judges that the run began with. Jobs that split the calls differently would repeat some."""
    sent: dict[str, int] = {}
    holdings: dict[str, Holding] = {}
    paces: dict[str, Pace] = {}
    stop: str = ""
    """Why no job may send any more."""
    told: bool = False
    batches_out: bool = False
    """Whether `spent_usd` includes reservations that collecting a batch will free."""

    def fits(self, usd: float) -> bool:
        held = sum(holding.usd for holding in self.holdings.values())
        return not usd or self.budget_usd is None or self.spent_usd + held + usd <= self.budget_usd

    def flying(self, judge: str | None = None) -> int:
        return sum(holding.calls for holding in self.holdings.values() if judge in (None, holding.judge))

    def at_limit(self, judge: str) -> bool:
        return self.limit is not None and self.sent.get(judge, 0) >= self.limit

    def reserve(self, job: str, judge: str, usd: float) -> None:
        holding = self.holdings.setdefault(job, Holding(judge))
        holding.calls += 1
        holding.usd += usd
        self.sent[judge] = self.sent.get(judge, 0) + 1

    def settle(self, job: str, reserved_usd: float, charged_usd: float) -> None:
        holding = self.holdings[job]
        holding.calls -= 1
        holding.usd -= reserved_usd
        self.spent_usd += charged_usd
        if not holding.calls:
            del self.holdings[job]

    def write_off(self, jobs: Iterable[str]) -> None:
        """What a job had in flight when it died, or left with a batch, may have been billed in full."""
        for job in jobs:
            self.spent_usd += self.holdings.pop(job).usd

    def halt(self, reason: str) -> None:
        self.stop = self.stop or reason
