"""The one shape that every reader gives a table, and the settings that guide the readers."""

from dataclasses import dataclass
from typing import Any

from judgetrial.common import limits
from judgetrial.common.errors import UserError, brief, suggest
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
    header_row: int | None
    totals: bool | None


@dataclass
class Table:
    """A file's rows, keyed by its columns."""

    name: str  # what messages call the file
    columns: list[str]
    rows: list[dict[str, Any]]  # every row has every column
    places: list[str]  # each row as the user would find it: "row 7", "line 7" or "item 7"

    def find(self, wanted: str) -> str | None:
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
                + suggest(wanted, self.columns)
            )
        return column


def too_large(name: str) -> UserError:
    """Make the error for a compressed file that is past the size limit once unpacked."""
    return UserError(f"{name}: unpacks to more than the limit of {limits.FILE_BYTES >> 20:,} MiB. Split it.")
