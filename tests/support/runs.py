"""Agent runs as a judge gets them: from `judgetrial init`, with no setting, to the request files."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from judgetrial.cli.main import main
from support.project import Project

HEAD = re.compile(r"(?m)^\[(\d+)\] (\w+)(?: of \d+)?(?: from (.*?))?( \(failed\))?: ")
CUT = r" ?\[\.\.\. (\d+) characters omitted \.\.\.\] ?"
PART = re.compile(rf"(?:{CUT})?(.*?)(?:{CUT})?", re.S)


class Shown(NamedTuple):
    """A step as a request shows it."""

    kind: str
    speaker: str
    failed: bool
    text: str


def shown_steps(runs, root):
    """Start a project in `root` from a folder of runs, and plan it. Returns the steps in its requests.

    A step that several windows of a run repeat counts once. Use it on one run, or on runs that differ.
    """
    assert main(["init", str(root), "--cases", str(runs), "--name", "s"]) == 0
    project = Project(root)
    project.step("manifest")
    parts = defaultdict(set)
    for file in Path(project.layout().requests).rglob("*.json"):
        for text in _strings(json.loads(file.read_bytes())):
            pieces = HEAD.split(text)[1:]
            for number, kind, speaker, failed, body in zip(*[iter(pieces)] * 5, strict=True):
                # Marks between steps start at the margin, and a step's own lines do not.
                body = re.split(r"\n(?! )", body)[0]
                parts[int(number), kind, speaker or "", bool(failed)].add(body)
    return [
        Shown(kind, speaker, failed, text.replace("\n ", "\n"))
        for (_, kind, speaker, failed), bodies in sorted(parts.items())
        for text in _joined(bodies)
    ]


def _joined(bodies):
    """Put a step that windows split together again. Steps that were not split stay as they are."""
    parts = sorted((int(part[1] or 0), bool(part[3]), part[2]) for part in map(PART.fullmatch, bodies))
    if not parts[-1][0]:
        # Other windows carry a shortened copy of a long task.
        return sorted([body for body in bodies if not re.search(CUT, body)] or bodies)
    text = ""
    for start, _, body in parts:
        text = text[:start] + body
    return [text]


def once(steps, kind, *texts):
    """Assert that exactly one step of this kind holds all the texts, spacing aside. Returns that step."""
    wanted = [_squeezed(text) for text in texts]
    holders = [s for s in steps if s.kind == kind and all(text in _squeezed(s.text) for text in wanted)]
    assert len(holders) == 1, f"{len(holders)} {kind} steps hold {texts}"
    return holders[0]


def nowhere(steps, text):
    """Assert that no step shows a text, such as an answer key."""
    assert not [step for step in steps if _squeezed(text) in _squeezed(step.text)]


def _squeezed(text):
    return "".join(text.split())


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
