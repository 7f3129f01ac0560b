"""Dotted paths to the values inside a cell, such as `fields.text` or `answers.0`."""

from collections.abc import Iterator
from typing import Any

from judgetrial.inputs.values import fold


def value_at(value: Any, path: str) -> Any:
    """Follow a dotted path into objects and lists, or raise LookupError. A key may itself hold dots."""
    for step, rest in splits(path):
        try:
            return value_at(_child(value, step), rest)
        except LookupError:
            continue
    return _child(value, path)


def splits(path: str) -> Iterator[tuple[str, str]]:
    """Yield each way to cut a path at a dot, with the longest first part first."""
    for at in reversed(range(len(path))):
        if path[at] == ".":
            yield path[:at], path[at + 1 :]


def paths_in(value: Any, prefix: str) -> Iterator[str]:
    """Yield the path of each value inside an object, at any depth. `prefix` is the object's own path."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{prefix}.{key}"
            yield from paths_in(inner, f"{prefix}.{key}")


def _child(value: Any, step: str) -> Any:
    """Take a list's item by position, or an object's value by key. Keys match as columns do."""
    if isinstance(value, list) and step.isdecimal():
        return value[int(step)]
    if isinstance(value, dict):
        if step in value:
            return value[step]
        alike = [key for key in value if fold(key) == fold(step)]
        if len(alike) == 1:
            return value[alike[0]]
    raise LookupError(step)
