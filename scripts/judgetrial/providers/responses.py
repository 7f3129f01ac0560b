"""OpenAI Responses, with a strict schema."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from judgetrial.common.answers import TRANSIENT, ParsedReply, Usage
from judgetrial.providers import contract, openai_errors, text_answers
from judgetrial.providers.base import HIDDEN_TOKENS, Provider, Shapes, State, WordedQuestion, dig, items, text

if TYPE_CHECKING:
    from judgetrial.settings.judges import OpenaiJudge  # noqa: F401


class Responses(Provider["OpenaiJudge"]):
    endpoint = openai_errors.endpoint("/responses")
    classify = staticmethod(openai_errors.classify)

    def _cap(self, shapes: Shapes) -> int:
        return text_answers.output_cap(self.judge, shapes, reasons=self.judge.effort != "none")

    def request(self, state: State, questions: Mapping[str, WordedQuestion]) -> dict[str, Any]:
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
        return Usage(request_bytes + HIDDEN_TOKENS, self._cap(shapes))

    @classmethod
    def read(cls, reply: dict[str, Any], shapes: Shapes) -> ParsedReply:
        reading = contract.billed(reply)
        if reply.get("status") == "failed":
            failure = openai_errors.classify(500, reply)
            return contract.ended(reading, failure.status, failure.detail.replace("HTTP 500", "failed"))
        if reply.get("status") == "incomplete":
            reason = text(dig(reply, "incomplete_details", "reason")) or "incomplete"
            return contract.ended(reading, "refused" if reason == "content_filter" else "truncated", reason)
        if reply.get("status") in ("cancelled", "queued", "in_progress"):
            return contract.ended(reading, TRANSIENT, f"the response is {reply['status']}")
        messages = [item for item in items(reply.get("output")) if dig(item, "type") == "message"]
        parts = items(dig(messages, -1, "content"))
        if any(dig(part, "type") == "refusal" for part in parts):
            return contract.ended(reading, "refused", "the model refused")
        if not parts:
            return contract.ended(reading, "invalid", "the reply holds no message")
        return text_answers.read_text(
            reading, "".join(text(dig(part, "text")) or "" for part in parts), shapes
        )
