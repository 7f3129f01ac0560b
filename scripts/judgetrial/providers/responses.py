"""OpenAI Responses, with a strict schema."""

from typing import Any, Literal

from judgetrial.common.answers import TRANSIENT, ParsedReply
from judgetrial.providers import contract, openai_common, text_answers
from judgetrial.providers.azure import AlsoOnAzure
from judgetrial.providers.base import State
from judgetrial.providers.json_values import dig, items, text
from judgetrial.providers.text_provider import Questions
from judgetrial.providers.text_reader import TextReader
from judgetrial.settings.judges import WritingJudge


class OpenaiJudge(WritingJudge):
    """A model behind OpenAI's Responses API."""

    unfrozen_settings = frozenset({"batch"})
    takes_api_version = True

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


class Responses(AlsoOnAzure[OpenaiJudge]):
    """Calls OpenAI's Responses API, with a strict schema for the answer."""

    settings = OpenaiJudge
    endpoint = openai_common.endpoint("/responses")
    read_usage = staticmethod(openai_common.read_usage)
    classify = staticmethod(openai_common.classify)

    @property
    def thinking_tokens(self) -> int:
        """The room that the default output limit leaves for thinking."""
        return 0 if self.judge.effort == "none" else text_answers.REASONING_TOKENS

    def body(self, state: State, questions: Questions) -> dict[str, Any]:
        """Build a request that OpenAI does not store."""
        request = {
            "model": self.judge.model,
            **({"reasoning": {"effort": self.judge.effort}} if self.judge.effort else {}),
            "store": False,
            # A project's settings could otherwise pick a tier at another price.
            "service_tier": "default",
            "max_output_tokens": self.output_cap(text_answers.shapes_of(questions)),
            "input": [
                {"role": role, "content": content} for role, content in self.messages(state, questions)
            ],
        }
        if schema := self.answer_schema(questions):
            request["text"] = {
                "format": {"type": "json_schema", "name": "decision", "strict": True, "schema": schema}
            }
        return request

    @classmethod
    def read_text(cls, reply: dict[str, Any], reader: TextReader) -> ParsedReply:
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
        return reader.read(parsed, _text_of(parts))


def _last_message(reply: dict[str, Any]) -> list[Any]:
    """The content parts of a response's last message."""
    messages = [item for item in items(reply.get("output")) if dig(item, "type") == "message"]
    return items(dig(messages, -1, "content"))


def _text_of(parts: list[Any]) -> str:
    return "".join(text(dig(part, "text")) or "" for part in parts)
