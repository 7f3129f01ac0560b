"""Turn the rows under a header into records. Delimited text and workbooks share this."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable
from statistics import fmean

from judgetrial.common.errors import brief
from judgetrial.inputs.tables.header import FIGURE, Row
from judgetrial.inputs.tables.table import ReadOptions, Table
from judgetrial.inputs.values import as_number, fold

_TOTAL = re.compile(r"(?:grand )?totals?:?|summe|gesamt|합계|총계")
# These are also ordinary values, such as a rating, so the row's figures must bear them out.
_MAYBE_TOTAL: dict[str, Callable[[list[float]], float]] = {"sum": math.fsum, "average": fmean, "평균": fmean}


def build_table(header: Row, body: Iterable[Row], options: ReadOptions, problems: list[str]) -> Table:
    """Key each row of cells by the header. What is wrong with the layout is added to `problems`."""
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

    table = Table(options.name, names, [], [])
    last_title = titles[-1]
    for number, cells in body:
        # The last cell is the quick test. Joined files leave a byte-order mark in the first.
        if cells[-1] == last_title and len(cells) > 1 and [cells[0].lstrip("\ufeff"), *cells[1:]] == titles:
            problems.append(f"row {number}: repeats the header; delete it")
        table.rows.append(dict(zip(names, cells, strict=False)))
        table.places.append(f"row {number}")

    if options.totals:
        del table.rows[-1:], table.places[-1:]
    elif options.totals is None and _ends_in_totals(table.rows):
        problems.append(
            f"{table.places[-1]}: looks like a total, not a record. "
            "Set `totals: true` to leave it out, or `totals: false` to keep it"
        )
    _drop_idle_columns(table, unnamed)
    return table


def column_letters(position: int) -> str:
    """Name a column as a spreadsheet does: 0 is A, 26 is AA."""
    before = column_letters(position // 26 - 1) if position >= 26 else ""
    return before + chr(ord("A") + position % 26)


def _drop_idle_columns(table: Table, unnamed: list[int]) -> None:
    """Remove the unnamed columns that are empty or only count the rows."""
    for position in reversed(unnamed):
        name = table.columns[position]
        cells = [row.get(name, "").strip() for row in table.rows]
        if not any(cells) or (position == 0 and _counts_rows(cells)):
            del table.columns[position]
            for row in table.rows:
                row.pop(name, None)


def _counts_rows(cells: list[str]) -> bool:
    """Whether a column is the index that pandas or R writes."""
    return any(all(cell == str(number) for number, cell in enumerate(cells, first)) for first in (0, 1))


def _ends_in_totals(rows: list[dict[str, str]]) -> bool:
    """Whether the last row is a word such as "Total" and some figures, with fewer cells than the row above."""
    if len(rows) < 2:
        return False
    filled = [(column, fold(cell)) for column, cell in rows[-1].items() if cell.strip()]
    if not 1 < len(filled) < sum(1 for cell in rows[-2].values() if cell.strip()):
        return False
    (_, label), *figures = filled
    if not all(FIGURE.fullmatch(figure) for _, figure in figures):
        return False
    if label in _MAYBE_TOTAL:
        return any(
            _sums_up(label, figure, [row.get(column) for row in rows[:-1]]) for column, figure in figures
        )
    return _TOTAL.fullmatch(label) is not None


def _sums_up(label: str, figure: str, cells: list[str | None]) -> bool:
    """Whether a figure is, apart from rounding, the sum or the average of the cells above it."""
    try:
        numbers = [number for number in map(as_number, cells) if number is not None]
        stated = as_number(figure)
    except ValueError:
        return False
    if not numbers or stated is None:
        return False
    return math.isclose(stated, _MAYBE_TOTAL[label](numbers), rel_tol=0.01, abs_tol=0.05)
