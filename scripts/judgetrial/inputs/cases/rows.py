"""A task's sources as one table: a file, joined languages, or packets of runs."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from judgetrial.common.errors import UserError
from judgetrial.common.hashing import digest
from judgetrial.common.records import Manifest
from judgetrial.inputs.cases.columns import Cells
from judgetrial.inputs.runs.read import Packet, read_packets
from judgetrial.inputs.sources import Sources
from judgetrial.inputs.tables.read import Table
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


class _RunRow(dict[str, Any]):
    """A run's row. Its `packet` cell stays on disk, and is read whenever it is looked up."""

    def __init__(self, empty_cells: dict[str, Any], packet: Packet) -> None:
        super().__init__(empty_cells | packet.fields | {"id": packet.id})
        del self["packet"]
        self.packet = packet

    def __missing__(self, column: str) -> str:
        if column != "packet":
            raise KeyError(column)
        return self.packet.text


def read_rows(cases: Cases, sources: Sources, wanted: Collection[str]) -> Rows:
    """Read a task's sources as one table. `wanted` names the columns that the task may use."""
    if cases.are_runs:
        return _runs(cases, sources)
    if cases.languages:
        return _joined(cases, sources, wanted)
    return Rows(sources.table(cases, wanted))


def _runs(cases: Cases, sources: Sources) -> Rows:
    """Make a table of agent runs, with each run's id, fields and packet."""
    if cases.runs:
        path = sources.layout.local(cases.runs)
        name = path.name
    else:
        path, name = sources.path(cases)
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
    fields = dict.fromkeys(["id", *(key for packet in packets for key in packet.fields), "packet"])
    rows: list[dict[str, Any]] = [_RunRow(fields, packet) for packet in packets]
    return Rows(
        Table(name, list(fields), rows, [f"run {p.id}" for p in packets]),
        packets=packets,
        passed_over=passed_over,
    )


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
        values = [[cells.text(i, column) for column in columns] for i in range(len(table.rows))]
        keyed[language] = cells.unique(((i, " | ".join(key)) for i, key in enumerate(values)), "join key")
        keys |= {" | ".join(key): key for key in values}
        cells.finish()
    first, table = next(iter(tables.items()))
    matched = [key for key in keyed[first] if all(key in rows for rows in keyed.values())]
    if not matched:
        raise UserError(
            f"{table.name}: no row has the same {', '.join(cases.join)} in every language. Check `join`."
        )
    rows = []
    for key in matched:
        row = table.rows[keyed[first][key]] | {"_key": digest(keys[key])[:16]}
        for language, other in tables.items():
            row |= {f"{name}_{language}": value for name, value in other.rows[keyed[language][key]].items()}
        rows.append(row)
    joined = Table(table.name, list(rows[0]), rows, [table.places[keyed[first][key]] for key in matched])
    joined.class_names = table.class_names
    return Rows(joined, sorted(keys.keys() - set(matched)))


def add_labels(
    table: Table, ids: dict[str, int], source: Source, sources: Sources, wanted: Collection[str]
) -> None:
    """Add a second table's columns. A case that it does not name gets empty cells."""
    cells = Cells(sources.table(source, {"id", *wanted}))
    key = cells.table.column("id", "labels")
    named = cells.unique((i, cells.text(i, key)) for i in range(len(cells.table.rows)))
    for case, i in named.items():
        if case not in ids:
            cells.note(i, f"no case has the id {case!r}")
    added = [column for column in cells.table.columns if column != key]
    cells.problems += [
        f"the column {c!r} is also in {table.name}; rename it" for c in added if table.find_column(c)
    ]
    cells.finish()
    table.columns += added
    table.class_names |= cells.table.class_names
    table.places = list(table.places)
    for row in table.rows:
        row.update(dict.fromkeys(added, ""))
    for case, i in named.items():
        table.rows[ids[case]].update({column: cells.table.rows[i][column] for column in added})
        table.places[ids[case]] += f" ({cells.table.name}, {cells.table.places[i]})"
