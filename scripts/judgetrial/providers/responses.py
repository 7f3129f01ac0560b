"""OpenAI Responses, with a strict schema."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from judgetrial.common.answers import TRANSIENT, ParsedReply, Usage
from judgetrial.providers import contract, openai_common, text_answers
from judgetrial.providers.base import HIDDEN_TOKENS, Provider, Shapes, State, WordedQuestion
from judgetrial.providers.json_values import dig, items, text
from judgetrial.settings.judges import WritingJudge


class OpenaiJudge(WritingJudge):
    """A model behind OpenAI's Responses API."""

    unfrozen_settings = frozenset({"batch"})

    provider: Literal["openai"]
    batch: bool = False
    """Uses the Batch API at half price: one run submits, a later one collects."""

    @property
    def gives_probabilities(self) -> bool:
        """No: the reply holds only labels."""
        return False

    @property
    def uses_batches(self) -> bool:
        """With `batch: true`."""
        return self.batch


class Responses(Provider[OpenaiJudge]):
    """Calls OpenAI's Responses API, with a strict schema for the answer."""

    settings = OpenaiJudge
    endpoint = openai_common.endpoint("/responses")
    read_usage = staticmethod(openai_common.read_usage)
    classify = staticmethod(openai_common.classify)

    def _cap(self, shapes: Shapes) -> int:
        """The output token limit for these questions."""
        thinking_tokens = 0 if self.judge.effort == "none" else text_answers.REASONING_TOKENS
        return text_answers.output_cap(self.judge, shapes, thinking_tokens)

    def request(self, state: State, questions: Mapping[str, WordedQuestion]) -> dict[str, Any]:
        """Build one request that asks all the questions, and that OpenAI does not store."""
        form = {
            "type": "json_schema",
            "name": "decision",
            "strict": True,
            "schema": text_answers.schema(questions),
        }
        return {
            "model": self.judge.model,
            **({"reasoning": {"effort": self.judge.effort}} if self.judge.effort else {}),
            "store": False,
            # A project's settings could otherwise pick a tier at another price.
            "service_tier": "default",
            "max_output_tokens": self._cap(text_answers.shapes_of(questions)),
            "input": [{"role": "user", "content": text_answers.prompt(state, questions)}],
            "text": {"format": form},
        }

    def worst_usage(self, request_bytes: int, shapes: Shapes) -> Usage:
        """The most tokens that a request can be billed for, with its output at the limit."""
        return Usage(request_bytes + HIDDEN_TOKENS, self._cap(shapes))

    def notes(self, questions: Iterable[Shapes]) -> list[str]:
        """A note if a schema is past OpenAI's limit."""
        return text_answers.schema_notes(questions)

    @classmethod
    def read(cls, reply: dict[str, Any], shapes: Shapes) -> ParsedReply:
        """Read the answers in the response's last message, or why it has none."""
        parsed = cls.read_bill(reply)
        if reply.get("status") == "failed":
            failure = openai_common.classify(500, reply)
            return contract.ended(parsed, failure.status, failure.detail.replace("HTTP 500", "failed"))
        if reply.get("status") == "incomplete":
            reason = text(dig(reply, "incomplete_details", "reason")) or "incomplete"
            return contract.ended(parsed, "refused" if reason == "content_filter" else "truncated", reason)
        if reply.get("status") in ("cancelled", "queued", "in_progress"):
            return contract.ended(parsed, TRANSIENT, f"the response is {reply['status']}")
        parts = _last_message(reply)
        if any(dig(part, "type") == "refusal" for part in parts):
            return contract.ended(parsed, "refused", "the model refused")
        if not parts:
            return contract.ended(parsed, "invalid", "the reply holds no message")
        return text_answers.read_text(parsed, _text_of(parts), shapes)

    @classmethod
    def recheck(cls, parsed: ParsedReply, reply: dict[str, Any], shapes: Shapes) -> None:
        """Withdraw answers that the message contradicts."""
        text_answers.refuse_contradiction(parsed, _text_of(_last_message(reply)), shapes)


def _last_message(reply: dict[str, Any]) -> list[Any]:
    """The content parts of a response's last message."""
    messages = [item for item in items(reply.get("output")) if dig(item, "type") == "message"]
    return items(dig(messages, -1, "content"))


def _text_of(parts: list[Any]) -> str:
    return "".join(text(dig(part, "text")) or "" for part in parts)
