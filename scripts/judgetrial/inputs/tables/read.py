"""The one reader of users' tables: cases, recorded answers, reviews and later labels."""

import gzip
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from zipfile import is_zipfile

from judgetrial.common import limits
from judgetrial.common.errors import UserError, suggest
from judgetrial.common.files import check_size, read_text
from judgetrial.inputs.logs.formats import LOG_FORMATS, log_values, read_log
from judgetrial.inputs.tables.delimited import read_delimited
from judgetrial.inputs.tables.label_studio import add_label_columns
from judgetrial.inputs.tables.records import read_json
from judgetrial.inputs.tables.table import ReadOptions, Table, too_large
from judgetrial.inputs.values import fold, with_lf

__all__ = ["Table", "read_table"]

FORMATS = {
    "csv": (".csv",),
    "tsv": (".tsv", ".tab", ".txt"),
    "json": (".json",),
    "jsonl": (".jsonl", ".ndjson"),
    "parquet": (".parquet", ".pq"),
    "excel": (".xlsx", ".xlsm", ".xls", ".ods"),
    "inspect": (".eval",),
}
_ENCODING_REMEDY = (
    "Save it as UTF-8, or name its encoding: `encoding: cp949` (Korean Windows), "
    "`encoding: cp1252` (Western Windows). For a workbook, set `format: excel`."
)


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
    records: str | None = None,
    header_row: int | None = None,
    totals: bool | None = None,
) -> Table:
    """Read a table. `wanted` names likely columns, which settle the separator, header and sheet.

    An evaluation tool's log is told from its content, unless `format` says that the file is a plain table.
    """
    check_size(path, name)
    options = ReadOptions(
        name=name,
        wanted=frozenset(map(fold, wanted)) - {""},
        delimiter=delimiter,
        quoting=quoting,
        sheet=sheet,
        records=records,
        header_row=header_row,
        totals=totals,
    )
    with _unpacked(path, name) as plain:
        return _read(plain, options, format, encoding)


def _read(path: Path, options: ReadOptions, format: str | None, encoding: str | None) -> Table:
    """Hand an unpacked file to the reader of its format."""
    name = options.name
    tool = format if format in LOG_FORMATS else None
    may_be_log = format is None or tool is not None
    format = _format(name, None if tool else format, default="json" if tool else None)
    if format == "excel":
        from judgetrial.inputs.tables.workbooks import read_workbook

        return read_workbook(path, options)
    if format == "parquet":
        from judgetrial.inputs.tables.parquet import read_parquet

        return read_parquet(path, name)
    if format == "inspect" or (tool == "inspect" and is_zipfile(path)):
        from judgetrial.inputs.logs.eval_archive import unpack

        log = read_log([unpack(path, name)], options, "inspect")
        assert log
        return log
    text = _text(path, name, encoding)
    if format in ("json", "jsonl"):
        json_lines = format == "jsonl"
        log = read_log(log_values(text, json_lines=json_lines), options, tool) if may_be_log else None
        if log:
            return log
        table = read_json(text, options, json_lines=json_lines)
        add_label_columns(table)
        return table
    table = read_delimited(text, options, "\t" if format == "tsv" else ",")
    if tool or (may_be_log and any(each.marker in table.columns for each in LOG_FORMATS.values())):
        return read_log(table.rows, options, tool) or table
    return table


@contextmanager
def _unpacked(path: Path, name: str) -> Iterator[Path]:
    """Give a temporary, unpacked copy of a file whose name ends in .gz, and any other file as it is."""
    if not _file_name(name).endswith(".gz"):
        yield path
        return
    with TemporaryDirectory() as folder:
        plain = Path(folder, PurePath(_file_name(name)).stem)
        try:
            with gzip.open(path) as packed, plain.open("wb") as copy:
                while chunk := packed.read(1 << 20):
                    if packed.tell() > limits.FILE_BYTES:
                        raise too_large(name)
                    copy.write(chunk)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise UserError(
                f"{name}: not a whole gzip file. Pack it again or, if it is not packed, drop .gz from its name."
            ) from None
        yield plain


def _file_name(name: str) -> str:
    """Give a file's or an address's name in lower case, without a query."""
    return (name.partition("?")[0] if "://" in name else name).lower()


def _format(name: str, stated: str | None, default: str | None) -> str:
    """Take the stated format, or else the one that the file's suffix shows, or else the default."""
    if stated is not None:
        if stated not in FORMATS:
            raise UserError(f"{name}: unknown `format: {stated}`. {suggest(stated, FORMATS | LOG_FORMATS)}")
        return stated
    suffix = PurePath(_file_name(name).removesuffix(".gz")).suffix
    for format, suffixes in FORMATS.items():
        if suffix in suffixes:
            return format
    if default:
        return default
    raise UserError(f"{name}: its name does not show its format. Set `format:` to {', '.join(FORMATS)}.")


def _text(path: Path, name: str, encoding: str | None) -> str:
    """Read a file's text with LF endings, or refuse one that is empty or no text."""
    try:
        text = read_text(path, name, encoding=encoding, remedy=_ENCODING_REMEDY)
    except LookupError:
        raise UserError(f"{name}: unknown `encoding: {encoding}`. Try utf-8, cp949 or cp1252.") from None
    if (at := text.find("\0")) >= 0:
        line = text.count("\n", 0, at) + 1
        raise UserError(
            f"{name}, line {line}: holds a NUL byte, so the file is damaged or in another encoding. "
            + _ENCODING_REMEDY
        )
    if not text or text.isspace():
        raise UserError(f"{name}: the file is empty.")
    return with_lf(text)
