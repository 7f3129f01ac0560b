"""The one shape that every reader gives a table, and the settings that guide the readers."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeVar

from judgetrial.common import limits
from judgetrial.common.errors import UserError, brief, suggest
from judgetrial.inputs.tables.nested import paths_in, splits, value_at
from judgetrial.inputs.values import fold

T = TypeVar("T")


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


class OnDemand(Sequence[T]):
    """A column whose cells are made when they are looked up, each from the item in its place."""

    def __init__(self, make: Callable[[Any], T], items: Sequence[Any]) -> None:
        self.make, self.items = make, items

    def __getitem__(self, row: int) -> T:  # type: ignore[override]
        return self.make(self.items[row])

    def __len__(self) -> int:
        return len(self.items)


def numbered(unit: str, numbers: Sequence[int]) -> Sequence[str]:
    """Name rows for messages, such as "row 7" or "line 7"."""
    return OnDemand(lambda number: f"{unit} {number}", numbers)


def by_column(rows: Sequence[Mapping[str, Any]], columns: Iterable[str]) -> dict[str, Sequence[Any]]:
    """Turn rows into the cells of each column. A row that lacks a column gets an empty cell."""
    return {column: [row.get(column) for row in rows] for column in columns}


@dataclass
class Table:
    """A file's cells, by column. Several readers may share one, so none of them changes a cell."""

    name: str
    """What messages call the file."""
    cells: dict[str, Sequence[Any]]
    """By column, and by each dotted path that `find` has found."""
    places: Sequence[str]
    """Each row as the user would find it: "row 7", "line 7" or "item 7"."""
    columns: list[str] = field(init=False)
    class_names: dict[str, list[str]] = field(default_factory=dict, kw_only=True)
    """For a column of class numbers, the name of each class, where the file records them."""
    made_from: dict[str, str] = field(default_factory=dict, kw_only=True)
    """For a column that a reader added, the file's column that holds the same values."""
    is_one_of_several: bool = field(default=False, kw_only=True)
    """Whether the file may hold other tables, as a workbook does."""

    def __post_init__(self) -> None:
        self.columns = list(self.cells)

    @property
    def row_indexes(self) -> range:
        """The index of each row, from 0."""
        return range(len(self.places))

    @property
    def rows(self) -> list[dict[str, Any]]:
        """A copy of the table, with a dict for each row."""
        return [{column: self.cells[column][i] for column in self.columns} for i in self.row_indexes]

    def with_columns(self, added: Mapping[str, Sequence[Any]]) -> "Table":
        """Make a table that has these columns too."""
        cells = {column: self.cells[column] for column in self.columns} | dict(added)
        return Table(self.name, cells, self.places, class_names=self.class_names, made_from=self.made_from)

    def first_alike(self, columns: Collection[str]) -> list[int]:
        """For each row, give the index of the first row that has the same cells in these columns."""
        if not columns:
            return [0] * len(self.places)
        # Unlike ==, repr tells 1 from True, and a cell may be a list, which has no hash.
        comparable = (
            [cell if type(cell) is str else (repr(cell),) for cell in self.cells[column]]
            for column in columns
        )
        first: dict[tuple[object, ...], int] = {}
        return list(map(first.setdefault, zip(*comparable, strict=True), self.row_indexes))

    def find(self, wanted: str) -> str | None:
        """Find a column, or a dotted path into one. Returns the key of its cells."""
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
        cells = ((column, cell) for column in self.columns for cell in islice(self.cells[column], 100))
        return list(dict.fromkeys(path for column, cell in cells for path in paths_in(cell, column)))

    def _find_nested(self, wanted: str) -> str | None:
        """Collect the value at a dotted path in each row, if any row has one. The others get an empty cell."""
        for head, path in splits(wanted):
            if (outer := self.find_column(head)) is None:
                continue
            values = {}
            for i, cell in enumerate(self.cells[outer]):
                with suppress(LookupError):
                    values[i] = value_at(cell, path)
            if values:
                key = f"{outer}.{path}"
                self.cells[key] = [values.get(i) for i in self.row_indexes]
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
