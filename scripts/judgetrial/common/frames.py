"""Typed rows turned into DataFrames, so that an empty or all-missing column keeps its type."""

from collections.abc import Container, Iterable, Iterator
from functools import cache
from itertools import islice
from operator import attrgetter
from typing import Any, TypeVar, get_args

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa

from judgetrial.common.records import Record, Shape

Row = TypeVar("Row", bound=Record)

# Rows are converted so many at a time, which keeps a large study's Python objects short-lived.
BATCH_ROWS = 5_000
ARROW_TYPES = {str: pa.large_string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def to_frame(row_type: type[Row], rows: Iterable[Row]) -> pd.DataFrame:
    """A DataFrame with a column for each field. None becomes NaN, or NA in a column of whole numbers."""
    return join_tables(row_type, [to_table(row_type, rows)])


def from_columns(row_type: type[Row], **columns: Iterable[object]) -> pd.DataFrame:
    """The DataFrame that `to_frame` would make, from each field's values. It is quicker for a long table."""
    schema = _schema(row_type)
    arrays = [pa.array(list(columns[column.name]), column.type) for column in schema]
    return join_tables(row_type, [pa.table(arrays, schema=schema)])


def to_table(row_type: type[Row], rows: Iterable[Row], without: Container[str] = ()) -> pa.Table:
    """An Arrow table with a column for each field, save those in `without`."""
    schema = pa.schema([column for column in _schema(row_type) if column.name not in without])
    remaining, batches = iter(rows), []
    while batch := list(islice(remaining, BATCH_ROWS)):
        columns = [list(map(attrgetter(name), batch)) for name in schema.names]
        batches.append(pa.record_batch(columns, schema=schema))
    return pa.Table.from_batches(batches, schema)


def join_tables(row_type: type[Row], tables: list[pa.Table]) -> pd.DataFrame:
    """The DataFrame that `to_frame` would make of these tables' rows. The list is emptied, to free them."""
    table = pa.concat_tables(tables)
    tables.clear()
    frame: pd.DataFrame = table.to_pandas(use_threads=False, split_blocks=True, self_destruct=True)
    for field in _fields(row_type):
        if field.type == int | None:
            frame[field.name] = frame[field.name].astype("Int64")
    return frame


@cache
def _fields(row_type: type[Record]) -> tuple[msgspec.structs.FieldInfo, ...]:
    return msgspec.structs.fields(row_type)


@cache
def _schema(row_type: type[Record]) -> pa.Schema:
    return pa.schema([(f.name, ARROW_TYPES[(get_args(f.type) or [f.type])[0]]) for f in _fields(row_type)])


def plain_rows(frame: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """A DataFrame's rows as tuples of Python values, with None for what is missing."""
    for start in range(0, len(frame), BATCH_ROWS):
        part = frame.iloc[start : start + BATCH_ROWS]
        yield from zip(*(_plain_values(column) for _, column in part.items()), strict=True)


def _plain_values(column: "pd.Series[Any]") -> list[Any]:
    values = column.to_numpy(object, copy=True)
    values[column.isna().to_numpy()] = None
    plain: list[Any] = values.tolist()
    return plain


def right_answers(
    answers: "pd.Series[str]", gold: "pd.Series[str]", shape: Shape | None
) -> "pd.Series[bool]":
    """Whether each answer is right, as `Shape.is_right` has it. False where either side is missing.

    `shape` is None for a decision over several questions.
    """
    right = answers == gold
    if shape and shape.type == "score":
        is_mean = answers.notna() & gold.notna() & ~gold.isin(shape.labels)
        right[is_mean] = np.fromiter(map(shape.is_right, answers[is_mean], gold[is_mean]), dtype=bool)
    return right
