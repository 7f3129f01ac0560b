"""The one reader of users' tables: cases, recorded answers, reviews and later labels."""

import gc
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from judgetrial.common.errors import UserError, brief, suggest
from judgetrial.common.files import check_size, read_text
from judgetrial.inputs.tables.delimited import read_delimited
from judgetrial.inputs.tables.records import read_json
from judgetrial.inputs.values import fold

FORMATS = {
    "csv": (".csv",),
    "tsv": (".tsv", ".tab", ".txt"),
    "json": (".json",),
    "jsonl": (".jsonl", ".ndjson"),
    "parquet": (".parquet", ".pq"),
    "excel": (".xlsx", ".xlsm", ".xls", ".ods"),
}
_ENCODING_REMEDY = (
    "Save it as UTF-8, or name its encoding: `encoding: cp949` (Korean Windows), "
    "`encoding: cp1252` (Western Windows)."
)


@dataclass
class Table:
    name: str  # what messages call the file
    columns: list[str]
    rows: list[dict[str, Any]]  # every row has every column
    places: list[str]  # each row as the user would find it: "row 7", "line 7" or "item 7"

    def find(self, wanted: str) -> str | None:
        """The exact header, else the single one equal apart from case, padding and Unicode form."""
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
        """As `find`, for a column that the study's `setting` cannot do without."""
        found = self.find(wanted)
        if found is None:
            raise UserError(
                f"{self.name}: no column {brief(wanted)}, which `{setting}` asks for. "
                + suggest(wanted, self.columns)
            )
        return found


@contextmanager
def _no_cycle_search() -> Iterator[None]:
    """Rows hold no cycles, and searching them as they pile up takes a quarter of a large read."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_no_cycle_search()
def read_table(
    path: Path,
    name: str,
    *,
    wanted: Collection[str] = (),
    format: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    quoting: bool | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
) -> Table:
    """Read a table. `wanted` names likely columns, which settle the separator, header and sheet."""
    check_size(path, name)
    format = _format(name, format)
    keys = frozenset(map(fold, wanted)) - {""}
    if format == "excel":
        from judgetrial.inputs.tables.workbooks import read_workbook

        return Table(name, *read_workbook(path, name, keys, sheet, header_row))
    if format == "parquet":
        from judgetrial.inputs.tables.parquet import read_parquet

        return Table(name, *read_parquet(path, name))
    text = _text(path, name, encoding)
    if format in ("json", "jsonl"):
        return Table(name, *read_json(text, name, keys, by_line=format == "jsonl"))
    usual = "\t" if format == "tsv" else ","
    return Table(name, *read_delimited(text, name, keys, usual, delimiter, quoting, header_row))


def _format(name: str, stated: str | None) -> str:
    if stated is not None:
        if stated not in FORMATS:
            raise UserError(f"{name}: unknown `format: {stated}`. {suggest(stated, FORMATS)}")
        return stated
    suffix = PurePath(name.partition("?")[0] if "://" in name else name).suffix.lower()
    for format, suffixes in FORMATS.items():
        if suffix in suffixes:
            return format
    raise UserError(f"{name}: its name does not show its format. Set `format:` to {', '.join(FORMATS)}.")


def _text(path: Path, name: str, encoding: str | None) -> str:
    """The file's text with LF endings, so that a request's hash does not depend on how it was saved."""
    with path.open("rb") as stream:
        if stream.read(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            raise UserError(f"{name}: a workbook or an archive, not text. Set `format: excel`, or unpack it.")
    try:
        text = read_text(path, name, encoding=encoding, remedy=_ENCODING_REMEDY)
    except LookupError:
        raise UserError(f"{name}: unknown `encoding: {encoding}`. Try utf-8, cp949 or cp1252.") from None
    if (at := text.find("\0")) >= 0:
        line = text.count("\n", 0, at) + 1
        raise UserError(
            f"{name}, line {line}: holds a NUL byte, so the file is damaged or in another encoding. "
            "Save it again as UTF-8, or set `encoding:`."
        )
    if not text or text.isspace():
        raise UserError(f"{name}: the file is empty.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
