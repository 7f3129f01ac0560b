"""YAML in which every scalar stays the string that was typed, with the line of every key."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from judgetrial.common import limits
from judgetrial.common.errors import UserError, brief
from judgetrial.common.files import read_text

MOST_VALUES = 500_000
# Valid YAML that silently cuts a sentence short: `Is ticket #3 closed?` and `{a: Charges, refunds}`.
CUT_BY_HASH, COLON = re.compile(r" #\S"), re.compile(r"\s*:")


@dataclass
class Document:
    name: str
    value: Any = None
    lines: dict[tuple[str | int, ...], int] = field(default_factory=dict)


def read_yaml(path: Path, name: str) -> Document:
    text = read_text(path, name, limit=limits.SETTINGS_BYTES)
    document = Document(name)
    try:
        # Events come one by one, so that nesting is refused before it can exhaust the stack.
        events = yaml.parse(text, Loader=yaml.CBaseLoader)
        for event in events:
            if isinstance(event, yaml.NodeEvent):
                value = _Builder(document, text, events).build(event, ())
                if value and document.value:
                    raise UserError(f"{name}: a line of `---` splits it in two. Remove that line.")
                document.value = value or document.value
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        raise UserError(
            f"{name}, line {mark.line + 1 if mark else 1}: not valid YAML ({problem}). "
            "Indent with spaces, and quote text that holds a colon or starts with a sign."
        ) from None
    return document


class _Builder:
    def __init__(self, document: Document, text: str, events: Iterator[Any]) -> None:
        self.document, self.text, self.events = document, text, events
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.count = 0

    def fail(self, event: Any, problem: str) -> UserError:
        return UserError(f"{self.document.name}, line {event.start_mark.line + 1}: {problem}")

    def build(self, event: Any, place: tuple[str | int, ...]) -> Any:
        before = self.count
        self.count += 1
        if len(place) > limits.NESTING or self.count > MOST_VALUES:
            raise self.fail(event, f"past the limit of {limits.NESTING} levels or {MOST_VALUES:,} values.")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.fail(event, f"no anchor &{event.anchor} comes before this alias.")
            value, size = self.anchors[str(event.anchor)]
            self.count += size
            return value
        if isinstance(event, yaml.ScalarEvent):
            value = self.scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.build(item, (*place, i)) for i, item in enumerate(self.children())]
        else:
            value = self.mapping(place)
        if event.anchor:
            self.anchors[event.anchor] = value, self.count - before
        return value

    def scalar(self, event: Any) -> str:
        if not event.style and " " in event.value and CUT_BY_HASH.match(self.text, event.end_mark.index):
            raise self.fail(event, "YAML reads the rest from # on as a comment. Put the text in quotes.")
        return str(event.value)

    def lacks_colon(self, key: Any) -> bool:
        return not COLON.match(self.text, key.end_mark.index)

    def children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def mapping(self, place: tuple[str | int, ...]) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for event in self.children():
            line = event.start_mark.line + 1
            if not isinstance(event, yaml.ScalarEvent):
                raise self.fail(event, "a key must be plain text. Quote text that starts with a brace.")
            key, given = event.value, next(self.events)
            if key in own:
                raise self.fail(event, f"the key {key!r} is given twice. Remove one.")
            if any(own.values()) and self.lacks_colon(event):
                raise self.fail(
                    event, f"a comma makes {brief(key)} a key of its own. Put the text in quotes."
                )
            self.document.lines[*place, key] = line
            empty = (
                isinstance(given, yaml.ScalarEvent) and not given.style and given.value in ("", "~", "null")
            )
            own[key] = None if empty else self.build(given, (*place, key))
        return own.pop("<<") | own if isinstance(own.get("<<"), dict) else own
