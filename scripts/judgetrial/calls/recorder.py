"""The steps around every call, live or batched: reserve, journal the intent, journal the outcome, settle."""

import math
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from judgetrial.calls.run_budget import RunBudget
from judgetrial.calls.run_locks import RunLocks
from judgetrial.common.answers import REJECTED
from judgetrial.common.errors import UserError, say
from judgetrial.common.hashing import sha256
from judgetrial.evidence import journal
from judgetrial.evidence.costs import budget_charge, worst_cost
from judgetrial.evidence.entries import Decision, Intent, Opened, Outcome, Resolved, stamp
from judgetrial.evidence.history import MODEL, Attempt, History, resolved_model
from judgetrial.evidence.lock import freeze
from judgetrial.evidence.status import usd

# Seconds to wait for room on a full disk, while replies are held in memory.
DISK_PATIENCE = 20


@dataclass
class CallRecorder:
    history: History
    shared: RunLocks
    job: str
    reviews: dict[str, str]
    policy: Path | None
    """The policy that must be frozen before this job's first call."""
    writer: journal.Writer | None = None
    # Grows if a provider ever counts more than the worst case allowed for.
    caution: float = 1.0
    largest_entry: int = 4096
    disk_waits: int = 0

    def request(self, key: str) -> bytes:
        layout, evaluation = self.history.layout, self.history.evaluations[key]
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

    def worst(self, key: str, *, batch: bool = False) -> float:
        history, evaluation = self.history, self.history.evaluations[key]
        if not history.judge.paid:
            return 0.0
        usage = history.provider.worst_usage(evaluation.bytes, history.manifest.shapes_of(evaluation.case))
        return math.ceil(self.caution * worst_cost(usage, history.judge.price, batch=batch) * 1e12) / 1e12

    def intend(self, totals: RunBudget, key: str, worst: float, batch: str | None = None) -> Intent:
        """Reserve. The intent must go through `commit` before its request is sent."""
        totals.reserve(self.job, self.history.name, worst)
        attempt = self.history.last(key)[0] + 1
        return Intent(*stamp(), key, attempt, self.history.evaluations[key].request, worst, batch)

    def out_of_budget(self, totals: RunBudget, worst: float) -> str:
        return (
            f"The budget of {usd(totals.budget_usd or 0)} is reached: {usd(totals.spent_usd)} is spent, and the next "
            f"call of {self.history.name} could cost {usd(worst)}. Raise `budget_usd` and run again."
            + (" Batches count at their worst cost until a run collects them." if totals.batches_out else "")
        )

    def has_room(self, calls: int) -> bool:
        """Whether the disk can take the replies to so many calls. It is cheaper to stop than to lose them."""
        return shutil.disk_usage(self.history.layout.folder).free > 2 * calls * self.largest_entry + (1 << 18)

    def commit(self, entries: Sequence[Intent | Outcome | Decision]) -> list[Attempt]:
        """Make entries durable, and only then read them."""
        if not entries:
            return []
        writer = self.writer or self._open()
        places = writer.queue(entries)
        self._flush(writer)
        self.largest_entry = max(self.largest_entry, *(place.length for place in places))
        attempts = [
            self.history.note(e, self.opened, place) for e, place in zip(entries, places, strict=True)
        ]
        if self.history.model is None:
            self.pin_model(attempts)
        return attempts

    def _open(self) -> journal.Writer:
        history, judge = self.history, self.history.judge
        price = judge.price.model_dump(exclude_none=True) if judge.price else None
        self.opened = Opened(*stamp(), history.manifest.sha256, price, judge.concurrency, self.reviews)
        with self.shared.mutex:
            freeze(history.layout, self.policy)
        self.writer = journal.Writer(history.layout, history.name, history.stage)
        self.writer.queue([self.opened])
        return self.writer

    def _flush(self, writer: journal.Writer) -> None:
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
        """Learn from earlier runs what this one would have learnt from their replies."""
        earlier = [(key, a) for key, attempts in self.history.attempts.items() for a in attempts.values()]
        for key, attempt in earlier:
            self.charge(key, attempt)
        if self.history.model is None:
            self.pin_model([attempt for _, attempt in earlier])

    def pin_model(self, attempts: Sequence[Attempt]) -> None:
        history = self.history
        if model := next((a.reading.model for a in attempts if a.reading and a.reading.model), None):
            with self.shared.mutex:
                if resolved_model(history.layout, history.name) is None:
                    journal.write_file(history.layout, history.name, MODEL, [Resolved(*stamp(), model)])
                history.model = resolved_model(history.layout, history.name)

    def charge(self, key: str, attempt: Attempt) -> float:
        judge = self.history.judge
        charged = budget_charge(self.history.call(attempt), judge.price) if judge.paid else 0.0
        if charged > attempt.reserved_usd and (worst := self.worst(key, batch=bool(attempt.batch))):
            self.caution *= max(1.1 * charged / worst, 1)
        return charged

    def objection(self, key: str, attempt: Attempt) -> str | None:
        """Why this outcome must stop the run, if it must."""
        history, (status, detail) = self.history, self.history.standing(key)
        name, case = history.layout.name, history.evaluations[key].case
        if attempt.reading and attempt.reading.status == REJECTED:
            return (
                f"The provider turned {history.name} away: {detail}\nCheck the key, the credit and the address, then "
                f"run again; nothing is lost. If only case {case!r} is at fault:\n"
                f'  judgetrial resolve {name} --evaluation {key} --failed --reason "..."\n'
                f"The model is frozen. To correct it, make a study with `extends: {name}` and `reuse: true`."
            )
        if status == "held":
            return f"A reply of {history.name} for case {case!r} needs a look: {detail}.\nSee: judgetrial status {name}"
        return None

    def close(self) -> None:
        if self.writer:
            self.writer.close()
