"""Excel and OpenDocument workbooks: which sheet, and each cell as text."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from io import BytesIO
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile, is_zipfile
from zlib import error as ZlibError

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from judgetrial.common import limits
from judgetrial.common.errors import UserError, brief, refuse, suggest
from judgetrial.inputs.tables import xlsx
from judgetrial.inputs.tables.grid import build_table, column_letters
from judgetrial.inputs.tables.header import Header, Row, find_header, no_header
from judgetrial.inputs.tables.table import ReadOptions, Table, too_large
from judgetrial.inputs.values import as_text, fold, with_lf

# Calamine holds a sheet as a full rectangle, at this many bytes a cell.
_CELL_BYTES = 32


class _Sheet(NamedTuple):
    """A sheet's rows as text, with the cells that have no usable value and those that are merged."""

    title: str
    rows: list[Row]
    faults: dict[tuple[int, int], str]  # by row and column from 0
    merges: list[tuple[tuple[int, int], tuple[int, int]]]


def read_workbook(path: Path, options: ReadOptions) -> Table:
    """Read one sheet of a workbook as a table of text."""
    name = options.name
    try:
        sheets = _load(path.read_bytes(), name, options.sheet)
    except PasswordError:
        raise UserError(f"{name}: the workbook has a password. Save a copy without one.") from None
    except (CalamineError, BadZipFile, ZlibError, ParseError, OSError, EOFError, RuntimeError) as error:
        raise UserError(
            f"{name}: not a readable workbook ({brief(error, 100)}). "
            "Save it again as .xlsx, or set `format: csv` if it is text."
        ) from None
    chosen, header = _choose(sheets, options)
    body = chosen.rows[header.position + 1 :]
    _fill_merges(body, chosen)
    problems = [
        f"row {row + 1}, column {column_letters(column)}: {fault}"
        for (row, column), fault in sorted(chosen.faults.items())
        # Elsewhere the cell keeps its text, such as #N/A, and harms nothing.
        if row >= header.number and fold(header.cells[column]) in options.wanted
    ]
    table = build_table((header.number, header.cells), body, options, problems)
    refuse(f"{name}, sheet {brief(chosen.title)}, cannot be read as a table:", problems)
    table.is_one_of_several = True
    return table


def _load(data: bytes, name: str, sheet: str | None) -> list[_Sheet]:
    """Load the named sheet, or else all that are visible."""
    archive = ZipFile(BytesIO(data)) if is_zipfile(BytesIO(data)) else None
    if archive and sum(member.file_size for member in archive.infolist()) > limits.FILE_BYTES:
        raise too_large(name)
    with CalamineWorkbook.from_filelike(BytesIO(data)) as book:
        entries = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
        titles = [entry.name for entry in entries]
        if sheet is None:
            chosen = [entry.name for entry in entries if entry.visible == SheetVisibleEnum.Visible]
        else:
            chosen = [sheet] if sheet in titles else [title for title in titles if fold(title) == fold(sheet)]
            if not chosen:
                raise UserError(f"{name}: no sheet {brief(sheet)}. {suggest(sheet, titles)}")
        return [_load_sheet(book, archive, name, title) for title in chosen]


def _load_sheet(book: CalamineWorkbook, archive: ZipFile | None, name: str, title: str) -> _Sheet:
    """Load one sheet, unless it is too large. `archive` is the workbook, if that is a ZIP file."""
    xml = xlsx.sheet_xml(archive, title) if archive else b""
    height, width = xlsx.reach(xml)
    if height * width * _CELL_BYTES > limits.FILE_BYTES:
        raise UserError(
            f"{name}, sheet {brief(title)}: reaches row {height:,} and column {column_letters(width - 1)}, "
            "which is too many cells. Delete stray cells far from the table, or choose another `sheet:`."
        )
    has_merges = "content.xml" not in (archive.namelist() if archive else ())  # not OpenDocument
    sheet = book.get_sheet_by_name(title, load_merged_cells=has_merges)
    values: Sequence[Sequence[object]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    grid = [list(map(_cell_text, row)) for row in values]
    faults = {
        (row, column): f"holds the error {value.value}; mend or clear the cell"
        for row, cells in enumerate(values)
        if CellError in map(type, cells)
        for column, value in enumerate(cells)
        if type(value) is CellError
    }
    if formulas := xlsx.unsaved_formulas(xml):
        grid += [[] for _ in range(height - len(grid))]
        for cells in grid:
            cells += [""] * (width - len(cells))
        for (row, column), formula in formulas.items():
            grid[row][column] = formula
            faults[row, column] = "a formula has no saved value; open the workbook and save it again"
    rows = [(number, cells) for number, cells in enumerate(grid, 1) if any(map(str.strip, cells))]
    return _Sheet(title, rows, faults, sheet.merged_cell_ranges if has_merges else [])


def _cell_text(value: object) -> str:
    """Give a cell's stored value as text, with dates in ISO form and line breaks as LF."""
    if isinstance(value, str):
        return with_lf(value)
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, date | time):
        return value.isoformat()
    return str(value) if isinstance(value, timedelta) else as_text(value)


def _choose(sheets: list[_Sheet], options: ReadOptions) -> tuple[_Sheet, Header]:
    """Choose the sheet that names most wanted columns. With none to go by, choose the largest."""
    headed = [(sheet, header) for sheet in sheets if (header := find_header(sheet.rows, options))]
    if not headed:
        raise no_header(options)
    most = max(header.wanted for _, header in headed)
    best = [(sheet, header) for sheet, header in headed if header.wanted == most]
    best = [(sheet, header) for sheet, header in best if len(sheet.rows) > header.position + 1] or best[:1]
    if most and len(best) > 1:
        titles = ", ".join(brief(sheet.title) for sheet, _ in best)
        raise UserError(
            f"{options.name}: several sheets have these columns ({titles}). Choose one with `sheet:`."
        )
    sizes = [len(sheet.rows) * len(header.cells) for sheet, header in best]
    return best[sizes.index(max(sizes))]


def _fill_merges(body: list[Row], sheet: _Sheet) -> None:
    """Copy a cell that is merged downwards into each of its rows. The file stores it in the first alone."""
    rows = dict(body) if sheet.merges else {}
    for (top, column), (bottom, _) in sheet.merges:
        if (first := rows.get(top + 1)) and column < len(first):
            for number in range(top + 2, min(bottom + 1, body[-1][0]) + 1):
                if number in rows:
                    rows[number][column] = first[column]
