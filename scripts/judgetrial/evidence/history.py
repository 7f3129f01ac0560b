"""Where each evaluation stands, from replaying one judge's journal of one stage."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from judgetrial.common.answers import RETRIED, TRANSIENT, UNANSWERED, UNSENT, Answer, ParsedReply
from judgetrial.common.errors import UserError
from judgetrial.common.layout import Layout
from judgetrial.common.records import Evaluation, Manifest
from judgetrial.evidence import journal
from judgetrial.evidence.costs import Call, call_cost
from judgetrial.evidence.entries import Decision, Intent, Opened, Outcome, Resolved
from judgetrial.evidence.journal import Place
from judgetrial.evidence.lock import RESTORE
from judgetrial.providers import provider_of
from judgetrial.settings.judges import Judge, Price

# The first try and two retries.
MOST_FAILURES = 3
MODEL = "model"


@dataclass(slots=True)
class Attempt:
    reserved_usd: float = 0.0
    batch: str | None = None
    opened: Opened | None = None
    reading: ParsedReply | None = None
    ms: float | None = None
    place: Place | None = None
    decision: Decision | None = None


def resolved_model(layout: Layout, judge: str) -> str | None:
    entries = (
        entry for path in journal.segments(layout, judge, MODEL) for entry, _ in journal.read(layout, path)
    )
    return next((entry.model for entry in entries if isinstance(entry, Resolved)), None)


class History:
    def __init__(
        self,
        layout: Layout,
        manifest: Manifest,
        name: str,
        judge: Judge,
        stage: str,
        evaluations: Iterable[Evaluation],
    ) -> None:
        self.layout, self.manifest, self.name, self.judge, self.stage = layout, manifest, name, judge, stage
        self.evaluations = {evaluation.id: evaluation for evaluation in evaluations}
        self.provider = provider_of(judge)
        self.attempts: dict[str, dict[int, Attempt]] = defaultdict(dict)
        self.model = resolved_model(layout, name)
        self._prices: dict[int, Price | None] = {}
        for path in journal.segments(layout, name, stage):
            opened = None
            for entry, place in journal.read(layout, path):
                if isinstance(entry, Opened):
                    opened = entry
                    if entry.manifest != manifest.sha256:
                        raise UserError(
                            f"{layout.shown(path)} belongs to another lock.json than this one. {RESTORE}"
                        )
                elif isinstance(entry, Intent | Outcome | Decision) and entry.id in self.evaluations:
                    self.note(entry, opened, place)

    def note(self, entry: Intent | Outcome | Decision, opened: Opened | None, place: Place | None) -> Attempt:
        attempts = self.attempts[entry.id]
        attempt = attempts.get(entry.attempt) or attempts.setdefault(entry.attempt, Attempt())
        if isinstance(entry, Intent):
            if attempt.opened or entry.request != self.evaluations[entry.id].request:
                raise UserError(
                    f"{self.layout.shown(self.layout.journals / self.name)}: {entry.id} was journaled twice, or for "
                    f"another request. Were two copies of the study run and then merged? {RESTORE}"
                )
            attempt.reserved_usd, attempt.batch, attempt.opened = entry.reserved_usd, entry.batch, opened
        elif isinstance(entry, Outcome):
            attempt.reading, attempt.ms, attempt.place = self._read(entry), entry.ms, place
        else:
            attempt.decision = entry
        return attempt

    def _read(self, outcome: Outcome) -> ParsedReply:
        if outcome.status is None:
            return ParsedReply(
                TRANSIENT if outcome.sent else UNSENT, outcome.error or "", billable=outcome.sent
            )
        shapes = self.manifest.shapes_of(self.evaluations[outcome.id].case)
        return self.provider.interpret(outcome.status, outcome.content(), shapes)

    def last(self, key: str) -> tuple[int, Attempt | None]:
        attempts = self.attempts.get(key)
        number = max(attempts) if attempts else 0
        return number, attempts[number] if attempts else None

    def failures(self, key: str) -> list[str]:
        """The statuses of the failed calls that count against the retries. A resend starts afresh."""
        found: list[str] = []
        for _, attempt in sorted(self.attempts.get(key, {}).items()):
            if attempt.decision and attempt.decision.action == "resend":
                found = []
            elif attempt.reading and attempt.reading.status in RETRIED:
                found.append(attempt.reading.status)
        return found

    def standing(self, key: str) -> tuple[str, str]:
        """An evaluation's status, and the reason for it."""
        _, attempt = self.last(key)
        if attempt is None:
            return "pending", ""
        reading, decision = attempt.reading, attempt.decision
        if decision:
            return {"resend": "pending", "failed": "failed", "accept": "ok"}[decision.action], decision.reason
        if reading is None:
            return ("submitted", "") if attempt.batch else ("uncertain", "sent, but no outcome was journaled")
        if reading.status in UNANSWERED:
            return "error" if len(self.failures(key)) >= MOST_FAILURES else "pending", reading.detail
        if reading.model and self.model and reading.model != self.model:
            return "held", f"the model changed from {self.model} to {reading.model}"
        return "held" if reading.status == "invalid" else reading.status, reading.detail

    def answers(self, key: str) -> dict[str, Answer]:
        """The answers of an evaluation that stands `ok`, with any that a decision gave."""
        _, attempt = self.last(key)
        assert attempt and attempt.reading
        decided = attempt.decision.answers if attempt.decision else {}
        return attempt.reading.answers | {name: Answer(label=label) for name, label in decided.items()}

    def call(self, attempt: Attempt) -> Call:
        reading, opened = (
            attempt.reading or ParsedReply("submitted" if attempt.batch else "uncertain"),
            attempt.opened,
        )
        call = Call(
            reading.status, reading.usage, reading.cost_usd, None, attempt.reserved_usd, reading.billable
        )
        if opened:
            if id(opened) not in self._prices:
                self._prices[id(opened)] = Price.model_validate(opened.price) if opened.price else None
            call.batch, call.concurrency, call.reused_from = (
                bool(attempt.batch),
                opened.concurrency,
                opened.reused_from,
            )
            call.charged_usd = call_cost(call, self._prices[id(opened)])
        return call
