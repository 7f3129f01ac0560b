"""Turns Python, NumPy and pandas values into the plain ones that JSON and YAML hold."""

import math
from collections.abc import Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd


def plain(value: Any) -> Any:
    """Return a value as text, a number, a boolean, None, or lists and dicts of those.

    Every kind of missing value becomes None. A value with no faithful form raises ValueError.
    """
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, Mapping):
        return {plain_key(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range | np.ndarray | pd.Series | pd.Index | pd.Categorical):
        return [plain(item) for item in value]
    if isinstance(value, float | np.floating):
        return _plain_float(value)
    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, Enum):
        return plain(value.value)
    if isinstance(value, np.datetime64):
        return plain(pd.Timestamp(value))
    if isinstance(value, np.timedelta64):
        return plain(pd.Timedelta(value))
    if isinstance(value, np.bool_ | np.integer):
        return value.item()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Path):
        return str(value.absolute())
    if isinstance(value, str | Decimal | UUID | timedelta | pd.Period | pd.Interval):
        return str(value)
    raise ValueError(
        f"a value of type {type(value).__name__} cannot be saved. Give text, a number, a list or a dict"
    )


def plain_key(key: Any) -> str:
    """Return a mapping's key or a column's name as text, spelt as the same value is in a cell."""
    value = plain(key)
    if isinstance(value, list):
        raise ValueError(f"{key!r} cannot be a name. Give text or a number")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _plain_float(value: "float | np.floating[Any]") -> float | None:
    if math.isnan(value):
        return None
    if math.isinf(value):
        raise ValueError("an infinite number cannot be saved. Replace it")
    # Through its shortest spelling, so that a float32 of 0.1 is not 0.10000000149.
    return float(value) if isinstance(value, float) else float(str(value))
