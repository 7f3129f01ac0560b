"""Finding, counting and ordering the texts in a column, without making a Python string of each."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from judgetrial.stats.intervals import Codes

Texts: TypeAlias = "pd.Series[str] | pd.Index[str] | ExtensionArray | NDArray[np.object_] | Sequence[str]"
ABSENT = -1


def places(texts: Texts, among: Texts) -> Codes:
    """Where each text first stands in `among`, counted from 0. ABSENT for one that is not there."""
    return np.array(pc.index_in(_arrow(texts), _arrow(among)).fill_null(ABSENT), dtype=np.intp)


def tally(texts: Texts) -> dict[str, int]:
    """How often each text occurs, in alphabetical order. Missing and empty ones are left out."""
    distinct, counts = (column.to_pylist() for column in pc.value_counts(_arrow(texts)).flatten())
    return dict(sorted((text, count) for text, count in zip(distinct, counts, strict=True) if text))


def ascending(texts: Texts) -> Codes:
    """The positions of these texts in alphabetical order. Equal ones keep their order."""
    return np.asarray(pc.sort_indices(_arrow(texts)), dtype=np.intp)


def _arrow(texts: Any) -> Any:
    """Texts as one Arrow array, which is how the tables already hold them."""
    return pa.array(pd.array(texts, dtype="str", copy=False))
