"""Google's Gemini API."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from judgetrial.common.answers import REJECTED, TRANSIENT, ParsedReply, Usage
from judgetrial.common.hashing import encode
from judgetrial.providers import contract, text_answers
from judgetrial.providers.base import Endpoint, Shapes, State, by_status
from judgetrial.providers.json_values import dig, items, loads, one_line, text
from judgetrial.providers.text_provider import Questions, TextApi
from judgetrial.providers.text_reader import TextReader
from judgetrial.providers.transports import RawReply, Transport
from judgetrial.providers.usage import checked_usage, summed
from judgetrial.settings.judges import WritingJudge

_WITHOUT_THINKING = re.compile(r"gemini-(1\.|2\.0)(?!.*thinking)")
_ENDS_IN_VERSION = re.compile(r"/v1(alpha|beta)?$")
_TOO_LONG = re.compile(r"input token count.* exceeds", re.IGNORECASE)
_NO_CREDIT = re.compile(r"credits are depleted|spend(ing)? cap", re.IGNORECASE)
_SECONDS = re.compile(r"(\d+(?:\.\d+)?)s")
# The values of `finishReason` by which Google withholds an answer.
_BLOCKS = {"SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"}


class GeminiJudge(WritingJudge):
    """A model behind Google's Gemini API."""

    provider: Literal["gemini"]
    thinking: PositiveInt | None = None
    """The tokens that the model may think for, where it takes no `effort`. Default: the model's."""
    temperature: NonNegativeFloat | None = None
    """Default: the model's."""
    logprobs: bool = False
    """Gives probabilities. Many models refuse it."""
    top_logprobs: Annotated[int, Field(ge=1, le=20)] = 5
    """The likeliest tokens to list at each step."""

    @model_validator(mode="after")
    def _possible_thinking(self) -> Self:
        if self.effort == "max":
            raise ValueError("Gemini has no `effort: max`. Use `high` or `xhigh`.")
        if self.effort and self.thinking:
            raise ValueError("Gemini takes `effort` or `thinking`, not both. Remove one.")
        if self.thinking and self.max_output_tokens and self.max_output_tokens <= self.thinking:
            raise ValueError("`max_output_tokens` includes the thinking, so it must be above `thinking`.")
        return self

    @property
    def gives_probabilities(self) -> bool:
        """Only with `logprobs`."""
        return self.logprobs


class Gemini(TextApi[GeminiJudge]):
    """Calls Gemini's generateContent, with a schema for the answer."""

    settings = GeminiJudge
    endpoint = Endpoint(
        "https://generativelanguage.googleapis.com",
        ":generateContent",
        "GOOGLE_GEMINI_BASE_URL",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    )

    @property
    def _model_path(self) -> str:
        """The model as the API names it, as in models/gemini-2.5-flash."""
        return f"models/{quote(self.judge.model.removeprefix('models/'), safe='')}"

    @property
    def thinking_tokens(self) -> int:
        """The room that the default output limit leaves for thinking, which most models do unasked."""
        if self.judge.effort == "none" or _WITHOUT_THINKING.search(self.judge.model):
            return 0
        return self.judge.thinking or text_answers.REASONING_TOKENS

    def request(self, state: State, questions: Questions) -> dict[str, Any]:
        """Build the request with its model, so that its hash covers that. It is sent without, as the path has it."""
        return super().request(state, questions) | {"model": self._model_path}

    def body(self, state: State, questions: Questions) -> dict[str, Any]:
        """Build a generateContent request, in which the system messages stand apart from the turns."""
        messages = self.messages(state, questions)
        request: dict[str, Any] = {}
        if system := [{"text": message.text} for message in messages if message.is_system]:
            request["systemInstruction"] = {"role": "user", "parts": system}
        request["contents"] = [
            {"role": "model" if message.role == "assistant" else "user", "parts": [{"text": message.text}]}
            for message in messages
            if not message.is_system
        ]
        return request | {"generationConfig": self._generation_config(questions)}

    def _generation_config(self, questions: Questions) -> dict[str, Any]:
        """The part of a request that sets its output limit, thinking, sampling and schema."""
        judge = self.judge
        config: dict[str, Any] = {"maxOutputTokens": self.output_cap(text_answers.shapes_of(questions))}
        if judge.effort == "none" or judge.thinking:
            config["thinkingConfig"] = {"thinkingBudget": judge.thinking or 0}
        elif judge.effort:
            config["thinkingConfig"] = {"thinkingLevel": judge.effort.upper()}
        if judge.temperature is not None:
            config["temperature"] = judge.temperature
        if schema := self.answer_schema(questions):
            config |= {"responseMimeType": "application/json", "responseJsonSchema": schema}
        if judge.logprobs:
            config |= {"responseLogprobs": True, "logprobs": judge.top_logprobs}
        return config

    def notes(self, questions: Iterable[Shapes]) -> list[str]:
        """None: OpenAI's limit on a schema does not hold here."""
        return []

    def url(self, base_url: str) -> str:
        """The address of this judge's model, from a base address that may already end in the API's version."""
        # Google's SDK defaults to v1, which lacks some models, such as the aliases that end in -latest.
        version = "" if _ENDS_IN_VERSION.search(base_url) else "/v1beta"
        return f"{base_url}{version}/{self._model_path}{self.endpoint.path}"

    def headers(self, key: str | None) -> dict[str, str]:
        """The header that carries the key, which thus stays out of the address."""
        return {"x-goog-api-key": key or ""}

    def open_transport(self, root: Path, name: str) -> Transport:
        """Make the transport that carries this judge's requests."""
        return _WithoutModel(super().open_transport(root, name))

    @classmethod
    def read_bill(cls, reply: dict[str, Any]) -> ParsedReply:
        """Read a reply's model and usage."""
        parsed = super().read_bill(reply)
        parsed.model = text(reply.get("modelVersion")) or None
        return parsed

    @classmethod
    def read_usage(cls, reply: dict[str, Any]) -> Usage | None:
        """Read the token counts. Gemini counts thoughts apart from the answer, and leaves out counts of zero."""
        counts = reply.get("usageMetadata")
        thoughts = dig(counts, "thoughtsTokenCount")
        usage = checked_usage(
            input=summed(dig(counts, "promptTokenCount"), dig(counts, "toolUsePromptTokenCount")),
            output=summed(dig(counts, "candidatesTokenCount") or 0, thoughts),
            cached=dig(counts, "cachedContentTokenCount"),
            cache_write=None,
            reasoning=thoughts,
        )
        if usage and "priority" in f"{dig(counts, 'serviceTier')} {dig(counts, 'trafficType')}".lower():
            usage.tier = "priority"
        return usage

    @classmethod
    def read_text(cls, reply: dict[str, Any], reader: TextReader) -> ParsedReply:
        """Read the answers in the first candidate's text and logprobs, or why there are none."""
        parsed, candidate = cls.read_bill(reply), dig(reply, "candidates", 0)
        finish = text(dig(candidate, "finishReason"))
        if reason := dig(reply, "promptFeedback", "blockReason"):
            return contract.ended(parsed, "refused", f"the prompt was blocked: {one_line(reason)}")
        if finish in _BLOCKS:
            return contract.ended(parsed, "refused", f"the answer was blocked: {finish}")
        if finish in ("MAX_TOKENS", "CONTINUATION"):
            return contract.ended(parsed, "truncated", "the output reached its token limit")
        if not finish:
            return contract.ended(parsed, TRANSIENT, "the server ended the reply without an answer")
        if finish != "STOP":
            return contract.ended(parsed, "unparsed", f"the model stopped early: {one_line(finish)}")
        parts = [part for part in items(dig(candidate, "content", "parts")) if not dig(part, "thought")]
        written = "".join(text(dig(part, "text")) or "" for part in parts)
        return reader.read(parsed, written, _tokens(dig(candidate, "logprobsResult")))

    @classmethod
    def classify(cls, status: int, reply: Any) -> ParsedReply:
        """Classify a failure by Google's error, or else by its HTTP status."""
        message = dig(reply, "error", "message")
        parsed = by_status(status, message)
        if status == 429 and (quota := _daily_quota(reply)):
            # It comes with a `retryDelay` of seconds too, but lasts until the next day.
            contract.ended(parsed, REJECTED, f"HTTP 429: the day's quota is used up ({one_line(quota)})")
        elif status == 429 and _NO_CREDIT.search(str(message)):
            parsed.status = REJECTED
        elif status == 400 and _TOO_LONG.search(str(message)):
            parsed.status = "too_long"
        return parsed

    @classmethod
    def blames_account(cls, body: bytes) -> bool:
        """Whether the key is wrong or has expired, which Google reports as a 400."""
        return any(dig(detail, "reason") == "API_KEY_INVALID" for detail in _details(loads(body)))

    @classmethod
    def wait_hint(cls, body: bytes) -> float | None:
        """The seconds in an error's `retryDelay`. Gemini sends no Retry-After."""
        for detail in _details(loads(body)):
            if delay := _SECONDS.fullmatch(str(dig(detail, "retryDelay"))):
                return float(delay[1])
        return None


class _WithoutModel(Transport):
    """Sends requests without their `model`, which Gemini takes in the path."""

    def __init__(self, transport: Transport) -> None:
        self.transport = transport

    async def send(self, request: bytes) -> RawReply:
        """Send one request, and return its reply."""
        body = loads(request)
        del body["model"]
        return await self.transport.send(encode(body))

    async def close(self) -> None:
        """Close the open connections."""
        await self.transport.close()


def _details(reply: Any) -> list[Any]:
    return items(dig(reply, "error", "details"))


def _daily_quota(reply: Any) -> str | None:
    """The name of the per-day quota that an error says is used up, if there is one."""
    violations = [violation for detail in _details(reply) for violation in items(dig(detail, "violations"))]
    quotas = [str(dig(violation, "quotaId")) for violation in violations]
    return next((quota for quota in quotas if "PerDay" in quota), None)


def _tokens(logprobs: Any) -> list[dict[str, Any]]:
    """The tokens of a `logprobsResult` with their alternatives, in the format of Chat Completions."""

    def converted(token: Any) -> dict[str, Any]:
        # Google's JSON leaves out a zero, which here means certainty.
        return {"token": dig(token, "token"), "logprob": dig(token, "logProbability") or 0.0}

    tokens = []
    for step, chosen in enumerate(items(dig(logprobs, "chosenCandidates"))):
        alternatives = items(dig(logprobs, "topCandidates", step, "candidates"))
        tokens.append(converted(chosen) | {"top_logprobs": list(map(converted, alternatives))})
    return tokens
