"""The budget and the pace of calls that all jobs of one run share."""

import math
from collections.abc import Iterable

from msgspec import Struct

# After a rate limit, calls are spaced at least this far apart; each success then narrows the gap.
FIRST_GAP, WIDEST_GAP = 0.01, 30.0
LEAST_WIDENING, MOST_WIDENING, NARROWING = 1.4, 4.0, 0.97
# Meeting the limit costs a wait, so the gap takes many such waits to narrow: within these bounds, in seconds.
WAITS_TO_RECOVER = 10
SHORTEST_RECOVERY, LONGEST_RECOVERY = 0.5, 30.0
INTERRUPTED = "Interrupted. The calls in flight were finished and kept. Run the same command to go on."


class Pace(Struct):
    """How far apart one judge's calls are spaced: wider after a rate limit, narrower after each success."""

    next_at: float = 0.0
    """The earliest time for the next call."""
    gap: float = 0.0
    """The seconds between two calls."""
    slowed_at: float = 0.0
    successes: int = 0
    """Since the gap was last widened."""
    achieved: float = 0.0
    """The mean gap between the calls that were let through, before that."""
    recovery: float = 1.0

    def take(self, now: float, least_gap: float, *, last_try: bool) -> float:
        """Book the time for one call, and return the seconds that it must wait before it is sent.

        Only a last try waits, with no other call sent meanwhile, so that a rate limit has room for it.
        """
        delay = 2 * max(self.gap, self.achieved) if last_try else 0.0
        # A timer wakes late, so the lost time is made up, within a limit.
        self.next_at = max(self.next_at, now - 0.005) + delay + max(self.gap, least_gap)
        return delay

    def slow_down(self, sent_at: float, now: float, wait: float) -> None:
        """React to a rate limit on a call sent at `sent_at`: pause for `wait` seconds and widen the gap."""
        self.next_at = max(self.next_at, now + wait)
        self.recovery = min(max(WAITS_TO_RECOVER * wait, SHORTEST_RECOVERY), LONGEST_RECOVERY)
        # Calls that were already in flight tell nothing about the new pace, nor does a limit that lets none by.
        if sent_at >= self.slowed_at and (self.successes or not self.gap):
            self.achieved = min((now - self.slowed_at) / self.successes, WIDEST_GAP) if self.gap else 0.0
            wider = min(max(self.achieved / 2, LEAST_WIDENING * self.gap), MOST_WIDENING * self.gap)
            self.gap = min(max(wider, FIRST_GAP), WIDEST_GAP)
            self.slowed_at, self.successes = now, 0

    def speed_up(self) -> None:
        """Narrow the gap a little after a call that got through."""
        self.successes += 1
        self.achieved *= NARROWING
        self.gap *= max(math.exp(-self.gap / self.recovery), NARROWING**self.successes)


class Start(Struct):
    """How one judge's first calls went, in all of its jobs. Few are in flight until it has answered."""

    answered: bool = False
    fruitless: list[str] = []
    """The failure of each paid call before the first answer."""
    measured: bool = False
    """Whether a reply of this run has shown what a call costs."""
    caution: float = 1.0
    """The factor by which the provider has passed the worst case, so that all jobs reserve enough."""
    dearest_usd: float = 0.0
    """The most that one call has cost, in any job."""


class Holding(Struct):
    """The number of one job's calls in flight, and the money reserved for them."""

    judge: str
    calls: int = 0
    usd: float = 0.0


class RunBudget(Struct):
    """What the jobs of one run share: the spend, the reservations, the pace, and any reason to stop."""

    run: str
    """The token of the run. Only jobs that hold it may send."""
    budget_usd: float | None
    spent_usd: float
    limit: int | None = None
    """The most calls that each judge may make in this run."""
    watched: bool = False
    """Whether the run's starter holds the build lock, so that jobs can notice its end."""
    judges: str = ""
    """A digest of the judges that the run began with. Jobs that split the calls differently would repeat some."""
    sent: dict[str, int] = {}
    holdings: dict[str, Holding] = {}
    paces: dict[str, Pace] = {}
    starts: dict[str, Start] = {}
    stop: str = ""
    """Why no job may send any more."""
    told: bool = False
    """Whether a job has already shown `stop` to the user."""
    batches_out: bool = False
    """Whether `spent_usd` includes reservations that collecting a batch will free."""

    def fits(self, usd: float) -> bool:
        """Whether this amount can be reserved on top of what is spent and reserved."""
        held = sum(holding.usd for holding in self.holdings.values())
        return not usd or self.budget_usd is None or self.spent_usd + held + usd <= self.budget_usd

    def flying(self, judge: str | None = None) -> int:
        """The number of calls in flight, of one judge or of all."""
        return sum(holding.calls for holding in self.holdings.values() if judge in (None, holding.judge))

    def at_limit(self, judge: str) -> bool:
        """Whether a judge has made as many calls as this run's `limit` allows."""
        return self.limit is not None and self.sent.get(judge, 0) >= self.limit

    def reserve(self, job: str, judge: str, usd: float) -> None:
        """Count a call as in flight, and set its worst cost aside."""
        holding = self.holdings.setdefault(job, Holding(judge))
        holding.calls += 1
        holding.usd += usd
        self.sent[judge] = self.sent.get(judge, 0) + 1

    def settle(self, job: str, reserved_usd: float, charged_usd: float) -> None:
        """Replace a finished call's reservation by its charge."""
        holding = self.holdings[job]
        holding.calls -= 1
        holding.usd -= reserved_usd
        self.spent_usd += charged_usd
        if not holding.calls:
            del self.holdings[job]

    def write_off(self, jobs: Iterable[str]) -> None:
        """Count these jobs' reservations as spent, since a dead job or an open batch may be billed in full."""
        for job in jobs:
            self.spent_usd += self.holdings.pop(job).usd

    def halt(self, reason: str) -> None:
        """Stop all jobs from sending. The first reason given is kept."""
        self.stop = self.stop or reason
