"""Reading JSON that a server sent, which may have any shape."""

import json
from typing import Any


def loads(body: bytes | str) -> Any:
    """Parse JSON, giving None if it is malformed."""
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


def dig(value: Any, *path: Any) -> Any:
    """Follow a path of keys and indices into a JSON value, giving None if it leads nowhere."""
    for key in path:
        try:
            value = value[key] if isinstance(value, (dict, list)) else None
        except (LookupError, TypeError):
            return None
    return value


def items(value: Any) -> list[Any]:
    """The value if it is a list, and otherwise an empty list."""
    return value if isinstance(value, list) else []


def text(value: Any) -> str | None:
    """The value if it is a string, made safe to write as UTF-8, and otherwise None."""
    # A lone surrogate is legal in JSON but cannot be written out again.
    return value.encode(errors="replace").decode() if isinstance(value, str) else None


def one_line(message: Any) -> str:
    """A server's message as one short line, for an error or a status."""
    return text(" ".join(str(message).split())[:200]) or ""


def is_number(value: Any, most: float) -> bool:
    """Whether a value is a number from zero to `most`. Booleans and NaN are not."""
    return type(value) in (int, float) and 0 <= value <= most
