"""Typed rows turned into DataFrames, so that an empty or all-missing column keeps its type."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from operator import attrgetter
from typing import Any, TypeVar, get_args

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa

from judgetrial.common.records import Record, Shape
from judgetrial.common.sheets import csv_cell

Row = TypeVar("Row", bound=Record)

# Rows are converted so many at a time, which keeps a large study's Python objects short-lived.
BATCH_ROWS = 20_000
ARROW_TYPES = {str: pa.large_string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def to_frame(row_type: type[Row], rows: Iterable[Row]) -> pd.DataFrame:
    """A DataFrame with a column for each field. None becomes NaN, or NA in a column of whole numbers."""
    fields = msgspec.structs.fields(row_type)
    schema = pa.schema([(f.name, ARROW_TYPES[(get_args(f.type) or [f.type])[0]]) for f in fields])
    remaining, batches = iter(rows), []
    while batch := list(islice(remaining, BATCH_ROWS)):
        columns = [list(map(attrgetter(field.name), batch)) for field in fields]
        batches.append(pa.record_batch(columns, schema=schema))
    frame: pd.DataFrame = pa.Table.from_batches(batches, schema).to_pandas(use_threads=False)
    for field in fields:
        if field.type == int | None:
            frame[field.name] = frame[field.name].astype("Int64")
    return frame


def plain_rows(frame: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """A DataFrame's rows as tuples of Python values, with None for what is missing."""
    return _rows(frame, _plain_values)


def csv_rows(frame: pd.DataFrame) -> Iterator[tuple[str, ...]]:
    """A DataFrame's rows as tuples of CSV cells, guarded and quoted."""
    return _rows(frame, _csv_cells)


def _rows(frame: pd.DataFrame, convert: Callable[["pd.Series[Any]"], list[Any]]) -> Iterator[tuple[Any, ...]]:
    """A DataFrame's rows, after `convert` has made a list of each column."""
    for start in range(0, len(frame), BATCH_ROWS):
        part = frame.iloc[start : start + BATCH_ROWS]
        yield from zip(*(convert(column) for _, column in part.items()), strict=True)


def _csv_cells(column: "pd.Series[Any]") -> list[str]:
    """Write a column as CSV cells. Most columns repeat a few values, so each is written only once."""
    cells = np.full(len(column), "", dtype=object)
    present = column.notna().to_numpy()
    # Equal values of these types may be written differently: 0.0 and -0.0, or 1 and True.
    if column.dtype.kind == "f" or column.dtype == object:
        cells[present] = list(map(csv_cell, column[present].tolist()))
    else:
        positions, distinct = column[present].factorize()
        cells[present] = np.array(list(map(csv_cell, distinct.tolist())), dtype=object)[positions]
    written: list[str] = cells.tolist()
    return written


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
