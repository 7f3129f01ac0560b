"""OpenAI-style message lists, with Chat Completions or Responses tool calls."""

import json
import math
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from judgetrial.common.errors import brief
from judgetrial.inputs.runs.model import Corrupt, Kind, Run, Step, as_text, call_step
from judgetrial.inputs.runs.run_file import RunFile, RunFormat

ROLES: dict[str, Kind] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "agent",
    "ai": "agent",
    "tool": "result",
    "function": "result",
}
# A record with one of these keys is meant as a run, so whatever is wrong with it is reported.
RUN_KEYS = ("messages", "traj")
EXIT_CODE = re.compile(
    r'(?im)(?:^\[?(?:process )?exit(?:ed)?(?: with)?(?: code| status)?|"exit_?code")[: =]+(-?\d+)'
)
FAILURE = re.compile(r'(?i)\s*(?:error\b|fatal:|traceback \(|\{\s*"error":\s*(?:"[^"]|\{|true))')
ASSISTANT = re.compile(r'"role":\s*"assistant"')


def matches(file: RunFile) -> bool:
    """Whether a JSON file holds messages, even in a layout that `read` will refuse."""
    return file.is_json and (
        is_message_list(file.values)
        or any(holds_run(record) for _, record in _records(file))
        or bool(ASSISTANT.search(file.text))
    )


def read(file: RunFile) -> Iterator[Run]:
    """Read a file that is one list of messages, or whose records each hold one."""
    if is_message_list(file.values) and not any(map(holds_run, file.values)):
        yield read_run(file.values)
        return
    records = list(_records(file))
    if not any(holds_run(record) for _, record in records):
        raise Corrupt("it has messages, but not as runs; put each run's list under 'messages'")
    for place, record in records:
        try:
            yield read_run(record)
        except Corrupt as error:
            file.report(place, error)


def _records(file: RunFile) -> Iterator[tuple[str, object]]:
    """Give each record of a file with its place, looking inside a wrapper such as {"runs": [...]}."""
    for number, value in file.records:
        place = f"{file.unit} {number}"
        wrapped = []
        if isinstance(value, dict) and not holds_run(value):
            for inner in value.values():
                if isinstance(inner, list) and any(map(holds_run, inner)):
                    wrapped += inner
        for position, record in enumerate(wrapped, 1):
            yield f"{place}, run {position}", record
        if not wrapped:
            yield place, value


def is_message(value: object) -> bool:
    """Whether a JSON value is a chat message."""
    if not isinstance(value, dict) or "role" not in value:
        return False
    # A table of people has roles too.
    return "content" in value or "tool_calls" in value or as_text(value["role"]) == "assistant"


def is_message_list(value: object) -> bool:
    """Whether a JSON value is a list with a chat message in it."""
    return isinstance(value, list) and any(map(is_message, value))


def holds_run(record: object) -> bool:
    """Whether a record is meant as a run: a list of messages, or an object with one."""
    return is_message_list(record) or (isinstance(record, dict) and bool(_run_keys(record)))


def read_run(record: object) -> Run:
    """Read one run from a list of messages, or from an object whose scalars become its fields."""
    if isinstance(record, list):
        return Run(_Reader().read(record))
    if not isinstance(record, dict) or not (keys := _run_keys(record)):
        raise Corrupt("no list of messages, though other records of this file have one")
    if len(keys) > 1:
        raise Corrupt(f"{brief(keys[0])} and {brief(keys[1])} both hold messages; name the run 'messages'")
    fields = {
        key: None if isinstance(value, float) and not math.isfinite(value) else value
        for key, value in record.items()
        if not isinstance(value, list | dict)
    }
    return Run(_Reader().read(record[keys[0]]), fields)


def read_messages(messages: object, system: object = None) -> list[Step]:
    """Turn a list of messages, in any vendor's shape, into steps. `system` is a prompt stored beside them."""
    reader = _Reader()
    reader._add_text("system", system)
    return reader.read(messages)


def _run_keys(record: dict[str, Any]) -> list[str]:
    """Find the keys under which a record holds its messages."""
    # A number under such a key is a count in some summary.
    named = [key for key in RUN_KEYS if not isinstance(record.get(key, 0), int | float)]
    return named[:1] or [key for key, value in record.items() if is_message_list(value)]


def _is_item(part: object) -> bool:
    """Whether a part is a Responses item, or a content block that is a step of its own."""
    kinds = ("_call", "_call_output", "tool_use", "tool_result", "reasoning", "thinking")
    return isinstance(part, dict) and as_text(part.get("type")).endswith(kinds)


class _Reader:
    """Turns one run's messages into steps, and links each tool result to its call."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.waiting: defaultdict[str, deque[int]] = defaultdict(deque)
        self.at = 0

    def read(self, messages: object) -> list[Step]:
        """Turn the messages into steps, or raise `Corrupt` at the first malformed one."""
        if not isinstance(messages, list):
            raise Corrupt("the messages are not a list")
        for message in messages:
            self.at += 1
            if not isinstance(message, dict):
                raise Corrupt(f"message {self.at} is not an object")
            if "role" in message:
                self._add_message(message)
            elif _is_item(message):
                self._add_item(message)
            else:
                raise Corrupt(f"message {self.at} has no role")
        if not self.steps:
            raise Corrupt("the run has no messages with content")
        return self.steps

    def _add_message(self, message: dict[str, Any]) -> None:
        kind = ROLES.get(as_text(message["role"]).strip().lower())
        if kind is None:
            known = "system, developer, user, assistant or tool"
            raise Corrupt(f"message {self.at} has the role {brief(message['role'])}, not {known}")
        if not message.keys() & {"content", "tool_calls", "function_call", "refusal"}:
            raise Corrupt(f"message {self.at} has neither content nor tool_calls")
        content = message.get("content")
        if kind == "result":
            self._add_result(message.get("tool_call_id"), content, message)
            return
        self._add_text("reasoning", message.get("reasoning_content"))
        listed: list[Any] = content if isinstance(content, list) else [content]
        for items, parts in groupby(listed, _is_item):
            if items:
                for part in parts:
                    self._add_item(part)
            else:
                self._add_text(kind, list(parts))
        self._add_text(kind, message.get("refusal"))
        calls = message.get("tool_calls") or (
            [message["function_call"]] if message.get("function_call") else []
        )
        if not isinstance(calls, list) or not all(isinstance(call, dict) for call in calls):
            raise Corrupt(f"the tool_calls of message {self.at} are not a list of objects")
        for call in calls:
            self._add_call(call.get("id"), call.get("function") or call.get("custom") or call)

    def _add_item(self, item: dict[str, Any]) -> None:
        """Add a Responses item or a content block as a call, a result or reasoning."""
        kind = as_text(item.get("type"))
        if "name" in item and kind.endswith(("_call", "tool_use")):
            self._add_call(item.get("call_id") or item.get("id"), item)
        elif kind.endswith("_call"):
            self._add_call(
                item.get("call_id"), {"name": kind.removesuffix("_call"), "input": item.get("action")}
            )
        elif kind.endswith("_call_output"):
            self._add_result(item.get("call_id"), item.get("output"), item)
        elif kind.endswith("tool_result"):
            self._add_result(item.get("tool_use_id"), item.get("content"), item)
        else:
            self._add_text("reasoning", item.get("summary") or item.get("thinking"))

    def _add_text(self, kind: Kind, content: object) -> None:
        if (text := content_text(content)).strip():
            self.steps.append(Step(kind, text, self.at))

    def _add_call(self, call_id: object, call: object) -> None:
        if not isinstance(call, dict) or not call.get("name"):
            raise Corrupt(f"a tool call of message {self.at} has no name")
        arguments = next((call[key] for key in ("arguments", "input", "args") if key in call), None)
        self.waiting[as_text(call_id)].append(len(self.steps))
        self.steps.append(call_step(as_text(call["name"]), _decoded(arguments), self.at))

    def _add_result(self, call_id: object, content: object, message: dict[str, Any]) -> None:
        """Add a tool's result. It failed if its message, its exit code or its first words say so."""
        text = content_text(content)
        if message.get("is_error") is True or message.get("status") == "error":
            failed = True
        elif code := EXIT_CODE.search(text):
            failed = code[1] != "0"
        else:
            failed = bool(FAILURE.match(text))
        waiting = self.waiting[as_text(call_id)]
        self.steps.append(
            Step("result", text, self.at, call=waiting.popleft() if waiting else None, failed=failed)
        )


def _decoded(arguments: object) -> object:
    """Decode a call's JSON arguments. Malformed ones stay text, so that a judge sees the agent's mistake."""
    try:
        return json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return arguments


def content_text(content: object) -> str:
    """Give a message's content as text, with a mark for each image, sound or file."""
    if isinstance(content, list):
        return "\n".join(map(content_text, content))
    if isinstance(content, dict):
        kind = as_text(content.get("type"))
        if kind.endswith("text") and "text" in content:
            return as_text(content["text"])
        if kind.removeprefix("input_") in ("image", "image_url", "audio", "file", "document"):
            return f"[... {kind} omitted ...]"
    return as_text(content)


FORMAT = RunFormat("OpenAI-style message lists", matches, read)
