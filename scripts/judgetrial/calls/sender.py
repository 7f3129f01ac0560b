"""The one loop that sends. Each turn journals the replies that came, then the intents that may go."""

import asyncio
import math
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from judgetrial.calls.progress import Progress
from judgetrial.calls.recorder import CallRecorder
from judgetrial.calls.run_budget import INTERRUPTED, Pace, RunBudget
from judgetrial.calls.run_locks import is_held
from judgetrial.calls.schedule import Schedule
from judgetrial.calls.wait_hints import retry_after
from judgetrial.common.answers import RATE_LIMITED, REJECTED, UNANSWERED
from judgetrial.common.errors import UserError, say
from judgetrial.evidence.entries import Decision, Intent, Outcome, stamp
from judgetrial.evidence.history import MOST_FAILURES, Attempt
from judgetrial.providers.transports import RawReply, Transport

# A provider that asks for a longer wait is not having a bad moment; it is closed for now.
LONGEST_WAIT = 300
POLL = 0.1


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


class Sender:
    def __init__(self, recorder: CallRecorder, transport: Transport, shards: int) -> None:
        self.recorder, self.transport, self.history = recorder, transport, recorder.history
        self.judge, self.name = recorder.history.judge, recorder.history.name
        self.window = math.ceil(self.judge.concurrency / shards)
        self.schedule, self.progress = Schedule(self.judge.backoff), Progress(recorder.job)
        self.flying: dict[str, tuple[asyncio.Task[None], float]] = {}
        self.arrived: list[Outcome] = []
        self.decisions: list[Decision] = []
        self.wake = asyncio.Event()
        self.stop = self.last_failure = self.put_off = ""
        self.checked_at, self.draining = 0.0, False

    def interrupt(self) -> None:
        self.stop = self.stop or INTERRUPTED

    def send_all(self, pending: Callable[[], list[str]]) -> None:
        """Send the evaluations that `pending` lists, until it lists no new ones, and close the transport."""
        if not _loop_is_running():
            asyncio.run(self._send_all(pending))
            return
        # A notebook's thread already runs an event loop, and cannot run a second.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, self._send_all(pending)).result()

    async def _send_all(self, pending: Callable[[], list[str]]) -> None:
        tried: set[str] = set()
        try:
            # An audit calls for more evaluations as its answers come in.
            while (keys := pending()) and tried.isdisjoint(keys):
                tried.update(keys)
                await self._run(keys)
        finally:
            await self.transport.close()

    async def _run(self, keys: Iterable[str]) -> None:
        """Returns when all are settled, or when the run stops or reaches its limit. Nothing is left in flight."""
        self.schedule.add(keys)
        try:
            while await self._turn():
                pass
        finally:
            # Whatever broke the loop, the calls in flight are paid for.
            for task in asyncio.as_completed([task for task, _ in self.flying.values()]):
                await task
                with suppress(UserError, OSError):
                    self._journal_replies()

    def _journal_replies(self) -> list[tuple[Outcome, Attempt]]:
        outcomes, self.arrived = self.arrived, []
        return list(zip(outcomes, self.recorder.commit(outcomes), strict=True))

    async def _turn(self) -> bool:
        """Whether there is more to do."""
        self.wake.clear()
        replies = self._journal_replies()
        with self.recorder.shared.totals() as totals:
            pace = totals.paces.setdefault(self.name, Pace())
            for outcome, attempt in replies:
                self._settle(totals, pace, outcome, attempt)
            self._look_around(totals)
            admitted = self._admit(totals, pace)
        over = not (self.flying or admitted) and (totals.stop or not self.schedule or self._at_limit(totals))
        if over and self.schedule.troubled:
            self._forgive(self.schedule.failing, "outage")
        decisions, self.decisions = self.decisions, []
        self.recorder.commit([*decisions, *(intent for intent, _, _ in admitted)])
        for intent, request, quiet in admitted:
            task = asyncio.create_task(self._call(intent, request, quiet))
            self.flying[intent.id] = task, time.time() + quiet
        self.progress.update(len(replies), len(self.schedule) + len(self.flying), totals)
        if totals.stop == INTERRUPTED and self.flying and not self.draining:
            self.draining = True
            say(f"{self.recorder.job}: stopping once the {len(self.flying)} calls in flight have ended.")
        if not over:
            await self._wait(pace)
        return not over

    async def _call(self, intent: Intent, request: bytes, quiet: float) -> None:
        if quiet:
            await asyncio.sleep(quiet)
        start = time.perf_counter()
        try:
            reply = await self.transport.send(request)
        except Exception as error:
            # The other calls in flight must still be journaled.
            reply = RawReply(error=type(error).__name__)
            self.stop = f"A call of {self.name} broke off with {reply.error}."
        reply.ms = reply.ms or round((time.perf_counter() - start) * 1000, 1)
        self.arrived.append(Outcome.of(intent.id, intent.attempt, reply))
        self.wake.set()

    async def _wait(self, pace: Pace) -> None:
        now = time.time()
        dues = [due - now for due in (*self.schedule.dues(), pace.next_at) if due > now]
        # Another job may free money or a place at any moment.
        ready = self.schedule.fresh and not self.schedule.troubled and now >= pace.next_at
        blocked = ready and len(self.flying) < self.window
        timer = asyncio.get_running_loop().call_later(
            min([POLL / 10 if blocked else POLL, *dues]), self.wake.set
        )
        await self.wake.wait()
        timer.cancel()

    def _settle(self, totals: RunBudget, pace: Pace, outcome: Outcome, attempt: Attempt) -> None:
        assert attempt.reading
        key, status, now = outcome.id, attempt.reading.status, time.time()
        _, sent_at = self.flying.pop(key)
        totals.settle(self.recorder.job, attempt.reserved_usd, self.recorder.charge(key, attempt))
        if objection := self.recorder.objection(key, attempt):
            totals.halt(objection)
        if status not in UNANSWERED:
            self.schedule.succeeded(key)
            pace.speed_up()
        elif status != REJECTED:
            wait, failures = retry_after(outcome), self.history.failures(key)
            self.last_failure = attempt.reading.detail
            if wait and wait > LONGEST_WAIT:
                self._forgive([key], "asked to wait")
                totals.halt(
                    f"The provider of {self.name} asks for a wait of {wait:,.7g} s. Run again after it."
                )
                return
            self.schedule.failed(key, status, len(failures), now, wait)
            if status == RATE_LIMITED:
                pace.slow_down(sent_at, now, self.judge.backoff if wait is None else wait)
            if failures == [RATE_LIMITED] * MOST_FAILURES:
                self._forgive([key], "rate limit")
                self.put_off = (
                    f"A rate limit on {self.name} turned some calls away three times. Run again later."
                )

    def _forgive(self, keys: Iterable[str], reason: str) -> None:
        """Failures that were the service's, not the case's, must not use up its retries in a later run."""
        done = {decision.id for decision in self.decisions}
        for key in sorted(set(keys) - done):
            if self.history.failures(key):
                self.decisions.append(
                    Decision(*stamp(), key, self.history.last(key)[0], "resend", reason, "judgetrial")
                )

    def _look_around(self, totals: RunBudget) -> None:
        now, layout = time.time(), self.history.layout
        if not self.flying and self.schedule.is_outage():
            totals.halt(
                f"The service of {self.name} looks down: every call fails ({self.last_failure}). No case was given "
                f"up. Check the address and run again later. If those cases fail by themselves:\n"
                f'  judgetrial resolve {layout.name} --stalled --failed --reason "..."'
            )
        if now - self.checked_at > POLL:
            self.checked_at = now
            totals.write_off(
                [
                    j
                    for j in totals.holdings
                    if j != self.recorder.job and not self.recorder.shared.is_running(j)
                ]
            )
            if totals.watched and not is_held(layout.build_lock):
                self.interrupt()
            if not self.recorder.has_room(self.window):
                self.stop = (
                    f"The disk that holds {layout.shown(layout.evidence)} is full. Free space and run again."
                )
        if self.stop:
            totals.halt(self.stop)

    def _at_limit(self, totals: RunBudget) -> bool:
        return totals.at_limit(self.name)

    def _admit(self, totals: RunBudget, pace: Pace) -> list[tuple[Intent, bytes, float]]:
        admitted: list[tuple[Intent, bytes, float]] = []
        room = min(self.window - len(self.flying), self.judge.concurrency - totals.flying(self.name))
        now, least_gap = time.time(), 60 / (self.judge.requests_per_minute or math.inf)
        while len(admitted) < room and now >= pace.next_at and not (totals.stop or self._at_limit(totals)):
            if (key := self.schedule.take(now, idle=not (self.flying or admitted))) is None:
                break
            if not totals.fits(worst := self.recorder.worst(key)):
                self.schedule.put_back(key)
                if not totals.flying():
                    totals.halt(self.recorder.out_of_budget(totals, worst))
                break
            try:
                request = self.recorder.request(key)
            except UserError as error:
                totals.halt(str(error))
                break
            failures = self.history.failures(key)
            last_try = len(failures) == MOST_FAILURES - 1 and RATE_LIMITED in failures
            quiet = pace.take(now, least_gap, last_try=last_try)
            admitted.append((self.recorder.intend(totals, key, worst), request, quiet))
        return admitted
