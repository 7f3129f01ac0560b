"""Read the JSON values in a text, and check how deep they nest. Tables and agent runs share this."""

import json
import re
from typing import Any, NamedTuple

from judgetrial.common import limits

TOO_DEEP = f"is nested more than {limits.NESTING} levels deep"
# Only a text with one of these escapes can hold half of a surrogate pair.
SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_NOT_SPACE = re.compile(r"\S")


class Fault(str):
    """The reason why a value cannot be kept. It takes the value's place, so that reading can go on."""


class JsonValues(NamedTuple):
    """The top-level values of a text, and the line on which each starts."""

    values: list[Any]
    lines: list[int]


def read_values(text: str, decoder: json.JSONDecoder, *, json_lines: bool) -> JsonValues:
    """Read one JSON value, or several that follow each other. What cannot be read becomes a `Fault`.

    With `json_lines`, every bad line is reported. Otherwise reading stops at the first mistake.
    """
    values, lines = [], []
    line, start, end = 1, 0, 0
    while next_value := _NOT_SPACE.search(text, end):
        line += text.count("\n", start, next_value.start())
        start = next_value.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            if json_lines:
                return _read_each_line(text, decoder)
            return JsonValues([_fault(error)], [getattr(error, "lineno", line)])
        values.append(value)
        lines.append(line)
    return JsonValues(values, lines)


def _read_each_line(text: str, decoder: json.JSONDecoder) -> JsonValues:
    values, lines = [], []
    # Not splitlines: U+2028 and its like are ordinary characters inside a JSON string.
    for number, line in enumerate(text.split("\n"), 1):
        # Joining files leaves their byte-order marks at the start of lines.
        if line := line.lstrip("\ufeff").rstrip():
            try:
                values.append(decoder.decode(line))
            except (ValueError, RecursionError) as error:
                values.append(_fault(error))
            lines.append(number)
    return JsonValues(values, lines)


def _fault(error: ValueError | RecursionError) -> Fault:
    if isinstance(error, json.JSONDecodeError):
        return Fault(f"not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}")
    return Fault(TOO_DEEP if isinstance(error, RecursionError) else "holds a number with too many digits")


def without_half_pairs(value: Any) -> Any:
    """Copy a JSON value with `?` for each half of a surrogate pair, which UTF-8 cannot carry."""
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def first_fault(value: Any) -> str | None:
    """Say why a value cannot be kept: it holds a `Fault`, or it nests too deep. None if it is sound."""
    # Level by level, so that depth costs no stack.
    level = [value]
    for _ in range(limits.NESTING + 1):
        below: list[Any] = []
        for item in level:
            kind = type(item)
            if kind is dict:
                below += item.values()
            elif kind is list:
                below += item
            elif kind is Fault:
                return str(item)
        if not below:
            return None
        level = below
    return TOO_DEEP
