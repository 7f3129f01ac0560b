"""Langfuse's traces and observations, downloaded from its pages or its API. Scores are never read."""

from collections.abc import Iterator
from typing import Any

from judgetrial.inputs.runs.model import Run, as_text
from judgetrial.inputs.runs.run_file import RunFile, RunFormat
from judgetrial.inputs.runs.spans.conventions import span_kind
from judgetrial.inputs.runs.spans.model import Span, decoded, first, start_time
from judgetrial.inputs.runs.spans.traces import read_traces


def matches(file: RunFile) -> bool:
    """Whether a file holds a Langfuse trace or observation."""
    return any(_is_trace(row) or _is_observation(row) for value in file.values for row in _rows(value))


def read(file: RunFile) -> Iterator[Run]:
    """Read each trace as a run."""
    return read_traces(file, _spans)


def _rows(value: Any) -> Iterator[dict[str, Any]]:
    """Give the traces and observations in a record, which may be a page of the API or a whole trace."""
    if isinstance(value, list):
        for item in value:
            yield from _rows(item)
    elif isinstance(value, dict):
        if "id" in value:
            yield value
        for key in ("data", "trace", "observations"):
            yield from _rows(value.get(key))


def _is_observation(row: dict[str, Any]) -> bool:
    from_api = row.keys() >= {"type", "traceId", "startTime"}
    return from_api or row.keys() >= {"type", "trace_id", "start_time", "level"}


def _is_trace(row: dict[str, Any]) -> bool:
    own_keys = row.keys() & {"htmlPath", "html_path", "bookmarked", "observations"}
    return "timestamp" in row and bool(own_keys) and "dataType" not in row


def _spans(record: Any, at: int) -> Iterator[Span]:
    """Give a record's observations as spans, and its traces as the spans above them."""
    for row in _rows(record):
        if _is_observation(row):
            trace = as_text(first(row, "traceId", "trace_id"))
            parent = as_text(first(row, "parentObservationId", "parent_observation_id"))
            message = as_text(first(row, "statusMessage", "status_message"))
            yield Span(
                trace=trace,
                id=as_text(row["id"]),
                parent=parent or f"trace {trace}",
                name=as_text(row.get("name")),
                kind=span_kind(row["type"]),
                start=start_time(first(row, "startTime", "start_time")),
                at=at,
                input=decoded(row.get("input")),
                output=decoded(row.get("output")),
                error=message if row.get("level") == "ERROR" else None,
            )
        elif _is_trace(row):
            yield Span(
                trace=as_text(row["id"]),
                id=f"trace {as_text(row['id'])}",
                parent="",
                name=as_text(row.get("name")),
                kind="other",
                start=start_time(row["timestamp"]),
                at=at,
                input=decoded(row.get("input")),
                output=decoded(row.get("output")),
                fields={"name": row.get("name"), "session_id": first(row, "sessionId", "session_id")},
            )


FORMAT = RunFormat("Langfuse traces", matches, read)
