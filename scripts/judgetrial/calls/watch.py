"""Notices a judge whose calls are paid for and buy nothing, so that the run stops early."""

from collections import Counter, deque

from judgetrial.calls.run_budget import Start
from judgetrial.common.answers import UNANSWERED, ParsedReply
from judgetrial.evidence.history import Attempt, History
from judgetrial.evidence.responses import answered_status
from judgetrial.providers.transports import TIMED_OUT
from judgetrial.settings.judges import PromptedJudge

# So many fruitless calls stop a judge that has given no answer yet. Until then no more are in flight.
FRUITLESS_AT_START = 5
# Later, it stops when so many of its latest paid calls were fruitless.
RECENT_CALLS, FRUITLESS_LATER = 25, 22
# Or when so many evaluations, and such a share of all, were cut short by one of the judge's own limits.
FEWEST_CUT_SHORT, SHARE_CUT_SHORT = 8, 0.25
CUT_SHORT = ("timed out", "truncated")
# So many replies in a row under one new name mean another model. It takes more where names have varied.
NEW_MODEL_AFTER, NEW_MODEL_AFTER_VARYING = 20, 200

REMEDIES = {
    "timed out": "Raise `timeout`, which is never frozen, and run again, or lower `effort`",
    "truncated": "Raise `max_output_tokens`, or lower `effort`",
    "refused": "Reword the questions, or choose another `model`",
    "too_long": "Give the server a longer context, or choose another `model`",
}
# The failures that a judge's `extract` can mend.
UNREAD = ("unparsed", "invalid")
USUAL_REMEDY = "Read the replies in the journal, and check `model` and `provider`"


def result_of(reply: ParsedReply) -> str | None:
    """What a call bought: `ok`, or the kind of failure. None where that says nothing about the judge."""
    if reply.status in UNANSWERED:
        return "timed out" if reply.detail == TIMED_OUT and reply.billable else None
    if reply.answers and answered_status(reply.answers) == "ok":
        return "ok"
    if not reply.billable:
        return None
    return answered_status(reply.answers) if reply.status == "ok" else reply.status


class Watch:
    """Follows one job's replies, and says when its judge should make no more calls."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.results: dict[str, str] = {}
        """What each evaluation's latest call bought."""
        self.counts = Counter[str]()
        self.recent: deque[str] = deque(maxlen=RECENT_CALLS)
        self.model: str | None = None
        self.same_model = self.model_changes = 0

    def catch_up(self, start: Start) -> None:
        """Take in the replies of earlier runs, so that running again does not get past a stop.

        Time-outs are left out, because `timeout` may have been raised since.
        """
        for evaluation_id in self.history.attempts:
            attempt = self.history.last_attempt(evaluation_id)
            if not (attempt and attempt.reply) or attempt.decision or attempt.reply.status in UNANSWERED:
                continue
            if not (attempt.opened and attempt.opened.reused_from):
                self.note(evaluation_id, attempt, start)

    def note(self, evaluation_id: str, attempt: Attempt, start: Start) -> None:
        """Take in one reply. `start` is what all of the judge's jobs know of its first calls."""
        assert attempt.reply
        if model := attempt.reply.model:
            if model != self.model:
                self.model, self.same_model = model, 0
                self.model_changes += 1
            self.same_model += 1
        if (result := result_of(attempt.reply)) is None:
            return
        if earlier := self.results.get(evaluation_id):
            self.counts[earlier] -= 1
        self.results[evaluation_id] = result
        self.counts[result] += 1
        self.recent.append(result)
        if result == "ok":
            start.answered = True
        elif not start.answered:
            start.fruitless.append(result)

    def objection(self, start: Start) -> str | None:
        """The message that stops the run, or None if the judge may make another call."""
        history, layout = self.history, self.history.layout
        # The first name and one change make two.
        longest = NEW_MODEL_AFTER_VARYING if self.model_changes > 2 else NEW_MODEL_AFTER
        if self.same_model >= longest and self.model not in history.models:
            return (
                f"For {history.name}, the model changed from {history.models[0]} to {self.model}, in "
                f"{self.same_model} replies in a row. They are kept. To accept that name, for later replies too:\n"
                f"  {layout.resolve_command('--accept')}\n"
                "Or use --resend once the old model is back."
            )
        if history.goes_on or not (waste := self._waste(start)):
            return None
        failures, calls = waste
        [(kind, _)] = Counter(failures).most_common(1)
        remedy = REMEDIES.get(kind, USUAL_REMEDY)
        if (
            kind in UNREAD
            and isinstance(judge := history.judge, PromptedJudge)
            and (judge.prompt or judge.extract)
        ):
            remedy = (
                f"Read the replies in {layout.shown(layout.journals / history.name)}, give or mend "
                f"`judges.{history.name}.extract`, and run again: they are read anew, without a call. "
                "Or change the `prompt`"
            )
        if start.answered:
            how = f"Its answers keep its settings frozen, so change those in a new study with `extends: {layout.name}`."
        else:
            how = f"To free its frozen settings:\n  {layout.resolve_command(f'--unfreeze {history.name}')}"
        return (
            f"{history.name} is stopped: {len(failures):,} of {calls:,} paid calls gave no answer ({kind}).\n"
            f"{remedy}. {how}\n"
            f"To pay for the rest as it is:\n  {layout.resolve_command(f'--go-on {history.name}')}"
        )

    def _waste(self, start: Start) -> tuple[list[str], int] | None:
        """The failures that are too many, with the number of calls that they are among. None if all is well."""
        if not start.answered and len(start.fruitless) >= FRUITLESS_AT_START:
            return start.fruitless, len(start.fruitless)
        if len(self.recent) - self.recent.count("ok") >= FRUITLESS_LATER:
            return [result for result in self.recent if result != "ok"], len(self.recent)
        for kind in CUT_SHORT:
            if self.counts[kind] >= max(FEWEST_CUT_SHORT, SHARE_CUT_SHORT * len(self.results)):
                return [kind] * self.counts[kind], len(self.results)
        return None
