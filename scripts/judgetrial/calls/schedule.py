"""Which evaluation goes next: retries in their turn, and single probes while a service looks down."""

import heapq
from collections import deque
from collections.abc import Iterable
from itertools import count

from judgetrial.common.answers import RATE_LIMITED, UNSENT
from judgetrial.evidence.history import MOST_FAILURES

# So many different evaluations failing in a row point at the service rather than at the cases.
STREAK = 5
# How long to go on probing, in multiples of the judge's `backoff`.
PATIENCE_AT_START, PATIENCE, PATIENCE_FOR_RATE_LIMITS = 15, 60, 130
FEWEST_PROBES = 3

Waiting = list[tuple[float, str]]


def _pop_due(waiting: Waiting, now: float) -> str | None:
    return heapq.heappop(waiting)[1] if waiting and waiting[0][0] <= now else None


class Schedule:
    def __init__(self, backoff: float) -> None:
        self.backoff = backoff
        self.fresh: deque[str] = deque()
        # Turned away through no fault of their own. They go last, so that others meet the limit next.
        self.deferred: deque[str] = deque()
        self.retries: Waiting = []
        # A last try is spent only straight after a success, or when nothing else is left.
        self.last_tries: Waiting = []
        self.only_last_tries = False
        # Errors come back faster than answers, so what counts is the order of sending.
        self.turns, self.turn_of, self.last_success = count(), dict[str, int](), -1
        self.failing: dict[str, tuple[int, bool]] = {}
        """Evaluations that failed after the last success: the turn, and whether it speaks against the service."""
        self.failed_before: set[str] = set()
        self.longest_streak = STREAK
        self.troubled_since: float | None = None
        self.probes, self.probe_at, self.give_up_at, self.last_probe = 0, 0.0, 0.0, False

    def __len__(self) -> int:
        return len(self.fresh) + len(self.deferred) + len(self.retries) + len(self.last_tries)

    @property
    def troubled(self) -> bool:
        return self.troubled_since is not None

    @property
    def worked(self) -> bool:
        return self.last_success >= 0

    def add(self, keys: Iterable[str]) -> None:
        self.fresh.extend(keys)
        self.longest_streak = STREAK if self.worked else min(STREAK, max(2, len(self.fresh)))

    def take(self, now: float, *, idle: bool) -> str | None:
        if key := self._next(now, idle=idle):
            self.turn_of[key] = next(self.turns)
        return key

    def _next(self, now: float, *, idle: bool) -> str | None:
        if self.troubled:
            return self._probe(now) if idle and now >= self.probe_at else None
        self.only_last_tries = len(self) == len(self.last_tries) and (idle or self.only_last_tries)
        if (self.only_last_tries or not self.failing) and (key := _pop_due(self.last_tries, now)):
            return key
        queue = self.fresh or self.deferred
        return _pop_due(self.retries, now) or (queue.popleft() if queue else None)

    def put_back(self, key: str) -> None:
        self.fresh.appendleft(key)

    def _probe(self, now: float) -> str | None:
        """New cases and retries take turns, since it may be only neighbours that fail, or only first tries."""
        cheap = len(self) > len(self.last_tries)
        overdue = now >= self.give_up_at and (self.probes >= FEWEST_PROBES or not cheap)
        key = _pop_due(self.last_tries, now) if overdue else None
        if key is None and (self.probes % 2 or not self.fresh):
            key = _pop_due(self.retries, now)
        if key is None and (self.fresh or self.deferred):
            key = self.fresh.pop() if self.fresh else self.deferred.popleft()
        if key:
            self.probes, self.last_probe = self.probes + 1, overdue
        return key

    def succeeded(self, key: str) -> None:
        """The service answered, whatever it said."""
        self.last_success = max(self.last_success, self.turn_of.pop(key))
        self.failing = {other: mark for other, mark in self.failing.items() if mark[0] > self.last_success}
        if self.troubled and self.failing:
            return
        if key not in self.failed_before or self.longest_streak < STREAK:
            self.longest_streak = STREAK
        elif self.troubled:
            # Where only retries succeed, a long streak of first failures is no news.
            self.longest_streak = 2 * self.longest_streak
        self.troubled_since, self.probes, self.last_probe = None, 0, False

    def failed(self, key: str, status: str, failures: int, now: float, wait: float | None) -> None:
        """`failures` counts this one, unless the request was never sent. `wait` is the provider's wish."""
        due = now + (self.backoff * 2 ** max(failures - 1, 0) if wait is None else wait)
        if status == UNSENT or (status == RATE_LIMITED and failures < MOST_FAILURES - 1):
            self.deferred.append(key)
        elif failures < MOST_FAILURES:
            heapq.heappush(self.last_tries if failures == MOST_FAILURES - 1 else self.retries, (due, key))
        # A case that keeps failing by itself says nothing about the service.
        telling = (
            key not in self.failed_before or status == RATE_LIMITED or self.failing.get(key, (0, False))[1]
        )
        self.failed_before.add(key)
        if (turn := self.turn_of.pop(key)) < self.last_success:
            return
        self.failing[key] = turn, telling
        streak = sum(telling for _, telling in self.failing.values())
        longest = self.longest_streak if self.fresh else min(self.longest_streak, STREAK)
        if self.troubled_since is None and (status == UNSENT or streak >= longest):
            self.troubled_since = now
        if self.troubled_since is not None:
            patience = PATIENCE if self.worked else PATIENCE_AT_START
            patience = PATIENCE_FOR_RATE_LIMITS if status == RATE_LIMITED else patience
            self.give_up_at = self.troubled_since + self.backoff * patience
            pause = min(self.backoff * 2 ** min(self.probes, 5), self.give_up_at - now)
            self.probe_at = max(self.probe_at, now + max(pause, self.backoff, wait or 0))

    def is_outage(self) -> bool:
        """Ask only while nothing is in flight."""
        return self.troubled and (self.last_probe or not self)

    def dues(self) -> list[float]:
        """The times at which `take` may give what it does not give now."""
        firsts = [waiting[0][0] for waiting in (self.retries, self.last_tries) if waiting]
        return [*firsts, self.probe_at, self.give_up_at]
