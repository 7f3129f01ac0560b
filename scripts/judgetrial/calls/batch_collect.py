"""Collecting batches. It costs nothing and frees reservations, so a live run does it before anything else."""

from collections import Counter, defaultdict
from contextlib import closing
from datetime import UTC, datetime

from openai.types import Batch

from judgetrial.calls.batch_submit import BATCHES, open_service, record, unsent
from judgetrial.calls.recorder import CallRecorder
from judgetrial.calls.run_locks import RunLocks
from judgetrial.common.answers import RATE_LIMITED, REJECTED
from judgetrial.common.errors import UserError, say
from judgetrial.common.records import Manifest
from judgetrial.evidence import journal
from judgetrial.evidence.entries import Batched, Decision, Outcome, stamp
from judgetrial.evidence.history import MOST_FAILURES
from judgetrial.evidence.status import histories
from judgetrial.providers.json_values import one_line
from judgetrial.providers.keys import hide
from judgetrial.providers.transports.openai_batches import BatchError, BatchService
from judgetrial.study.load import LoadedStudy

ENDED = ("completed", "expired", "cancelled", "failed")
# How long a request to create a batch may still take effect, in multiples of the judge's `backoff`.
LATE_CREATION = 120


def collect(loaded: LoadedStudy, manifest: Manifest, shared: RunLocks) -> None:
    """Journal every batch that has ended, whatever `batch` and `shards` say now. No job may be running."""
    problems: list[str] = []
    for history in histories(loaded.layout, loaded.study, manifest):
        batches = defaultdict(list)
        for key in history.attempts:
            attempt = history.last(key)[1]
            if attempt and attempt.batch and history.standing(key)[0] == "submitted":
                batches[attempt.batch].append(key)
        if not batches:
            continue
        with (
            closing(CallRecorder(history, shared, history.name, {}, None)) as recorder,
            closing(open_service(history)) as service,
        ):
            collector = _Collector(recorder, service)
            problems += filter(None, (collector.collect(*batch) for batch in batches.items()))
    if problems:
        raise UserError("\n".join(problems))


class _Collector:
    def __init__(self, recorder: CallRecorder, service: BatchService) -> None:
        self.recorder, self.history, self.service = recorder, recorder.history, service
        layout = self.history.layout
        files = journal.segments(layout, self.history.name, BATCHES)
        entries = (entry for path in files for entry, _ in journal.read(layout, path))
        self.notes = {entry.batch: entry for entry in entries if isinstance(entry, Batched)}

    def collect(self, batch: str, keys: list[str]) -> str | None:
        """Returns why the run must stop, if it must."""
        title = f"{self.history.name}: batch {batch}"
        try:
            found = self._find(batch, keys, title)
            if found is None:
                return None
            title += f" ({found.id})"
            if found.status in ENDED:
                return self._take(batch, found, keys, title)
        except BatchError as trouble:
            if trouble.status != 404:
                return f"{title} could not be fetched: {trouble}. Nothing is lost; run again later."
            return (
                f"{title}, or a file of it, is unknown to the provider. Use the key and the address that it was "
                f"submitted with. If it is gone for good:\n{self._giving_up(batch)}"
            )
        counts = found.request_counts
        done = (counts.completed or 0) + (counts.failed or 0) if counts else 0
        say(f"{title} is {found.status.replace('_', ' ')}: {done:,} of {len(keys):,} calls are done.")
        return None

    def _giving_up(self, batch: str) -> str:
        return (
            f'  judgetrial resolve {self.history.layout.name} --evaluation {batch} --resend --reason "..."'
            "   (or --failed)"
        )

    def _find(self, batch: str, keys: list[str], title: str) -> Batch | None:
        # A batch is created only after its file is journaled.
        if note := self.notes.get(batch):
            if note.remote:
                return self.service.retrieve(note.remote)
            age = (datetime.now(UTC) - datetime.fromisoformat(note.at)).total_seconds()
            if found := self.service.search(batch, note.file):
                record(self.history, batch, note.file, found.id)
                return found
            if (wait := LATE_CREATION * self.history.judge.backoff - age) > 0:
                say(f"{title} is not listed, but may yet appear. Run again in {wait + 1:.0f} s.")
                return None
        self.recorder.commit([unsent(self.history, key, "the batch was not created") for key in keys])
        say(f"{title} was never created, so its {len(keys):,} calls are still to be made.")
        return None

    def _take(self, batch: str, found: Batch, keys: list[str], title: str) -> str | None:
        history = self.history
        outcomes = {
            key: Outcome.of(key, history.last(key)[0], reply)
            for key, reply in self.service.replies(found).items()
        }
        # A call with no line never ran only if the batch was cut short and all that it counts as done is here.
        answered = sum(outcome.status == 200 for outcome in outcomes.values())
        counted = found.request_counts.completed if found.request_counts else None
        whole = answered >= counted if counted is not None else found.status == "failed"
        if found.status != "completed" and whole:
            outcomes = {key: unsent(history, key, f"the batch is {found.status}") for key in keys} | outcomes
        taken = [key for key in keys if key in outcomes]
        attempts = self.recorder.commit([outcomes[key] for key in taken])
        # As in a live run, a rate limit is the service's failure and gives no case up.
        limited = [key for key in taken if history.failures(key) == [RATE_LIMITED] * MOST_FAILURES]
        self.recorder.commit(
            [
                Decision(*stamp(), key, history.last(key)[0], "resend", "rate limit", "judgetrial")
                for key in limited
            ]
        )
        counts = Counter(history.standing(key)[0] for key in keys)
        say(f"{title} is {found.status}: " + ", ".join(f"{n:,} {status}" for status, n in counts.items()))
        if len(taken) < len(keys):
            return (
                f"{title} has no reply for {len(keys) - len(taken):,} calls, which may have been billed. "
                f"Run again to fetch its files again, or decide:\n{self._giving_up(batch)}"
            )
        if found.status == "failed":
            errors = [error.message or error.code for error in (found.errors and found.errors.data) or ()]
            reason = hide(
                self.service.key, f"{errors[0] if errors else 'no reason'}".encode(errors="replace")
            )
            return (
                f"{title} failed: {one_line(reason.decode())}\nMend that and run again. "
                "If the provider's queue is too small for the batch, use `limit`."
            )
        for key, attempt in zip(taken, attempts, strict=True):
            if attempt.reading and attempt.reading.status == REJECTED:
                return self.recorder.objection(key, attempt)
        return None
