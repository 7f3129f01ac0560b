"""The Codex CLI. A reply is what `codex exec --json` printed: one event per line."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from judgetrial.common.answers import RATE_LIMITED, REJECTED, TRANSIENT, UNSENT, ParsedReply, Usage
from judgetrial.providers import contract, openai_errors, text_answers
from judgetrial.providers.base import (
    Provider,
    Shapes,
    State,
    WordedQuestion,
    by_status,
    dig,
    loads,
    one_line,
    text,
)

if TYPE_CHECKING:
    from judgetrial.settings.judges import CodexJudge  # noqa: F401

INSTRUCTIONS = "Answer from the message alone, in the JSON format that is required."
# Room for the CLI's whole stock prompt of 34 KB, should a release put back what we turn off.
HIDDEN_TOKENS = 36_000
# The CLI cannot cap its output, so this is an allowance and no bound.
OUTPUT_TOKENS = 4 * text_answers.REASONING_TOKENS
HARMLESS_ITEMS = ("agent_message", "reasoning", "error")

# The CLI reports failures as prose alone. The first match gives the status, and whether work may be billed.
FAILURES = [
    (r"reason: content_filter", "refused", True),
    (r"incomplete response", "truncated", True),
    (r"context window|exceeds the maximum length", "too_long", False),
    (r"^rate limit", RATE_LIMITED, False),
    (r"quota|usage limit|spend limit|credit|upgrade to|sign in|log in", REJECTED, False),
    (r"^connection failed", UNSENT, False),
    (r"flagged|usage polic|invalid prompt", "refused", True),
    (r"stream disconnected|high demand|at capacity|timed out", TRANSIENT, True),
]


class Codex(Provider["CodexJudge"]):
    endpoint = openai_errors.endpoint("/responses")
    overhead = 100

    def request(self, state: State, questions: Mapping[str, WordedQuestion]) -> dict[str, Any]:
        return {
            "model": self.judge.model,
            **({"effort": self.judge.effort} if self.judge.effort else {}),
            "instructions": INSTRUCTIONS,
            "prompt": text_answers.prompt(state, questions),
            "schema": text_answers.schema(questions),
        }

    def worst_usage(self, request_bytes: int, shapes: Shapes) -> Usage:
        return Usage(request_bytes + HIDDEN_TOKENS, OUTPUT_TOKENS)

    @classmethod
    def interpret(cls, status: int, body: bytes, shapes: Shapes) -> ParsedReply:
        """Any status but 200 means that the CLI never began its turn, and the body is then its stderr."""
        if status != 200:
            message = body.decode(errors="replace")
            too_long = _failure(message).status == "too_long"
            return ParsedReply("too_long" if too_long else REJECTED, one_line(message), billable=False)
        events = [loads(line) for line in body.splitlines()]
        # Events of the type `error` can be mere notices.
        ends = [event for event in events if dig(event, "type") in ("turn.completed", "turn.failed")]
        if not ends:
            return ParsedReply(TRANSIENT, "the CLI ended in the middle of its turn")
        if ends[-1]["type"] == "turn.failed":
            return _failure(text(dig(ends[-1], "error", "message")) or "")
        reading = ParsedReply("ok", usage=_usage(ends[-1].get("usage")))
        made = [event.get("item") for event in events if dig(event, "type") == "item.completed"]
        if any(dig(item, "type") not in HARMLESS_ITEMS for item in made):
            return contract.ended(reading, "invalid", "the model used a tool")
        messages = [text(item.get("text")) for item in made if item["type"] == "agent_message"]
        if not (messages and messages[-1]):
            return contract.ended(reading, "refused", "the turn ended without a message")
        return text_answers.read_text(reading, messages[-1], shapes)


def _usage(counts: Any) -> Usage | None:
    usage = contract.read_usage(
        {
            "input_tokens": dig(counts, "input_tokens"),
            "input_tokens_details": {
                "cached_tokens": dig(counts, "cached_input_tokens"),
                "cache_write_tokens": dig(counts, "cache_write_input_tokens"),
            },
            "output_tokens": dig(counts, "output_tokens"),
            "output_tokens_details": {"reasoning_tokens": dig(counts, "reasoning_output_tokens")},
        }
    )
    # Where the server gave no usage, the CLI prints zeros.
    return usage if usage and usage.input else None


def _failure(message: str) -> ParsedReply:
    if code := re.match(r"(?:unexpected status|exceeded retry limit, last status:) ([0-9]{3})", message):
        return by_status(int(code[1]), message[code.end() :])
    for pattern, status, billable in FAILURES:
        if re.search(pattern, message, re.IGNORECASE):
            return ParsedReply(status, one_line(message), billable=billable)
    # Words that we do not know stop the run, rather than being retried or held against the case.
    return ParsedReply(REJECTED, one_line(message))
