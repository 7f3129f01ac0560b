"""Which evaluation goes next: retries in their turn, and single probes while a service looks down."""

import heapq
from collections import deque
from collections.abc import Iterable

from judgetrial.common.answers import RATE_LIMITED, UNSENT
from judgetrial.evidence.history import MOST_FAILURES

# So many different evaluations failing in a row point at the service rather than at the cases.
STREAK = 5
# How long to go on probing, in multiples of the judge's `backoff`.
PATIENCE_AT_START, PATIENCE, PATIENCE_FOR_RATE_LIMITS = 15, 60, 130


class Schedule:
    def __init__(self, backoff: float) -> None:
        self.backoff = backoff
        self.fresh: deque[str] = deque()
        self.retries: list[tuple[float, str]] = []
        # A last try waits until some other call has succeeded, or nothing else is left.
        self.last_tries: list[tuple[float, str]] = []
        self.failing: set[str] = set()
        """Evaluations that failed since the last success."""
        self.streak, self.longest_streak = 0, STREAK
        self.worked = False
        self.troubled_since: float | None = None
        self.probes, self.probe_at, self.patience = 0, 0.0, 0.0

    def __len__(self) -> int:
        return len(self.fresh) + len(self.retries) + len(self.last_tries)

    def add(self, keys: Iterable[str]) -> None:
        self.fresh.extend(keys)
        self.longest_streak = STREAK if self.worked else min(STREAK, max(2, len(self.fresh)))

    def take(self, now: float, *, idle: bool) -> str | None:
        if self.troubled_since is not None:
            return self._probe() if idle and now >= self.probe_at else None
        if idle and not (self.fresh or self.retries):
            self._release_last_tries()
        if self.retries and self.retries[0][0] <= now:
            return heapq.heappop(self.retries)[1]
        return self.fresh.popleft() if self.fresh else None

    def put_back(self, key: str) -> None:
        self.fresh.appendleft(key)

    def _probe(self) -> str | None:
        # From the far end, in case it is only neighbouring cases that fail.
        if self.fresh:
            return self.fresh.pop()
        queue = self.retries or self.last_tries
        return heapq.heappop(queue)[1] if queue else None

    def _release_last_tries(self) -> None:
        while self.last_tries:
            heapq.heappush(self.retries, self.last_tries.pop())

    def succeeded(self) -> None:
        """The service answered, whatever it said."""
        self.worked, self.streak, self.longest_streak = True, 0, STREAK
        self.troubled_since, self.probes = None, 0
        self.failing.clear()
        self._release_last_tries()

    def failed(
        self, key: str, status: str, failures: int, now: float, wait: float | None, *, idle: bool
    ) -> None:
        """`failures` counts this one, unless the request was never sent. `wait` is the provider's wish."""
        self.failing.add(key)
        due = now + (self.backoff * 2 ** max(failures - 1, 0) if wait is None else wait)
        if status == UNSENT or (status == RATE_LIMITED and failures < MOST_FAILURES - 1):
            # Out of the way of the next call, so that it is not this case that meets the limit again.
            self.fresh.insert(0 if self.troubled_since else len(self.fresh), key)
        elif failures < MOST_FAILURES:
            heapq.heappush(self.last_tries if failures == MOST_FAILURES - 1 else self.retries, (due, key))
        # A case that keeps failing by itself says nothing about the service.
        self.streak += failures == 1 or status == RATE_LIMITED
        if self.troubled_since is None and (status == UNSENT or self.streak >= self.longest_streak):
            self.troubled_since = now
        if self.troubled_since is not None:
            patience = PATIENCE if self.worked else PATIENCE_AT_START
            self.patience = self.backoff * (PATIENCE_FOR_RATE_LIMITS if status == RATE_LIMITED else patience)
            pause = max(wait, self.backoff) if wait is not None else self.backoff * 2 ** min(self.probes, 5)
            self.probe_at, self.probes = max(self.probe_at, now + pause), self.probes + idle

    def is_outage(self, now: float) -> bool:
        """Ask only while nothing is in flight."""
        if self.troubled_since is None:
            return False
        return not self or (self.probes > 2 and now - self.troubled_since >= self.patience)

    def next_due(self) -> float | None:
        if self.troubled_since is not None:
            return self.probe_at
        return self.retries[0][0] if self.retries else None
