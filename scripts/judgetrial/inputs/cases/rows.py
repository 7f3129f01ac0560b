"""A task's sources as one table: a file, joined languages, or packets of runs."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from judgetrial.common.errors import UserError
from judgetrial.common.hashing import digest
from judgetrial.common.records import Manifest
from judgetrial.inputs.cases.columns import Cells
from judgetrial.inputs.runs.spool import Packet
from judgetrial.inputs.sources import Sources
from judgetrial.inputs.tables.table import OnDemand, Table, by_column
from judgetrial.settings.cases import Cases, Source

log = logging.getLogger(__name__)


@dataclass
class Rows:
    """A task's table, with what was left over from a join and the packets behind its rows."""

    table: Table
    unmatched: list[str] = field(default_factory=list)
    """Keys that some language lacks."""
    packets: list[Packet] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    """Files in a folder of runs that hold none."""


def read_rows(cases: Cases, sources: Sources, wanted: Collection[str]) -> Rows:
    """Read a task's sources as one table. `wanted` names the columns that the task may use."""
    if cases.are_runs:
        return _runs(cases, sources)
    if cases.languages:
        return _joined(cases, sources, wanted)
    return Rows(sources.table(cases, wanted))


def _runs(cases: Cases, sources: Sources) -> Rows:
    """Make a table of agent runs, with each run's id, fields and packet."""
    from judgetrial.inputs.runs.read import read_packets

    if cases.runs:
        path = sources.layout.local(cases.runs)
        name = path.name
    else:
        file = sources.file(cases)
        path, name = file.path, file.name
    passed_over: list[str] = []
    packets = read_packets(
        path,
        name,
        bound=cases.bound,
        checks=cases.checks,
        redaction=cases.redaction,
        cut=cases.long_runs == "cut",
        passed_over=passed_over,
    )
    if sources.sealed:
        packets = _without_later_files(packets, sources.sealed)
    fields = [packet.fields for packet in packets]
    cells = by_column(fields, dict.fromkeys(["id", *(key for own in fields for key in own)]))
    cells["id"] = [packet.id for packet in packets]
    # Packets stay on disk, so that a study's runs need not fit in memory together.
    cells["packet"] = OnDemand(attrgetter("text"), packets)
    table = Table(name, cells, [f"run {packet.id}" for packet in packets])
    return Rows(table, packets=packets, passed_over=passed_over)


def _without_later_files(packets: list[Packet], lock: Manifest) -> list[Packet]:
    """Leave out the runs in files that a sealed study passed over, since today's readers know more formats."""
    files = {packet.source["file"] for packet in packets}
    audits = lock.audit.values()
    later = files & {file for audit in audits for file in audit.passed_over}
    # A lock in format 1 does not list those files, but one that took every run names all the others.
    if not lock.builders and all(audit.rows == audit.selected for audit in audits):
        later = files - {case.packet["file"] for case in lock.cases if case.packet}
    for file in sorted(later):
        log.warning("%s is no part of this sealed study. A study that `extends` it will read the file.", file)
    return [packet for packet in packets if packet.source["file"] not in later]


def _joined(cases: Cases, sources: Sources, wanted: Collection[str]) -> Rows:
    """Join one table for each language. Column `x` of language `ko` becomes `x_ko`."""
    tables = {language: sources.table(source, wanted) for language, source in cases.languages.items()}
    keyed: dict[str, dict[str, int]] = {}
    keys: dict[str, list[str]] = {}
    for language, table in tables.items():
        cells, columns = Cells(table), [table.column(name, "join") for name in cases.join]
        values = [[cells.text(i, column) for column in columns] for i in table.row_indexes]
        keyed[language] = cells.unique(map(" | ".join, values), what="join key")
        keys |= {" | ".join(key): key for key in values}
        cells.finish()
    first, table = next(iter(tables.items()))
    matched = [key for key in keyed[first] if all(key in rows for rows in keyed.values())]
    if not matched:
        raise UserError(
            f"{table.name}: no row has the same {', '.join(cases.join)} in every language. Check `join`."
        )

    def in_order(column: Sequence[Any], language: str) -> list[Any]:
        return [column[keyed[language][key]] for key in matched]

    joined: dict[str, Sequence[Any]] = {name: in_order(column, first) for name, column in table.cells.items()}
    joined["_key"] = [digest(keys[key])[:16] for key in matched]
    for language, other in tables.items():
        joined |= {f"{name}_{language}": in_order(column, language) for name, column in other.cells.items()}
    whole = Table(table.name, joined, in_order(table.places, first), class_names=table.class_names)
    return Rows(whole, sorted(keys.keys() - set(matched)))


def with_labels(
    table: Table, ids: dict[str, int], source: Source, sources: Sources, wanted: Collection[str]
) -> Table:
    """Join a second table's columns to the cases' table. A case that it does not name gets empty cells."""
    cells = Cells(sources.table(source, {"id", *wanted}))
    key = cells.table.column("id", "labels")
    named = cells.unique(cells.texts(key, cells.table.row_indexes))
    for case, i in named.items():
        if case not in ids:
            cells.note(i, f"no case has the id {case!r}")
    added = [column for column in cells.table.columns if column != key]
    cells.problems += [
        f"the column {c!r} is also in {table.name}; rename it" for c in added if table.find_column(c)
    ]
    cells.finish()
    labels, label_row = cells.table, {ids[case]: i for case, i in named.items()}

    def place(i: int) -> str:
        if i not in label_row:
            return table.places[i]
        return f"{table.places[i]} ({labels.name}, {labels.places[label_row[i]]})"

    def in_order(column: Sequence[Any]) -> list[Any]:
        return [column[label_row[i]] if i in label_row else "" for i in table.row_indexes]

    joined = table.with_columns({column: in_order(labels.cells[column]) for column in added})
    joined.class_names = table.class_names | labels.class_names
    joined.places = OnDemand(place, table.row_indexes)
    return joined
