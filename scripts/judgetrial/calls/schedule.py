"""The order and the times at which one job's evaluations are sent and retried."""

import heapq
from collections import deque
from itertools import count

from judgetrial.common.answers import RATE_LIMITED, REJECTED, UNSENT
from judgetrial.evidence.history import MOST_FAILURES

# So many different evaluations failing in a row may be the service's fault, so single probes test it.
STREAK = 5
# The fewest probes that must fail before the service is blamed: before its first answer, and after.
PROBES_AT_START, PROBES = 3, 8
# Waits, in multiples of the judge's `backoff`. First, how long to probe a service that fails.
PATIENCE_AT_START, PATIENCE, LONGEST_PAUSE = 15, 180, 16
# Then the wait before a last try, and how much longer it is while many recent calls have failed.
LAST_TRY_WAIT, SHAKY_WAIT = 20, 110
RECENT_CALLS, TOLERATED_FAILURES, TOLERATED_SHARE = 60, 3, 0.2
# Steps of this share of the queue visit all its parts evenly.
GOLDEN_RATIO = 0.618

# A heap of the times at which evaluations fall due, each with its id.
Waiting = list[tuple[float, str]]


def _pop_due(waiting: Waiting, now: float) -> str | None:
    """Take the earliest evaluation from a heap, if its time has come."""
    return heapq.heappop(waiting)[1] if waiting and waiting[0][0] <= now else None


class Schedule:
    """Decides which evaluation is sent next, and whether failures are the cases' or the service's.

    A first retry comes soon. A last try comes much later, so that one bad minute cannot take all three.
    When several evaluations fail in a row, one call at a time is sent as a probe, and the others keep their
    tries. A success ends the probing. If none comes, the service is down.
    """

    def __init__(self, backoff: float) -> None:
        self.backoff = backoff
        self.fresh: deque[str] = deque()
        self.deferred: deque[str] = deque()
        """Tried before, and sent only after the fresh ones, so that one case does not take every hit."""
        self.retries: Waiting = []
        self.last_tries: Waiting = []
        # Errors come back faster than answers, so "in a row" goes by the order of sending.
        self.turns, self.turn_of = count(), dict[str, int]()
        self.last_success = self.last_failure = -1
        self.streak: list[int] = []
        """The turns of the evaluations that first failed since the last success."""
        self.longest_streak = STREAK
        self.failed_before: set[str] = set()
        self.recent: deque[bool] = deque(maxlen=RECENT_CALLS)
        """Whether each of the latest calls failed."""
        self.rejected: dict[str, int] = {}
        """Evaluations that were turned away, with the turn at which that was known. Nobody is blamed yet."""
        self.probing_since: float | None = None
        self.probes, self.probe_at, self.give_up_at, self.sent_last_probe = 0, 0.0, 0.0, False

    def __len__(self) -> int:
        return len(self.fresh) + len(self.deferred) + len(self.retries) + len(self.last_tries)

    @property
    def probing(self) -> bool:
        """Whether the service is in doubt, so that only single calls are sent."""
        return self.probing_since is not None

    @property
    def worked(self) -> bool:
        """Whether any call of this job has got through."""
        return self.last_success >= 0

    def add(self, evaluation_id: str, *, tried: bool, failures: int, suspect: bool) -> None:
        """Queue an evaluation. `tried` and `failures` say what earlier runs did with it.

        A `suspect` one was set aside before, so that its failing again says nothing about the service.
        """
        if suspect:
            self.failed_before.add(evaluation_id)
        if failures == MOST_FAILURES - 1:
            heapq.heappush(self.last_tries, (0.0, evaluation_id))
        elif tried:
            self.deferred.append(evaluation_id)
        else:
            self.fresh.append(evaluation_id)

    def take(self, now: float, *, idle: bool) -> str | None:
        """The id of the next evaluation to send, or None if none may go now. `idle`: none is in flight."""
        if not self.probing:
            evaluation_id = self._next(now)
        elif idle and now >= self.probe_at and not self.sent_last_probe:
            evaluation_id = self._probe(now)
        else:
            return None
        if evaluation_id:
            self.turn_of[evaluation_id] = next(self.turns)
        return evaluation_id

    def put_back(self, evaluation_id: str) -> None:
        """Return an evaluation that was taken but not sent to the front of the queue."""
        self.fresh.appendleft(evaluation_id)
        self.sent_last_probe = False

    def _next(self, now: float) -> str | None:
        """Choose among all that is due. A last try goes only after a success, or when nothing else is left."""
        if self.last_success > self.last_failure or len(self) == len(self.last_tries):
            shaky = sum(self.recent) > max(TOLERATED_FAILURES, TOLERATED_SHARE * len(self.recent))
            delay = SHAKY_WAIT * self.backoff if shaky else 0
            if evaluation_id := _pop_due(self.last_tries, now - delay):
                return evaluation_id
        queue = self.fresh or self.deferred
        return _pop_due(self.retries, now) or (queue.popleft() if queue else None)

    def _probe(self, now: float) -> str | None:
        """Choose the evaluation with which to test the service.

        Retries alternate with new evaluations from all over the queue: it may be that only first tries fail,
        or only neighbouring cases. Only the final probe may be a last try, and only if nothing else is
        left or the service has not been seen to answer first tries.
        """
        enough = self.probes >= (PROBES if self.worked else PROBES_AT_START)
        only_last_tries = len(self) == len(self.last_tries)
        final = now >= self.give_up_at and (enough or only_last_tries)
        answered_a_first_try = self.worked and self.longest_streak == STREAK
        queue = self.fresh or self.deferred
        evaluation_id = None
        if final and self.last_tries and (only_last_tries or not answered_a_first_try):
            evaluation_id = heapq.heappop(self.last_tries)[1]
        elif self.probes % 2 or not queue:
            evaluation_id = _pop_due(self.retries, now)
        if evaluation_id is None and queue:
            position = int(len(queue) * ((self.probes + 1) * GOLDEN_RATIO % 1))
            evaluation_id = queue[position]
            del queue[position]
        if evaluation_id:
            self.probes, self.sent_last_probe = self.probes + 1, final
        return evaluation_id

    def succeeded(self, evaluation_id: str) -> list[str]:
        """Note that a call got through, whatever its reply said.

        Returns the evaluations that were turned away before it was sent, and so by their own fault.
        """
        turn = self.turn_of.pop(evaluation_id)
        self.last_success = max(self.last_success, turn)
        self.recent.append(False)
        self.streak = [failed for failed in self.streak if failed > turn]
        if evaluation_id not in self.failed_before:
            self.longest_streak = STREAK
        elif self.probing:
            # This service fails first tries and answers retries, so wait for a longer streak next time.
            self.longest_streak *= 2
        if len(self.streak) < self.longest_streak:
            self.probing_since, self.probes, self.sent_last_probe = None, 0, False
        at_fault = [other for other, known_at in self.rejected.items() if known_at < turn]
        for other in at_fault:
            del self.rejected[other]
        return at_fault

    def failed(self, evaluation_id: str, status: str, failures: int, now: float, wait: float | None) -> None:
        """Queue a failed evaluation for another try if it has one, and start probing if failures pile up.

        `failures` is the number of tries that it has used. `wait` is the seconds that the provider asked for.
        """
        self._queue_again(evaluation_id, status, failures, now, wait)
        turn = self.turn_of.pop(evaluation_id)
        self.last_failure = max(self.last_failure, turn)
        # A case that keeps failing by itself says nothing about the service.
        telling = evaluation_id not in self.failed_before or status == RATE_LIMITED
        self.failed_before.add(evaluation_id)
        if turn < self.last_success:
            return
        if telling:
            self.streak.append(turn)
        everything_failed = not (self.worked or self.fresh or self.deferred or self.turn_of)
        in_doubt = len(self.streak) >= (2 if everything_failed else self.longest_streak)
        if self.probing_since is None and (in_doubt or status == UNSENT):
            self.probing_since = now
        # Waiting does not mend a wrong key, so probes that are turned away follow each other at once.
        if self.probing_since is not None and status != REJECTED:
            patience = PATIENCE if self.worked or status == RATE_LIMITED else PATIENCE_AT_START
            self.give_up_at = self.probing_since + patience * self.backoff
            pause = min(self.backoff * min(2**self.probes, LONGEST_PAUSE), self.give_up_at - now)
            self.probe_at = max(self.probe_at, now + max(pause, self.backoff, wait or 0))

    def _queue_again(
        self, evaluation_id: str, status: str, failures: int, now: float, wait: float | None
    ) -> None:
        """Put a failed evaluation where it waits for its next try. One that was turned away gets none."""
        first_wait = self.backoff if wait is None else wait
        if status == REJECTED:
            self.rejected[evaluation_id] = next(self.turns)
        elif status == UNSENT or (status == RATE_LIMITED and failures == 1):
            self.deferred.append(evaluation_id)
        elif status == RATE_LIMITED:
            # The judge's pace makes room for this last try.
            if failures < MOST_FAILURES:
                heapq.heappush(self.last_tries, (now + first_wait, evaluation_id))
        else:
            self.recent.append(True)
            if failures == 1:
                heapq.heappush(self.retries, (now + first_wait, evaluation_id))
            elif failures < MOST_FAILURES:
                due = now + max(first_wait, LAST_TRY_WAIT * self.backoff)
                heapq.heappush(self.last_tries, (due, evaluation_id))

    def is_down(self) -> bool:
        """Whether every probe has failed, so that the run should stop. Ask only while nothing is in flight."""
        return self.probing and (self.sent_last_probe or not self)

    def dues(self) -> list[float]:
        """The times at which a retry or a probe falls due, so that the sender knows when to wake."""
        firsts = [waiting[0][0] for waiting in (self.retries, self.last_tries) if waiting]
        return [*firsts, self.probe_at, self.give_up_at]
