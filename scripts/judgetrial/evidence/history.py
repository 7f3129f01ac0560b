"""Where each evaluation stands, from replaying one judge's journal of one stage."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any, NamedTuple

from msgspec import Struct

from judgetrial.common.answers import REJECTED, RETRIED, TRANSIENT, UNANSWERED, UNSENT, Answer, ParsedReply
from judgetrial.common.errors import RESTORE, UserError
from judgetrial.common.layout import Layout
from judgetrial.common.records import Evaluation, Manifest
from judgetrial.evidence import journal
from judgetrial.evidence.amendments import superseded_calls
from judgetrial.evidence.costs import Call, call_cost
from judgetrial.evidence.entries import Allowed, Decision, Intent, Opened, Outcome, Resolved, SetAside
from judgetrial.evidence.journal import Place
from judgetrial.evidence.mending import takes_routes, with_rules
from judgetrial.evidence.sharing import share_equal_parts
from judgetrial.providers import provider_of
from judgetrial.providers.base import Provider
from judgetrial.providers.cut_prompts import refuse_cut_prompt
from judgetrial.settings.judges import Judge, Price

# The first try and two retries.
MOST_FAILURES = 3
# The journal's series that holds the name of the model that first answered, and decisions about the judge.
MODEL = "model"
AttemptEntry = Intent | Outcome | Decision | SetAside
STATUS_AFTER_DECISION = {"resend": "pending", "failed": "failed", "accept": "ok"}
_NUMBER = attrgetter("number")


class Attempt(Struct, gc=False):
    """What the journal holds about one call: its reservation, its parsed reply and any decision about it."""

    number: int
    """Counted from one, for each evaluation."""
    reserved_usd: float = 0.0
    batch: str | None = None
    opened: Opened | None = None
    reply: ParsedReply | None = None
    ms: float | None = None
    place: Place | None = None
    decision: Decision | None = None
    format: int | None = None
    """The format of the entry that holds its outcome."""
    fewest_tokens: int | None = None
    """As in its intent."""
    at_fault: bool = False
    """Whether the provider turned this request away while others got through."""
    mended: bool = False
    """Whether its reply was routed as unreadable, and is read by an `extract` that was mended since."""

    @property
    def uses_a_try(self) -> bool:
        """Whether this call failed in a way that counts against the evaluation's three tries."""
        if self.reply is None:
            return False
        if self.reply.status == REJECTED:
            return self.reply.billable and self.format != 1
        return self.reply.status in RETRIED


class Standing(NamedTuple):
    """An evaluation's status, and the reason for it."""

    status: str
    detail: str = ""


UNTRIED = Standing("pending")


def resolved_model(layout: Layout, judge: str) -> str | None:
    """The model name that the provider gave in this judge's first reply, if there has been one."""
    for path in journal.segments(layout, judge, MODEL):
        for entry, _ in journal.read(layout, path):
            if isinstance(entry, Resolved):
                return entry.model
    return None


class History:
    """The attempts at some of one judge's evaluations in one stage, read from the journal."""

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
        self._rules = judge.extract_rules()
        self.attempts: dict[str, tuple[Attempt, ...]] = {}
        """The attempts at each evaluation that has any, in the order of their numbers."""
        self.set_aside: set[str] = set()
        """The evaluations that a run went on without, whatever was decided about them later."""
        self.read_model_series()
        self.superseded = superseded_calls(layout, name)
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
                elif isinstance(entry, AttemptEntry) and entry.id in self.evaluations:
                    self.note(entry, opened, place)

    def read_model_series(self) -> None:
        """Read the model names that this judge may reply under, and whether it goes on without answers."""
        self.models: list[str] = []
        self.goes_on = False
        for path in journal.segments(self.layout, self.name, MODEL):
            for entry, _ in journal.read(self.layout, path):
                if isinstance(entry, Resolved):
                    self.models.append(entry.model)
                elif isinstance(entry, Allowed):
                    self.models += entry.models
                    self.goes_on |= entry.fruitless_calls

    def note(self, entry: AttemptEntry, opened: Opened | None, place: Place | None) -> Attempt:
        """Add one journal entry to the attempt that it belongs to, and return that attempt.

        `opened` is the first line of the entry's file.
        """
        evaluation = self.evaluations[entry.id]
        # The manifest's copy of the id, so that the journal's is not kept too.
        attempt = self._attempt(evaluation.id, entry.attempt)
        if isinstance(entry, Intent):
            if attempt.opened or entry.request != evaluation.request:
                raise UserError(
                    f"{self.layout.shown(self.layout.journals / self.name)}: {entry.id} was journaled twice, or for "
                    f"another request. Were two copies of the study run and then merged? {RESTORE}"
                )
            attempt.reserved_usd, attempt.batch, attempt.opened = entry.reserved_usd, entry.batch, opened
            attempt.fewest_tokens = entry.fewest_tokens
        elif isinstance(entry, Outcome):
            attempt.reply, attempt.ms, attempt.place = self._read(entry, self.provider), entry.ms, place
            if opened and opened.extract != self._rules and takes_routes(self.manifest, self.stage):
                self._keep_route(attempt, entry, opened)
            attempt.format = entry.format
            refuse_cut_prompt(attempt.reply, attempt.fewest_tokens)
            share_equal_parts(attempt.reply)
            if entry.format > 1 and (
                attempt.reply.status == "invalid" or self._out_of_tries(entry.id, attempt)
            ):
                self.set_aside.add(entry.id)
        elif isinstance(entry, SetAside):
            attempt.at_fault = True
            self.set_aside.add(entry.id)
        else:
            attempt.decision = entry
        return attempt

    def _attempt(self, evaluation_id: str, number: int) -> Attempt:
        """Find the attempt with this number at an evaluation, adding it if it is new."""
        earlier = self.attempts.get(evaluation_id, ())
        for attempt in earlier:
            if attempt.number == number:
                return attempt
        attempt = Attempt(number)
        self.attempts[evaluation_id] = tuple(sorted([*earlier, attempt], key=_NUMBER))
        return attempt

    def _keep_route(self, attempt: Attempt, outcome: Outcome, opened: Opened) -> None:
        """Read a reply by the `extract` that it was routed with. If that found nothing, today's answers stay."""
        assert attempt.reply
        as_routed = self._read(outcome, provider_of(with_rules(self.judge, opened.extract)))
        if as_routed.status != "unparsed" or attempt.reply.status != "ok":
            attempt.reply = as_routed
            return
        attempt.mended = True
        for answer in attempt.reply.answers.values():
            answer.rescued = True

    def _read(self, outcome: Outcome, provider: Provider[Any]) -> ParsedReply:
        """Parse an outcome's reply, or classify the error that took its place."""
        if outcome.status is None:
            return ParsedReply(
                TRANSIENT if outcome.sent else UNSENT, outcome.error or "", billable=outcome.sent
            )
        shapes = self.manifest.shapes_of(self.evaluations[outcome.id].case)
        return provider.read_outcome(outcome.status, outcome.content(), shapes, recheck=outcome.format > 1)

    def last_number(self, evaluation_id: str) -> int:
        """The number of an evaluation's latest attempt, or zero if it has none."""
        attempt = self.last_attempt(evaluation_id)
        return attempt.number if attempt else 0

    def last_attempt(self, evaluation_id: str) -> Attempt | None:
        """An evaluation's latest attempt, if it has one."""
        attempts = self.attempts.get(evaluation_id)
        return attempts[-1] if attempts else None

    def failures(self, evaluation_id: str) -> list[str]:
        """The statuses of an evaluation's failed calls that count against its retries. A resend starts afresh."""
        statuses: list[str] = []
        for attempt in self.attempts.get(evaluation_id, ()):
            if attempt.decision and attempt.decision.action == "resend":
                statuses = []
            elif attempt.reply and attempt.uses_a_try:
                statuses.append(attempt.reply.status)
        return statuses

    def _out_of_tries(self, evaluation_id: str, latest: Attempt) -> bool:
        """Whether an evaluation's latest attempt failed, and was the last that it may have."""
        return latest.uses_a_try and len(self.failures(evaluation_id)) >= MOST_FAILURES

    def other_model(self, evaluation_id: str) -> str | None:
        """The model name for which an evaluation's reply is held, if that is all that is wrong with it."""
        attempt = self.last_attempt(evaluation_id)
        if not (self.models and attempt and attempt.reply) or attempt.decision:
            return None
        reply = attempt.reply
        if reply.status in UNANSWERED or reply.status == "invalid" or reply.model in self.models:
            return None
        return reply.model

    def standing(self, evaluation_id: str) -> Standing:
        """Work out an evaluation's status from its latest attempt and any decision about it."""
        attempt = self.last_attempt(evaluation_id)
        if attempt is None:
            return UNTRIED
        reply, decision = attempt.reply, attempt.decision
        if decision:
            return Standing(STATUS_AFTER_DECISION[decision.action], decision.reason)
        if reply is None and attempt.batch:
            return Standing("submitted")
        if reply is None:
            return Standing("uncertain", "sent, but no outcome was journaled")
        if attempt.at_fault:
            return Standing("unanswered", reply.detail)
        if self._out_of_tries(evaluation_id, attempt):
            # In format 1 a third failure was final.
            return Standing("error" if attempt.format == 1 else "unanswered", reply.detail)
        if reply.status in UNANSWERED:
            return Standing("pending", reply.detail)
        if model := self.other_model(evaluation_id):
            return Standing("held", f"the model changed from {self.models[0]} to {model}")
        return Standing("held" if reply.status == "invalid" else reply.status, reply.detail)

    def answers(self, evaluation_id: str) -> dict[str, Answer]:
        """The answers of an evaluation whose status is `ok`, with any that the user gave in a decision.

        Other evaluations may share the dict, so never change it in place.
        """
        attempt = self.last_attempt(evaluation_id)
        assert attempt and attempt.reply
        if attempt.decision is None:
            return attempt.reply.answers
        decided = {name: Answer(label=label) for name, label in attempt.decision.answers.items()}
        return attempt.reply.answers | decided

    def call(self, attempt: Attempt) -> Call:
        """Describe one attempt for the ledger: its tokens, and its cost at the prices of that day."""
        reply = attempt.reply or ParsedReply("submitted" if attempt.batch else "uncertain")
        call = Call(
            status=reply.status,
            usage=reply.usage,
            stated_usd=reply.cost_usd,
            reserved_usd=attempt.reserved_usd,
            billable=reply.billable,
        )
        if opened := attempt.opened:
            call.batch = bool(attempt.batch)
            call.concurrency = opened.concurrency
            call.reused_from = opened.reused_from
            call.charged_usd = call_cost(call, self._price_in(opened))
        return call

    def _price_in(self, opened: Opened) -> Price | None:
        """The price that a journal file's first line records, parsed once for each file."""
        if id(opened) not in self._prices:
            self._prices[id(opened)] = Price.model_validate(opened.price) if opened.price else None
        return self._prices[id(opened)]
