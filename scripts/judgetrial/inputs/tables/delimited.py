"""Read CSV and TSV with the csv module, and refuse a file that could be read in two ways."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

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
    quoted = options.quoting is not False and '"' in text
    if quoted and options.quoting is None and separator == "\t":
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
        # Only a quoted cell can hold a line break.
        (line + "\n" for line in lines) if dialect.quoted else lines,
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
    rows = _rows(lines, dialect, problems)
    from_header = ((number, cells) for number, cells in rows if number >= header.number)
    number, titles = next(from_header, (header.number, header.cells))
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
    for row in body:
        number, cells = row
        widths.add(width := len(cells))
        if width != named:
            uneven.append((number, width, any(map(str.strip, cells[named:]))))
        yield row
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
        # Under a wrong separator the true header looks like a title, and a later row like the header.
        first = min(headers[separator].number for separator in splitting)
        splitting = [separator for separator in splitting if headers[separator].number == first]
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
    header = find_header(_sample(lines, _Dialect("\t", quoted=True), options), options)
    if header is None:
        return False
    text = "\n".join(lines[header.number - 1 :])
    wrapped = _WRAPPED_TSV_CELL.findall(text)
    if not wrapped:
        return False
    simple = [cell for cell in wrapped if "\t" not in cell and "\n" not in cell]
    needs_quoting = any('""' in cell for cell in wrapped) or wrapped[0] in lines[header.number - 1].split(
        "\t"
    )
    reads_both_ways = False
    if not needs_quoting and simple != wrapped:
        # Quotes that span cells or lines may pair by chance, unless the rows do not fit without them.
        needs_quoting = not _tsv_fits(lines, options, quoted=False)
        reads_both_ways = not needs_quoting and _tsv_fits(lines, options, quoted=True)
    # Excel wraps each cell that holds a comma.
    with_comma = [cell for cell in simple if "," in cell]
    has_bare_quotes = text.count('"') > sum(cell.count('"') for cell in wrapped)
    if has_bare_quotes and not (needs_quoting or with_comma or reads_both_ways):
        return False
    if not has_bare_quotes and (needs_quoting or with_comma == wrapped):
        return True
    doubtful = (with_comma or wrapped)[0] if has_bare_quotes else wrapped[0]
    line = header.number + text.count("\n", 0, text.index(doubtful))
    raise UserError(
        f"{options.name}, line {line}: the quotes in {brief(doubtful)} may be text or may only wrap the cell. "
        "Set `quoting: false` to keep them, or `quoting: true` if a spreadsheet saved the file."
    )


def _tsv_fits(lines: list[str], options: ReadOptions, *, quoted: bool) -> bool:
    """Whether every row of a TSV has the header's width, with its quotes taken as syntax or as text."""
    problems: list[str] = []
    header, body = _header_and_body(lines, _Dialect("\t", quoted), options, problems)
    build_table(header, body, options, [])
    return not problems
