"""Typed rows turned into DataFrames, so that an empty or all-missing column keeps its type."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar, get_args

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa

from judgetrial.common.records import Record, Shape

Row = TypeVar("Row", bound=Record)

# Rows are converted so many at a time, which keeps a large study's Python objects short-lived.
BATCH_ROWS = 20_000
ARROW_TYPES = {str: pa.large_string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def to_frame(row_type: type[Row], rows: Iterable[Row]) -> pd.DataFrame:
    """A DataFrame with a column for each field. None becomes NaN, or NA in a column of whole numbers."""
    fields = msgspec.structs.fields(row_type)
    schema = pa.schema([(f.name, ARROW_TYPES[(get_args(f.type) or [f.type])[0]]) for f in fields])
    values, batches = map(msgspec.structs.astuple, rows), []
    while batch := list(islice(values, BATCH_ROWS)):
        batches.append(pa.record_batch(list(zip(*batch, strict=True)), schema=schema))
    frame: pd.DataFrame = pa.Table.from_batches(batches, schema).to_pandas(use_threads=False)
    for field in fields:
        if field.type == int | None:
            frame[field.name] = frame[field.name].astype("Int64")
    return frame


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
