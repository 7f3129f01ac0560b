"""The one shape that every reader of traces gives a span, and the order in which spans are read."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from judgetrial.common.errors import brief
from judgetrial.inputs.json_text import without_half_pairs
from judgetrial.inputs.runs.model import Corrupt

SpanKind = Literal["model", "tool", "agent", "evaluator", "other"]


@dataclass(slots=True, eq=False)
class Span:
    """One timed piece of an agent's work, such as a call to a model or to a tool."""

    trace: str
    id: str
    parent: str
    name: str
    """Of a tool or an agent: its own name."""
    kind: SpanKind
    start: float
    at: int
    """The record or line of the file that it came from."""
    input: Any = None
    output: Any = None
    system: Any = None
    """Of a model call: a system prompt that is stored apart from its input."""
    error: str | None = None
    """None unless it failed."""
    fields: dict[str, Any] = field(default_factory=dict)
    """Scalars that describe its whole run, such as a session id."""
    children: list["Span"] = field(default_factory=list)

    @property
    def has_content(self) -> bool:
        """Whether its input or its output was recorded."""
        return any(value not in (None, "", [], {}) for value in (self.input, self.output))


def grow_tree(spans: list[Span]) -> list[Span]:
    """Put one trace's spans under their parents in order of time, and return those with no parent.

    An evaluator's spans are left out, since they hold a verdict on the run.
    """
    # An exporter that retries writes a span twice.
    by_id = {span.id: span for span in spans}
    children = defaultdict(list)
    for span in sorted(by_id.values(), key=lambda span: span.start):
        children[span.parent if span.parent in by_id else None].append(span)
    for span in by_id.values():
        span.children = children[span.id]
    if sum(entering for _, entering in walk(children[None])) < len(by_id):
        raise Corrupt("a span is its own ancestor; export the trace again")
    for siblings in children.values():
        siblings[:] = [span for span in siblings if span.kind != "evaluator"]
    return children[None]


def walk(roots: list[Span]) -> Iterator[tuple[Span, bool]]:
    """Visit each span twice: with True before its children, and with False after them."""
    stack = [(span, True) for span in reversed(roots)]
    while stack:
        span, entering = stack.pop()
        yield span, entering
        if entering:
            stack.append((span, False))
            stack += [(child, True) for child in reversed(span.children)]


def start_time(value: Any) -> float:
    """Turn a count since the epoch, or an ISO date, into a number by which one trace's spans can be sorted."""
    if not value or isinstance(value, int | float):
        return value or 0
    try:
        if value.isdecimal():
            return int(value)
        moment = datetime.fromisoformat(value)
    except ValueError:
        raise Corrupt(f"the start time {brief(value)} is neither a number nor an ISO date") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def decoded(value: Any) -> Any:
    """Decode JSON that a tracer stored as text, however many times. Other text stays as it is."""
    while isinstance(value, str) and value.startswith(("{", "[", '"')):
        try:
            value = without_half_pairs(json.loads(value))
        except (ValueError, RecursionError):
            break
    return value


def first(record: dict[str, Any], *keys: str) -> Any:
    """Give the value of the first of these keys that has one, or None."""
    for key in keys:
        if key in record and record[key] not in (None, ""):
            return record[key]
    return None
