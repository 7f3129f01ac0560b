"""Any server that speaks OpenAI's Chat Completions."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from judgetrial.common.answers import ParsedReply, Usage
from judgetrial.providers import contract, openai_errors, text_answers
from judgetrial.providers.base import HIDDEN_TOKENS, Provider, Shapes, State, WordedQuestion, dig, items, text
from judgetrial.providers.logprobs import add_probabilities

if TYPE_CHECKING:
    from judgetrial.settings.judges import ChatJudge  # noqa: F401


class Chat(Provider["ChatJudge"]):
    endpoint = openai_errors.endpoint("/chat/completions")
    classify = staticmethod(openai_errors.classify)

    def _cap(self, shapes: Shapes) -> int:
        return text_answers.output_cap(self.judge, shapes, reasons=self.judge.effort not in (None, "none"))

    def request(self, state: State, questions: Mapping[str, WordedQuestion]) -> dict[str, Any]:
        judge = self.judge
        # Most servers enforce the schema without showing it to the model. This is prose, since a small
        # model copies a template's placeholders, which pushes the options out of its likeliest tokens.
        keys = ", ".join(
            f'"{name}" ({"true or false" if asked.type == "noul" else "the option that you choose"})'
            for name, asked in questions.items()
        )
        content = (
            f"{text_answers.prompt(state, questions)}\n\nReply with only a JSON object. Its keys: {keys}."
        )
        request: dict[str, Any] = {"model": judge.model, "messages": [{"role": "user", "content": content}]}
        if judge.effort:
            request["reasoning_effort"] = judge.effort
        if judge.temperature is not None or not judge.effort:
            request["temperature"] = judge.temperature or 0
        # Reasoning models take only the newer name; some compatible servers know only the older.
        request["max_completion_tokens" if judge.effort else "max_tokens"] = self._cap(
            text_answers.shapes_of(questions)
        )
        if judge.structured:
            form = {"name": "decision", "strict": True, "schema": text_answers.schema(questions)}
            request["response_format"] = {"type": "json_schema", "json_schema": form}
        return request | ({"logprobs": True, "top_logprobs": 20} if judge.logprobs else {})

    def worst_usage(self, request_bytes: int, shapes: Shapes) -> Usage:
        return Usage(request_bytes + HIDDEN_TOKENS, self._cap(shapes))

    @classmethod
    def read(cls, reply: dict[str, Any], shapes: Shapes) -> ParsedReply:
        reading = contract.billed(reply, "prompt_tokens", "completion_tokens")
        choice = dig(reply, "choices", 0)
        if not isinstance(dig(choice, "message"), dict):
            return contract.ended(reading, "invalid", "the reply holds no message")
        if choice.get("finish_reason") == "length":
            return contract.ended(reading, "truncated", "the output reached its token limit")
        if choice.get("finish_reason") == "content_filter" or choice["message"].get("refusal"):
            return contract.ended(reading, "refused", "the model refused")
        text_answers.read_text(reading, text(choice["message"].get("content")) or "", shapes)
        if tokens := items(dig(choice, "logprobs", "content")):
            add_probabilities(reading.answers, tokens, shapes)
        return reading
