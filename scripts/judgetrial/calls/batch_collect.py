"""Collecting batches. It costs nothing and frees reservations, so a live run does it before anything else."""

from collections import Counter, defaultdict
from contextlib import closing
from datetime import UTC, datetime

from openai.types import Batch

from judgetrial.calls.batch_submit import BATCHES, open_service, record_batch, unsent
from judgetrial.calls.recorder import ACCOUNT_STATUSES, CallRecorder
from judgetrial.calls.run_locks import RunLocks
from judgetrial.common.answers import REJECTED
from judgetrial.common.errors import UserError, say
from judgetrial.common.records import Manifest
from judgetrial.evidence import journal
from judgetrial.evidence.entries import Batched, Outcome
from judgetrial.evidence.status import histories
from judgetrial.providers.json_values import one_line
from judgetrial.providers.transports.openai_batches import BatchError, BatchService
from judgetrial.study.load import LoadedStudy

ENDED = ("completed", "expired", "cancelled", "failed")
# How long a request to create a batch may still take effect, in multiples of the judge's `backoff`.
LATE_CREATION = 120


def collect(loaded: LoadedStudy, manifest: Manifest, locks: RunLocks) -> None:
    """Journal the replies of every batch that has ended, and report on the others. No job may be running.

    Batches are found through the journal, so it does not matter what `batch` and `shards` say now.
    """
    problems: list[str] = []
    for history in histories(loaded.layout, loaded.study, manifest):
        batches = defaultdict(list)
        for evaluation_id in history.attempts:
            attempt = history.last_attempt(evaluation_id)
            if attempt and attempt.batch and history.standing(evaluation_id).status == "submitted":
                batches[attempt.batch].append(evaluation_id)
        if not batches:
            continue
        with (
            closing(CallRecorder(history, locks, history.name)) as recorder,
            closing(open_service(history)) as service,
        ):
            collector = _Collector(recorder, service)
            problems += filter(None, (collector.collect(*batch) for batch in batches.items()))
    if problems:
        raise UserError("\n".join(problems))


class _Collector:
    """Fetches the open batches of one judge in one stage."""

    def __init__(self, recorder: CallRecorder, service: BatchService) -> None:
        self.recorder, self.history, self.service = recorder, recorder.history, service
        layout = self.history.layout
        files = journal.segments(layout, self.history.name, BATCHES)
        entries = (entry for path in files for entry, _ in journal.read(layout, path))
        self.notes = {entry.batch: entry for entry in entries if isinstance(entry, Batched)}

    def collect(self, batch: str, evaluation_ids: list[str]) -> str | None:
        """Journal the replies of one batch if it has ended. Returns why the run must stop, or None."""
        title = f"{self.history.name}: batch {batch}"
        try:
            remote = self._find(batch, evaluation_ids, title)
            if remote is None:
                return None
            title += f" ({remote.id})"
            if remote.status in ENDED:
                return self._take(batch, remote, evaluation_ids, title)
        except BatchError as error:
            if error.status != 404:
                return f"{title} could not be fetched: {error}. Nothing is lost; run again later."
            return (
                f"{title}, or a file of it, is unknown to the provider. Use the key and the address that it was "
                f"submitted with. If it is gone for good:\n{self._giving_up(batch)}"
            )
        counts = remote.request_counts
        done = (counts.completed or 0) + (counts.failed or 0) if counts else 0
        say(
            f"{title} is {remote.status.replace('_', ' ')}: {done:,} of {len(evaluation_ids):,} calls are done."
        )
        return None

    def _giving_up(self, batch: str) -> str:
        """The command with which the user gives a lost batch up."""
        command = self.history.layout.resolve_command(f"--evaluation {batch} --resend")
        return f"  {command}   (or --failed)"

    def _find(self, batch: str, evaluation_ids: list[str], title: str) -> Batch | None:
        """Fetch the state of one of our batches. If it surely was never created, journal its calls as unsent."""
        # A batch is created only after its file is journaled.
        if note := self.notes.get(batch):
            if note.remote:
                return self.service.retrieve(note.remote)
            age = (datetime.now(UTC) - datetime.fromisoformat(note.at)).total_seconds()
            if remote := self.service.search(batch, note.file):
                record_batch(self.history, batch, note.file, remote.id)
                return remote
            if (wait := LATE_CREATION * self.history.judge.backoff - age) > 0:
                say(f"{title} is not listed, but may yet appear. Run again in {wait + 1:.0f} s.")
                return None
        self.recorder.commit(
            [
                unsent(self.history, evaluation_id, "the batch was not created")
                for evaluation_id in evaluation_ids
            ]
        )
        say(f"{title} was never created, so its {len(evaluation_ids):,} calls are still to be made.")
        return None

    def _take(self, batch: str, remote: Batch, evaluation_ids: list[str], title: str) -> str | None:
        """Journal the outcomes of a batch that has ended. Returns why the run must stop, or None."""
        history = self.history
        outcomes = {
            evaluation_id: Outcome.of(evaluation_id, history.last_number(evaluation_id), reply)
            for evaluation_id, reply in self.service.replies(remote).items()
        }
        # A call with no line never ran only if the batch was cut short and all that it counts as done is here.
        answered = sum(outcome.status == 200 for outcome in outcomes.values())
        counted = remote.request_counts.completed if remote.request_counts else None
        all_accounted_for = answered >= counted if counted is not None else remote.status == "failed"
        if remote.status != "completed" and all_accounted_for:
            outcomes = {
                evaluation_id: unsent(history, evaluation_id, f"the batch is {remote.status}")
                for evaluation_id in evaluation_ids
            } | outcomes
        taken = [evaluation_id for evaluation_id in evaluation_ids if evaluation_id in outcomes]
        attempts = self.recorder.commit([outcomes[evaluation_id] for evaluation_id in taken])
        rejected = {
            evaluation_id: attempt.reply.detail
            for evaluation_id, attempt in zip(taken, attempts, strict=True)
            if attempt.reply and attempt.reply.status == REJECTED
        }
        # As in a live run, a request is at fault only if others got through.
        at_fault = [key for key in rejected if answered and outcomes[key].status not in ACCOUNT_STATUSES]
        self.recorder.commit([self.recorder.set_aside(evaluation_id) for evaluation_id in at_fault])
        counts = Counter(history.standing(evaluation_id).status for evaluation_id in evaluation_ids)
        say(f"{title} is {remote.status}: " + ", ".join(f"{n:,} {status}" for status, n in counts.items()))
        if len(taken) < len(evaluation_ids):
            return (
                f"{title} has no reply for {len(evaluation_ids) - len(taken):,} calls, which may have been billed. "
                f"Run again to fetch its files again, or decide:\n{self._giving_up(batch)}"
            )
        if remote.status == "failed":
            errors = [error.message or error.code for error in (remote.errors and remote.errors.data) or ()]
            reason = self.service.access.hide(
                f"{errors[0] if errors else 'no reason'}".encode(errors="replace")
            )
            return (
                f"{title} failed: {one_line(reason.decode())}\nMend that and run again. "
                "If the provider's queue is too small for the batch, use `limit`."
            )
        for evaluation_id, detail in rejected.items():
            if evaluation_id not in history.set_aside:
                return self.recorder.turned_away(detail)
        return None
