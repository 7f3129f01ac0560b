"""Read CSV and TSV with the csv module, and refuse a file that could be read in two ways."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile, islice

from judgetrial.common import limits
from judgetrial.common.errors import UserError, brief, refuse
from judgetrial.inputs.tables.grid import build_table
from judgetrial.inputs.tables.header import SAMPLE_ROWS, Header, Row, find_header, no_header
from judgetrial.inputs.tables.table import ReadOptions, Table

_SEPARATORS = (",", ";", "\t", "|")
_SNIFFED_CHARACTERS = 8192
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*', re.IGNORECASE)
_WRAPPED_TSV_CELL = re.compile(r'"(?<![^\t\n]")[^"]*+(?:""[^"]*+)*+"(?![^\t\n])')


@dataclass(frozen=True)
class _Dialect:
    """How the lines of a file are split into cells."""

    separator: str
    quoted: bool
    spaced: bool = False
    """A space after each separator is the file's style, and no part of the text."""


def read_delimited(text: str, options: ReadOptions, usual_separator: str) -> Table:
    """Read delimited text whose lines end in LF. `usual_separator` is the one that its format suggests."""
    csv.field_size_limit(limits.FILE_BYTES)
    lines = text.split("\n")
    if sep_line := _SEP_LINE.fullmatch(lines[0]):
        options = replace(options, delimiter=options.delimiter or sep_line[1])
        del lines[0]
    separator = _stated_separator(options) or _choose_separator(lines, options, usual_separator)
    quoted = options.quoting is not False
    if options.quoting is None and separator == "\t" and '"' in text:
        quoted = _tsv_is_quoted(lines, options)

    problems: list[str] = []
    row_problems: list[str] = []
    header, body = _header_and_body(lines, _Dialect(separator, quoted), options, row_problems)
    table = build_table(header, body, options, problems)
    remedy = (
        f"Put a cell that holds {separator!r}, a quote or a line break in quotes, with its own quotes "
        "doubled. If the file is laid out otherwise, set `delimiter:`, `header_row:` or `quoting: false`."
    )
    refuse(
        f"{options.name} cannot be read as a table:", problems + row_problems, remedy if row_problems else ""
    )
    return table


def _rows(lines: list[str], dialect: _Dialect, problems: list[str] | None = None) -> Iterator[Row]:
    """Split lines into rows, without the empty ones. Misplaced quotes go to `problems`, or else pass."""
    reader = csv.reader(
        (line + "\n" for line in lines),
        delimiter=dialect.separator,
        quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
        skipinitialspace=dialect.spaced,
        strict=problems is not None,
    )
    number = 0
    while (start := reader.line_num) < len(lines):
        number += 1
        try:
            cells = next(reader)
        except csv.Error:
            if problems is not None:
                unclosed = reader.line_num > start + 1 or lines[start].count('"') % 2
                fault = "a quote is never closed" if unclosed else "text follows a closing quote"
                problems.append(f"row {number}: {fault} in {brief(lines[start])}")
            continue
        if cells and (cells[0].strip() or any(map(str.strip, cells))):
            yield number, cells


def _sample(lines: list[str], dialect: _Dialect, options: ReadOptions) -> list[Row]:
    """Split the first rows, among which the header must be."""
    return list(islice(_rows(lines, dialect), SAMPLE_ROWS + (options.header_row or 0)))


def _header_and_body(
    lines: list[str], dialect: _Dialect, options: ReadOptions, problems: list[str]
) -> tuple[Row, Iterator[Row]]:
    """Find the header, and split the rows under it. `problems` fills as those rows are taken."""
    sample = _sample(lines, dialect, options)
    header = find_header(sample, options)
    if header is None:
        raise no_header(options)
    dialect = replace(dialect, spaced=_is_spaced(sample[header.position :]))
    rows = dropwhile(lambda row: row[0] < header.number, _rows(lines, dialect, problems))
    number, titles = next(rows, (header.number, header.cells))
    return (number, titles), _check_widths(titles, rows, problems)


def _is_spaced(rows: list[Row]) -> bool:
    """Whether the header, and some row under it, have a space after each separator."""
    header, *body = (
        any(cells[1:]) and all(cell.startswith(" ") for cell in cells[1:] if cell) for _, cells in rows
    )
    return header and any(body)


def _check_widths(titles: list[str], body: Iterable[Row], problems: list[str]) -> Iterator[Row]:
    """Pass the rows on, and then add to `problems` those whose cells may have slid into the wrong columns."""
    named = max((count for count, title in enumerate(titles, 1) if title.strip()), default=0)
    widths = set()
    uneven = []
    for number, cells in body:
        widths.add(len(cells))
        if len(cells) != named:
            uneven.append((number, len(cells), any(map(str.strip, cells[named:]))))
        yield number, cells
    # Empty cells past the header are harmless when every row has them. In one row alone, a stray
    # separator may have pushed an empty last cell there.
    room = max(len(titles), min(widths, default=0))
    for number, width, overflows in uneven:
        if overflows or not named <= width <= room:
            unit = "cell" if width == 1 else "cells"
            problems.append(f"row {number}: has {width} {unit} where the header has {named}")


def _stated_separator(options: ReadOptions) -> str | None:
    stated = options.delimiter
    if stated in ("\\t", "tab"):
        return "\t"
    if stated is not None and (len(stated) != 1 or stated in '"\r\n'):
        raise UserError(
            f'{options.name}: `delimiter` must be one character, such as ";" or "\\t", and not a quote.'
        )
    return stated


def _choose_separator(lines: list[str], options: ReadOptions, usual: str) -> str:
    """Take the separator that gives a header with the wanted columns. Among several, the sniffer decides."""
    headers: dict[str, Header] = {}
    for separator in _SEPARATORS:
        dialect = _Dialect(separator, quoted=options.quoting is not False, spaced=True)
        if header := find_header(_sample(lines, dialect, options), options):
            headers[separator] = header
    most = max((header.wanted for header in headers.values()), default=0)
    best = [separator for separator, header in headers.items() if header.wanted == most]
    splitting = [separator for separator in best if len(headers[separator].cells) > 1]
    if not splitting:
        return usual if most == 0 or usual in best else best[0]
    if len(splitting) > 1:
        sniffed = [
            separator for separator in splitting if _sniffer_accepts(lines, headers[separator], separator)
        ]
        splitting = sniffed or splitting
    if usual == "\t" and usual in splitting:
        return usual
    if len(splitting) > 1:
        settings = " or ".join(f"`delimiter: {json.dumps(separator)}`" for separator in splitting)
        raise UserError(f"{options.name}: more than one separator fits. Set {settings}.")
    return splitting[0]


def _sniffer_accepts(lines: list[str], header: Header, separator: str) -> bool:
    """Whether the csv module's sniffer sees this separator in the lines from the header on."""
    sample = "\n".join(lines[header.number - 1 : header.number + SAMPLE_ROWS])
    if len(sample) > _SNIFFED_CHARACTERS:
        sample = sample[:_SNIFFED_CHARACTERS].rpartition("\n")[0]
    try:
        csv.Sniffer().sniff(sample, delimiters=separator)
    except csv.Error:
        return False
    return True


def _tsv_is_quoted(lines: list[str], options: ReadOptions) -> bool:
    """Tell whether a TSV's quotes wrap cells, as a spreadsheet saves them, or are text, as programs write them.

    A file with signs of both, or of neither, is refused. So one more row never changes the text of another.
    """
    ragged: list[str] = []
    (header_number, titles), body = _header_and_body(lines, _Dialect("\t", quoted=False), options, ragged)
    text = "\n".join(lines[header_number - 1 :])
    wrapped = _WRAPPED_TSV_CELL.findall(text)
    if not wrapped:
        return False
    simple = [cell for cell in wrapped if "\t" not in cell and "\n" not in cell]
    needs_quoting = any('""' in cell for cell in wrapped) or wrapped[0] in titles
    if not needs_quoting and simple != wrapped:
        # Quotes that span cells or lines may pair by chance, unless the rows do not fit without them.
        build_table((header_number, titles), body, options, [])
        needs_quoting = bool(ragged)
    # Excel wraps each cell that holds a comma.
    with_comma = [cell for cell in simple if "," in cell]
    has_bare_quotes = text.count('"') > sum(cell.count('"') for cell in wrapped)
    if has_bare_quotes and not (needs_quoting or with_comma):
        return False
    if not has_bare_quotes and (needs_quoting or with_comma == wrapped):
        return True
    doubtful = (with_comma or wrapped)[0] if has_bare_quotes else wrapped[0]
    line = header_number + text.count("\n", 0, text.index(doubtful))
    raise UserError(
        f"{options.name}, line {line}: the quotes in {brief(doubtful)} may be text or may only wrap the cell. "
        "Set `quoting: false` to keep them, or `quoting: true` if a spreadsheet saved the file."
    )
