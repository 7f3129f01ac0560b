"""Turn the rows under a header into a table. Delimited text and workbooks share this."""

import math
import re
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from statistics import fmean

from judgetrial.common.errors import brief
from judgetrial.inputs.tables.header import FIGURE, Row
from judgetrial.inputs.tables.table import ReadOptions, Table, numbered
from judgetrial.inputs.values import as_number, fold

_TOTAL = re.compile(r"(?:grand )?totals?:?|summe|gesamt|합계|총계")
# These are also ordinary values, such as a rating, so the row's figures must bear them out.
_MAYBE_TOTAL: dict[str, Callable[[list[float]], float]] = {"sum": math.fsum, "average": fmean, "평균": fmean}


def build_table(header: Row, body: Iterable[Row], options: ReadOptions, problems: list[str]) -> Table:
    """Sort the rows' cells into the header's columns. What is wrong with the layout is added to `problems`."""
    header_number, titles = header
    names = [cell.replace("\ufeff", "").strip() for cell in titles]
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            problems.append(
                f"row {header_number}: {count} columns are named {brief(name)}; rename all but one"
            )
    unnamed = [position for position, name in enumerate(names) if not name]
    for position in unnamed:
        names[position] = f"column {column_letters(position)}"
        while names.count(names[position]) > 1:
            names[position] += "'"

    width, last_title = len(names), titles[-1]
    numbers = array("q")
    all_cells: list[str] = []
    for number, cells in body:
        # The last cell is the quick test. Joined files leave a byte-order mark in the first.
        if cells[-1] == last_title and len(cells) > 1 and [cells[0].lstrip("\ufeff"), *cells[1:]] == titles:
            problems.append(f"row {number}: repeats the header; delete it")
        all_cells += cells if len(cells) == width else (cells + [""] * width)[:width]
        numbers.append(number)
    if options.totals:
        del all_cells[-width:], numbers[-1:]
    columns: dict[str, Sequence[str]] = {name: all_cells[at::width] for at, name in enumerate(names)}

    if options.totals is None and len(numbers) > 1 and _ends_in_totals(columns.values()):
        problems.append(
            f"row {numbers[-1]}: looks like a total, not a record. "
            "Set `totals: true` to leave it out, or `totals: false` to keep it"
        )
    for position in unnamed:
        texts = [cell.strip() for cell in columns[names[position]]]
        if not any(texts) or (position == 0 and _counts_rows(texts)):
            del columns[names[position]]
    return Table(options.name, columns, numbered("row", numbers))


def column_letters(position: int) -> str:
    """Name a column as a spreadsheet does: 0 is A, 26 is AA."""
    before = column_letters(position // 26 - 1) if position >= 26 else ""
    return before + chr(ord("A") + position % 26)


def _counts_rows(cells: list[str]) -> bool:
    """Whether a column is the index that pandas or R writes."""
    return any(all(cell == str(number) for number, cell in enumerate(cells, first)) for first in (0, 1))


def _ends_in_totals(columns: Collection[Sequence[str]]) -> bool:
    """Whether the last row is a word such as "Total" and some figures, with fewer cells than the row above."""
    filled = [(column, fold(column[-1])) for column in columns if column[-1].strip()]
    if not 1 < len(filled) < sum(1 for column in columns if column[-2].strip()):
        return False
    (_, label), *figures = filled
    if not all(FIGURE.fullmatch(figure) for _, figure in figures):
        return False
    if label in _MAYBE_TOTAL:
        return any(_sums_up(label, figure, column[:-1]) for column, figure in figures)
    return _TOTAL.fullmatch(label) is not None


def _sums_up(label: str, figure: str, cells: Sequence[str]) -> bool:
    """Whether a figure is, apart from rounding, the sum or the average of the cells above it."""
    try:
        numbers = [number for number in map(as_number, cells) if number is not None]
        stated = as_number(figure)
    except ValueError:
        return False
    if not numbers or stated is None:
        return False
    return math.isclose(stated, _MAYBE_TOTAL[label](numbers), rel_tol=0.01, abs_tol=0.05)
