"""The checks on what a study file adds to a judge's requests: `headers` and `extra_body`."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import Field

from judgetrial.settings.base import Settings

# The names under which APIs take the output token limit.
OUTPUT_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens")
# Fields that `extra_body` may not give, each with what to do in its place.
_OWN_FIELDS = {
    "model": "Use `model`.",
    "messages": "Use `prompt`.",
    "input": "Use `prompt`.",
    "contents": "Use `prompt`.",
}
_ANSWER_COUNTS = ("n", "best_of", "candidateCount")
_TRANSPORT_HEADERS = ("host", "content-length", "transfer-encoding", "content-encoding", "accept-encoding")
_SECRET_NAME = re.compile(r"(^|[-_])(auth\w*|api[-_]?key|token|secret|password|cookie)$", re.IGNORECASE)
_KEY_HEADER = re.compile(r"(?<!cache)(?<!idempotency)-key$", re.IGNORECASE)
_SECRET_VALUE = re.compile(r"\b(sk|gsk|hf|xai)[-_][\w-]{16,}|\bAIza[\w-]{20,}|^(Bearer|Basic) \S{8,}$")
# A shorter value is a placeholder, or a word such as `true`.
_SHORTEST_SECRET = 8


class HeaderVariable(Settings):
    """A header's value that is a secret, and so stays out of the study file."""

    env: Annotated[str, Field(pattern=r"^[A-Z_][A-Z0-9_]*$")]
    """The name of the variable that holds it."""
    prefix: Annotated[str, Field(pattern=r"^[ -~]*$")] = ""
    """Text to send before it, such as `Bearer `."""


def check_headers(headers: Mapping[str, str | HeaderVariable]) -> None:
    """Raise ValueError for a header that cannot be sent, or that holds a key. No message quotes a value."""
    for name, value in headers.items():
        if not re.fullmatch(r"[A-Za-z0-9_.-]+", name):
            raise ValueError("a header's name holds only letters, digits, `_`, `.` and `-`.")
        if name.lower() in _TRANSPORT_HEADERS:
            raise ValueError(f"{name} is set by the connection. Remove it.")
        if isinstance(value, HeaderVariable):
            continue
        if not re.fullmatch(r"[ -~]*", value):
            raise ValueError(f"{name} holds a line break or a character outside ASCII.")
        is_named_secret = bool(_SECRET_NAME.search(name) or _KEY_HEADER.search(name))
        if (
            _SECRET_VALUE.search(value)
            or "${" in value
            or (is_named_secret and len(value) >= _SHORTEST_SECRET)
        ):
            raise ValueError(
                f"{name} looks like a key, and keys stay out of study files. Put it in .env, and name its "
                f"variable here: `{name}: {{env: MY_VARIABLE}}`."
            )


def check_extra_body(extra_body: Mapping[str, Any]) -> None:
    """Raise ValueError for a field that would replace the case, escape the budget or store a key."""
    for name, remedy in _OWN_FIELDS.items():
        if name in extra_body:
            raise ValueError(f"cannot give `{name}`. {remedy}")
    if extra_body.get("stream") or extra_body.get("background"):
        raise ValueError("cannot turn on `stream` or `background`: replies are read whole.")
    for name, value in _fields(extra_body):
        if name in _ANSWER_COUNTS and type(value) is int and value > 1:
            raise ValueError(f"cannot ask for several answers with `{name}`. Use `repeats`.")
        if name in OUTPUT_LIMITS and not (type(value) is int and value > 0):
            raise ValueError(f"`{name}` must be a whole number, since the budget rests on it.")
        if isinstance(value, str) and (_SECRET_VALUE.search(value) or name.lower() in ("api_key", "apikey")):
            raise ValueError(f"`{name}` looks like a key, and requests are stored. Send it in `headers`.")


def output_limits(extra_body: Mapping[str, Any]) -> list[int]:
    """The output token limits that an `extra_body` gives, at any depth."""
    return [value for name, value in _fields(extra_body) if name in OUTPUT_LIMITS]


def _fields(value: Any) -> Iterator[tuple[str, Any]]:
    """Each name and value of the objects in a JSON value, without those of a JSON Schema's properties."""
    if isinstance(value, list):
        for item in value:
            yield from _fields(item)
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield name, inner
            if name != "properties":
                yield from _fields(inner)
