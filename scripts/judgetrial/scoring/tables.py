"""The scored tables, as CSV for anything and as Parquet for keeping their types."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TypeVar, get_args

import msgspec

from judgetrial.cascade.routing import Routed
from judgetrial.common.records import Record
from judgetrial.common.sheets import write_csv
from judgetrial.scoring.results import Results

R = TypeVar("R", bound=Record)


class RoutingRow(Record):
    case: str
    route: str | None
    decision: str | None
    score: float | None
    gold: str | None
    correct: int | None
    first: str | None
    then: str | None


class UsageRow(Record):
    evaluation: str
    judge: str
    case: str
    stage: str
    status: str
    calls: int
    model: str | None
    latency_ms: float | None
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None


def routing_rows(routed: Iterable[Routed]) -> Iterator[RoutingRow]:
    for row in routed:
        unit = row.unit
        correct = None if None in (unit.gold, row.decision) else int(unit.gold == row.decision)
        first, then = unit.first_decision, unit.then_decision if row.asks_strong else None
        yield RoutingRow(unit.case.id, row.route, row.decision, row.score, unit.gold, correct, first, then)


def usage_rows(results: Results) -> Iterator[UsageRow]:
    for e, found in results.evaluations():
        used = [call.usage for call in found.calls if call.usage]
        written = [usage.output for usage in used if usage.output is not None]
        tokens = sum(usage.input for usage in used) if used else None, sum(written) if written else None
        yield UsageRow(
            e.id,
            e.judge,
            e.case,
            e.stage,
            found.status,
            len(found.calls),
            found.model,
            found.ms,
            *tokens,
            found.cost_usd,
        )


def write_table(path: Path, kind: type[R], rows: Iterable[R]) -> None:
    """The suffix picks the format."""
    if path.suffix == ".csv":
        write_csv(path, kind.__struct_fields__, map(msgspec.structs.astuple, rows))
    else:
        _write_parquet(path, kind, iter(rows))


def _write_parquet(path: Path, kind: type[R], rows: Iterator[R]) -> None:
    import pyarrow as pa
    from pyarrow import json, parquet

    types = {str: pa.string(), int: pa.int64(), float: pa.float64()}
    schema = pa.schema(
        [(f.name, types[(get_args(f.type) or [f.type])[0]]) for f in msgspec.structs.fields(kind)]
    )
    with parquet.ParquetWriter(path, schema) as writer:
        while chunk := list(islice(rows, 20_000)):
            # Through JSON, since Arrow reads that faster than Python's objects, and without importing pandas.
            lines = msgspec.json.Encoder().encode_lines(chunk)
            options = json.ReadOptions(use_threads=False, block_size=len(lines)), json.ParseOptions(schema)
            writer.write_table(json.read_json(pa.BufferReader(lines), *options))
