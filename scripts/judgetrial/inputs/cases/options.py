"""A case's options and its gold label."""

import json
from collections.abc import Mapping
from string import ascii_uppercase
from typing import Any

from judgetrial.common import limits
from judgetrial.common.errors import UserError
from judgetrial.common.records import Shape
from judgetrial.inputs.cases.columns import Cells
from judgetrial.inputs.values import as_label, as_text, as_yes_no, fold
from judgetrial.settings.questions import OptionColumns, Question

Options = dict[str, str]
LETTERS = [*ascii_uppercase, *(a + b for a in ascii_uppercase for b in ascii_uppercase)]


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
            if (options := self.cells.get(i, self.columns[""], _unpacked)) is None:
                return {}
        else:
            cells = {label: self.cells.get(i, column, _verbatim) for label, column in self.columns.items()}
            options = {label: text for label, text in cells.items() if text}
        if not 2 <= len(options) <= limits.OPTIONS:
            self.cells.note(i, f"has {len(options)} options, and a choice needs 2 to {limits.OPTIONS}")
        return options


def _verbatim(cell: Any) -> str:
    """Give an option's text as it was typed, padding included."""
    return cell if isinstance(cell, str) and cell.strip() else as_text(cell)


def _unpacked(cell: Any) -> Options:
    """Read all options from one cell: a mapping from label to text, or a list, labelled A, B, C and so on."""
    if isinstance(cell, str):
        try:
            cell = json.loads(cell)
        except (ValueError, RecursionError):
            cell = None
    if isinstance(cell, list | dict) and len(cell) > limits.OPTIONS:
        raise ValueError(f"holds {len(cell):,} options, past the limit of {limits.OPTIONS}")
    if isinstance(cell, list):
        cell = dict(zip(LETTERS, cell, strict=False))
    if not isinstance(cell, dict):
        raise ValueError("is neither a JSON object nor a JSON list of options")
    return {label: _verbatim(text) for label, text in cell.items() if text is not None}


def refuse_ambiguous_options(name: str, question: Question, cells: Cells) -> None:
    """Refuse a list of options that could as well be a list of the columns that hold them."""
    if isinstance(question.options, list) and all(cells.table.find(label) for label in question.options):
        raise UserError(
            f"questions.{name}.options: each of these is also a column of {cells.table.name}. "
            "Write `options: {columns: [...]}` for per-case options, or `label: description` for fixed ones."
        )


def read_label(cell: Any, shape: Shape, descriptions: Mapping[str, Any] | None = None) -> str | None:
    """Read a cell as a question's label, which it may give by name or by the option's whole text."""
    if shape.type == "noul":
        return as_yes_no(cell)
    try:
        return as_label(cell, shape.labels)
    except ValueError:
        text = fold(as_text(cell))
        meant = [label for label, about in (descriptions or {}).items() if about and fold(str(about)) == text]
        # A number could as well be a position, counted from a base that nobody stated.
        if len(meant) != 1 or text.isdigit():
            raise
        return meant[0]
