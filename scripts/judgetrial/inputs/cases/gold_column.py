"""One column of gold labels, which may give them by name, by text, by position or in lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from judgetrial.common.errors import brief
from judgetrial.common.records import Shape
from judgetrial.inputs.cases.columns import Cells
from judgetrial.inputs.cases.gold import read_gold
from judgetrial.inputs.cases.options import labels_with_text
from judgetrial.inputs.literals import as_container
from judgetrial.inputs.values import as_count, as_label, as_text, as_yes_no, fold
from judgetrial.settings.questions import Question

FIRST_INDEX = {"index_from_0": 0, "index_from_1": 1}
# What Hugging Face writes for a row without a label.
UNLABELLED = "-1"


@dataclass
class CaseOptions:
    """The answers that one case's gold may name."""

    shape: Shape
    texts: Mapping[str, Any]
    """The text of each label."""
    order: Sequence[str]
    """The labels as the file orders them, those of empty options included."""


@dataclass
class GoldColumn:
    """Reads one question's gold from one column, and remembers how its cells were written."""

    cells: Cells
    column: str
    question: Question
    forms: set[str] = field(default_factory=set)
    """How the cells that have one reading name their option: by `label`, or by `text`."""
    two_readings: list[tuple[int, str]] = field(default_factory=list)
    """The row and the problem of cells that are one option's label and another's text."""
    labels_given: set[str] = field(default_factory=set)

    def votes(self, i: int, options: CaseOptions) -> dict[str, str]:
        """Read row `i` as the label that each person gave, keyed by the column or the place in its list."""
        return self.cells.get(i, self.column, partial(self._votes, i, options)) or {}

    def note_two_readings(self) -> None:
        """Note the cells that have two readings, unless the other cells show that the column holds labels."""
        if self.forms != {"label"}:
            for i, problem in self.two_readings:
                self.cells.note(i, problem)

    @property
    def may_count_from_one(self) -> bool:
        """Whether the column rates by number, against levels that are numbered from 0, and never gives 0."""
        levels = self.question.levels
        counts_from_zero = isinstance(levels, list) and list(self.question.fixed_options) != levels
        has_numbers = "label" in self.forms
        return counts_from_zero and has_numbers and all(float(label) >= 1 for label in self.labels_given)

    def _votes(self, i: int, options: CaseOptions, cell: Any) -> dict[str, str]:
        items = as_container(cell)
        # A label or an option's text may itself look like a list.
        is_option = isinstance(cell, str) and items is not cell and _spells_option(cell, options)
        if is_option or not isinstance(items, list):
            labels = {self.column: self._label(i, cell, options)}
        elif self.question.gold_list == "one_hot":
            labels = {self.column: _marked(items, options)}
        elif self.question.gold_list == "votes":
            labels = {f"{self.column}.{at}": self._label(i, item, options) for at, item in enumerate(items)}
        elif len(items) > 1:
            raise ValueError(
                f"{brief(cell)} holds several values. Give the question `gold_list: votes` if each is one "
                "person's label, or `gold_list: one_hot` if a 1 marks the right option"
            )
        else:
            labels = {self.column: self._label(i, items[0] if items else None, options)}
        votes = {person: label for person, label in labels.items() if label}
        self.labels_given.update(votes.values())
        return votes

    def _label(self, i: int, cell: Any, options: CaseOptions) -> str | None:
        """Read a single value in the way that `gold_as` states, or else as a label or an option's text."""
        text, gold_as = as_text(cell), self.question.gold_as
        if not text:
            return None
        if gold_as in FIRST_INDEX:
            return _at_index(text, FIRST_INDEX[gold_as], options)
        if gold_as == "text":
            return _with_text(text, options)
        if names := self.cells.table.class_names.get(self.column):
            if text == UNLABELLED and text not in options.shape.labels:
                return None
            if text.isdecimal() and int(text) < len(names) and _uses_names(options.shape, names):
                return read_gold(names[int(text)], options.shape)
        if gold_as == "label" or options.shape.type == "noul":
            return read_gold(cell, options.shape)
        return self._label_or_text(i, cell, options)

    def _label_or_text(self, i: int, cell: Any, options: CaseOptions) -> str | None:
        text = as_text(cell)
        try:
            label = read_gold(cell, options.shape, options.texts)
        except ValueError as error:
            if not text.isdecimal():
                raise
            raise ValueError(
                f"{str(error).rstrip('.')} (if it is a position, give the question `gold_as: index_from_0` or "
                "`gold_as: index_from_1`; if it is an option's text, `gold_as: text`)"
            ) from None
        by_text = labels_with_text(text, options.texts)
        if not by_text:
            self.forms.add("label")
        elif label not in by_text:
            problem = (
                f"the gold {brief(text)} in {self.column!r} is a label, and also the text of option "
                f"{by_text[0]!r}. Give the question `gold_as: label` or `gold_as: text`"
            )
            self.two_readings.append((i, problem))
        elif fold(text) != fold(str(label)):
            self.forms.add("text")
        return label


def _spells_option(text: str, options: CaseOptions) -> bool:
    return fold(text) in map(fold, options.shape.labels) or bool(labels_with_text(text, options.texts))


def _uses_names(shape: Shape, names: Sequence[str]) -> bool:
    """Whether a question's labels are a Hugging Face column's class names, and not their numbers."""
    if shape.type == "noul":
        return set(map(fold, names)) in ({"yes", "no"}, {"true", "false"})
    has_numbers = all(str(number) in shape.labels for number in range(len(names)))
    return not has_numbers and not set(map(fold, names)).isdisjoint(map(fold, shape.labels))


def _at_index(text: str, first: int, options: CaseOptions) -> str | None:
    """Find the label at a position among the options, which are counted from `first`."""
    if text == UNLABELLED:
        return None
    index, last = as_count(text), first + len(options.order) - 1
    if index is None or not first <= index <= last:
        raise ValueError(f"{brief(text)} is no position from {first} to {last}. Check `gold_as`")
    return as_label(options.order[index - first], options.shape.labels)


def _with_text(text: str, options: CaseOptions) -> str:
    """Find the label of the one option that has this text. An option without a text goes by its label."""
    texts = {label: about or label for label, about in options.texts.items()}
    exact = [label for label, about in texts.items() if about == text]
    labels = exact or labels_with_text(text, texts)
    if len(labels) != 1:
        raise ValueError(f"{brief(text)} is the text of {len(labels)} options, not of one")
    return labels[0]


def _marked(marks: list[Any], options: CaseOptions) -> str | None:
    """Find the label of the option that a list such as [0, 1, 0] marks."""
    if not marks:
        return None
    marked = [at for at, mark in enumerate(marks) if as_yes_no(mark) == "yes"]
    if len(marks) != len(options.order) or len(marked) != 1:
        raise ValueError(f"{brief(marks)} does not mark exactly one of {len(options.order)} options")
    return as_label(options.order[marked[0]], options.shape.labels)
