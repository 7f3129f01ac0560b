"""One request of each judge, as the plan shows it before anything is sent."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from judgetrial.common.layout import Layout
from judgetrial.common.records import Manifest

# The middle of a longer text is left out.
LONGEST_TEXT = 4000


def show_requests(layout: Layout, manifest: Manifest, judges: Iterable[str]) -> list[str]:
    """Word each judge's first request for the terminal. It stays JSON, so that every space and line break shows."""
    lines = []
    for name in judges:
        evaluation = next(each for each in manifest.evaluations if each.judge == name)
        path = Path(layout.request(evaluation))
        if not path.is_file():
            continue
        lines.append(f"{name}'s request about {evaluation.case}, from {layout.shown(path)}:")
        for field, value in json.loads(path.read_bytes()).items():
            if isinstance(value, list) and value:
                lines += [f"  {field}:", *(f"    {_shortened(item)}" for item in value)]
            else:
                lines.append(f"  {field}: {_shortened(value)}")
    return lines


def _shortened(value: Any) -> str:
    """A value as one line of JSON, cut to a length that a terminal can show."""
    line, half = json.dumps(value, ensure_ascii=False), LONGEST_TEXT // 2
    if len(line) <= LONGEST_TEXT:
        return line
    return f"{line[:half]} [{len(line) - LONGEST_TEXT:,} characters left out] {line[-half:]}"
