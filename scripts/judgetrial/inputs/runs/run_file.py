"""What a run format is, and what it is given: a file's text, with its JSON read once for all formats."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from judgetrial.common.files import read_text
from judgetrial.inputs.json_text import SURROGATE_ESCAPE, first_fault, read_values, without_half_pairs
from judgetrial.inputs.logs.eval_archive import unpack
from judgetrial.inputs.runs.model import Run

JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
INSPECT_SUFFIX = ".eval"
JSON_SUFFIXES = (".json", ".traj", *JSON_LINES_SUFFIXES)
# Narrow enough to pass over a README that opens with a link, or a log that opens with [INFO].
JSON_START = re.compile(r'\s*(?:\[\s*)*\{\s*"')


@dataclass
class RunFile:
    """A file that may hold agent runs."""

    name: str
    """What messages call it."""
    text: str
    is_json: bool = False
    records: list[tuple[int, Any]] = field(default_factory=list)
    """Its JSON values, each with its number: the items of its one list, or else each value with its line."""
    unit: Literal["line", "record"] = "line"
    """What those numbers count."""
    problems: list[str] = field(default_factory=list)

    @property
    def values(self) -> list[Any]:
        """The records without their numbers."""
        return [value for _, value in self.records]

    def report(self, place: str, problem: object) -> None:
        """Note that a part of the file, such as "line 3", cannot be read. The build stops after all files."""
        self.problems.append(f"{self.name}, {place}: {problem}")


@dataclass(frozen=True)
class RunFormat:
    """One way in which agent runs are saved."""

    name: str
    """In the plural, as a message lists it."""
    matches: Callable[[RunFile], bool]
    """Tells from its content whether a file is meant to be in this format."""
    read: Callable[[RunFile], Iterable[Run]]
    """Gives the file's runs, one or many. It reports a bad run to the file, and raises `Corrupt` for a bad file."""


def open_run_file(path: Path, name: str) -> RunFile:
    """Read a file for the formats. Inspect's archive is given to them as the JSON log that it stands for."""
    is_archive = name.lower().endswith(INSPECT_SUFFIX)
    return parse_run_file(json.dumps(unpack(path, name)) if is_archive else read_text(path, name), name)


def parse_run_file(text: str, name: str) -> RunFile:
    """Prepare a file for the formats, reading its JSON if its name or its start says that it is JSON."""
    if not (name.lower().endswith(JSON_SUFFIXES) or JSON_START.match(text)):
        return RunFile(name, text)
    file = RunFile(name, text, is_json=True)
    values, lines = read_values(
        text, json.JSONDecoder(), json_lines=name.lower().endswith(JSON_LINES_SUFFIXES)
    )
    if not values:
        file.problems.append(f"{name}: the file is empty")
    for line, value in zip(lines, values, strict=True):
        if fault := first_fault(value):
            file.report(f"line {line}", fault)
    if file.problems:
        return file
    # A log cut in the middle of an emoji holds half a pair.
    if SURROGATE_ESCAPE.search(text):
        values = without_half_pairs(values)
    if len(values) == 1 and isinstance(values[0], list):
        file.unit, file.records = "record", list(enumerate(values[0], 1))
    else:
        file.records = list(zip(lines, values, strict=True))
    return file
