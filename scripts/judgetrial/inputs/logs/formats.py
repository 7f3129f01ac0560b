"""The tools whose logs can be read, and how a file is told to be one of them."""

import json
from typing import Any

from judgetrial.common.errors import UserError
from judgetrial.inputs.json_text import read_values
from judgetrial.inputs.logs import deepeval, inspect_ai, langfuse, promptfoo
from judgetrial.inputs.logs.model import Record
from judgetrial.inputs.logs.table import LogTable, log_table
from judgetrial.inputs.tables.table import ReadOptions
from judgetrial.inputs.values import fold

LOG_FORMATS = {tool.FORMAT.name: tool.FORMAT for tool in (promptfoo, inspect_ai, deepeval, langfuse)}


def log_values(text: str, *, json_lines: bool) -> list[Any]:
    """Parse a JSON text that may be a log into its top-level objects. Empty if it cannot be one."""
    if not any(f'"{tool.marker}"' in text for tool in LOG_FORMATS.values()):
        return []
    values = read_values(text, json.JSONDecoder(), json_lines=json_lines).values
    return values[0] if len(values) == 1 and isinstance(values[0], list) else values


def read_log(values: list[Any], options: ReadOptions, stated: str | None) -> LogTable | None:
    """Read a file's top-level objects or rows as a log. None if they are no log, and no tool was `stated`."""
    tools = [LOG_FORMATS[stated]] if stated else list(LOG_FORMATS.values())
    are_objects = bool(values) and all(isinstance(value, dict) for value in values)
    for tool in tools if are_objects else ():
        try:
            records = tool.records(values)
            if not records:
                continue
            table = log_table(options.name, tool.name, list(tool.read(records)))
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            problem = f"the field {error} is missing" if isinstance(error, KeyError) else str(error)[:200]
            raise UserError(
                f"{options.name}: cannot be read as a log of {tool.name}: {problem}. Export it again, "
                "or set `format: json`, `jsonl` or `csv` to read it as a plain table."
            ) from None
        return table if stated or not _names_raw_fields(options, records[0], table) else None
    if stated:
        raise UserError(f"{options.name}: holds no results of {stated}. Check the file, and `format`.")
    return None


def _names_raw_fields(options: ReadOptions, record: Record, table: LogTable) -> bool:
    """Whether the study names a field of the tool's own, such as `traceId`, and so wants a plain table."""
    raw_fields = set(map(fold, record)) - set(map(fold, table.columns))
    return any(column.partition(".")[0] in raw_fields for column in options.wanted)
