"""The one shape that every reader gives a table, and the settings that guide the readers."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from judgetrial.common import limits
from judgetrial.common.errors import UserError, brief, suggest
from judgetrial.inputs.tables.nested import paths_in, splits, value_at
from judgetrial.inputs.values import fold


@dataclass(frozen=True)
class ReadOptions:
    """What is known about a file before it is read. None leaves a setting to the reader."""

    name: str
    """What messages call the file."""
    wanted: frozenset[str]
    """The folded names of the columns that the study expects."""
    delimiter: str | None
    quoting: bool | None
    sheet: str | None
    records: str | None
    header_row: int | None
    totals: bool | None


@dataclass
class Table:
    """A file's rows, keyed by its columns."""

    name: str  # what messages call the file
    columns: list[str]
    rows: list[dict[str, Any]]  # every row has every column
    places: list[str]  # each row as the user would find it: "row 7", "line 7" or "item 7"
    class_names: dict[str, list[str]] = field(default_factory=dict, kw_only=True)
    """For a column of class numbers, the name of each class, where the file records them."""
    made_from: dict[str, str] = field(default_factory=dict, kw_only=True)
    """For a column that a reader added, the file's column that holds the same values."""

    def find(self, wanted: str) -> str | None:
        """Find a column, or a dotted path into one. Returns the key under which every row then has its value."""
        return self.find_column(wanted) or self._find_nested(wanted)

    def overlap(self, one: str, other: str) -> bool:
        """Whether two keys that `find` gave are the same, or one is a path into the other."""
        return one == other or self._is_inside(one, other) or self._is_inside(other, one)

    def _is_inside(self, inner: str, outer: str) -> bool:
        if inner in self.made_from:
            return self.overlap(self.made_from[inner], outer)
        return inner not in self.columns and f"{fold(inner)}.".startswith(f"{fold(outer)}.")

    def nested_paths(self) -> list[str]:
        """List the dotted paths into the objects of the first rows."""
        cells = ((column, row.get(column)) for row in self.rows[:100] for column in self.columns)
        return list(dict.fromkeys(path for column, cell in cells for path in paths_in(cell, column)))

    def _find_nested(self, wanted: str) -> str | None:
        """Copy the value at a dotted path into each row, if any row has one. The others get an empty cell."""
        for head, path in splits(wanted):
            if (outer := self.find_column(head)) is None:
                continue
            values = {}
            for i, row in enumerate(self.rows):
                with suppress(LookupError):
                    values[i] = value_at(row[outer], path)
            if values:
                key = f"{outer}.{path}"
                for i, row in enumerate(self.rows):
                    row[key] = values.get(i)
                return key
        return None

    def find_column(self, wanted: str) -> str | None:
        """Find a column by its exact name, or else apart from case, padding and Unicode form."""
        if wanted in self.columns:
            return wanted
        key = fold(wanted)
        matches = [column for column in self.columns if fold(column) == key]
        if len(matches) > 1:
            raise UserError(
                f"{self.name}: {brief(wanted)} could be the column {' or '.join(map(brief, matches))}. "
                "Spell it exactly, or rename one of them."
            )
        return matches[0] if matches else None

    def column(self, wanted: str, setting: str) -> str:
        """Find a column that the study's `setting` cannot do without, or refuse the table."""
        column = self.find(wanted)
        if column is None:
            raise UserError(
                f"{self.name}: no column {brief(wanted)}, which `{setting}` asks for. "
                + suggest(wanted, [*self.columns, *self.nested_paths()])
            )
        return column


def too_large(name: str) -> UserError:
    """Make the error for a compressed file that is past the size limit once unpacked."""
    return UserError(f"{name}: unpacks to more than the limit of {limits.FILE_BYTES >> 20:,} MiB. Split it.")
