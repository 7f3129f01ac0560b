"""DataFrames as Parquet and CSV files."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from judgetrial.common.frames import BATCH_ROWS
from judgetrial.common.sheets import csv_cell

TEXT = pa.large_string()
# Text with anything else in it, or at its start, may need quotes or a guard.
_PLAIN = r"^(\w[\w .-]*)?$"


def write_table(frame: pd.DataFrame, folder: Path, name: str) -> None:
    """Write a table for users: as CSV for any program, and as Parquet, which keeps its types."""
    table = write_parquet(frame, folder / f"{name}.parquet")
    with (folder / f"{name}.csv").open("wb") as stream:
        stream.write(",".join(map(csv_cell, table.column_names)).encode() + b"\n")
        for start in range(0, len(table), BATCH_ROWS):
            cells = [_cells(column.combine_chunks()) for column in table.slice(start, BATCH_ROWS).columns]
            lines = pc.binary_join_element_wise(*cells, pa.scalar(",", TEXT), null_handling="replace")
            stream.write("\n".join([*lines.to_pylist(), ""]).encode())


def write_parquet(frame: pd.DataFrame, path: Path) -> pa.Table:
    """Write a DataFrame as Parquet, and return the table that was written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
    pq.write_table(table, path, write_statistics=False)
    return table


def read_parquet(path: Path, known: dict[str, pa.ChunkedArray]) -> pd.DataFrame:
    """Read what `write_parquet` wrote.

    `known` holds, by name, columns that were read from other files, and gains the rest. An equal one is shared.
    """
    columns = {}
    with pq.ParquetFile(path) as file:
        for name in file.schema_arrow.names:
            column = file.read([name], use_threads=False)[name]
            if column.type == TEXT and column.equals(known.setdefault(name, column)):
                column = known[name]
            columns[name] = column
        table = pa.table(columns, schema=file.schema_arrow)
    frame: pd.DataFrame = table.to_pandas(use_threads=False, split_blocks=True)
    return frame


def _cells(column: pa.Array) -> pa.Array:
    """Write a column's values as `csv_cell` does. What is missing stays so."""
    if pa.types.is_integer(column.type):
        return column.cast(TEXT)
    if column.type == TEXT:
        cells, to_write = column, pc.invert(pc.match_substring_regex(column, _PLAIN)).fill_null(False)
    else:
        cells, to_write = pa.nulls(len(column), TEXT), column.is_valid()
    written = pa.array(map(csv_cell, column.filter(to_write).to_pylist()), TEXT)
    return pc.replace_with_mask(cells, to_write, written)
