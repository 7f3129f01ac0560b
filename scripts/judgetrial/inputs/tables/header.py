"""Find the header among the first rows of a sheet or of delimited text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from judgetrial.common.errors import UserError
from judgetrial.inputs.tables.table import ReadOptions
from judgetrial.inputs.values import fold

# A row's number as a spreadsheet shows it, and its cells.
Row = tuple[int, list[str]]

SAMPLE_ROWS = 60
FIGURE = re.compile(r"[-+$€£₩]?[0-9][0-9.,\s]*%?")


class Header(NamedTuple):
    """A row that is taken as the header."""

    position: int  # among the rows that hold something
    number: int  # as a spreadsheet shows it
    cells: list[str]
    wanted: int  # how many of the wanted columns it names


def find_header(rows: Sequence[Row], options: ReadOptions) -> Header | None:
    """Find the header: the stated row, else the one that names most wanted columns, else the first below titles."""

    def header_at(position: int) -> Header:
        number, cells = rows[position]
        return Header(position, number, cells, len(options.wanted.intersection(map(fold, cells))))

    if options.header_row is not None:
        stated = (position for position, (number, _) in enumerate(rows) if number == options.header_row)
        return next(map(header_at, stated), None)
    if not rows:
        return None
    sample = [cells for _, cells in rows[:SAMPLE_ROWS]]
    by_shape = header_at(_below_titles(sample))
    by_name = max(map(header_at, range(len(sample))), key=lambda header: header.wanted)
    # One cell further down that happens to spell a column's name is data.
    is_data = (
        by_name.wanted == 1
        and by_name.position > by_shape.position
        and _filled(by_name.cells) <= _filled(by_shape.cells)
    )
    # Likewise a title that does: "Text" above "id, text".
    is_title = by_name.wanted == by_shape.wanted and _filled(by_name.cells) == 1
    return by_shape if by_name.wanted == 0 or is_data or is_title else by_name


def no_header(options: ReadOptions) -> UserError:
    """Make the error for a file in which `find_header` finds nothing."""
    if options.header_row is None:
        return UserError(f"{options.name}: the file is empty.")
    return UserError(
        f"{options.name}: `header_row: {options.header_row}` is an empty row. The first row is 1."
    )


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _below_titles(sample: list[list[str]]) -> int:
    """Find the first row below any titles, which fill fewer cells than the table's rows do."""
    counts = [_filled(cells) for cells in sample]
    wide = sorted(count for count in counts if count > 1)
    if not wide:
        return 0
    usual = wide[(len(wide) - 1) * 3 // 4]
    for position, cells in enumerate(sample):
        unnamed_index = counts[position] > 1 and not cells[0].strip()
        if 3 * (counts[position] + unnamed_index) > 2 * usual and counts[position] > 1:
            # In a table of one column, a stray separator does not make a header.
            below = [len(row) > 1 for row in sample[position + 1 :]]
            if 2 * sum(below) <= len(below):
                return 0
            # A row with a figure in it is data, under a header that is too short for it.
            if any(FIGURE.fullmatch(cell.strip()) for cell in cells):
                return next((above for above in reversed(range(position)) if counts[above] > 1), position)
            return position
    return 0
