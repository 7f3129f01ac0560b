"""The order in which evaluations are sent and retried, and the detection of outages."""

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

# A heap of the times at which evaluations fall due, each with its id.
Waiting = list[tuple[float, str]]


def _pop_due(waiting: Waiting, now: float) -> str | None:
    """Take the earliest evaluation from a heap, if its time has come."""
    return heapq.heappop(waiting)[1] if waiting and waiting[0][0] <= now else None


class Schedule:
    """Decides which evaluation is sent next.

    Normally, retries that are due go before new evaluations. When several different evaluations fail in a
    row, the service is "troubled": one call at a time is sent as a probe, with growing pauses, so that the
    others keep their retries. A success ends that. If the probes fail for too long, it is an outage.
    """

    def __init__(self, backoff: float) -> None:
        self.backoff = backoff
        self.fresh: deque[str] = deque()
        # Never sent, or rate limited. They go after the fresh ones, so that one case does not take every hit.
        self.deferred: deque[str] = deque()
        self.retries: Waiting = []
        # A last try is spent only straight after a success, or when nothing else is left.
        self.last_tries: Waiting = []
        self.only_last_tries = False
        # Errors come back faster than answers, so what counts is the order of sending.
        self.turns, self.turn_of, self.last_success = count(), dict[str, int](), -1
        self.failing: dict[str, tuple[int, bool]] = {}
        """Evaluations that failed since the last success: when each was sent, and if it points at the service."""
        self.failed_before: set[str] = set()
        self.longest_streak = STREAK
        self.troubled_since: float | None = None
        self.probes, self.probe_at, self.give_up_at, self.last_probe = 0, 0.0, 0.0, False

    def __len__(self) -> int:
        return len(self.fresh) + len(self.deferred) + len(self.retries) + len(self.last_tries)

    @property
    def troubled(self) -> bool:
        """Whether the service looks down, so that only single probes are sent."""
        return self.troubled_since is not None

    @property
    def worked(self) -> bool:
        """Whether any call of this job has been answered."""
        return self.last_success >= 0

    def add(self, evaluation_ids: Iterable[str]) -> None:
        """Queue evaluations to be sent."""
        self.fresh.extend(evaluation_ids)
        self.longest_streak = STREAK if self.worked else min(STREAK, max(2, len(self.fresh)))

    def take(self, now: float, *, idle: bool) -> str | None:
        """The id of the next evaluation to send, or None if none may go now. `idle` means that none is in
        flight.
        """
        if evaluation_id := self._next(now, idle=idle):
            self.turn_of[evaluation_id] = next(self.turns)
        return evaluation_id

    def _next(self, now: float, *, idle: bool) -> str | None:
        if self.troubled:
            return self._probe(now) if idle and now >= self.probe_at else None
        self.only_last_tries = len(self) == len(self.last_tries) and (idle or self.only_last_tries)
        if (self.only_last_tries or not self.failing) and (evaluation_id := _pop_due(self.last_tries, now)):
            return evaluation_id
        queue = self.fresh or self.deferred
        return _pop_due(self.retries, now) or (queue.popleft() if queue else None)

    def put_back(self, evaluation_id: str) -> None:
        """Return an evaluation that was taken but not sent to the front of the queue."""
        self.fresh.appendleft(evaluation_id)

    def _probe(self, now: float) -> str | None:
        """Choose the evaluation with which to test a troubled service.

        New evaluations, from the far end of the queue, alternate with retries: it may be that only
        neighbouring cases fail, or only first tries.
        """
        cheap = len(self) > len(self.last_tries)
        overdue = now >= self.give_up_at and (self.probes >= FEWEST_PROBES or not cheap)
        evaluation_id = _pop_due(self.last_tries, now) if overdue else None
        if evaluation_id is None and (self.probes % 2 or not self.fresh):
            evaluation_id = _pop_due(self.retries, now)
        if evaluation_id is None and (self.fresh or self.deferred):
            evaluation_id = self.fresh.pop() if self.fresh else self.deferred.popleft()
        if evaluation_id:
            self.probes, self.last_probe = self.probes + 1, overdue
        return evaluation_id

    def succeeded(self, evaluation_id: str) -> None:
        """Note that the service answered this evaluation, whatever it said. That may end the probing."""
        self.last_success = max(self.last_success, self.turn_of.pop(evaluation_id))
        self.failing = {other: mark for other, mark in self.failing.items() if mark[0] > self.last_success}
        if self.troubled and self.failing:
            return
        if evaluation_id not in self.failed_before or self.longest_streak < STREAK:
            self.longest_streak = STREAK
        elif self.troubled:
            # This service fails first tries and answers retries, so wait for a longer streak next time.
            self.longest_streak = 2 * self.longest_streak
        self.troubled_since, self.probes, self.last_probe = None, 0, False

    def failed(self, evaluation_id: str, status: str, failures: int, now: float, wait: float | None) -> None:
        """Queue a failed evaluation for another try if it has one left, and start probing if failures pile
        up.

        `failures` counts this one, unless the request was never sent. `wait` is the seconds that the provider
        asked for.
        """
        due = now + (self.backoff * 2 ** max(failures - 1, 0) if wait is None else wait)
        if status == UNSENT or (status == RATE_LIMITED and failures < MOST_FAILURES - 1):
            self.deferred.append(evaluation_id)
        elif failures < MOST_FAILURES:
            heapq.heappush(
                self.last_tries if failures == MOST_FAILURES - 1 else self.retries, (due, evaluation_id)
            )
        # A case that keeps failing by itself says nothing about the service.
        telling = (
            evaluation_id not in self.failed_before
            or status == RATE_LIMITED
            or self.failing.get(evaluation_id, (0, False))[1]
        )
        self.failed_before.add(evaluation_id)
        if (turn := self.turn_of.pop(evaluation_id)) < self.last_success:
            return
        self.failing[evaluation_id] = turn, telling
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
        """Whether probing has failed for so long that the run should stop. Ask only while nothing is in flight."""
        return self.troubled and (self.last_probe or not self)

    def dues(self) -> list[float]:
        """The times at which a retry or a probe falls due, so that the sender knows when to wake."""
        firsts = [waiting[0][0] for waiting in (self.retries, self.last_tries) if waiting]
        return [*firsts, self.probe_at, self.give_up_at]
