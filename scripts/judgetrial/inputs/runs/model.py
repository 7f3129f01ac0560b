"""The one shape that every reader gives a run."""

import json
import math
from dataclasses import dataclass, field
from typing import Any, Literal

Kind = Literal["system", "user", "agent", "reasoning", "call", "result", "error"]


class Corrupt(Exception):
    """A record that is meant as a run but cannot be read as one. The caller adds the file."""


@dataclass(slots=True)
class Step:
    """One thing that happened in a run: a message, a thought, a tool call, its result or an error."""

    kind: Kind
    text: str
    at: int
    """The message, or the line of the file, that it came from. Counts from 1."""
    command: str = ""
    """Of a call: its shell command, if it has one."""
    call: int | None = None
    """Of a result: the index of the step that it answers, where known."""
    guessed: bool = False
    """Of a result: it may belong to another call of the same batch, which ended the same way."""
    failed: bool = False
    speaker: str = ""
    """In a run of several agents: the name of the one whose step it is."""


@dataclass(slots=True)
class Run:
    """An agent's steps in order, and the scalar fields of its record, such as an id or a reward."""

    steps: list[Step]
    fields: dict[str, Any] = field(default_factory=dict)

    def last(self, kind: Kind) -> int | None:
        """Find the index of the last step of a kind."""
        return next((i for i in reversed(range(len(self.steps))) if self.steps[i].kind == kind), None)


def as_text(value: object) -> str:
    """Give a JSON value as text: a string as it is, null as nothing, and anything else as JSON."""
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def scalar_fields(record: dict[str, Any]) -> dict[str, Any]:
    """Take a record's plain values, which become a run's columns and are never shown to a judge."""
    return {
        key: None if isinstance(value, float) and not math.isfinite(value) else value
        for key, value in record.items()
        if not isinstance(value, list | dict)
    }


def call_step(tool: str, arguments: object, at: int) -> Step:
    """Make the step for a tool call: the tool's name and then its arguments, without JSON's escapes."""
    if not isinstance(arguments, dict):
        return Step("call", f"{tool} {as_text(arguments)}".rstrip(), at)
    command = arguments.get("command") or arguments.get("cmd")
    if isinstance(command, list):
        words = [as_text(word) for word in command]
        command = words[-1] if words[1:2] in (["-c"], ["-lc"]) else " ".join(words)
    if not isinstance(command, str):
        command = ""
    if command and len(arguments) == 1:
        return Step("call", f"{tool} {command}", at, command)
    pairs = (f"{key}={as_text(value)}" for key, value in arguments.items())
    return Step("call", " ".join([tool, *pairs]), at, command)
