"""Read YAML so that every scalar stays the string that was typed, and keep the line of every key."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from yaml.composer import Composer

from judgetrial.common import limits
from judgetrial.common.errors import UserError, brief
from judgetrial.common.files import read_text

MOST_VALUES = 500_000
_PAST_LIMIT = f"past the limit of {limits.NESTING} levels or {MOST_VALUES:,} values."
_NULL_TAG = "tag:yaml.org,2002:null"
_JSON_TAG = "!json"
_JSON_LITERAL = re.compile(r"true|True|false|False|null|-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_COMMENT_WITHOUT_SPACE = re.compile(r" #\S")
_COLON = re.compile(r"\s*:")

# The keys and list positions that lead to a value.
Place = tuple[str | int, ...]
# A mistake in a settings file: where it is, and what to tell the user.
Problem = tuple[Place, str]


@dataclass
class Document:
    """The content of a YAML file, what messages call the file, and the line of each key."""

    name: str
    value: Any = None
    lines: dict[Place, int] = field(default_factory=dict)


def read_yaml(path: Path, name: str) -> Document:
    """Read a YAML file of settings. `name` is what messages call it."""
    text = read_text(path, name, limit=limits.SETTINGS_BYTES)
    loader = _Loader(text, name)
    document = Document(name, lines=loader.lines)
    try:
        while loader.check_data():  # type: ignore[no-untyped-call]
            value = loader.get_data()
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


def _json_literal(loader: Any, node: yaml.ScalarNode) -> Any:
    return json.loads(node.value.lower())


def _is_sent_as_json(place: Place) -> bool:
    """Whether a place lies in a judge's `extra_body`, where a number must reach the server as a number."""
    match place:
        case ("judges", _, "extra_body", _, *_):
            return True
    return False


class _Loader(Composer, yaml.CSafeLoader):
    """PyYAML's safe loader with no types but text, and with checks for what YAML lets pass silently.

    The composer is the Python one, which can be stopped at the limit of nesting.
    """

    yaml_implicit_resolvers = {"<": [("tag:yaml.org,2002:merge", re.compile("<<$"))]}
    yaml_constructors = {_NULL_TAG: yaml.CSafeLoader.construct_yaml_null, _JSON_TAG: _json_literal}

    def __init__(self, text: str, name: str) -> None:
        yaml.CSafeLoader.__init__(self, text)
        Composer.__init__(self)
        self.text, self.name = text, name
        self.lines: dict[Place, int] = {}
        self.depth = self.values = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        """Compose one node, within the limit of nesting."""
        event = self.peek_event()
        if self.depth > limits.NESTING:
            raise self._mistake(event, _PAST_LIMIT)
        if isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent) and event.anchor:
            # YAML lets an anchor be defined again, which PyYAML would refuse.
            self.anchors.pop(event.anchor, None)
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def construct_document(self, node: yaml.Node) -> Any:
        """Check a composed document, then build its value."""
        self._check(node, ())
        return super().construct_document(node)

    def _check(self, node: yaml.Node, place: Place) -> None:
        """Check a node and all below it. An alias counts as often as it is used."""
        self.values += 1
        if len(place) > limits.NESTING or self.values > MOST_VALUES:
            raise self._mistake(node, _PAST_LIMIT)
        if isinstance(node, yaml.MappingNode):
            self._check_mapping(node, place)
        elif isinstance(node, yaml.SequenceNode):
            for position, item in enumerate(node.value):
                self._check(item, (*place, position))
        elif _is_sent_as_json(place) and _is_plain(node) and _JSON_LITERAL.fullmatch(node.value):
            node.tag = _JSON_TAG
        elif _is_plain(node) and " " in node.value and self._precedes(node, _COMMENT_WITHOUT_SPACE):
            # As in `Is ticket #3 closed?`
            raise self._mistake(node, "YAML reads the rest from # on as a comment. Put the text in quotes.")

    def _check_mapping(self, node: yaml.MappingNode, place: Place) -> None:
        """Check a mapping's keys, note their lines, and mark its empty values as null."""
        keys: set[str] = set()
        after_a_value = False
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._mistake(key, "a key must be plain text. Quote text that starts with a brace.")
            if key.value in keys:
                raise self._mistake(key, f"the key {key.value!r} is given twice. Remove one.")
            if after_a_value and not self._precedes(key, _COLON):
                # As in `{a: Charges, refunds}`
                raise self._mistake(
                    key, f"a comma makes {brief(key.value)} a key of its own. Put the text in quotes."
                )
            keys.add(key.value)
            self.lines[*place, key.value] = key.start_mark.line + 1
            if _is_plain(value) and value.value in ("", "~", "null"):
                value.tag = _NULL_TAG
            elif value.value:
                after_a_value = True
            self._check(value, (*place, key.value))

    def _precedes(self, node: yaml.Node, pattern: re.Pattern[str]) -> bool:
        return pattern.match(self.text, node.end_mark.index) is not None

    def _mistake(self, at: Any, problem: str) -> UserError:
        return UserError(f"{self.name}, line {at.start_mark.line + 1}: {problem}")


def _is_plain(node: yaml.Node) -> bool:
    """Whether a node is a scalar that was typed without quotes."""
    return isinstance(node, yaml.ScalarNode) and not node.style
