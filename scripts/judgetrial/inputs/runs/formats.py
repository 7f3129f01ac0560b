"""Tell a file's format from its content, and find the runs in it."""

import json
import re
from collections.abc import Iterator
from typing import Any

from judgetrial.common import limits
from judgetrial.inputs.runs import codex, messages, transcripts
from judgetrial.inputs.runs.model import Corrupt, Run

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
# Narrow enough to pass over a README that opens with a link, or a log that opens with [INFO].
JSON_START = re.compile(r'\s*(?:\[\s*)*\{\s*"')
ASSISTANT = re.compile(r'"role":\s*"assistant"')
SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
TOO_DEEP = f"nested more than {limits.NESTING} levels deep"


def read_runs(text: str, name: str, problems: list[str]) -> list[Run]:
    """The runs of one file, which may be none. What cannot be read is added to `problems`."""
    try:
        if name.lower().endswith(JSON_SUFFIXES) or JSON_START.match(text):
            return _json_runs(text, name, problems)
        return [transcripts.read_transcript(text)] if transcripts.is_transcript(text) else []
    except Corrupt as error:
        problems.append(f"{name}: {error}")
        return []


def _json_runs(text: str, name: str, problems: list[str]) -> list[Run]:
    if not text.strip():
        raise Corrupt("the file is empty")
    known = len(problems)
    values = list(_values(text, name, problems))
    if len(problems) > known:
        return []
    if len(values) == 1 and isinstance(values[0][1], list):
        unit, values = "record", list(enumerate(values[0][1], 1))
    else:
        unit = "line"
    if any(codex.is_event(value) for _, value in values):
        return codex.read_stream(values)
    if not any(messages.holds_run(value) for _, value in values) and messages.is_message_list(
        listed := [value for _, value in values]
    ):
        return [messages.read_run(listed)]
    records = [(f"{unit} {at}{inner}", record) for at, value in values for inner, record in _records(value)]
    runs = []
    if any(messages.holds_run(record) for _, record in records):
        for place, record in records:
            try:
                runs.append(messages.read_run(record))
            except Corrupt as error:
                problems.append(f"{name}, {place}: {error}")
    elif ASSISTANT.search(text):
        raise Corrupt("it has messages, but not as runs; put each run's list under 'messages'")
    return runs


def _records(value: object) -> list[tuple[str, object]]:
    """Open a wrapper such as {"runs": [...]}."""
    if isinstance(value, dict) and not messages.holds_run(value):
        lists = [v for v in value.values() if isinstance(v, list) and any(map(messages.holds_run, v))]
        if inner := [record for listed in lists for record in listed]:
            return [(f", run {i}", record) for i, record in enumerate(inner, 1)]
    return [("", value)]


def _values(text: str, name: str, problems: list[str]) -> Iterator[tuple[int, Any]]:
    """One document, or one value per line."""
    try:
        yield 1, _parse(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data" and not name.lower().endswith(JSON_SUFFIXES[1:]):
            problems.append(f"{name}, line {error.lineno}: {_not_json(error)}")
            return
        for number, line in enumerate(text.split("\n"), 1):
            try:
                if line.strip():
                    yield number, _parse(line)
            except json.JSONDecodeError as broken:
                problems.append(f"{name}, line {number}: {_not_json(broken)}")
            except Corrupt as broken:
                problems.append(f"{name}, line {number}: {broken}")


def _not_json(error: json.JSONDecodeError) -> str:
    return f"not JSON at column {error.colno} ({error.msg.removesuffix(' at')})"


def _parse(text: str) -> Any:
    try:
        value = json.loads(text)
    except RecursionError:
        raise Corrupt(TOO_DEEP) from None
    except json.JSONDecodeError:
        raise
    except ValueError:
        raise Corrupt("a number has too many digits") from None
    level = [value]
    for _ in range(limits.NESTING + 1):
        inner = (v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list))
        level = [child for children in inner for child in children]
    if level:
        raise Corrupt(TOO_DEEP)
    # A log cut in the middle of an emoji holds half a pair, which UTF-8 cannot carry.
    if SURROGATE.search(text):
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    return value
