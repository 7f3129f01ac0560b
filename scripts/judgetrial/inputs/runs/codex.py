"""The event streams of `codex exec --json`."""

import re
from dataclasses import replace
from typing import Any

from judgetrial.inputs.runs.messages import content_text, is_message, read_messages
from judgetrial.inputs.runs.model import Corrupt, Run, Step, as_text, call_step
from judgetrial.inputs.runs.run_file import RunFile, RunFormat

EVENT = re.compile(r"thread\.started|turn\.(?:started|completed|failed)|item\.(?:started|updated|completed)")
Event = tuple[int, dict[str, Any]]


def matches(file: RunFile) -> bool:
    """Whether any record of a file is a Codex event."""
    return any(
        isinstance(value, dict) and EVENT.fullmatch(as_text(value.get("type"))) for value in file.values
    )


def read(file: RunFile) -> list[Run]:
    """Read one run for each thread. A resumed thread goes on where it stopped."""
    threads: dict[str, list[Event]] = {}
    thread = ""
    prompts: list[Event] = []
    for line, event in file.records:
        if is_message(event):
            # The stream lacks its prompt, so the user may write it on a line before the turn.
            prompts.append((line, event))
            continue
        if not isinstance(event, dict) or "type" not in event:
            raise Corrupt(f"line {line} is not a Codex event, though other lines are")
        if event["type"] == "thread.started":
            thread = as_text(event.get("thread_id"))
        threads.setdefault(thread, []).extend([*prompts, (line, event)])
        prompts.clear()
    # A prompt after the last event belongs to the last thread.
    threads[thread] += prompts
    return [Run(_steps(events), {"thread_id": thread}) for thread, events in threads.items()]


def _steps(events: list[Event]) -> list[Step]:
    """Turn one thread's events into steps, with a last error if the stream stops early."""
    steps: list[Step] = []
    started: dict[str, int] = {}
    ended = False
    for line, event in events:
        if is_message(event):
            steps += [replace(step, at=line) for step in read_messages([event])]
            continue
        kind = as_text(event["type"])
        if kind.startswith("turn."):
            ended = kind != "turn.started"
            started.clear()
        if kind in ("turn.failed", "error"):
            steps.append(Step("error", _error_text(event.get("error") or event), line))
        elif kind.startswith("item."):
            item = event.get("item")
            if not isinstance(item, dict):
                raise Corrupt(f"the event on line {line} has no item")
            # An item stands where it started, as it last was.
            key = as_text(item.get("id"))
            index = started.setdefault(key, len(steps))
            steps[index : index + 1] = [_first_step(item, line)]
            if kind == "item.completed":
                del started[key]
                if steps[index].kind == "call":
                    steps.append(_result(item, line, index))
    if not ended:
        steps.append(Step("error", "The stream stops before its turn ends.", events[-1][0]))
    return steps or [Step("error", "The turn ended with no output.", events[-1][0])]


def _first_step(item: dict[str, Any], line: int) -> Step:
    """Make the step that an item starts with: a message, a thought, an error or a call."""
    kind = as_text(item.get("type"))
    match kind:
        case "agent_message":
            return Step("agent", as_text(item.get("text")), line)
        case "reasoning":
            return Step("reasoning", as_text(item.get("text")), line)
        case "todo_list":
            return Step("reasoning", f"Plan: {as_text(item.get('items'))}", line)
        case "error":
            return Step("error", _error_text(item), line)
        case "command_execution":
            return call_step("shell", {"command": item.get("command")}, line)
        case "mcp_tool_call":
            return call_step(f"{item.get('server')}.{item.get('tool')}", item.get("arguments"), line)
    return call_step(kind, {key: item[key] for key in item if key not in ("id", "type", "status")}, line)


def _result(item: dict[str, Any], line: int, call: int) -> Step:
    """Make the result step of a completed item. `call` is the index of its call."""
    code, result = item.get("exit_code"), item.get("result")
    if code == "0":
        code = 0
    if isinstance(result, dict):
        result = result.get("content") or result.get("structured_content")
    parts = [
        f"exit {code}" if code else "",
        as_text(item.get("aggregated_output")),
        content_text(result),
        _error_text(item.get("error")),
    ]
    failed = bool(code or item.get("error")) or item.get("status") in ("failed", "declined")
    text = "\n".join(filter(None, parts)) or as_text(item.get("status"))
    return Step("result", text, line, call=call, failed=failed)


def _error_text(error: object) -> str:
    return as_text(error.get("message", error) if isinstance(error, dict) else error)


FORMAT = RunFormat("`codex exec --json` streams", matches, read)
