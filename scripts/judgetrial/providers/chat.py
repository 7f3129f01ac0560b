"""Any server that speaks OpenAI's Chat Completions."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat

from judgetrial.common.answers import RATE_LIMITED, TRANSIENT, ParsedReply, Usage
from judgetrial.providers import contract, cut_prompts, openai_common, text_answers
from judgetrial.providers.azure import AlsoOnAzure
from judgetrial.providers.base import Shapes, State, WordedQuestion
from judgetrial.providers.json_values import dig, items, loads, text
from judgetrial.providers.keys import LOOPBACK, host_of, read_key
from judgetrial.providers.text_provider import Questions
from judgetrial.providers.text_reader import TextReader
from judgetrial.settings.judges import WritingJudge

_OPENAI_MODEL = re.compile(r"(^|/)(gpt-\d|o\d)", re.IGNORECASE)
_OPENAI_WITHOUT_THINKING = re.compile(r"(^|/)gpt-[34]", re.IGNORECASE)
_THINKING_MODEL = re.compile(
    r"think|reason|\br1\b|qwq|qwen3|gpt-oss|gemini|magistral|glm|grok", re.IGNORECASE
)
# For a model that may or may not think. More would not fit a small context, or a small budget.
SOME_THINKING_TOKENS = 2048
# The server gave up, and the model did not.
BROKEN_OFF = ("error", "abort", "insufficient_system_resource")


class ChatJudge(WritingJudge):
    """A model on any server that speaks OpenAI's Chat Completions."""

    newer_settings = frozenset({"dialect", "thinks", "top_logprobs"})
    takes_api_version = True

    provider: Literal["chat"]
    logprobs: bool = True
    temperature: NonNegativeFloat | None = None
    """Default: 0, unless `effort` or `prompt` is set or the model refuses it."""
    structured: bool = True
    """Sends the answer's JSON Schema. Turn it off for a server that rejects `response_format`.
    With a `prompt`, it is off unless it is given."""
    dialect: Literal["openai", "common"] | None = None
    """Which parameters the server takes. Default: `openai` for OpenAI's models and for Azure."""
    thinks: bool | None = None
    """Whether the model thinks before it answers. Default: told from `effort`, or else from its name."""
    top_logprobs: Annotated[int, Field(ge=1, le=20)] | None = None
    """The likeliest tokens to list at each step. Default: 20, or 5 in the `openai` dialect."""

    @property
    def speaks_openai(self) -> bool:
        """Whether requests keep to the narrower parameters that OpenAI and Azure take."""
        if self.dialect:
            return self.dialect == "openai"
        return bool(_OPENAI_MODEL.search(self.model)) or "azure" in f"{self.base_url} {self.key_env}".lower()

    @property
    def thinking_tokens(self) -> int:
        """The room that the default output limit leaves for thinking."""
        if self.thinks is not None:
            thinks = self.thinks
        elif self.effort:
            thinks = self.effort != "none"
        elif self.speaks_openai:
            thinks = not _OPENAI_WITHOUT_THINKING.search(self.model)
        elif _THINKING_MODEL.search(self.model):
            thinks = True
        else:
            return SOME_THINKING_TOKENS
        return text_answers.REASONING_TOKENS if thinks else 0

    @property
    def refuses_sampling(self) -> bool:
        """Whether the model takes neither a temperature nor logprobs, as OpenAI's do not while they reason."""
        return self.speaks_openai and self.thinking_tokens > 0

    @property
    def gives_probabilities(self) -> bool:
        """Only with `logprobs`, from a model that takes them."""
        return self.logprobs and not self.refuses_sampling

    @property
    def sends_schema(self) -> bool:
        """Whether requests carry the answer's schema, which a judge's own prompt must ask for."""
        return self.structured and (not self.prompt or "structured" in self.model_fields_set)

    def frozen(self) -> dict[str, Any]:
        """The settings that decide an answer. The dialect is spelt out, since the address may have implied it."""
        settings = super().frozen() | {"dialect": "openai" if self.speaks_openai else "common"}
        if self.prompt and self.sends_schema:
            settings["structured"] = True
        return settings


class Chat(AlsoOnAzure[ChatJudge]):
    """Calls a Chat Completions server, and takes probabilities from its logprobs."""

    settings = ChatJudge
    endpoint = openai_common.endpoint("/chat/completions")
    classify = staticmethod(openai_common.classify)

    @property
    def thinking_tokens(self) -> int:
        """The room that the default output limit leaves for thinking."""
        return self.judge.thinking_tokens

    def own_prompt(self, state: State, questions: Questions) -> str:
        """Ask all the questions, and for a JSON object back."""
        # Most servers enforce the schema without showing it to the model. This is prose, since a small
        # model copies a template's placeholders, which pushes the options out of its likeliest tokens.
        keys = ", ".join(f'"{name}" ({_value_hint(asked)})' for name, asked in questions.items())
        return f"{super().own_prompt(state, questions)}\n\nReply with only a JSON object. Its keys: {keys}."

    def body(self, state: State, questions: Questions) -> dict[str, Any]:
        """Build a Chat Completions request."""
        judge = self.judge
        messages = [{"role": role, "content": content} for role, content in self.messages(state, questions)]
        request: dict[str, Any] = {"model": judge.model, "messages": messages}
        if judge.effort:
            request["reasoning_effort"] = judge.effort
        if judge.temperature is not None or not (judge.prompt or judge.effort or judge.refuses_sampling):
            request["temperature"] = judge.temperature or 0
        # Reasoning models take only the newer name; some compatible servers know only the older.
        cap_setting = "max_completion_tokens" if judge.effort or judge.speaks_openai else "max_tokens"
        request[cap_setting] = self.output_cap(text_answers.shapes_of(questions))
        if judge.sends_schema:
            form = {"name": "decision", "strict": True, "schema": text_answers.schema(questions)}
            request["response_format"] = {"type": "json_schema", "json_schema": form}
        if judge.gives_probabilities:
            most_listed = 5 if judge.speaks_openai else 20
            request |= {"logprobs": True, "top_logprobs": judge.top_logprobs or most_listed}
        return request

    def fewest_tokens(self, request: bytes) -> int | None:
        """The fewest tokens in a request's messages. Some servers, such as Ollama, cut what does not fit."""
        messages = items(dig(loads(request), "messages"))
        return cut_prompts.fewest_tokens(" ".join(map(_content, messages)))

    def notes(self, questions: Iterable[Shapes]) -> list[str]:
        """A note if a schema is past OpenAI's limit."""
        return text_answers.schema_notes(questions) if self.judge.sends_schema else []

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
    def read_text(cls, reply: dict[str, Any], reader: TextReader) -> ParsedReply:
        """Read the first choice's text and logprobs. A reply that the server broke off is retried."""
        parsed = cls.read_bill(reply)
        choice = dig(reply, "choices", 0)
        message = dig(choice, "message")
        if reader.recheck and (dig(choice, "finish_reason") in BROKEN_OFF or dig(choice, "error")):
            return _mark_broken_off(parsed, dig(choice, "error"))
        if not isinstance(message, dict):
            if reader.recheck:
                return _mark_broken_off(parsed, reply.get("error"))
            return contract.ended(parsed, "invalid", "the reply holds no message")
        if choice.get("finish_reason") == "length":
            return contract.ended(parsed, "truncated", "the output reached its token limit")
        if choice.get("finish_reason") == "content_filter" or message.get("refusal"):
            return contract.ended(parsed, "refused", "the model refused")
        written = text(message.get("content")) or ""
        elsewhere = "" if written.strip() else _text_elsewhere(message)
        return reader.read(parsed, written, items(dig(choice, "logprobs", "content")), elsewhere)


def _content(message: Any) -> str:
    """A message's text, without the content parts that hold thinking."""
    content = dig(message, "content")
    parts = [part for part in items(content) if dig(part, "type") in ("text", "output_text")]
    return text(content) or "".join(text(dig(part, "text")) or "" for part in parts)


def _text_elsewhere(message: dict[str, Any]) -> str:
    """Where a server puts the answer when `content` is no text: in its parts, a tool call or the reasoning."""
    calls = [text(dig(call, "function", "arguments")) or "" for call in items(message.get("tool_calls"))]
    places = [_content(message), "\n".join(calls), message.get("reasoning_content"), message.get("reasoning")]
    return next((written for place in places if (written := (text(place) or "").strip())), "")


def _mark_broken_off(parsed: ParsedReply, error: Any) -> ParsedReply:
    """Give a reply that ended early the status of its error. Unless that is final, it is retried."""
    code = dig(error, "code")
    failure = openai_common.classify(code if isinstance(code, int) else 500, {"error": error})
    parsed.status = failure.status if failure.status in ("refused", "too_long", RATE_LIMITED) else TRANSIENT
    parsed.detail = failure.detail if error else "the server ended the reply without an answer"
    return parsed


def _value_hint(asked: WordedQuestion) -> str:
    return "true or false" if asked.type == "noul" else "the option that you choose"
