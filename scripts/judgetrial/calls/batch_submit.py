"""Submitting batches. Each step is journaled before the next, so that a later run can tell how far it got."""

import secrets
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import closing
from tempfile import TemporaryFile

from judgetrial.calls.recorder import CallRecorder
from judgetrial.calls.run_budget import INTERRUPTED, RunBudget
from judgetrial.calls.run_locks import is_held
from judgetrial.common.errors import UserError, say
from judgetrial.evidence import journal
from judgetrial.evidence.entries import Batched, Intent, Outcome, stamp
from judgetrial.evidence.history import History
from judgetrial.evidence.status import usd
from judgetrial.providers.transports.openai_batches import BatchError, BatchService, request_line

MOST_REQUESTS, MOST_BYTES = 50_000, 200_000_000
# The journal's series that ties our batches to the provider's files and batches.
BATCHES = "batches"


def open_service(history: History) -> BatchService:
    """Connect to the batch service of a history's judge."""
    return BatchService(history.provider.access(history.layout.root, history.name), history.judge.timeout)


def record_batch(history: History, batch: str, file: str, remote: str | None = None) -> None:
    """Journal that a batch's file is uploaded and, with `remote`, that the provider has created the batch."""
    journal.write_file(history.layout, history.name, BATCHES, [Batched(*stamp(), batch, file, remote)])


def unsent(history: History, evaluation_id: str, reason: str) -> Outcome:
    """The outcome that says that an evaluation's latest attempt never reached the provider."""
    return Outcome(*stamp(), evaluation_id, history.last_number(evaluation_id), error=reason, sent=False)


class Submitter:
    """Submits one job's calls to the Batch API, for a later run to collect."""

    def __init__(self, recorder: CallRecorder) -> None:
        self.recorder, self.history, self.interrupted = recorder, recorder.history, False

    def interrupt(self) -> None:
        """Submit no batch after the current one. It is safe to call from a signal handler."""
        self.interrupted = True

    def run(self, evaluation_ids: Iterable[str]) -> None:
        """Submit these evaluations in batches, as far as the budget and `limit` allow."""
        history, waiting = self.history, deque(evaluation_ids)
        with closing(open_service(history)) as service:
            while waiting:
                with self.recorder.locks.totals() as budget:
                    intents = self._admit(budget, waiting)
                if not intents:
                    return
                self.recorder.commit(intents)
                self._submit(service, intents)

    def _admit(self, budget: RunBudget, waiting: deque[str]) -> list[Intent]:
        """Take as many waiting evaluations as fit into one batch and the budget, and reserve their cost."""
        recorder, history = self.recorder, self.history
        if self.interrupted or (budget.watched and not is_held(history.layout.build_lock)):
            budget.halt(INTERRUPTED)
        batch, size = f"jt-{secrets.token_hex(8)}", 0
        intents: list[Intent] = []
        while waiting and len(intents) < MOST_REQUESTS and not (budget.stop or budget.at_limit(history.name)):
            size += len(request_line(waiting[0], b"")) + history.evaluations[waiting[0]].bytes
            if intents and size > MOST_BYTES:
                break
            if not budget.fits(worst := recorder.worst(waiting[0], batch=True)):
                if not intents:
                    self._lacks_money(budget, worst, len(waiting))
                break
            intents.append(recorder.intend(budget, waiting.popleft(), worst, batch))
        if intents:
            # The reservations outlast this job, until a later run collects the batch.
            budget.write_off([recorder.job])
            budget.batches_out = True
        return intents

    def _lacks_money(self, budget: RunBudget, worst: float, left: int) -> None:
        """Halt a run that is out of budget, or only say so if open calls may yet free some of it."""
        if budget.batches_out or budget.flying():
            say(
                f"{self.recorder.job}: {left:,} calls wait for a later run, as the rest of the budget is reserved."
            )
        else:
            budget.halt(self.recorder.out_of_budget(budget, worst))

    def _submit(self, service: BatchService, intents: Sequence[Intent]) -> None:
        """Upload and create one batch, journaling each step. If it surely was not created, withdraw its calls."""
        batch, name, file = intents[0].batch, self.history.name, None
        assert batch
        try:
            with TemporaryFile() as lines:
                lines.writelines(
                    request_line(intent.id, self.recorder.request(intent.id)) for intent in intents
                )
                lines.seek(0)
                uploaded = service.upload(batch, lines)
            record_batch(self.history, batch, uploaded)
            file = uploaded
            created = service.create(batch, file)
            record_batch(self.history, batch, file, created.id)
        except (BatchError, UserError, OSError) as error:
            if file and not (isinstance(error, BatchError) and error.turned_away):
                raise UserError(
                    f"Batch {batch} of {name} may or may not have been created ({error}). "
                    "Run again: that finds out before anything is sent twice."
                ) from None
            self._withdraw(intents)
            raise UserError(
                f"A batch of {name} was not submitted: {error}\nNothing was charged. Mend that and run again."
            ) from None
        reserved = usd(sum(intent.reserved_usd for intent in intents))
        say(
            f"{self.recorder.job}: batch {batch} ({created.id}) is submitted with {len(intents):,} calls, "
            f"for at most {reserved}. A later run collects it; the provider may take 24 hours."
        )

    def _withdraw(self, intents: Sequence[Intent]) -> None:
        """Journal these calls as never sent, and free their reservations."""
        self.recorder.commit(
            [unsent(self.history, intent.id, "the batch was not created") for intent in intents]
        )
        with self.recorder.locks.totals() as budget:
            budget.spent_usd -= sum(intent.reserved_usd for intent in intents)
