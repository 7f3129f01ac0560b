"""JSON and JSON Lines: records whose values keep their types."""

import json
import math
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from judgetrial.common import limits
from judgetrial.common.errors import UserError, brief, refuse
from judgetrial.common.hashing import encode
from judgetrial.inputs.json_text import SURROGATE_ESCAPE, Fault, first_fault, read_values
from judgetrial.inputs.tables.nested import value_at
from judgetrial.inputs.tables.table import ReadOptions, Table, by_column, numbered
from judgetrial.inputs.values import fold

_SPREAD_OVER_LINES = re.compile(r"\s*(?:\[\s*[{\]]|\{[ \t]*\n)")


def read_json(text: str, options: ReadOptions, *, json_lines: bool) -> Table:
    """Read a list of records, an object that holds such a list, or one record after another."""
    decoder = json.JSONDecoder(
        object_pairs_hook=_object,
        parse_float=_finite,
        parse_constant=lambda word: None if word == "NaN" else _finite(word),
    )
    json_lines = json_lines and not _SPREAD_OVER_LINES.match(text)
    records, lines = read_values(text, decoder, json_lines=json_lines)
    is_inner_list = False
    if json_lines or len(records) > 1:
        places = numbered("line", lines)
    elif isinstance(records[0], Fault):
        raise UserError(f"{options.name}, line {lines[0]}: {records[0]}.")
    else:
        is_inner_list = not isinstance(records[0], list)
        records = _inner_list(records[0], options) if is_inner_list else records[0]
        places = numbered("item", range(1, len(records) + 1))
    problems = []
    # One pass over all values is quick, and usually finds nothing.
    if SURROGATE_ESCAPE.search(text) or set(map(type, records)) != {dict} or first_fault(records):
        for i, record in enumerate(records):
            if fault := _record_fault(record):
                problems.append(f"{places[i]}: {fault}")
    cells = aligned_cells(records, places, problems)
    refuse(f"{options.name} cannot be read as a table:", problems)
    return Table(options.name, cells, places, is_one_of_several=is_inner_list)


def _record_fault(record: object) -> str | None:
    """Say why a record cannot be a row. None if it can."""
    if fault := first_fault(record):
        return fault
    if type(record) is not dict:
        return "is not an object with named fields"
    try:
        encode(record)
    except UnicodeEncodeError:
        return "holds half of a surrogate pair (\\ud800 to \\udfff), which is not text"
    return None


def aligned_cells(records: list[Any], places: Sequence[str], problems: list[str]) -> dict[str, Sequence[Any]]:
    """Sort records' values into columns. Spellings of a key are one column unless a record uses two."""
    key_lists: dict[tuple[str, ...], int] = {}
    for i, record in enumerate(records):
        if type(record) is dict:
            key_lists.setdefault(tuple(record), i)
    distinct: set[str] = set()
    for keys, i in key_lists.items():
        distinct.update(_repeated([fold(key) for key in keys]))
        problems.extend(
            f"{places[i]}: the key {brief(key)} appears twice"
            for key in _repeated([key.strip() for key in keys])
        )
    first: dict[str, str] = {}
    names = {
        key: key.strip() if fold(key) in distinct else first.setdefault(fold(key), key.strip())
        for keys in key_lists
        for key in keys
    }
    columns = list(dict.fromkeys(names.values()))
    if len(key_lists) > 1 and len(columns) * len(records) > limits.FILE_BYTES // 32:
        problems.append(f"{len(records):,} records with {len(columns):,} different keys are too many cells")
    if problems:
        return {}
    if list(names) != columns:
        records = [{names[key]: value for key, value in record.items()} for record in records]
    return by_column(records, columns)


def _repeated(keys: list[str]) -> list[str]:
    return [key for key, count in Counter(keys).items() if count > 1]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any] | Fault:
    """Build a JSON object, unless it has a key twice."""
    record = dict(pairs)
    if len(record) == len(pairs):
        return record
    return Fault(f"the key {brief(_repeated([key for key, _ in pairs])[0])} appears twice")


def _finite(digits: str) -> float | Fault:
    """Read a JSON number, unless it is infinite."""
    number = float(digits)
    return number if math.isfinite(number) else Fault(f"{brief(digits)} is not a finite number")


def _inner_list(document: object, options: ReadOptions) -> list[Any]:
    """Find the list of records in an object such as {"cases": [...]}. The wanted columns choose among several."""
    name = options.name
    if options.records:
        with suppress(LookupError):
            if isinstance(stated := value_at(document, options.records), list):
                return stated
        raise UserError(f"{name}: holds no list at `records: {options.records}`. Check the key.")
    lists = {
        key: value
        for key, value in (document.items() if isinstance(document, dict) else ())
        if isinstance(value, list) and value and isinstance(value[0], dict | Fault)
    }
    if not lists:
        raise UserError(
            f"{name}: expected a list of objects, or an object that holds one such list. "
            "For a list further in, set `records: outer.inner`. For one object a line, set `format: jsonl`."
        )
    hits = {key: len(options.wanted.intersection(map(fold, value[0]))) for key, value in lists.items()}
    best = [key for key in lists if hits[key] == max(hits.values())]
    if len(best) > 1:
        longest = max(best, key=lambda key: len(lists[key]))
        raise UserError(
            f"{name}: holds several lists ({', '.join(map(brief, best[:12]))}). "
            f"Name the one that holds the rows, as in `records: {longest}`."
        )
    return lists[best[0]]
