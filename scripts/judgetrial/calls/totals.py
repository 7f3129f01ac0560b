"""The ceiling and the pace that all jobs of one run share."""

from collections.abc import Iterable

from msgspec import Struct

# After a rate limit, calls are spaced at least this far apart; each success then narrows the gap.
FIRST_GAP, WIDEST_GAP, RECOVERY = 0.01, 30.0, 0.97


class Pace(Struct):
    next_at: float = 0.0
    gap: float = 0.0
    slowed_at: float = 0.0

    def take(self, now: float, least_gap: float) -> None:
        # A timer wakes late, so the lost time is made up, within a limit.
        self.next_at = max(self.next_at, now - 0.005) + max(self.gap, least_gap)

    def slow_down(self, sent_at: float, now: float, wait: float) -> None:
        # Calls that were already in flight tell nothing about the new pace.
        if sent_at >= self.slowed_at:
            self.gap, self.slowed_at = min(max(2 * self.gap, FIRST_GAP), WIDEST_GAP), now
        self.next_at = max(self.next_at, now + wait)

    def speed_up(self) -> None:
        self.gap = self.gap * RECOVERY if self.gap > 1e-4 else 0.0


class Holding(Struct):
    """One job's calls in flight."""

    judge: str
    calls: int = 0
    usd: float = 0.0


class Totals(Struct):
    run: str
    budget_usd: float | None
    spent_usd: float
    limit: int | None = None
    watched: bool = False
    """Whether Snakemake holds the build lock, so that its end can be noticed."""
    sent: dict[str, int] = {}
    holdings: dict[str, Holding] = {}
    paces: dict[str, Pace] = {}
    stop: str = ""
    """Why no job may send any more."""
    told: bool = False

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
