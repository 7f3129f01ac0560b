"""A provider builds a request, reads a reply and classifies a failure. It sends nothing."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from judgetrial.common.answers import RATE_LIMITED, REJECTED, TRANSIENT, ParsedReply, Usage
from judgetrial.common.records import Kind, Shape

J = TypeVar("J")
Shapes = Mapping[str, Shape]
State = Mapping[str, Any]

# What a provider may add to a request, in tokens. No token is shorter than a byte.
HIDDEN_TOKENS = 2048


@dataclass(frozen=True, slots=True)
class WordedQuestion:
    """A question as one request puts it: in one language, with this case's options in their order."""

    type: Kind
    instructions: str
    options: dict[str, str | None]
    hypothesis: str | None = None


@dataclass(frozen=True)
class Endpoint:
    default_url: str
    path: str
    url_variable: str
    key_variables: tuple[str, ...]


class Provider(Generic[J]):
    endpoint: ClassVar[Endpoint | None] = None
    # The tokens that the provider usually adds to a request, for projections.
    overhead: ClassVar[int] = 20

    def __init__(self, judge: J) -> None:
        self.judge = judge

    def request(self, state: State, questions: Mapping[str, WordedQuestion]) -> dict[str, Any]:
        raise NotImplementedError

    @classmethod
    def read(cls, reply: dict[str, Any], shapes: Shapes) -> ParsedReply:
        raise NotImplementedError

    @classmethod
    def classify(cls, status: int, reply: Any) -> ParsedReply:
        return by_status(status, None)

    def worst_usage(self, request_bytes: int, shapes: Shapes) -> Usage:
        return Usage(request_bytes + HIDDEN_TOKENS, 0)

    @classmethod
    def interpret(cls, status: int, body: bytes, shapes: Shapes) -> ParsedReply:
        """Any bytes give a reading, so that no reply can make its own journal unreadable."""
        reply = loads(body)
        if status != 200:
            return cls.classify(status, reply)
        if reply is None:
            return ParsedReply(TRANSIENT, "the reply is not whole JSON")
        if not isinstance(reply, dict):
            return ParsedReply("invalid", "the reply is not a JSON object")
        code = dig(reply, "error", "code")
        # Gateways wrap an upstream failure in a 200.
        return cls.classify(code, reply) if isinstance(code, int) else cls.read(reply, shapes)


def loads(body: bytes | str) -> Any:
    """A JSON value, or None where there is none."""
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


def dig(value: Any, *path: Any) -> Any:
    """A nested value, or None where the reply has another shape."""
    for key in path:
        try:
            value = value[key] if isinstance(value, dict | list) else None
        except (LookupError, TypeError):
            return None
    return value


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def text(value: Any) -> str | None:
    # A lone surrogate is legal in JSON but cannot be written out again.
    return value.encode(errors="replace").decode() if isinstance(value, str) else None


def one_line(message: Any) -> str:
    return text(" ".join(str(message).split())[:200]) or ""


def by_status(status: int, message: Any) -> ParsedReply:
    """What an HTTP status means where the body adds nothing."""
    detail = f"HTTP {status}" + (f": {one_line(message)}" if message else "")
    if status == 429:
        return ParsedReply(RATE_LIMITED, detail, billable=False)
    if status in (408, 409) or status >= 500:
        return ParsedReply(TRANSIENT, detail)
    return ParsedReply("too_long" if status == 413 else REJECTED, detail, billable=False)
