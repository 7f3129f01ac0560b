"""A case's options and its gold label."""

from collections.abc import Collection, Mapping
from string import ascii_uppercase
from typing import Any

from judgetrial.common import limits
from judgetrial.common.errors import UserError
from judgetrial.common.records import Shape
from judgetrial.inputs.cases.columns import Cells
from judgetrial.inputs.literals import as_container
from judgetrial.inputs.values import as_label, as_text, as_yes_no, fold
from judgetrial.settings.questions import OptionColumns, Question

Options = dict[str, str]
LETTERS = [*ascii_uppercase, *(a + b for a in ascii_uppercase for b in ascii_uppercase)]
# What data sets call an option's label and its text.
LABEL_AND_TEXT = [("label", "text"), ("key", "value")]


class OptionReader:
    """Reads one question's options from each row, in one language."""

    def __init__(self, cells: Cells, setting: OptionColumns, language: str | None) -> None:
        given = setting.columns
        if isinstance(given, str):
            names = {"": given}
        elif isinstance(given, list):
            names = {column: column for column in given}
        else:
            names = given
        self.cells, self.packed = cells, isinstance(given, str)
        self.columns = {label: cells.in_language(name, language, "options") for label, name in names.items()}

    def read(self, i: int) -> Options:
        """Read the options of row `i`, as the text of each label."""
        if self.packed:
            if (options := self.cells.get(i, self.columns[""], unpacked_options)) is None:
                return {}
        else:
            cells = {label: self.cells.get(i, column, _verbatim) for label, column in self.columns.items()}
            options = {label: text for label, text in cells.items() if text}
        if not 2 <= len(options) <= limits.OPTIONS:
            self.cells.note(i, f"has {len(options)} options, and a choice needs 2 to {limits.OPTIONS}")
        return options

    def order(self, i: int) -> list[str]:
        """List the labels of row `i` as the file orders them. An empty option keeps its place."""
        if self.packed:
            return list(self.cells.get(i, self.columns[""], _by_label) or ())
        return list(self.columns)


def _verbatim(cell: Any) -> str:
    """Give an option's text as it was typed, padding included."""
    return cell if isinstance(cell, str) and cell.strip() else as_text(cell)


def unpacked_options(cell: Any) -> Options:
    """Read the text of each option from the one cell that holds them all."""
    return {label: _verbatim(text) for label, text in _by_label(cell).items() if text is not None}


def _by_label(cell: Any) -> dict[str, Any]:
    """Key the options in one cell by their labels. Those of a plain list are A, B, C and so on."""
    given = as_container(cell)
    if not isinstance(given, list | dict):
        raise ValueError("is neither a list of options nor an object of labels and texts")
    labels, texts = _labels_and_texts(given)
    if len(texts) > limits.OPTIONS:
        raise ValueError(f"holds {len(texts):,} options, past the limit of {limits.OPTIONS}")
    if len(labels) != len(texts) or len(set(labels)) != len(texts):
        raise ValueError(f"needs a different label for each of its {len(texts)} options")
    return dict(zip(labels, texts, strict=True))


def _labels_and_texts(given: list[Any] | dict[str, Any]) -> tuple[list[str], list[Any]]:
    """Split a mapping, two parallel lists, a list of objects or a list of texts into labels and texts."""
    for label, text in LABEL_AND_TEXT:
        if isinstance(given, dict):
            if isinstance(given.get(label), list) and isinstance(given.get(text), list):
                return [as_text(each) for each in given[label]], given[text]
        elif all(isinstance(item, dict) and item.keys() == {label, text} for item in given):
            return [as_text(item[label]) for item in given], [item[text] for item in given]
    if isinstance(given, dict):
        return list(given), list(given.values())
    return LETTERS[: len(given)], given


def check_listed_options(name: str, question: Question, cells: Cells, seen: Collection[str]) -> list[str]:
    """Guard against a list of options that was meant as a list of columns, whose text no judge would see.

    Refuses it where the columns are spelled exactly so. Returns a note for the user where they are only alike.
    """
    if not isinstance(question.options, list):
        return []
    columns = [cells.table.find_column(label) for label in question.options]
    if not all(columns) or all(column in seen for column in columns):
        return []
    problem = (
        f"questions.{name}.options: each of these is also a column of {cells.table.name}. "
        "Write `options: {columns: [...]}` for per-case options, or `label: description` for fixed ones."
    )
    if columns == question.options:
        raise UserError(problem)
    return [problem]


def labels_with_text(text: str, descriptions: Mapping[str, Any]) -> list[str]:
    """List the labels of the options that have this text, apart from case, padding and Unicode form."""
    folded = fold(text)
    return [label for label, about in descriptions.items() if about and fold(str(about)) == folded]


def read_label(cell: Any, shape: Shape, descriptions: Mapping[str, Any] | None = None) -> str | None:
    """Read a cell as a question's label, which it may give by name or by the option's whole text."""
    if shape.type == "noul":
        return as_yes_no(cell)
    try:
        return as_label(cell, shape.labels)
    except ValueError:
        text = fold(as_text(cell))
        meant = labels_with_text(text, descriptions or {})
        # A number could as well be a position, counted from a base that nobody stated.
        if len(meant) != 1 or text.isdigit():
            raise
        return meant[0]
