"""OpenTelemetry traces: OTLP JSON, Tempo's exports, and spans as the SDKs and Phoenix write them."""

import base64
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from judgetrial.inputs.runs.model import Run, as_text
from judgetrial.inputs.runs.run_file import RunFile, RunFormat
from judgetrial.inputs.runs.spans.conventions import Attributes, Event, describe
from judgetrial.inputs.runs.spans.model import Span, first, start_time
from judgetrial.inputs.runs.spans.traces import read_traces

# The keys that lead from an export down to its spans, and to its log records.
_SPAN_HOLDERS = (
    "resourceSpans",
    "resource_spans",
    "batches",
    "scopeSpans",
    "scope_spans",
    "instrumentationLibrarySpans",
    "spans",
    "trace",
    "data",
)
_LOG_HOLDERS = ("resourceLogs", "scopeLogs", "logRecords")
_ID_KEYS = ("spanId", "span_id", "context.span_id")


def matches(file: RunFile) -> bool:
    """Whether a file holds an OpenTelemetry span."""
    return any(map(_is_span, _leaves(file.values, _SPAN_HOLDERS)))


def read(file: RunFile) -> Iterator[Run]:
    """Read each trace as a run. Messages sent as log records are read if they are in the same file."""
    logs = defaultdict(list)
    for log in _leaves(file.values, _LOG_HOLDERS):
        if "body" in log or "eventName" in log:
            logs[as_text(log.get("traceId")), as_text(log.get("spanId"))].append(log)

    def read_spans(record: Any, at: int) -> Iterator[Span]:
        for raw in filter(_is_span, _leaves(record, _SPAN_HOLDERS)):
            yield _span(raw, logs[as_text(raw.get("traceId")), as_text(raw.get("spanId"))], at)

    return read_traces(file, read_spans)


def _leaves(value: Any, holders: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    """Give the objects at the bottom of nested lists and of objects that have one of the keys `holders`."""
    if isinstance(value, list):
        for item in value:
            yield from _leaves(item, holders)
    elif isinstance(value, dict):
        inner = first(value, *holders)
        yield from _leaves(inner, holders) if isinstance(inner, list | dict) else [value]


def _is_span(record: dict[str, Any]) -> bool:
    context = record.get("context")
    has_id = first(record, *_ID_KEYS) or (isinstance(context, dict) and "span_id" in context)
    return (
        bool(has_id)
        and "name" in record
        and any(k.startswith(("attributes", "startTimeUnix")) for k in record)
    )


def _span(raw: dict[str, Any], logs: list[dict[str, Any]], at: int) -> Span:
    """Read one span, with the log records that belong to it."""
    raw = raw | (raw.get("context") or {})
    status = raw.get("status") if isinstance(raw.get("status"), dict) else raw
    code = as_text(first(status or {}, "code", "status_code"))
    message = as_text(first(status or {}, "message", "description", "status_message"))
    span = Span(
        trace=_hex(first(raw, "traceId", "context.trace_id") or raw["trace_id"]),
        id=_hex(first(raw, *_ID_KEYS)),
        parent=_hex(first(raw, "parentSpanId", "parent_span_id", "parent_id")),
        name=as_text(raw["name"]),
        kind="other",
        start=start_time(first(raw, "startTimeUnixNano", "start_time_unix_nano", "start_time")),
        at=at,
        error=message if code == "2" or code.upper().endswith("ERROR") else None,
    )
    attributes = _attributes(raw.get("attributes"))
    # A table of spans has a column for each attribute.
    columns = {k.removeprefix("attributes."): v for k, v in raw.items() if k.startswith("attributes.")}
    attributes |= columns
    if kind := raw.get("span_kind"):
        attributes.setdefault("openinference.span.kind", kind)
    events = [*(first(raw, "events", "span_events") or []), *logs]
    describe(span, _flattened(attributes), [_event(event) for event in events])
    return span


def _event(raw: dict[str, Any]) -> Event:
    values = _attributes(raw.get("attributes"))
    body = _value(raw.get("body"))
    name = first(raw, "name", "eventName", "event_name") or values.get("event.name")
    return Event(as_text(name), values | body if isinstance(body, dict) else values)


def _hex(identifier: object) -> str:
    """Give an id in hexadecimal, as tracing tools show it. Protobuf's own JSON writes it in base64."""
    text = as_text(identifier)
    return base64.b64decode(text).hex() if text.endswith("=") else text.removeprefix("0x")


def _attributes(attributes: Any) -> Attributes:
    """Give attributes as a mapping, whether they are one or OTLP's list of keys and typed values."""
    if isinstance(attributes, list):
        return {pair["key"]: _value(pair.get("value")) for pair in attributes}
    return dict(attributes or {})


def _value(typed: Any) -> Any:
    """Unwrap one of OTLP's typed values, such as {"stringValue": "a"}."""
    if not isinstance(typed, dict):
        return typed
    if array := first(typed, "arrayValue", "array_value"):
        return [_value(item) for item in array.get("values", [])]
    if mapping := first(typed, "kvlistValue", "kvlist_value"):
        return _attributes(mapping.get("values"))
    if number := first(typed, "intValue", "int_value"):
        return int(number)
    return next(iter(typed.values()), None)


def _flattened(attributes: Attributes, prefix: str = "") -> Attributes:
    """Add a dotted key for each value that Phoenix has nested, and leave out those that are null."""
    flat: Attributes = {}
    for key, value in attributes.items():
        name = f"{prefix}{key}"
        if isinstance(value, list) and name.endswith(("_messages", ".contents", ".tool_calls", ".documents")):
            flat |= _flattened({str(index): item for index, item in enumerate(value)}, f"{name}.")
        elif isinstance(value, dict) and not name.endswith(("value", "arguments", "result")):
            flat |= _flattened(value, f"{name}.")
        elif value is not None:
            flat[name] = value
    return flat


FORMAT = RunFormat("OpenTelemetry and OpenInference traces", matches, read)
