"""Agent runs as a judge gets them: from `judgetrial init`, with no setting, to the request files."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from judgetrial.cli.main import main
from support.project import Project

HEAD = re.compile(r"(?m)^\[(\d+)\] (\w+)(?: of \d+)?(?: from (.*?))?( \(failed\))?: ")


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
    steps = set()
    for file in Path(project.layout().requests).rglob("*.json"):
        for text in _strings(json.loads(file.read_bytes())):
            pieces = HEAD.split(text)[1:]
            for number, kind, speaker, failed, body in zip(*[iter(pieces)] * 5, strict=True):
                # Marks between steps start at the margin, and a step's own lines do not.
                body = re.split(r"\n(?! )", body)[0].replace("\n ", "\n")
                steps.add((int(number), Shown(kind, speaker or "", bool(failed), body)))
    return [step for _, step in sorted(steps)]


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
