"""Finding the answers that a text states: in JSON among prose, in brackets, or on a line such as "Answer: B."

A wrong reading costs more than a missed one, so whatever is quoted or hedged is not taken as an answer.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from judgetrial.common.records import Shape
from judgetrial.providers.base import Shapes
from judgetrial.providers.labels import folded, label_meant
from judgetrial.providers.thinking import without_thinking

# Words that announce the answer to a lone question, as a JSON key or in prose.
ANSWER_WORDS = (
    "answer",
    "verdict",
    "decision",
    "label",
    "choice",
    "result",
    "rating",
    "score",
    "정답",
    "답변",
)
ANSWER_KEYS = {*ANSWER_WORDS, "final answer", "final verdict", "value"}
WRAPPER_KEYS = ANSWER_KEYS | {"answers", "results", "response", "output", "properties", "arguments"}
# Limits on the search, so that a runaway reply is quick to read.
MOST_BRACES, MOST_DEPTH, SENTENCE_CHARS = 500, 6, 200

_REPORTED = re.compile(
    r"\b(?:says?|said|claim(?:s|ed)|states|stated|wr(?:ites|ote)|reads|contains|includes|ends with|asks|asked"
    r"|quot\w+|tells|told|wants|instructs|gave|example|such as|like|if|unless|whether|either|would|could"
    r"|might|not|never|cannot)\b|n't\b",
    re.IGNORECASE,
)
_CONCLUDES = re.compile(r"\b(?:so|therefore|thus|hence|I(?: would|'d) say)\b", re.IGNORECASE)
_TAKEN_BACK = re.compile(
    r"(?:^|[.!?\n])\W{0,9}(?:or|and (?:yes|no)|but|however|wait|actually|no,|perhaps|maybe|correction|if not)(?!\w)"
    r"|\b(?:second thought|(?:that|this|which) (?:is|was|would be) (?:wrong|incorrect)|I disagree)\b"
    r"|\A[^\w\n.]*(?:if|unless|wrongly|is (?:wrong|incorrect|not)|would|means)\b|\A[^\w\n.]*\?",
    re.IGNORECASE,
)
_UNDECIDED = re.compile(
    r"\b(?:cannot|can't|unable to|impossible to) (?:tell|say|decide|determine|assess|judge|answer)\b"
    r"|\b(?:not sure|unsure)\b",
    re.IGNORECASE,
)
_BRACKETED = re.compile(
    r"\[\[([^\[\]\n]+)\]\]|\\boxed\{(?:\\text\{)?([^{}\n]+)\}+|<(?:answer|verdict)>([^<]+)</(?:answer|verdict)>"
)
# An object as Python or JavaScript would write it, with nothing nested in it.
_SCALAR = r"""(?:"[^"\n]*"|'[^'\n]*'|[\w.-]+)"""
_PAIR = re.compile(rf"({_SCALAR})\s*:\s*({_SCALAR})")
_LOOSE_OBJECT = re.compile(rf"\{{\s*(?:{_SCALAR}\s*:\s*{_SCALAR}\s*(?:,\s*|(?=\}})))+\}}")


class Statement(NamedTuple):
    """One place where a text answers a question. `label` is None if what it gives there is no one label."""

    question: str
    label: str | None
    start: int
    end: int


class _Members(list[tuple[str, Any]]):
    """A JSON object's keys and values, with any key that it repeats."""


_DECODER = json.JSONDecoder(object_pairs_hook=_Members, strict=False)


def stated_answers(written: str, shapes: Shapes) -> dict[str, str]:
    """The label of each question that a text answers beyond doubt, outside its thinking."""
    text = without_thinking(written).strip()
    labels: dict[str, set[str | None]] = defaultdict(set)
    for statement in _own_statements(text, shapes):
        is_firm = not _TAKEN_BACK.search(text[statement.end : statement.end + SENTENCE_CHARS])
        labels[statement.question].add(statement.label if is_firm else None)
    if _UNDECIDED.search(_split_objects(text)[1]):
        return {}
    return {name: label for name, given in labels.items() if len(given) == 1 and (label := given.pop())}


def is_contradicted(written: str, labels: dict[str, str], shapes: Shapes) -> bool:
    """Whether a text also states another answer than these, or has nothing but thinking."""
    text = without_thinking(written).strip()
    return not text or any(
        statement.label not in (None, labels.get(statement.question, statement.label))
        for statement in _own_statements(text, shapes)
    )


def _own_statements(text: str, shapes: Shapes) -> list[Statement]:
    """The statements that a text makes itself, from its last "final answer" on if it has one."""
    objects, prose = _split_objects(text)
    statements = [
        Statement(name, label, start, end)
        for members, start, end in objects
        for name, label in _object_answers(members, shapes, MOST_DEPTH)
    ]
    if not prose.strip("\0"):
        # The usual reply is one object, which leaves no prose to search.
        return statements
    for name, shape in shapes.items():
        statements += _announced(prose, name, shape, is_alone=len(shapes) == 1)
        if len(shapes) == 1:
            statements += _unannounced(prose, name, shape)
    own = [statement for statement in statements if not _is_quoted(prose, statement)]
    finals = [
        s.start for s in own if s.label and re.match(r"(?i)\W*(?:my |the )?final ", prose[s.start : s.end])
    ]
    return [s for s in own if len(shapes) > 1 or s.start >= max(finals, default=0)]


def _is_quoted(prose: str, statement: Statement) -> bool:
    """Whether a statement stands in quotation marks, or in a sentence that reports, supposes or denies it."""
    before = prose[max(0, statement.start - SENTENCE_CHARS) : statement.start]
    line = before.rpartition("\n")[2]
    if line.lstrip().startswith(">") or line.count('"') % 2 or line.count("“") > line.count("”"):
        return True
    # A line that ends in a colon, or in a word such as "says", introduces the next.
    introduction = re.sub(r"(:|says|said|writes|wrote|reads)\s*(?:```\w*\s*)?\Z", r"\1", before)
    sentence = re.split(r"[.!?]\s|\n", introduction)[-1]
    return bool(_REPORTED.search(_CONCLUDES.split(sentence)[-1]))


def _split_objects(text: str) -> tuple[list[tuple[_Members, int, int]], str]:
    """The outermost JSON objects in a text with their start and end, and the text with them blanked out."""
    objects, prose, end = [], [], 0
    for count, brace in enumerate(islice(re.finditer(r"\{", text), MOST_BRACES), 1):
        if count == MOST_BRACES:
            return [], ""
        if (start := brace.start()) < end:
            continue
        prose_start = end
        try:
            members, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            if not (loose := _LOOSE_OBJECT.match(text, start)):
                continue
            members, end = _Members(_PAIR.findall(loose[0])), loose.end()
        objects.append((members, start, end))
        prose += [text[prose_start:start], "\0" * (end - start)]
    return objects, "".join(prose) + text[end:]


def _object_answers(members: _Members, shapes: Shapes, depth: int) -> Iterator[tuple[str, str | None]]:
    """Each question and label in a JSON object, or in one that it merely wraps."""
    if depth == 0:
        return
    names = {folded(name): name for name in shapes}
    keyed = [(key if key in shapes else names.get(folded(key)), value) for key, value in members]
    answers = [(name, value) for name, value in keyed if name]
    if not answers and len(shapes) == 1:
        [name] = shapes
        generic = [value for key, value in members if folded(key) in ANSWER_KEYS]
        answers = [(name, value) for value in generic if not isinstance(value, _Members)]
    for name, value in answers:
        if isinstance(value, _Members):
            yield from _object_answers(value, {name: shapes[name]}, depth - 1)
        else:
            is_wrapped = isinstance(value, list) and len(value) == 1
            yield name, label_meant(value[0] if is_wrapped else value, shapes[name])
    for key, value in members:
        is_wrapper = len(members) == 1 or folded(key) in WRAPPER_KEYS
        if is_wrapper and isinstance(value, _Members) and not _REPORTED.search(key):
            yield from _object_answers(value, shapes, depth - 1)


def _announced(prose: str, name: str, shape: Shape, *, is_alone: bool) -> Iterator[Statement]:
    """The statements that follow a question's name or a word such as "Answer", to the end of their line."""
    words = "|".join([re.escape(name), *ANSWER_WORDS] if is_alone else [re.escape(name)])
    announcement = re.compile(
        r"(?:^[ \t#*_\d.)-]{0,9}|(?<=[.!] )[*_]{0,2}|\b(?:so|therefore|thus|hence),? |\b(?=my ))"
        rf"(?:(?:my|the) )?(?:(?:final|correct|best) )?(?:{words})[*_` ]{{0,4}}(?:[:=]|\bis\b:?)[\s*_]{{0,9}}(.*)",
        re.IGNORECASE | re.MULTILINE,
    )
    for match in announcement.finditer(prose):
        if label := label_meant(match[1], shape):
            yield Statement(name, label, match.start(), match.end())
        elif opening := _opening_label(match[1], shape):
            yield Statement(name, opening[0], match.start(), match.start(1) + opening[1])
        elif _labels_named(match[1], shape) and not _BRACKETED.search(match[1]):
            yield Statement(name, None, match.start(), match.end())


def _unannounced(prose: str, name: str, shape: Shape) -> Iterator[Statement]:
    """The statements about a lone question that are bracketed, alone on a line, or an opening "Yes, …"."""
    for match in _BRACKETED.finditer(prose):
        inside = next(filter(None, match.groups()))
        yield Statement(name, label_meant(inside, shape), match.start(), match.end())
    lines = [line for line in re.finditer(r".+", prose) if not line[0].startswith("```")]
    for line in lines[:1] + lines[-1:]:
        if label := label_meant(line[0].lstrip("# "), shape):
            yield Statement(name, label, line.start(), line.end())
    if lines and shape.type == "noul" and (opening := _opening_label(lines[0][0], shape)):
        yield Statement(name, opening[0], lines[0].start(), lines[0].start() + opening[1])


def _opening_label(line: str, shape: Shape) -> tuple[str, int] | None:
    """The label that opens a line before an explanation, and where it ends. None if another label follows."""
    pause = re.search(r"[.,!)][*_]{0,2}\s|\s(?:[-–—]\s|\(|because\b)", line)
    label = label_meant(line[: pause.start()], shape) if pause else None
    if pause and label and _labels_named(line[pause.start() :], shape) <= {label}:
        return label, pause.start()
    return None


def _labels_named(text: str, shape: Shape) -> set[str]:
    """The labels that stand in a text as whole words."""
    if shape.type == "noul":
        # "No damage" is no answer, and "no." is one.
        words = re.findall(r"\b(?:yes|true|false|no(?! (?!or\b|and\b)\w))\b", text, re.IGNORECASE)
        return {label for word in words if (label := label_meant(word, shape))}
    return {label for label in shape.labels if re.search(rf"(?<!\w){re.escape(label)}(?!\w)", text)}
