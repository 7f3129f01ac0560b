"""From the names in a study file to a table's columns and cells."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from string import Formatter
from typing import Any, TypeVar

from judgetrial.common.errors import UserError, brief, refuse
from judgetrial.inputs.tables.nested import splits
from judgetrial.inputs.tables.read import Table
from judgetrial.inputs.values import as_text

T = TypeVar("T")


@dataclass
class Cells:
    """Reads a table's cells, and gathers every problem so that all are reported together."""

    table: Table
    problems: list[str] = field(default_factory=list)

    def note(self, i: int, problem: str) -> None:
        """Record a problem with row `i`."""
        self.problems.append(f"{self.table.places[i]}: {problem}")

    def get(self, i: int, column: str | None, parse: Callable[[Any], T | None]) -> T | None:
        """Parse the cell of row `i` in a column. Gives None if there is no column, or if it notes a problem."""
        if column is None:
            return None
        try:
            return parse(self.table.cells[column][i])
        except ValueError as error:
            self.problems.append(f"{self.table.places[i]}, column {column!r}: {error}")
            return None

    def text(self, i: int, column: str | None) -> str:
        """Read the cell of row `i` in a column as text without padding."""
        return self.get(i, column, as_text) or ""

    def texts(self, column: str, rows: Iterable[int]) -> list[str]:
        """Read the cells of these rows in a column as text without padding."""
        cells = self.table.cells[column]
        return [cell.strip() if type(cell := cells[i]) is str else self.text(i, column) for i in rows]

    def once_per_value(self, columns: Collection[str], read: Callable[[int], T]) -> Callable[[int], T]:
        """Make `read`, which looks only at these columns of a row, run once for all rows that are alike in them."""
        first_alike = self.table.first_alike(columns)
        known: dict[int, T] = {}

        def read_once(i: int) -> T:
            if (value := known.get(first_alike[i])) is None:
                value = read(i)
                # A bad cell is reported in every row that has it.
                if not self.problems:
                    known[first_alike[i]] = value
            return value

        return read_once

    def optional(self, wanted: str | None, setting: str) -> str | None:
        """Find the column that a setting names, if the setting is given."""
        return None if wanted is None else self.table.column(wanted, setting)

    def in_language(self, wanted: str, language: str | None, setting: str) -> str:
        """Find a column in one language: `wanted_LANGUAGE` if there is one, else `wanted`."""
        return (language and self._translated(wanted, language)) or self.table.column(wanted, setting)

    def in_all_languages(self, wanted: str, languages: Iterable[str], setting: str) -> list[str]:
        """Find a column and all its translations. At least one must exist."""
        columns = [self.table.find(wanted), *(self._translated(wanted, language) for language in languages)]
        return [column for column in columns if column] or [self.table.column(wanted, setting)]

    def _translated(self, wanted: str, language: str) -> str | None:
        """Find `wanted_LANGUAGE`. In joined files, the translation of `outer.inner` is `outer_LANGUAGE.inner`."""
        names = [f"{wanted}_{language}", *(f"{outer}_{language}.{inner}" for outer, inner in splits(wanted))]
        return next(filter(None, map(self.table.find, names)), None)

    def ids(self, template: str, setting: str, rows: Sequence[int] | None = None) -> list[str]:
        """Read the id of each of `rows`, or of every row, from one column or from a template over several."""
        rows = self.table.row_indexes if rows is None else rows
        if "{" not in template or self.table.find(template):
            return self.texts(self.table.column(template, setting), rows)
        try:
            parts = [
                (before, name and (name if name == "_row" else self.table.column(name, setting)), spec or "")
                for before, name, spec, _ in Formatter().parse(template)
            ]
        except ValueError as error:
            raise UserError(f"`{setting}: {template}` is not a template: {error}.") from None
        if not all(re.fullmatch(r"(0\d\d?d)?", spec) for *_, spec in parts):
            raise UserError(f"`{setting}: {template}`: only padding such as :04d may follow a name.")

        def fill_in(i: int) -> str:
            pieces = []
            for before, name, spec in parts:
                value = str(i) if name == "_row" else self.text(i, name or None)
                pieces += [before, value.zfill(int(spec.removesuffix("d") or 0))]
            return "".join(pieces)

        return list(map(fill_in, rows))

    def unique(
        self, keys: Iterable[str], rows: Sequence[int] | None = None, what: str = "id"
    ) -> dict[str, int]:
        """Map the key of each of `rows`, or of every row, to that row. Notes keys that are empty or repeated."""
        row_of: dict[str, int] = {}
        for key, i in zip(keys, self.table.row_indexes if rows is None else rows, strict=True):
            if not key:
                self.note(i, f"the {what} is empty")
            elif row_of.setdefault(key, i) != i:
                self.note(i, f"the {what} {brief(key)} is also that of {self.table.places[row_of[key]]}")
        return row_of

    def finish(self) -> None:
        """Refuse the table if any problem was noted."""
        refuse(
            f"{self.table.name} has problems:", list(dict.fromkeys(self.problems)), "Mend them and run again."
        )


def names_in(settings: Any) -> set[str]:
    """Collect the column names in some settings, those inside templates included."""
    if isinstance(settings, str):
        return {settings, *re.findall(r"{([^{}:]+)", settings)}
    if isinstance(settings, dict):
        settings = list(settings.values())
    if isinstance(settings, list):
        return set().union(*map(names_in, settings))
    return set()
