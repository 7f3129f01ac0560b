"""JSON and JSON Lines: records whose values keep their types."""

import json
import math
import re
from collections import Counter
from typing import Any

from judgetrial.common import limits
from judgetrial.common.errors import UserError, brief, refuse
from judgetrial.inputs.tables.grid import Parsed
from judgetrial.inputs.values import fold

TOO_DEEP = f"is nested more than {limits.NESTING} levels deep"
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_SPREAD_OVER_LINES = re.compile(r"\s*(?:\[\s*[{\]]|\{[ \t]*\n)")


class _Fault(str):
    """Stands in for a value that cannot be kept, so that parsing goes on and its row can be named."""


def read_json(text: str, name: str, wanted: frozenset[str], *, by_line: bool) -> Parsed:
    decoder = json.JSONDecoder(
        object_pairs_hook=_object,
        parse_float=_float,
        parse_constant=lambda word: None if word == "NaN" else _float(word),
    )
    if by_line and not _SPREAD_OVER_LINES.match(text):
        records, places = _lines(text, decoder)
    else:
        records, places = _document(text, name, wanted, decoder)
    escapes = _SURROGATE_ESCAPE.search(text) is not None
    problems = [
        f"{place}: {fault}"
        for place, record in zip(places, records, strict=True)
        if (fault := _fault(record, escapes))
    ]
    sound = [(row, place) for row, place in zip(records, places, strict=True) if type(row) is dict]
    columns, rows = align_keys(sound, problems)
    refuse(f"{name} cannot be read as a table:", problems)
    return columns, rows, places


def align_keys(
    records: list[tuple[dict[str, Any], str]], problems: list[str]
) -> tuple[list[str], list[dict[str, Any]]]:
    """Give every record every column. Spellings of a key are one column unless a record uses two."""
    shapes: dict[tuple[str, ...], str] = {}
    for record, place in records:
        shapes.setdefault(tuple(record), place)
    distinct: set[str] = set()
    for shape, place in shapes.items():
        distinct.update(_repeated([fold(key) for key in shape]))
        problems.extend(
            f"{place}: the key {brief(key)} appears twice"
            for key in _repeated([key.strip() for key in shape])
        )
    first: dict[str, str] = {}
    names = {
        key: key.strip() if fold(key) in distinct else first.setdefault(fold(key), key.strip())
        for shape in shapes
        for key in shape
    }
    columns = list(dict.fromkeys(names.values()))
    if list(shapes) == [tuple(columns)]:
        return columns, [record for record, _ in records]
    if len(columns) * len(records) > limits.FILE_BYTES // 32:
        problems.append(f"{len(records):,} records with {len(columns):,} different keys are too many cells")
        return columns, []
    empty = dict.fromkeys(columns)
    return columns, [empty | {names[key]: value for key, value in row.items()} for row, _ in records]


def _repeated(keys: list[str]) -> list[str]:
    return [key for key, count in Counter(keys).items() if count > 1]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any] | _Fault:
    record = dict(pairs)
    if len(record) == len(pairs):
        return record
    return _Fault(f"the key {brief(_repeated([key for key, _ in pairs])[0])} appears twice")


def _float(digits: str) -> float | _Fault:
    number = float(digits)
    return number if math.isfinite(number) else _Fault(f"{brief(digits)} is not a finite number")


def _unreadable(error: ValueError | RecursionError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}"
    return TOO_DEEP if isinstance(error, RecursionError) else "holds a number with too many digits"


def _lines(text: str, decoder: json.JSONDecoder) -> tuple[list[Any], list[str]]:
    records, places = [], []
    # Not splitlines: U+2028 and its like are ordinary characters inside a JSON string.
    for number, line in enumerate(text.split("\n"), 1):
        # Joining files leaves their byte-order marks at the start of lines.
        if line := line.lstrip("\ufeff").rstrip():
            try:
                records.append(decoder.decode(line))
            except (ValueError, RecursionError) as error:
                records.append(_Fault(_unreadable(error)))
            places.append(f"line {number}")
    return records, places


def _document(
    text: str, name: str, wanted: frozenset[str], decoder: json.JSONDecoder
) -> tuple[list[Any], list[str]]:
    """One list of records, or else one record after another."""
    values, places, line, start, end = [], [], 1, 0, 0
    while gap := re.compile(r"\S").search(text, end):
        line, start = line + text.count("\n", start, gap.start()), gap.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise UserError(f"{name}, line {getattr(error, 'lineno', line)}: {_unreadable(error)}.") from None
        values.append(value)
        places.append(f"line {line}")
    if len(values) > 1:
        return values, places
    records = values[0] if isinstance(values[0], list) else _inner_list(values[0], name, wanted)
    return records, [f"item {number}" for number in range(1, len(records) + 1)]


def _inner_list(document: object, name: str, wanted: frozenset[str]) -> list[Any]:
    if isinstance(document, _Fault):
        raise UserError(f"{name}: {document}.")
    lists = {
        key: value
        for key, value in (document.items() if isinstance(document, dict) else ())
        if isinstance(value, list) and value and isinstance(value[0], dict | _Fault)
    }
    if not lists:
        raise UserError(
            f"{name}: expected a list of objects, or an object that holds one such list. "
            "For one object a line, set `format: jsonl`."
        )
    hits = {key: len(wanted.intersection(map(fold, value[0]))) for key, value in lists.items()}
    best = [key for key in lists if hits[key] == max(hits.values())]
    if len(best) > 1:
        raise UserError(f"{name}: holds several lists ({', '.join(map(brief, best[:12]))}). Keep only one.")
    return lists[best[0]]


def _fault(record: object, escapes: bool) -> str | None:
    """Why a record cannot be a row. It is walked level by level, so depth costs no stack."""
    if type(record) is not dict:
        return record if isinstance(record, _Fault) else "is not an object with named fields"
    level: list[Any] = [*record.values(), *record] if escapes else list(record.values())
    for _ in range(limits.NESTING):
        inner: list[Any] = []
        for value in level:
            kind = type(value)
            if kind is str:
                if escapes and not value.isascii() and _SURROGATE.search(value):
                    return "holds half of a surrogate pair (\\ud800 to \\udfff), which is not text"
            elif kind is dict:
                inner += (*value.values(), *value)
            elif kind is list:
                inner += value
            elif kind is _Fault:
                return str(value)
        if not inner:
            return None
        level = inner
    return TOO_DEEP
