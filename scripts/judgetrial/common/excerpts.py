"""Excerpts of an agent run's long steps, and the marks for what a judge is not shown."""

import re
from itertools import pairwise

# An excerpt shorter than this, with its mark, says nothing.
SHORTEST = 90
ERROR_LINE = re.compile(r"(?m)^ (?:Traceback|FAIL|INVALID|✗|fatal:|error:|ERROR|\w*(?:Error|Exception):)")
Span = tuple[int, int]


def shortened(body: str, room: int) -> str:
    """Shorten a step's text to `room` characters, with a mark at each cut. A text that fits stays whole."""
    if len(body) <= room:
        return body
    return excerpt(body, kept_spans(body, max(room, len(cut_mark(len(body))))))


def kept_spans(body: str, room: int) -> list[Span]:
    """Choose the parts of a long step to keep: its start, its end, and the first error between them."""
    mark = len(cut_mark(len(body)))
    third = (room - 2 * mark) // 3
    if third >= SHORTEST // 2 and (error := ERROR_LINE.search(body, third + 1, len(body) - third)):
        start = min(error.start(), len(body) - 2 * third - 1)
        return [(0, third), (start, start + third), (len(body) - third, len(body))]
    tail = (room - mark) // 2
    return [(0, room - mark - tail), (len(body) - tail, len(body))]


def excerpt(body: str, spans: list[Span]) -> str:
    """Join the kept parts of a step, with a mark at each cut."""
    rest = (cut_mark(start - before) + body[start:end] for (_, before), (start, end) in pairwise(spans))
    return body[: spans[0][1]] + "".join(rest)


def cut_mark(characters: int) -> str:
    """Write the mark for a part of a step that is not shown."""
    return f" [... {characters} characters omitted ...] "


def gap_mark(first: int, last: int) -> str:
    """Write the mark for a stretch of steps that is not shown."""
    return f"[... step {first} omitted ...]" if first == last else f"[... steps {first}-{last} omitted ...]"
