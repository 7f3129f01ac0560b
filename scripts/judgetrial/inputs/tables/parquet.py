"""Parquet, with every value made fit for JSON."""

import json
import math
from datetime import date, time
from pathlib import Path
from typing import Any

import pyarrow as pa  # type: ignore[import-untyped, unused-ignore]
import pyarrow.parquet as pq  # type: ignore[import-untyped, unused-ignore]

from judgetrial.common import limits
from judgetrial.common.errors import UserError, brief, refuse
from judgetrial.inputs.json_text import first_fault
from judgetrial.inputs.tables.records import aligned_cells
from judgetrial.inputs.tables.table import Table, numbered, too_large

_AS_THEY_ARE = (str, int, bool, type(None))


def read_parquet(path: Path, name: str) -> Table:
    """Read a Parquet file. `name` is what messages call it."""
    try:
        with path.open("rb") as stream:
            schema, records = _load(pq.ParquetFile(stream), name)
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise UserError(
            f"{name}: not a readable Parquet file ({brief(error, 100)}). Save it again."
        ) from None
    names = schema.names
    problems = [f"two columns are named {brief(key)}" for key in dict.fromkeys(names) if names.count(key) > 1]
    places = numbered("row", range(1, len(records) + 1))
    to_convert = [column.name for column in schema if not _is_json_type(column.type)]
    is_nested = any(pa.types.is_nested(column.type) for column in schema)
    for place, record in zip(places, records, strict=True):
        for key in to_convert:
            try:
                record[key] = _json_value(record[key])
            except ValueError as error:
                problems.append(f"{place}, column {brief(key)}: {error}")
        if is_nested and (fault := first_fault(record)):
            problems.append(f"{place}: {fault}")
    cells = aligned_cells(records, places, problems) or {key.strip(): [] for key in names}
    refuse(f"{name} cannot be read as a table:", problems)
    return Table(name, cells, places, class_names=_class_names(schema))


def _class_names(schema: Any) -> dict[str, list[str]]:
    """Read the names that Hugging Face records for each column of class numbers."""
    try:
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return {
            column.strip(): [str(name) for name in feature["names"]]
            for column, feature in features.items()
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
        }
    except (LookupError, TypeError, ValueError, AttributeError):
        # Most files have no such record.
        return {}


def _load(file: Any, name: str) -> tuple[Any, list[dict[str, Any]]]:
    """Read the schema and the records, stopping at the size limit."""
    groups = [file.metadata.row_group(at) for at in range(file.metadata.num_row_groups)]
    values = sum(group.column(at).num_values for group in groups for at in range(group.num_columns))
    if max(sum(group.total_byte_size for group in groups), 8 * values) > limits.FILE_BYTES:
        raise too_large(name)
    # The metadata counts a repeated value once, so the size is checked again as it unpacks.
    batches, size = [], 0
    for batch in file.iter_batches(batch_size=256, use_threads=False):
        size += sum(_decoded(column).nbytes for column in batch.columns)
        if size > limits.FILE_BYTES:
            raise too_large(name)
        batches.append(batch)
    return file.schema_arrow, [record for batch in batches for record in batch.to_pylist()]


def _is_json_type(kind: Any) -> bool:
    """Whether JSON can hold every value of an Arrow type as it is."""
    return bool(pa.types.is_string(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind))


def _decoded(column: Any) -> Any:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def _json_value(value: object) -> object:
    """Turn a Parquet value into one that JSON can hold, or raise ValueError with the reason."""
    if isinstance(value, _AS_THEY_ARE):
        return value
    if isinstance(value, float):
        if math.isinf(value):
            raise ValueError(f"{value} is not a finite number")
        return None if math.isnan(value) else value
    if isinstance(value, dict):
        return {key: _json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_json_value(item) for item in value]
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            raise ValueError("holds binary data, not text; save the file without this column") from None
    return value.isoformat() if isinstance(value, date | time) else str(value)
