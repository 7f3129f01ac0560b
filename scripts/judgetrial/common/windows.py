"""Split a long run into windows that together show all of it. Each also carries the task and the final claims."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from judgetrial.common.excerpts import cut_mark, gap_mark, shortened

# In a packet, only a step's first line starts at the margin.
STEP_START = re.compile(r"\n(?=\[\d+\] )")
HEAD = re.compile(r"\[\d+\] (\w+)[^\n]{0,70}?: ")
# Where a line must be split, the next part repeats up to so many characters, so that a phrase stays whole.
OVERLAP = 200


class Window(NamedTuple):
    """The text of one request about a run, and the stretch of steps that it is there to show."""

    text: str
    first_step: int
    last_step: int


class _Part(NamedTuple):
    """A step, or a part of a long one, as a window shows it."""

    step: int
    """Counts from 1."""
    kind: str
    text: str


def split_into_windows(packet: str, bound: int) -> list[Window]:
    """Split the packet of a whole run into windows of at most `bound` characters. One that fits stays as it is."""
    steps = [_Part(n, _kind(text), text) for n, text in enumerate(STEP_START.split(packet), 1)]
    if len(packet) <= bound:
        return [Window(packet, 1, len(steps))]
    carried = _task_and_claims(steps, (bound - 100) // 4)
    # A gap may lie on each side of the window's own steps, and beyond each carried step.
    gaps = 2 + sum(part.step not in (1, len(steps)) for part in carried)
    room = bound - gaps * (len(gap_mark(len(steps), len(steps) + 1)) + 1) - _size(carried)
    parts = [part for step in steps if step not in carried for part in _split_step(step, room)]
    return [_window(own, carried, len(steps)) for own in _fill(parts, room)]


def _kind(step: str) -> str:
    head = HEAD.match(step)
    return head[1] if head else ""


def _head_and_body(step: str) -> tuple[str, str]:
    head = HEAD.match(step)
    return (head[0], step[head.end() :]) if head else ("", step)


def _size(parts: list[_Part]) -> int:
    """Count the characters that these parts take, each with its line break."""
    return sum(len(part.text) + 1 for part in parts)


def _task_and_claims(steps: list[_Part], room: int) -> list[_Part]:
    """Find the first user message and the agent's last one, and shorten each to `room` characters."""
    task = next((step for step in steps if step.kind == "user"), None)
    claims = next((step for step in reversed(steps) if step.kind == "agent"), None)
    carried = []
    for step in filter(None, (task, claims)):
        head, body = _head_and_body(step.text)
        carried.append(step._replace(text=head + shortened(body, room - len(head))))
    return carried


def _split_step(step: _Part, room: int) -> Iterator[_Part]:
    """Split a step into parts that each fit in `room`, at line breaks where it has them."""
    if _size([step]) <= room:
        yield step
        return
    head, body = _head_and_body(step.text)
    length = max(1, room - len(head) - 2 * len(cut_mark(len(body))) - 1)
    start = 0
    while start < len(body):
        end = next_start = min(start + length, len(body))
        if end < len(body):
            line_break = body.rfind("\n", start + length // 2 + 1, end)
            if line_break == -1:
                next_start = end - min(OVERLAP, length // 4)
            else:
                end = next_start = line_break
        before = cut_mark(start) if start else ""
        after = cut_mark(len(body) - end) if end < len(body) else ""
        yield step._replace(text=head + before + body[start:end] + after)
        start = next_start


def _fill(parts: list[_Part], room: int) -> Iterator[list[_Part]]:
    """Group parts in order, as many as fit in `room`. A call stays with the result after it, where both fit."""
    own: list[_Part] = []
    used = 0
    for part in parts:
        if own and used + _size([part]) > room:
            answers_last = part.kind == "result" and own[-1].kind == "call"
            moved = [own.pop()] if answers_last and _size([own[-1], part]) <= room else []
            yield own
            own, used = moved, _size(moved)
        own.append(part)
        used += _size([part])
    yield own


def _window(own: list[_Part], carried: list[_Part], steps: int) -> Window:
    """Write a window: its own parts and the carried steps in the run's order, with a mark at each gap."""
    own_steps = {part.step for part in own}
    shown = [*own, *(part for part in carried if part.step not in own_steps)]
    lines, before = [], 0
    for part in sorted(shown, key=lambda part: part.step):
        if part.step > before + 1:
            lines.append(gap_mark(before + 1, part.step - 1))
        lines.append(part.text)
        before = part.step
    if before < steps:
        lines.append(gap_mark(before + 1, steps))
    return Window("\n".join(lines), own[0].step, own[-1].step)
