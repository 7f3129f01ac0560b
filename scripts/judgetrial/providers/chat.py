"""Any server that speaks OpenAI's Chat Completions."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import NonNegativeFloat

from judgetrial.common.answers import ParsedReply, Usage
from judgetrial.providers import contract, openai_common, text_answers
from judgetrial.providers.base import HIDDEN_TOKENS, Provider, Shapes, State, WordedQuestion
from judgetrial.providers.json_values import dig, items, text
from judgetrial.providers.keys import LOOPBACK, host_of, read_key
from judgetrial.providers.logprobs import add_probabilities
from judgetrial.settings.judges import WritingJudge


class ChatJudge(WritingJudge):
    """A model on any server that speaks OpenAI's Chat Completions."""

    provider: Literal["chat"]
    logprobs: bool = True
    temperature: NonNegativeFloat | None = None
    """Default: 0, unless `effort` is set."""
    structured: bool = True
    """Sends the answer's JSON Schema. Turn it off for a server that rejects `response_format`."""

    @property
    def gives_probabilities(self) -> bool:
        """Only with `logprobs`."""
        return self.logprobs


class Chat(Provider[ChatJudge]):
    """Calls a Chat Completions server, and takes probabilities from its logprobs."""

    settings = ChatJudge
    endpoint = openai_common.endpoint("/chat/completions")
    classify = staticmethod(openai_common.classify)

    def _cap(self, shapes: Shapes) -> int:
        """The output token limit for these questions."""
        return text_answers.output_cap(self.judge, shapes, reasons=self.judge.effort not in (None, "none"))

    def request(self, state: State, questions: Mapping[str, WordedQuestion]) -> dict[str, Any]:
        """Build one user message that asks all the questions and wants a JSON object back."""
        judge = self.judge
        # Most servers enforce the schema without showing it to the model. This is prose, since a small
        # model copies a template's placeholders, which pushes the options out of its likeliest tokens.
        keys = ", ".join(f'"{name}" ({_value_hint(asked)})' for name, asked in questions.items())
        content = (
            f"{text_answers.prompt(state, questions)}\n\nReply with only a JSON object. Its keys: {keys}."
        )
        request: dict[str, Any] = {"model": judge.model, "messages": [{"role": "user", "content": content}]}
        if judge.effort:
            request["reasoning_effort"] = judge.effort
        if judge.temperature is not None or not judge.effort:
            request["temperature"] = judge.temperature or 0
        # Reasoning models take only the newer name; some compatible servers know only the older.
        cap_setting = "max_completion_tokens" if judge.effort else "max_tokens"
        request[cap_setting] = self._cap(text_answers.shapes_of(questions))
        if judge.structured:
            form = {"name": "decision", "strict": True, "schema": text_answers.schema(questions)}
            request["response_format"] = {"type": "json_schema", "json_schema": form}
        if judge.logprobs:
            request |= {"logprobs": True, "top_logprobs": 20}
        return request

    def worst_usage(self, request_bytes: int, shapes: Shapes) -> Usage:
        """The most tokens that a request can be billed for, with its output at the limit."""
        return Usage(request_bytes + HIDDEN_TOKENS, self._cap(shapes))

    def sends_key(self, root: Path, base_url: str) -> bool:
        """Whether calls carry a key. Another's server gets none unless `key_env` names one."""
        return bool(self.judge.key_env) or host_of(base_url) in (*LOOPBACK, host_of(self.usual_url(root)))

    def key(self, root: Path, name: str, base_url: str) -> str | None:
        """Read the key, which is optional for a server on this machine."""
        if host_of(base_url) in LOOPBACK:
            return read_key(root, self.key_variables)
        return super().key(root, name, base_url)

    @classmethod
    def read_usage(cls, reply: dict[str, Any]) -> Usage | None:
        """Read the token counts, which Chat Completions names prompt and completion."""
        return openai_common.read_usage(reply, "prompt_tokens", "completion_tokens")

    @classmethod
    def read(cls, reply: dict[str, Any], shapes: Shapes) -> ParsedReply:
        """Read the answers in the first choice's text, and their probabilities in its logprobs."""
        parsed = cls.read_bill(reply)
        choice = dig(reply, "choices", 0)
        if not isinstance(dig(choice, "message"), dict):
            return contract.ended(parsed, "invalid", "the reply holds no message")
        if choice.get("finish_reason") == "length":
            return contract.ended(parsed, "truncated", "the output reached its token limit")
        if choice.get("finish_reason") == "content_filter" or choice["message"].get("refusal"):
            return contract.ended(parsed, "refused", "the model refused")
        text_answers.read_text(parsed, text(choice["message"].get("content")) or "", shapes)
        if tokens := items(dig(choice, "logprobs", "content")):
            add_probabilities(parsed.answers, tokens, shapes)
        return parsed


def _value_hint(asked: WordedQuestion) -> str:
    return "true or false" if asked.type == "noul" else "the option that you choose"
