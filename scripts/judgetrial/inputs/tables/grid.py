"""From rows of text cells to named columns. Delimited text and workbooks share this."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from judgetrial.common import limits
from judgetrial.common.errors import UserError, brief
from judgetrial.inputs.values import fold

# Columns, rows and places, as in a Table.
Parsed = tuple[list[str], list[dict[str, Any]], list[str]]
# A row's number as a spreadsheet shows it, and its cells.
Row = tuple[int, list[str]]

SAMPLE_ROWS = 60
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum|summe|gesamt|average|합계|총계|평균")
_FIGURE = re.compile(r"[-+$€£₩]?[0-9][0-9.,\s]*%?")


class Header(NamedTuple):
    at: int  # position among the rows that hold something
    hits: int  # how many wanted columns it names


def filled_rows(grid: Iterable[list[str]]) -> Iterable[Row]:
    return (row for row in enumerate(grid, 1) if any(map(str.strip, row[1])))


def find_header(rows: Sequence[Row], wanted: frozenset[str], header_row: int | None) -> Header | None:
    """The stated row; else the one that names most wanted columns; else the first below any titles."""

    def header(at: int) -> Header:
        return Header(at, len(wanted.intersection(map(fold, rows[at][1]))))

    if header_row is not None:
        return next((header(at) for at, (number, _) in enumerate(rows) if number == header_row), None)
    if not rows:
        return None
    sample = [cells for _, cells in rows[:SAMPLE_ROWS]]
    by_shape = header(_below_titles(sample))
    by_name = max(map(header, range(len(sample))), key=lambda found: found.hits)
    # One cell further down that happens to spell a column's name is data.
    stray = by_name.hits == 1 and 0 < _filled(sample[by_name.at]) <= _filled(sample[by_shape.at])
    if by_name.hits == 0 or (stray and by_name.at > by_shape.at):
        return by_shape
    # Likewise a title that does: "Text" above "id, text".
    if by_name.hits == by_shape.hits and _filled(sample[by_name.at]) == 1:
        return by_shape
    return by_name


def no_header(name: str, header_row: int | None) -> UserError:
    if header_row is None:
        return UserError(f"{name}: the file is empty.")
    return UserError(f"{name}: `header_row: {header_row}` is an empty row. The first row is 1.")


def too_large(name: str) -> UserError:
    return UserError(f"{name}: unpacks to more than the limit of {limits.FILE_BYTES >> 20:,} MiB. Split it.")


def name_columns(rows: Sequence[Row], problems: list[str]) -> Parsed:
    """Key the rows after the first by the first. Faults are added to `problems`."""
    (header_number, header), body = rows[0], rows[1:]
    names = [cell.replace("\ufeff", "").strip() for cell in header]
    problems.extend(
        f"row {header_number}: {count} columns are named {brief(column)}; rename all but one"
        for column, count in Counter(filter(None, names)).items()
        if count > 1
    )
    if len(names) > 1:
        problems.extend(
            f"row {number}: repeats the header; delete it"
            for number, cells in body
            if cells[1:] == header[1:] and cells[0].lstrip("\ufeff") == header[0]
        )
    if len(body) > 1 and _is_total(body[-1][1], body[-2][1]):
        problems.append(f"row {body[-1][0]}: looks like a total, not a record; delete it")
    for at in [at for at, column in enumerate(names) if not column]:
        values = [cells[at] if at < len(cells) else "" for _, cells in body]
        if any(map(str.strip, values)) and not (at == 0 and _is_row_count(values)):
            names[at] = f"column {column_letters(at)}"
            while names.count(names[at]) > 1:
                names[at] += "'"
    records = [dict(zip(names, cells, strict=False)) for _, cells in body]
    if "" in names:
        for record in records:
            record.pop("", None)
    return list(filter(None, names)), records, [f"row {number}" for number, _ in body]


def column_letters(at: int) -> str:
    """0 is A, 26 is AA."""
    return (column_letters(at // 26 - 1) if at >= 26 else "") + chr(ord("A") + at % 26)


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _below_titles(sample: list[list[str]]) -> int:
    """Titles fill few cells; a header fills about as many as the fuller rows do."""
    counts = [_filled(cells) for cells in sample]
    wide = sorted(count for count in counts if count > 1)
    if not wide:
        return 0
    usual = wide[(len(wide) - 1) * 3 // 4]
    for at, cells in enumerate(sample):
        unnamed_index = counts[at] > 1 and not cells[0].strip()
        if 3 * (counts[at] + unnamed_index) > 2 * usual and counts[at] > 1:
            # In a table of one column, a stray separator does not make a header.
            below = [len(row) > 1 for row in islice(sample, at + 1, None)]
            if 2 * sum(below) <= len(below):
                return 0
            # A row with a figure in it is data, under a header that is too short for it.
            if any(_FIGURE.fullmatch(cell.strip()) for cell in cells):
                return next((above for above in reversed(range(at)) if counts[above] > 1), at)
            return at
    return 0


def _is_total(cells: list[str], above: list[str]) -> bool:
    label, *figures = [fold(cell) for cell in cells if cell.strip()]
    return bool(
        _TOTAL.fullmatch(label)
        and figures
        and all(map(_FIGURE.fullmatch, figures))
        and _filled(cells) < _filled(above)
    )


def _is_row_count(values: list[str]) -> bool:
    """The index that pandas and R write says nothing that the order of the rows does not."""
    return any(
        all(value.strip() == str(number) for number, value in enumerate(values, first)) for first in (0, 1)
    )
