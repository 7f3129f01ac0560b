"""Finding a question's answer in a reply's text, by the rule that a judge's `extract` gives for it."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from judgetrial.common.errors import brief
from judgetrial.common.limits import PATTERN_SECONDS
from judgetrial.common.records import Shape
from judgetrial.providers.json_values import dig
from judgetrial.providers.labels import folded, label_meant
from judgetrial.settings.prompts import Extract

Rules = Mapping[str, Extract]
# A limit on the search for JSON, so that a runaway reply is quick to read.
MOST_BRACKETS = 500
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


class NoAnswer(Exception):
    """A rule finds no answer in a reply. The message says why, and follows the rule's name."""


class Word(NamedTuple):
    """What a judge wrote as its answer, and where in the text it starts, if that is known."""

    text: str
    start: int | None


def find_word(written: str, rule: Extract) -> Word:
    """Find the word that a rule points to in a text, or raise `NoAnswer`."""
    if rule.path:
        value = _value_at(written, rule.path)
        word = _last_match(value, rule.pattern).text if rule.pattern else value
        key = re.escape(rule.path.rpartition(".")[2])
        places = [m.start(1) for m in re.finditer(rf'"{key}"\s*:\s*"?({re.escape(word)})', written)]
        # Under a key that is used twice, the other value could be taken for the answer.
        return Word(word, places[0] if len(places) == 1 else None)
    if rule.pattern:
        return _last_match(written, rule.pattern)
    last_line = written.strip().rpartition("\n")[2].strip()
    return Word(last_line, written.rfind(last_line))


def label_of(word: str, rule: Extract, shape: Shape) -> str:
    """The label that a judge's word stands for, or `NoAnswer` if it stands for none."""
    own_word = label_meant(word, Shape("choice", tuple(rule.labels))) if rule.labels else None
    meant = rule.labels[own_word] if own_word else word
    if label := label_meant(meant, shape) or _same_number(meant, shape):
        return label
    raise NoAnswer(f"finds {brief(word, 30)}, which is no label")


def _same_number(word: str, shape: Shape) -> str | None:
    """The label that is the same number as a word, as 7 is for 7.0."""
    if not _NUMBER.fullmatch(bare := folded(word)):
        return None
    numbers = (label for label in shape.labels if _NUMBER.fullmatch(label))
    return next((label for label in numbers if float(label) == float(bare)), None)


def _last_match(written: str, pattern: str) -> Word:
    """The first group that took part in a pattern's last match, or else that whole match."""
    # Unlike `re`, it can be stopped.
    import regex

    try:
        matches = [match for match in regex.finditer(pattern, written, timeout=PATTERN_SECONDS) if match[0]]
    except TimeoutError:
        raise NoAnswer("has a pattern that takes too long") from None
    if not matches:
        raise NoAnswer("matches nothing in the reply")
    last = matches[-1]
    group = next((number for number, text in enumerate(last.groups(), 1) if text), 0)
    return Word(last[group].strip(), last.end(group) - len(last[group].lstrip()))


def _value_at(written: str, path: str) -> str:
    """The text, number or boolean at a path, in the last JSON value of a text that has one there."""
    for value in reversed(list(_json_values(written))):
        for key in path.split("."):
            is_position = isinstance(value, list) and re.fullmatch(r"-?[0-9]+", key)
            value = dig(value, int(key) if is_position else key)
        if isinstance(value, str):
            return value
        if isinstance(value, int | float):
            return json.dumps(value)
    raise NoAnswer(f"finds nothing at {path} in the reply's JSON")


def _json_values(written: str) -> Iterator[Any]:
    """The outermost JSON objects and lists in a text, whatever prose or code fences stand around them."""
    decoder, end = json.JSONDecoder(strict=False), 0
    for bracket in islice(re.finditer(r'\{\s*"|\[', written), MOST_BRACKETS):
        if bracket.start() < end:
            continue
        try:
            value, end = decoder.raw_decode(written, bracket.start())
        except (ValueError, RecursionError):
            continue
        yield value
