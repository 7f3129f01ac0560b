"""The steps around every call, live or batched: reserve, journal the intent, journal the outcome, settle."""

import math
import shutil
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from judgetrial.calls.run_budget import RunBudget
from judgetrial.calls.run_locks import RunLocks
from judgetrial.common.errors import UserError, say
from judgetrial.common.hashing import sha256
from judgetrial.evidence import journal
from judgetrial.evidence.costs import budget_charge, worst_cost
from judgetrial.evidence.entries import Intent, Opened, Resolved, SetAside, stamp
from judgetrial.evidence.history import MODEL, Attempt, AttemptEntry, History, resolved_model
from judgetrial.evidence.lock import freeze
from judgetrial.evidence.status import usd
from judgetrial.providers.cut_prompts import FEWEST_BYTES_CUT

# Seconds to wait for room on a full disk, while replies are held in memory.
DISK_PATIENCE = 20
# HTTP statuses that speak of the account. Only a later success shows that a case was at fault instead.
ACCOUNT_STATUSES = (401, 402, 429)
SPARE_DISK_BYTES = 256 * 1024


@dataclass
class CallRecorder:
    """Keeps the journal and the budget for one job's calls, whether they are live or batched."""

    history: History
    locks: RunLocks
    job: str
    policy: Path | None = None
    """The policy that must be frozen before this job's first call."""
    reviews: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each review that opened this job's stage."""
    writer: journal.Writer | None = None
    # Grows if a provider ever counts more than the worst case allowed for.
    caution: float = 1.0
    dearest_usd: float = 0.0
    """The most that one call has cost. It is what a judge that reports its own cost has to reserve."""
    largest_entry: int = 4096
    disk_waits: int = 0

    def request(self, evaluation_id: str) -> bytes:
        """Read an evaluation's request file, refusing one that does not have the planned hash."""
        layout, evaluation = self.history.layout, self.history.evaluations[evaluation_id]
        try:
            with open(layout.request(evaluation), "rb", buffering=0) as file:  # noqa: PTH123
                body = file.readall()
        except FileNotFoundError:
            body = b""
        if sha256(body) != evaluation.request:
            raise UserError(
                f"{layout.shown(Path(layout.request(evaluation)))} is missing or was edited. "
                f"Delete {layout.shown(layout.results)}, which costs nothing, and run again."
            )
        return body

    def worst(self, evaluation_id: str, *, batch: bool = False) -> float:
        """The most that one call for this evaluation could cost in USD, which is what gets reserved."""
        history, evaluation = self.history, self.history.evaluations[evaluation_id]
        if not history.judge.paid:
            return 0.0
        if history.judge.reports_cost:
            return max(history.judge.least_reserved_usd, self.dearest_usd)
        usage = history.provider.worst_usage(evaluation.bytes, history.manifest.shapes_of(evaluation.case))
        return math.ceil(self.caution * worst_cost(usage, history.judge.price, batch=batch) * 1e12) / 1e12

    def intend(self, budget: RunBudget, evaluation_id: str, worst: float, batch: str | None = None) -> Intent:
        """Reserve a call's worst cost and make its intent, which must go through `commit` before it is sent."""
        budget.reserve(self.job, self.history.name, worst)
        attempt = self.history.last_number(evaluation_id) + 1
        request = self.history.evaluations[evaluation_id].request
        return Intent(
            *stamp(),
            id=evaluation_id,
            attempt=attempt,
            request=request,
            reserved_usd=worst,
            batch=batch,
            fewest_tokens=self._fewest_tokens(evaluation_id),
        )

    def set_aside(self, evaluation_id: str) -> SetAside:
        """Make the entry that blames a request for being turned away. It must go through `commit`."""
        return SetAside(*stamp(), id=evaluation_id, attempt=self.history.last_number(evaluation_id))

    def _fewest_tokens(self, evaluation_id: str) -> int | None:
        """The token count below which a reply shows that the server cut this request, if it can be told."""
        if self.history.evaluations[evaluation_id].bytes < FEWEST_BYTES_CUT:
            return None
        return self.history.provider.fewest_tokens(self.request(evaluation_id))

    def out_of_budget(self, budget: RunBudget, worst: float) -> str:
        """The message for a run that stops because its next call does not fit the budget."""
        message = (
            f"The budget of {usd(budget.budget_usd or 0)} is reached: {usd(budget.spent_usd)} is spent, and the next "
            f"call of {self.history.name} could cost {usd(worst)}. Raise `budget_usd` and run again."
        )
        if budget.batches_out:
            message += " Batches count at their worst cost until a run collects them."
        return message

    def has_room(self, calls: int) -> bool:
        """Whether the disk can take the replies to so many calls. It is cheaper to stop than to lose them."""
        return (
            shutil.disk_usage(self.history.layout.folder).free
            > 2 * calls * self.largest_entry + SPARE_DISK_BYTES
        )

    def commit(self, entries: Sequence[AttemptEntry]) -> list[Attempt]:
        """Write entries durably to the journal, then add them to the history. Returns the attempt of each."""
        if not entries:
            return []
        writer = self.writer or self._open()
        places = writer.queue(entries)
        self._flush(writer)
        self.largest_entry = max(self.largest_entry, *(place.length for place in places))
        attempts = [
            self.history.note(e, self.opened, place) for e, place in zip(entries, places, strict=True)
        ]
        if not self.history.models:
            self.pin_model(attempts)
        return attempts

    def _open(self) -> journal.Writer:
        """Freeze the study if this is its first call, and start this job's journal file."""
        history, judge = self.history, self.history.judge
        price = judge.price.model_dump(exclude_none=True) if judge.price else None
        self.opened = Opened(
            *stamp(),
            manifest=history.manifest.sha256,
            price=price,
            concurrency=judge.concurrency,
            reviews=self.reviews,
            host=history.provider.origin(history.layout.root),
            extract=judge.extract_rules(),
        )
        with self.locks.mutex:
            freeze(history.layout, self.policy)
        self.writer = journal.Writer(history.layout, history.name, history.stage)
        self.writer.queue([self.opened])
        return self.writer

    def _flush(self, writer: journal.Writer) -> None:
        """Write what is queued to disk, waiting a while for room if the disk is full."""
        while True:
            try:
                writer.flush()
                self.disk_waits = 0
                return
            except OSError as error:
                problem = f"{writer.shown} cannot be written: {error.strerror}."
            if self.disk_waits >= DISK_PATIENCE:
                raise UserError(
                    f"{problem} Free some disk space, then see the calls in flight with: judgetrial status"
                )
            if not self.disk_waits:
                say(
                    f"{problem} Is the disk full? Free some space within {DISK_PATIENCE} s to keep the calls in flight."
                )
            self.disk_waits += 1
            time.sleep(1)

    def catch_up(self) -> None:
        """Restore the cost margin and the model name from the journal, so that a resumed run checks alike."""
        for evaluation_id, attempts in self.history.attempts.items():
            for attempt in attempts:
                self.charge(evaluation_id, attempt)
        if not self.history.models:
            self.pin_model(chain.from_iterable(self.history.attempts.values()))

    def pin_model(self, attempts: Iterable[Attempt]) -> None:
        """Journal the first model name in these replies, unless one is known. A reply with another is then held."""
        history = self.history
        if model := next((a.reply.model for a in attempts if a.reply and a.reply.model), None):
            with self.locks.mutex:
                if resolved_model(history.layout, history.name) is None:
                    journal.write_file(history.layout, history.name, MODEL, [Resolved(*stamp(), model)])
                history.read_model_series()

    def charge(self, evaluation_id: str, attempt: Attempt) -> float:
        """What an attempt counts against the budget. If that passes its reservation, later ones are raised."""
        judge = self.history.judge
        charged = budget_charge(self.history.call(attempt), judge.price) if judge.paid else 0.0
        self.dearest_usd = max(self.dearest_usd, charged)
        if charged > attempt.reserved_usd and (worst := self.worst(evaluation_id, batch=bool(attempt.batch))):
            self.caution *= max(1.1 * charged / worst, 1)
        return charged

    def turned_away(self, detail: str) -> str:
        """The message for a run that stops because the provider accepts none of a judge's requests."""
        return (
            f"The provider turned {self.history.name} away: {detail}\nCheck the key, the credit, the address and "
            f"`model`, then run again; nothing is lost. {self.if_cases_at_fault()}"
        )

    def if_cases_at_fault(self) -> str:
        """The advice for failures that looked like the service's, in case they are not."""
        command = self.history.layout.resolve_command("--stalled --failed")
        return f"If only the cases that were tried are at fault:\n  {command}"

    def close(self) -> None:
        """Close this job's journal file."""
        if self.writer:
            self.writer.close()
