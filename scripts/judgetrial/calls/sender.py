"""The loop that makes live calls. Each turn journals the replies that came, then the intents of new calls."""

import asyncio
import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from judgetrial.calls.progress import Progress
from judgetrial.calls.recorder import ACCOUNT_STATUSES, CallRecorder
from judgetrial.calls.run_budget import INTERRUPTED, Pace, RunBudget, Start
from judgetrial.calls.run_locks import is_held
from judgetrial.calls.schedule import Schedule
from judgetrial.calls.wait_hints import asked_wait
from judgetrial.calls.watch import FRUITLESS_AT_START, Watch
from judgetrial.common.answers import RATE_LIMITED, REJECTED, UNANSWERED
from judgetrial.common.errors import UserError, say
from judgetrial.evidence.entries import Intent, Outcome, SetAside
from judgetrial.evidence.history import MOST_FAILURES, Attempt
from judgetrial.providers.transports import TIMED_OUT, RawReply, Transport

# If a provider asks us to wait for more seconds than this, the run stops instead.
LONGEST_WAIT = 300
# Seconds between looks at what other jobs have done.
POLL = 0.1
# Seconds for which a reply waits for others, so that one sync of the journal serves them all.
GATHER = 0.001


class _ReadyCall(NamedTuple):
    """A call whose cost is reserved. It is sent `delay` seconds after its intent is journaled."""

    intent: Intent
    request: bytes
    delay: float


class Sender:
    """Makes one job's calls, several at a time, within the budget, the pace and the retries."""

    def __init__(self, recorder: CallRecorder, transport: Transport, shards: int) -> None:
        self.recorder, self.transport, self.history = recorder, transport, recorder.history
        self.judge, self.name = recorder.history.judge, recorder.history.name
        self.concurrency = math.ceil(self.judge.concurrency / shards)
        self.schedule, self.progress = Schedule(self.judge.backoff), Progress(recorder.job)
        self.in_flight: dict[str, tuple[asyncio.Task[None], float]] = {}
        self.arrived: list[Outcome] = []
        self.watch = Watch(self.history)
        self.at_fault: list[SetAside] = []
        """Entries for the requests that were turned away by their own fault, until they are journaled."""
        self.wake = asyncio.Event()
        self.stop = ""
        """Why the whole run must stop."""
        self.last_failure, self.last_status = "", ""
        self.account_errors: set[str] = set()
        """The evaluations that were turned away with a status that speaks of the account."""
        self.checked_at, self.draining = 0.0, False

    def interrupt(self) -> None:
        """Stop starting calls, and let those in flight finish. It is safe to call from a signal handler."""
        self.stop = self.stop or INTERRUPTED

    def send_all(self, pending: Callable[[], list[str]]) -> None:
        """Send the evaluations that `pending` lists, until it lists no new ones, and close the transport."""
        with self.recorder.locks.totals() as budget:
            self.watch.catch_up(budget.starts.setdefault(self.name, Start()))
        asyncio.run(self._send_all(pending))

    async def _send_all(self, pending: Callable[[], list[str]]) -> None:
        tried: set[str] = set()
        try:
            # An audit calls for more evaluations as its answers come in.
            while evaluation_ids := [key for key in pending() if key not in tried]:
                tried.update(evaluation_ids)
                await self._run(evaluation_ids)
                if self.stop or self.schedule:
                    break
        finally:
            await self.transport.close()

    async def _run(self, evaluation_ids: Iterable[str]) -> None:
        """Send these evaluations until all are settled, or the run stops or is at its limit with none in flight."""
        for evaluation_id in evaluation_ids:
            attempt = self.history.last_attempt(evaluation_id)
            self.schedule.add(
                evaluation_id,
                tried=attempt is not None and attempt.decision is None,
                failures=len(self.history.failures(evaluation_id)),
                suspect=evaluation_id in self.history.set_aside,
            )
        try:
            while await self._turn():
                pass
        finally:
            # Whatever broke the loop, the calls in flight are paid for.
            for task in asyncio.as_completed([task for task, _ in self.in_flight.values()]):
                await task
                with suppress(UserError, OSError):
                    self._journal_replies()

    def _journal_replies(self) -> list[tuple[Outcome, Attempt]]:
        """Journal the outcomes that have arrived, and return each with its attempt."""
        outcomes, self.arrived = self.arrived, []
        return list(zip(outcomes, self.recorder.commit(outcomes), strict=True))

    async def _turn(self) -> bool:
        """Settle the replies that came, start the calls that may go, and wait. Returns whether work is left."""
        self.wake.clear()
        replies = self._journal_replies()
        with self.recorder.locks.totals() as budget:
            pace = budget.paces.setdefault(self.name, Pace())
            for outcome, attempt in replies:
                self._settle(budget, pace, outcome, attempt)
            self._check_run(budget)
            admitted = self._admit(budget, pace)
            nothing_to_send = budget.stop or not self.schedule or budget.at_limit(self.name)
            finished = nothing_to_send and not (self.in_flight or admitted)
            if finished:
                self._place_last_blame(budget)
        at_fault, self.at_fault = self.at_fault, []
        self.recorder.commit([*at_fault, *(call.intent for call in admitted)])
        for intent, request, delay in admitted:
            task = asyncio.create_task(self._call(intent, request, delay))
            self.in_flight[intent.id] = task, time.time() + delay
        self.progress.update(len(replies), len(self.schedule) + len(self.in_flight), budget)
        if budget.stop == INTERRUPTED and self.in_flight and not self.draining:
            self.draining = True
            say(f"{self.recorder.job}: stopping once the {len(self.in_flight)} calls in flight have ended.")
        if not finished:
            await self._wait(pace)
        return not finished

    async def _call(self, intent: Intent, request: bytes, delay: float) -> None:
        """Make one call after its delay, and leave its outcome for the next turn to journal."""
        if delay:
            await asyncio.sleep(delay)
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
        """Sleep until a reply arrives, a call falls due, or it is time to look at the other jobs."""
        now = time.time()
        dues = [due - now for due in (*self.schedule.dues(), pace.next_at) if due > now]
        # Another job may free money or a place at any moment.
        ready = self.schedule.fresh and not self.schedule.probing and now >= pace.next_at
        blocked = ready and len(self.in_flight) < self.concurrency
        timer = asyncio.get_running_loop().call_later(
            min([POLL / 10 if blocked else POLL, *dues]), self.wake.set
        )
        await self.wake.wait()
        timer.cancel()
        if 0 < len(self.arrived) < len(self.in_flight):
            await asyncio.sleep(GATHER)

    def _settle(self, budget: RunBudget, pace: Pace, outcome: Outcome, attempt: Attempt) -> None:
        """Charge a finished call to the budget, and tell the schedule and the pace how it went."""
        assert attempt.reply
        evaluation_id, status, now = outcome.id, attempt.reply.status, time.time()
        _, sent_at = self.in_flight.pop(evaluation_id)
        budget.settle(self.recorder.job, attempt.reserved_usd, self.recorder.charge(evaluation_id, attempt))
        start = budget.starts[self.name]
        start.measured |= attempt.reply.usage is not None
        self.watch.note(evaluation_id, attempt, start)
        if status not in UNANSWERED:
            self.at_fault += map(self.recorder.set_aside, self.schedule.succeeded(evaluation_id))
            pace.speed_up()
            return
        self.last_failure, self.last_status = attempt.reply.detail, status
        wait = None if status == REJECTED else asked_wait(outcome, self.history.provider)
        if wait and wait > LONGEST_WAIT:
            budget.halt(f"The provider of {self.name} asks for a wait of {wait:,.7g} s. Run again after it.")
            return
        self.schedule.failed(evaluation_id, status, len(self.history.failures(evaluation_id)), now, wait)
        if status == RATE_LIMITED:
            pace.slow_down(sent_at, now, self.judge.backoff if wait is None else wait)
        elif status == REJECTED and (
            outcome.status in ACCOUNT_STATUSES or self.history.provider.blames_account(outcome.content())
        ):
            self.account_errors.add(evaluation_id)

    def _place_last_blame(self, budget: RunBudget) -> None:
        """Decide about the requests that were turned away too late for a further call to show who is at fault.

        A few of them are at fault themselves if the judge has answered others. Otherwise the run stops.
        """
        rejected = self.schedule.rejected
        if budget.stop or not rejected:
            return
        worked = self.schedule.worked or budget.starts[self.name].answered
        if worked and not self.schedule.probing and self.account_errors.isdisjoint(rejected):
            self.at_fault += map(self.recorder.set_aside, rejected)
            rejected.clear()
        else:
            attempt = self.history.last_attempt(next(reversed(rejected)))
            assert attempt and attempt.reply
            budget.halt(self.recorder.turned_away(attempt.reply.detail))

    def _service_failure(self) -> str:
        """The message for a run that stops because every probe failed."""
        if self.last_status == REJECTED:
            return self.recorder.turned_away(self.last_failure)
        remedy = (
            "Raise `timeout`"
            if self.last_failure == TIMED_OUT
            else f"Check {self.history.provider.checked_on_failure}"
        )
        return (
            f"The service of {self.name} looks down: every call fails ({self.last_failure}). No case was given "
            f"up. {remedy}, or run again later. {self.recorder.if_cases_at_fault()}"
        )

    def _check_run(self, budget: RunBudget) -> None:
        """Halt the run on waste, an outage, a full disk or an interrupt, and write off dead jobs' reservations."""
        now, layout = time.time(), self.history.layout
        if self.schedule and (objection := self.watch.objection(budget.starts[self.name])):
            budget.halt(objection)
        if not self.in_flight and self.schedule.is_down():
            budget.halt(self._service_failure())
        if now - self.checked_at > POLL:
            self.checked_at = now
            other_jobs = [job for job in budget.holdings if job != self.recorder.job]
            budget.write_off([job for job in other_jobs if not self.recorder.locks.is_running(job)])
            if budget.watched and not is_held(layout.build_lock):
                self.interrupt()
            if not self.recorder.has_room(self.concurrency):
                self.stop = (
                    f"The disk that holds {layout.shown(layout.evidence)} is full. Free space and run again."
                )
        if self.stop:
            budget.halt(self.stop)

    def _room(self, budget: RunBudget) -> int:
        """How many more calls may be in flight. Until the judge has shown what it buys and costs, few may."""
        start, most = budget.starts[self.name], self.judge.concurrency
        if not (start.measured or self.history.provider.bounds_usage):
            most = 1
        elif not (start.answered or self.history.goes_on):
            failed = max(len(start.fruitless), len(self.schedule.streak))
            most = min(most, max(FRUITLESS_AT_START - failed, 1))
        return min(self.concurrency - len(self.in_flight), most - budget.flying(self.name))

    def _admit(self, budget: RunBudget, pace: Pace) -> list[_ReadyCall]:
        """Reserve as many calls as the concurrency, the pace, the limit and the budget allow now."""
        admitted: list[_ReadyCall] = []
        room, start = self._room(budget), budget.starts[self.name]
        self.recorder.caution = start.caution = max(self.recorder.caution, start.caution)
        self.recorder.dearest_usd = start.dearest_usd = max(self.recorder.dearest_usd, start.dearest_usd)
        now, least_gap = time.time(), 60 / (self.judge.requests_per_minute or math.inf)
        while (
            len(admitted) < room and now >= pace.next_at and not (budget.stop or budget.at_limit(self.name))
        ):
            if (evaluation_id := self.schedule.take(now, idle=not (self.in_flight or admitted))) is None:
                break
            if not budget.fits(worst := self.recorder.worst(evaluation_id)):
                self.schedule.put_back(evaluation_id)
                if not budget.flying():
                    budget.halt(self.recorder.out_of_budget(budget, worst))
                break
            try:
                request = self.recorder.request(evaluation_id)
            except UserError as error:
                budget.halt(str(error))
                break
            failures = self.history.failures(evaluation_id)
            last_try = len(failures) == MOST_FAILURES - 1 and RATE_LIMITED in failures
            delay = pace.take(now, least_gap, last_try=last_try)
            admitted.append(_ReadyCall(self.recorder.intend(budget, evaluation_id, worst), request, delay))
        return admitted
