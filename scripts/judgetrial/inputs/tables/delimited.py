"""CSV and TSV: which separator, whether quotes are syntax, and whether every row fits the header."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from judgetrial.common import limits
from judgetrial.common.errors import UserError, brief, refuse
from judgetrial.inputs.tables.grid import (
    SAMPLE_ROWS,
    Parsed,
    Row,
    filled_rows,
    find_header,
    name_columns,
    no_header,
)

_SEPARATORS = (",", ";", "\t", "|")
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*', re.IGNORECASE)
_QUOTED_CELL = re.compile(r'"[^"]*(?:""[^"]*)*"')


class _Reading(NamedTuple):
    rows: list[Row]  # from the header on
    problems: list[tuple[int, str]]


def read_delimited(
    text: str,
    name: str,
    wanted: frozenset[str],
    usual: str,
    delimiter: str | None,
    quoting: bool | None,
    header_row: int | None,
) -> Parsed:
    csv.field_size_limit(limits.FILE_BYTES)
    lines = text.split("\n")
    if stated := _SEP_LINE.fullmatch(lines[0]):
        delimiter = delimiter or stated[1]
        del lines[0]
    if delimiter in ("\\t", "tab"):
        delimiter = "\t"
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise UserError(f'{name}: `delimiter` must be one character, such as ";" or "\\t", and not a quote.')
    separator = delimiter or _choose_separator(lines, name, wanted, usual, quoting, header_row)

    def read(quoted: bool) -> _Reading:
        sample = _sample(lines, separator, quoted, header_row)
        header = find_header(sample, wanted, header_row)
        if header is None:
            raise no_header(name, header_row)
        spaced = _is_spaced(sample[header.at :])
        broken: list[tuple[int, str]] = []
        rows = list(filled_rows(_split(lines, separator, quoted, spaced, broken)))
        rows = [row for row in rows if row[0] >= sample[header.at][0]]
        return _Reading(rows, broken + _ragged(rows) if rows else broken)

    reading = read(quoting is not False)
    if quoting is None and separator == "\t" and '"' in text:
        reading = _settle_quoting(name, _sample(lines, separator, False, header_row), reading, read)
    problems: list[str] = []
    parsed = name_columns(reading.rows, problems) if reading.rows else ([], [], [])
    problems += [f"row {number}: {problem}" for number, problem in sorted(reading.problems)]
    remedy = (
        f"Put a cell that holds {separator!r}, a quote or a line break in quotes, with its own quotes "
        "doubled. If the file is laid out otherwise, set `delimiter:`, `header_row:` or `quoting: false`."
    )
    refuse(f"{name} cannot be read as a table:", problems, remedy if reading.problems else "")
    return parsed


def _split(
    lines: list[str], separator: str, quoted: bool, spaced: bool, broken: list[tuple[int, str]] | None
) -> Iterator[list[str]]:
    """Each row's cells. Misplaced quotes are listed in `broken`; without it they are let through."""
    source = iter(lines)
    pending: list[str] = []

    def feed() -> Iterator[str]:
        # The line that starts a row, then as many more as its quoted cells span.
        while (line := pending.pop() if pending else next(source, None)) is not None:
            yield line + "\n"

    reader = csv.reader(feed(), delimiter=separator, skipinitialspace=spaced, strict=broken is not None)
    for number, line in enumerate(source, 1):
        if not (quoted and '"' in line):
            cells = line.split(separator)
            yield [cell.lstrip(" ") for cell in cells] if spaced else cells
            continue
        pending.append(line)
        start = reader.line_num
        try:
            yield next(reader)
        except csv.Error as error:
            unclosed = reader.line_num > start + 1 or "end of data" in str(error)
            fault = "a quote is never closed" if unclosed else "text follows a closing quote"
            if broken is not None:
                broken.append((number, f"{fault} in {brief(line)}"))
            yield []


def _sample(lines: list[str], separator: str, quoted: bool, header_row: int | None) -> list[Row]:
    rows = filled_rows(_split(lines, separator, quoted, False, None))
    return list(islice(rows, SAMPLE_ROWS + max(header_row or 0, 0)))


def _choose_separator(
    lines: list[str],
    name: str,
    wanted: frozenset[str],
    usual: str,
    quoting: bool | None,
    header_row: int | None,
) -> str:
    """The one that reveals the wanted columns, else the one under which most rows fit the header."""

    def merit(separator: str, quoted: bool) -> tuple[int, int]:
        sample = _sample(lines, separator, quoted, header_row)
        header = find_header(sample, wanted, header_row)
        if header is None:
            return 0, 0
        if _is_spaced(sample[header.at :]):
            sample = list(islice(filled_rows(_split(lines, separator, quoted, True, None)), len(sample)))
            header = find_header(sample, wanted, header_row) or header
        widths = [len(cells) for _, cells in sample[header.at :]]
        if not widths or widths[0] == 1:
            return header.hits, 0
        return header.hits, widths.count(widths[0])

    merits = {separator: merit(separator, quoting is not False) for separator in _SEPARATORS}
    best = [separator for separator in _SEPARATORS if merits[separator] == max(merits.values())]
    if merits[best[0]][1] == 0 or (usual == "\t" and usual in best):
        return usual if usual in best else best[0]
    if len(best) > 1:
        settings = " or ".join(f'`delimiter: "{repr(separator)[1:-1]}"`' for separator in best)
        raise UserError(f"{name}: more than one separator fits. Set {settings}.")
    return best[0]


def _is_spaced(rows: list[Row]) -> bool:
    """Whether a space after each separator is the file's style. If not, it belongs to the text."""

    def spaced(cells: list[str]) -> bool:
        return any(cells[1:]) and all(cell.startswith(" ") for cell in cells[1:] if cell)

    return spaced(rows[0][1]) and any(spaced(cells) for _, cells in rows[1:])


def _ragged(rows: list[Row]) -> list[tuple[int, str]]:
    """Rows whose cells may have slid into the wrong columns."""
    header = rows[0][1]
    named = max((at for at, cell in enumerate(header, 1) if cell.strip()), default=0)
    widths = {len(cells) for _, cells in islice(rows, 1, None)}
    if widths <= {named}:
        return []
    # Empty cells past the header are harmless when every row has them. In one row alone, a stray
    # separator may have pushed an empty last cell there.
    room = max(len(header), min(widths))
    return [
        (number, f"has {len(cells)} cell{'s' * (len(cells) != 1)} where the header has {named}")
        for number, cells in rows[1:]
        if not named <= len(cells) <= room or any(map(str.strip, cells[named:]))
    ]


def _only_quoting_explains(cell: str) -> bool:
    return '""' in cell and _QUOTED_CELL.fullmatch(cell) is not None


def _settle_quoting(
    name: str, sample: list[Row], quoted: _Reading, read: Callable[[bool], _Reading]
) -> _Reading:
    """Spreadsheets quote cells of a TSV; most programs write quotes there as ordinary text."""
    # The first rows usually settle it, which saves reading the file twice.
    if not quoted.problems and any(_only_quoting_explains(cell) for _, cells in sample for cell in cells):
        return quoted
    bare = read(False)
    if bare.problems:
        return min(quoted, bare, key=lambda reading: len(reading.problems))
    if quoted == bare:
        return bare
    marked = [(number, cell) for number, cells in bare.rows for cell in cells if '"' in cell]
    wrapped = [(number, cell) for number, cell in marked if _QUOTED_CELL.fullmatch(cell)]
    escaped = any(_only_quoting_explains(cell) or number == bare.rows[0][0] for number, cell in wrapped)
    # Excel wraps each cell that holds a comma.
    like_excel = bool(wrapped) and all("," in cell for _, cell in wrapped)
    if quoted.problems:
        if not (escaped or like_excel) or 2 * len(wrapped) < len(marked):
            return bare
    elif len(quoted.rows) == len(bare.rows):
        if escaped or (like_excel and wrapped == marked):
            return quoted
        if wrapped != marked:
            return bare
    number, cell = next((row for row in marked if not _QUOTED_CELL.fullmatch(row[1])), marked[0])
    raise UserError(
        f"{name}, row {number}: the quotes in {brief(cell)} may be text or may only wrap the cell. "
        "Set `quoting: false` to keep them, or `quoting: true` if a spreadsheet saved the file."
    )
