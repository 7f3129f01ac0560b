"""The samples of an Inspect log, each as a run. Targets, metadata and scores are never shown to a judge."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from judgetrial.inputs.runs.messages.content import Json, content_text
from judgetrial.inputs.runs.model import Corrupt, Kind, Run, as_text, scalar_fields
from judgetrial.inputs.runs.run_file import RunFile, RunFormat
from judgetrial.inputs.runs.session_log import SessionLog, entries, inner

KINDS: dict[str, Kind] = {"system": "system", "user": "user", "assistant": "agent"}
ATTACHMENT = re.compile(r"(?:attachment|tc)://(\w+)")


def matches(file: RunFile) -> bool:
    """Whether a file is an Inspect log, in JSON or unpacked from a .eval archive."""
    return len(file.records) == 1 and "task_id" in inner(file.values[0], "eval")


def read(file: RunFile) -> Iterator[Run]:
    """Read one run for each sample and epoch, in the same order from either kind of file."""
    header = file.values[0]
    samples = entries(header.get("samples"), "the samples")
    has_epochs = any(sample.get("epoch", 1) != 1 for sample in samples)
    for sample in sorted(samples, key=lambda each: (as_text(each.get("id")), as_text(each.get("epoch")))):
        name = as_text(sample.get("id"))
        fields = {
            "id": f"{name}-epoch-{sample.get('epoch')}" if has_epochs else name,
            "sample": name,
            "epoch": sample.get("epoch"),
            "model": header["eval"].get("model"),
        }
        scores = inner(sample, "scores")
        fields |= {f"score_{scorer}": inner(scores, scorer).get("value") for scorer in scores}
        try:
            yield Run(_log(_resolved(sample, inner(sample, "attachments"))).finish(), scalar_fields(fields))
        except Corrupt as error:
            file.report(f"sample {name}", error)


def _resolved(value: Any, attachments: Json) -> Any:
    """Put back the long texts that Inspect stores once and refers to."""
    if isinstance(value, dict):
        return {key: _resolved(item, attachments) for key, item in value.items()}
    if isinstance(value, list):
        return [_resolved(item, attachments) for item in value]
    reference = ATTACHMENT.fullmatch(value) if isinstance(value, str) else None
    return attachments.get(reference[1], value) if reference else value


def _log(sample: Json) -> SessionLog:
    """Gather a sample's messages, the tool calls that only its events hold, and how it ended."""
    log = SessionLog()
    messages = entries(sample.get("messages"), "the messages")
    if not messages:
        given = sample.get("input")
        messages = (
            entries(given, "the inputs") if isinstance(given, list) else [{"role": "user", "content": given}]
        )
    unlisted = _unlisted_calls(sample, messages)
    for position, message in enumerate(messages, 1):
        log.at = position
        if message.get("role") == "tool":
            _add_tool_events(log, unlisted.pop(as_text(message.get("tool_call_id")), []))
            _add_result(log, message.get("tool_call_id"), message.get("content"), message.get("error"))
            continue
        if message.get("role") == "assistant":
            _add_tool_events(log, unlisted.pop("", []))
        _add_message(log, message)
    for events in unlisted.values():
        _add_tool_events(log, events)
    if limit := inner(sample, "limit"):
        log.add_text(
            "error", f"The run was stopped by its {limit.get('type')} limit of {limit.get('limit')}."
        )
    log.add_text("error", inner(sample, "error").get("message"))
    return log


def _add_message(log: SessionLog, message: Json) -> None:
    kind = KINDS.get(as_text(message.get("role")))
    if kind is None:
        log.add_unknown(message)
        return
    content = message.get("content")
    for part in entries(content, "a message's parts") if isinstance(content, list) else [{"text": content}]:
        match part.get("type", "text"):
            case "text":
                log.add_text(kind, part.get("text"))
            case "reasoning":
                log.add_text("reasoning", None if part.get("redacted") else part.get("reasoning"))
                log.add_text("reasoning", part.get("summary"))
            case "tool_use":
                log.add_call(part.get("id"), part.get("name") or part.get("tool_type"), part.get("arguments"))
                _add_result(log, part.get("id"), part.get("result"), part.get("error"))
            case _:
                log.add_text(kind, part)
    for call in entries(message.get("tool_calls"), "the tool_calls"):
        log.add_call(call.get("id"), call.get("function"), call.get("arguments"))


def _add_result(log: SessionLog, call_id: object, content: object, error: object) -> None:
    """Add a tool's result with its error, which Inspect keeps apart from the content."""
    text = content_text(content)
    reason = as_text(error.get("message") if isinstance(error, dict) else error)
    if reason not in text:
        text = f"{reason}\n{text}".rstrip()
    log.add_result(call_id, text, failed=bool(error))


def _unlisted_calls(sample: Json, messages: list[Json]) -> dict[str, list[tuple[str, Json]]]:
    """Find the tool events that the messages lack: those of subagents, and those trimmed from the history.

    Each comes with its agent's name, under the id of the last listed call before it. A scorer's are left out.
    """
    listed = {as_text(message.get("tool_call_id")) for message in messages}
    unlisted = defaultdict(list)
    scorer_spans: set[str] = set()
    agents: dict[str, str] = {}
    last_listed = ""
    for event in entries(sample.get("events"), "the events"):
        own_id, span = as_text(event.get("id")), as_text(event.get("span_id"))
        if event.get("event") == "span_begin":
            parent = as_text(event.get("parent_id"))
            if event.get("type") in ("scorers", "scorer") or parent in scorer_spans:
                scorer_spans.add(own_id)
            is_agent = event.get("type") == "agent"
            agents[own_id] = as_text(event.get("name")) if is_agent else agents.get(parent, "")
        elif event.get("event") == "step" and event.get("type") == "scorer":
            # Logs from before spans mark only where scoring starts.
            break
        elif event.get("event") == "tool" and span not in scorer_spans:
            if own_id in listed:
                last_listed = own_id
            else:
                unlisted[last_listed].append((agents.get(span, ""), event))
    return unlisted


def _add_tool_events(log: SessionLog, events: list[tuple[str, Json]]) -> None:
    for agent, event in events:
        log.speaker = agent
        log.add_call(event.get("id"), event.get("function"), event.get("arguments"))
        _add_result(log, event.get("id"), event.get("result"), event.get("error"))
    log.speaker = ""


FORMAT = RunFormat("Inspect logs", matches, read)
