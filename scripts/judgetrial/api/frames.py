"""Turns a DataFrame of cases into the table that a study reads."""

from collections import Counter
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from judgetrial.api.values import plain, plain_key
from judgetrial.common.errors import UserError, brief, refuse

ID = "id"


def case_columns(frame: pd.DataFrame) -> dict[str, list[Any]]:
    """Return a frame's columns as lists of plain values, by name, together with its named index levels."""
    if not isinstance(frame, pd.DataFrame):
        raise UserError(f"cases= takes a pandas DataFrame, not a {type(frame).__name__}.")
    if frame.empty:
        raise UserError("cases= is an empty DataFrame. Give at least one row and one column.")
    try:
        names = [plain_key(name) for name in frame.columns]
    except ValueError as error:
        raise UserError(f"cases=, the columns: {error}.") from None
    repeated = [brief(name) for name, count in Counter(names).items() if count > 1]
    refuse("cases= has several columns of the same name:", repeated, "Rename or drop them.")
    columns = {}
    for level, name in enumerate(frame.index.names):
        if name is not None and str(name) not in names:
            columns[str(name)] = _values(frame.index.get_level_values(level).to_series(), str(name))
    for position, name in enumerate(names):
        columns[name] = _values(frame.iloc[:, position], name)
    return columns


def default_id(frame: pd.DataFrame, columns: dict[str, list[Any]]) -> str:
    """Return the column that names the cases where the settings choose none, adding it if need be.

    It is the column `id`, or else the index, so that scores join back to the frame. An index with
    repeats or several levels names no case, and then the rows are numbered from 1.
    """
    if ID in columns:
        return ID
    if frame.index.nlevels > 1 or not frame.index.is_unique:
        columns[ID] = list(range(1, len(frame) + 1))
    elif frame.index.name is not None:
        return str(frame.index.name)
    else:
        columns[ID] = _values(frame.index.to_series(), "the index")
    return ID


def json_lines(columns: dict[str, list[Any]]) -> bytes:
    """Encode columns as JSON Lines, which keeps numbers, booleans and nested values as they are."""
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    try:
        return msgspec.json.Encoder().encode_lines(rows)
    except UnicodeEncodeError as error:
        raise UserError(f"cases=: the text {brief(error.object)} is not valid Unicode. Mend it.") from None


def _values(column: "pd.Series[Any]", name: str) -> list[Any]:
    """Return one column's plain values, or refuse the first that has no plain form."""
    # A list would widen narrow floats to 64 bits, with digits that the user never had.
    is_float = column.dtype.kind == "f"
    width = getattr(column.dtype, "itemsize", 8)
    cells = column.to_numpy(f"f{width}", na_value=np.nan) if is_float and width < 8 else column.tolist()
    values = []
    for cell in cells:
        try:
            values.append(plain(cell))
        except ValueError as error:
            place = f"column {brief(name)}, index {brief(column.index[len(values)])}"
            raise UserError(f"cases=, {place}: {error}, or drop the column.") from None
    return values
