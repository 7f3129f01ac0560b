"""LangSmith's runs, which are spans: listed, nested, or as the batches that its SDK sends."""

from collections.abc import Iterator
from typing import Any

from judgetrial.inputs.runs.model import Run, as_text
from judgetrial.inputs.runs.run_file import RunFile, RunFormat
from judgetrial.inputs.runs.spans.conventions import is_langchain_agent, span_kind
from judgetrial.inputs.runs.spans.model import Span, decoded, start_time
from judgetrial.inputs.runs.spans.traces import read_traces


def matches(file: RunFile) -> bool:
    """Whether a file holds a LangSmith run."""
    return any(row.keys() >= {"run_type", "inputs"} for row, _ in _rows(file.values))


def read(file: RunFile) -> Iterator[Run]:
    """Read each trace as a run. Feedback and reference outputs are never read."""
    whole: dict[str, dict[str, Any]] = {}
    for row, parent in _rows(file.values):
        # A batch posts a run when it starts, and patches it when it ends.
        known = whole.setdefault(as_text(row["id"]), {"parent_run_id": parent})
        known |= {key: value for key, value in row.items() if value not in (None, {})}

    def read_spans(record: Any, at: int) -> Iterator[Span]:
        for row, _ in _rows(record):
            run = whole[as_text(row["id"])]
            yield _span(run, _trace_id(run, whole), at)

    return read_traces(file, read_spans)


def _rows(value: Any, parent: str = "") -> Iterator[tuple[dict[str, Any], str]]:
    """Give each run in a record, with the id of the run in which it is nested."""
    if isinstance(value, list):
        for item in value:
            yield from _rows(item, parent)
    elif isinstance(value, dict):
        if "id" in value and value.keys() & {"run_type", "dotted_order", "end_time"}:
            parent, outer = as_text(value["id"]), parent
            yield value, outer
        for key in ("runs", "post", "patch", "child_runs"):
            yield from _rows(value.get(key), parent)


def _trace_id(run: dict[str, Any], runs: dict[str, dict[str, Any]]) -> str:
    """Give the id of a run's trace: as stated, or else that of its furthest ancestor."""
    for _ in runs:
        if "trace_id" in run or run["parent_run_id"] not in runs:
            break
        run = runs[run["parent_run_id"]]
    return as_text(run.get("trace_id") or run["parent_run_id"] or run["id"])


def _span(run: dict[str, Any], trace: str, at: int) -> Span:
    name, kind = as_text(run.get("name")), span_kind(run.get("run_type"))
    metadata = run.get("extra", {}).get("metadata") or {}
    if kind == "other" and is_langchain_agent(name, metadata):
        kind = "agent"
    inputs = run.get("inputs")
    if kind == "tool" and isinstance(inputs, dict) and inputs.keys() == {"input"}:
        inputs = decoded(inputs["input"])
    failed = run.get("error") or run.get("status") == "error"
    return Span(
        trace=trace,
        id=as_text(run["id"]),
        parent=as_text(run["parent_run_id"]),
        name=name,
        kind=kind,
        start=start_time(run.get("start_time")),
        at=at,
        input=inputs,
        output=run.get("outputs"),
        error=as_text(run.get("error")) if failed else None,
        fields={"session_id": metadata.get("thread_id") or metadata.get("session_id")},
    )


FORMAT = RunFormat("LangSmith runs", matches, read)
