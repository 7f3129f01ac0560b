"""Anthropic's Messages API."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from judgetrial.common.answers import REJECTED, TRANSIENT, ParsedReply, Usage
from judgetrial.providers import contract, text_answers
from judgetrial.providers.base import Endpoint, Shapes, State, by_status
from judgetrial.providers.json_values import dig, items, loads, one_line, text
from judgetrial.providers.text_provider import Questions, TextApi
from judgetrial.providers.text_reader import TextReader
from judgetrial.providers.usage import checked_usage, summed
from judgetrial.settings.judges import WritingJudge

API_VERSION = "2026-10-21"
# Both come as an `invalid_request_error`, so only the message tells them from other mistakes.
_TOO_LONG = re.compile(r"prompt is too long|exceed context limit", re.IGNORECASE)
_NO_CREDIT = re.compile(r"credit balance|API usage limits|spend limit", re.IGNORECASE)
# The status and detail of a reply that stopped before its answer was whole, by `stop_reason`.
_EARLY_STOPS = {
    "max_tokens": ("truncated", "the output reached its token limit"),
    "model_context_window_exceeded": ("too_long", "the prompt left no room for the answer"),
    "schema_enforcement_failed": ("unparsed", "the output did not follow the schema"),
    "tool_use": ("unparsed", "the model called a tool"),
    "pause_turn": ("truncated", "the turn was paused"),
}


class AnthropicJudge(WritingJudge):
    """A Claude model behind Anthropic's Messages API."""

    provider: Literal["anthropic"]
    thinking: Literal["adaptive"] | Annotated[int, Field(ge=1024)] | None = None
    """Turns thinking on: `adaptive`, or a number of tokens. Default: the model's."""
    cache: bool = False
    """Caches the messages of `prompt` that come before its last one."""

    @model_validator(mode="after")
    def _possible_thinking(self) -> Self:
        if self.effort == "minimal":
            raise ValueError("Anthropic has no `effort: minimal`. Use `low`, or `none` for no thinking.")
        if self.effort == "none" and self.thinking:
            raise ValueError("`effort: none` turns thinking off. Remove it, or remove `thinking`.")
        if (
            isinstance(self.thinking, int)
            and self.max_output_tokens
            and self.max_output_tokens <= self.thinking
        ):
            raise ValueError("`max_output_tokens` includes the thinking, so it must be above `thinking`.")
        return self

    @model_validator(mode="after")
    def _priced_cache(self) -> Self:
        if self.cache and len(self.prompt) < 2:
            raise ValueError(
                "`cache` needs a `prompt` with a system message or examples before its last message."
            )
        is_paid = self.price and self.price.input
        asks_for_cache = self.cache or "cache_control" in self.extra_body
        if asks_for_cache and is_paid and self.price and self.price.cache_write is None:
            raise ValueError("`price` needs `cache_write` too: writing to the cache costs more than input.")
        return self

    @property
    def gives_probabilities(self) -> bool:
        """No: the API has no logprobs."""
        return False


class Anthropic(TextApi[AnthropicJudge]):
    """Calls Anthropic's Messages API, with a schema for the answer."""

    settings = AnthropicJudge
    endpoint = Endpoint(
        "https://api.anthropic.com",
        "/v1/messages",
        "ANTHROPIC_BASE_URL",
        ("ANTHROPIC_API_KEY",),
        kept_headers=(*Endpoint.kept_headers, "request-id"),
    )
    # A schema brings a system prompt of Anthropic's own.
    overhead = 180

    @property
    def thinking_tokens(self) -> int:
        """The room that the default output limit leaves for thinking, which many models do unasked."""
        if isinstance(self.judge.thinking, int):
            return self.judge.thinking
        return 0 if self.judge.effort == "none" else text_answers.REASONING_TOKENS

    def body(self, state: State, questions: Questions) -> dict[str, Any]:
        """Build a Messages request, in which the system messages stand apart from the turns."""
        judge, messages = self.judge, self.messages(state, questions)
        system = [_text_block(message.text) for message in messages if message.is_system]
        turns: list[dict[str, Any]] = [
            {"role": message.role, "content": message.text} for message in messages if not message.is_system
        ]
        if judge.cache:
            _mark_cached(system, turns)
        request: dict[str, Any] = {
            "model": judge.model,
            "max_tokens": self.output_cap(text_answers.shapes_of(questions)),
            # An organisation's settings could otherwise pick a tier at another price.
            "service_tier": "standard_only",
        }
        if system:
            request["system"] = system if judge.cache or len(system) > 1 else system[0]["text"]
        request["messages"] = turns
        if thinking := self._thinking():
            request["thinking"] = thinking
        output: dict[str, Any] = {}
        if judge.effort not in (None, "none"):
            output["effort"] = judge.effort
        if schema := self.answer_schema(questions):
            output["format"] = {"type": "json_schema", "schema": schema}
        if output:
            request["output_config"] = output
        return request

    def _thinking(self) -> dict[str, Any] | None:
        """The request's `thinking`, or None to leave it to the model."""
        if self.judge.effort == "none":
            return {"type": "disabled"}
        if isinstance(self.judge.thinking, int):
            return {"type": "enabled", "budget_tokens": self.judge.thinking}
        return {"type": "adaptive"} if self.judge.thinking else None

    def notes(self, questions: Iterable[Shapes]) -> list[str]:
        """None: OpenAI's limit on a schema does not hold here."""
        return []

    def url(self, base_url: str) -> str:
        """The address that requests go to, from a base address that may already end in /v1."""
        return super().url(base_url.removesuffix("/v1"))

    def headers(self, key: str | None) -> dict[str, str]:
        """The API's version and the key: as a bearer token, as the SDK sends it, and as older gateways want it."""
        return super().headers(key) | {"x-api-key": key or "", "anthropic-version": API_VERSION}

    @classmethod
    def read_usage(cls, reply: dict[str, Any]) -> Usage | None:
        """Read the token counts. Anthropic's `input_tokens` leaves out what is read from or written to the cache."""
        counts = reply.get("usage")
        cached, written = dig(counts, "cache_read_input_tokens"), dig(counts, "cache_creation_input_tokens")
        usage = checked_usage(
            input=summed(dig(counts, "input_tokens"), cached, written),
            output=dig(counts, "output_tokens"),
            cached=cached,
            cache_write=written,
            reasoning=dig(counts, "output_tokens_details", "thinking_tokens"),
        )
        if usage and dig(counts, "speed") == "fast":
            usage.tier = "fast"
        elif usage and dig(counts, "service_tier") == "priority":
            usage.tier = "priority"
        return usage

    @classmethod
    def read_text(cls, reply: dict[str, Any], reader: TextReader) -> ParsedReply:
        """Read the answers in the text blocks, which may follow thinking blocks, or why there are none."""
        parsed, stop = cls.read_bill(reply), text(reply.get("stop_reason"))
        if reply.get("type") == "error":
            return contract.ended(parsed, TRANSIENT, one_line(dig(reply, "error", "message")))
        if stop == "refusal":
            category = text(dig(reply, "stop_details", "category"))
            detail = f"the model refused: {one_line(category)}" if category else "the model refused"
            return contract.ended(parsed, "refused", detail)
        if stop in _EARLY_STOPS:
            status, detail = _EARLY_STOPS[stop]
            return contract.ended(parsed, status, detail)
        if stop not in ("end_turn", "stop_sequence"):
            return contract.ended(parsed, "invalid", "the reply holds no finished message")
        blocks = [block for block in items(reply.get("content")) if dig(block, "type") == "text"]
        return reader.read(parsed, "".join(text(block.get("text")) or "" for block in blocks))

    @classmethod
    def classify(cls, status: int, reply: Any) -> ParsedReply:
        """Classify a failure by Anthropic's error, or else by its HTTP status."""
        message = dig(reply, "error", "message")
        parsed = by_status(status, message)
        if _is_out_of_credit(reply):
            parsed.status = REJECTED
        elif status == 400 and _TOO_LONG.search(str(message)):
            parsed.status = "too_long"
        return parsed

    @classmethod
    def blames_account(cls, body: bytes) -> bool:
        """Whether the account is out of credit, which Anthropic may report as a 400."""
        return _is_out_of_credit(loads(body))


def _is_out_of_credit(reply: Any) -> bool:
    error = dig(reply, "error")
    return dig(error, "type") == "billing_error" or bool(_NO_CREDIT.search(str(dig(error, "message"))))


def _text_block(content: str) -> dict[str, Any]:
    return {"type": "text", "text": content}


def _mark_cached(system: list[dict[str, Any]], turns: list[dict[str, Any]]) -> None:
    """Ask for everything before the last user turn to be cached. That turn holds the case, so it never recurs."""
    last = max((at for at, turn in enumerate(turns) if turn["role"] == "user"), default=0)
    mark = {"cache_control": {"type": "ephemeral"}}
    if last > 0:
        turns[last - 1]["content"] = [_text_block(turns[last - 1]["content"]) | mark]
    elif system:
        system[-1] |= mark
