"""Show a run within a bound: choose its steps, share the room among them, and mark what is left out."""

import re
import sys
from bisect import bisect_right
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import msgspec

from judgetrial.common.excerpts import SHORTEST, cut_mark, excerpt, gap_mark, kept_spans
from judgetrial.inputs.runs.model import Run, Step

MIN_BOUND = 500
# Shares of the room. Tool output is most of a long run, but a defect lies in what the agent said or did.
ESSENTIAL, TROUBLE = 12, 6
WEIGHTS = {"error": TROUBLE, "system": 5, "user": 4, "agent": 4, "call": 3, "result": 1, "reasoning": 1}
# The most of a packet that may go to marks: to all of them, and to those that stand for whole steps.
MARK_SHARE, GAP_SHARE = 0.15, 0.05
LONGEST_SPEAKER = 32
COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")


@dataclass(slots=True)
class _Block:
    """A step as a packet shows it. `repeat` is a pointer that replaces a body seen before."""

    head: str
    body: str
    weight: int
    repeat: str = ""
    shortest: int = SHORTEST
    """The least room that its body may have."""

    def size(self, room: int) -> int:
        """Count the characters that the block takes when its body may have `room`."""
        return len(self.head) + (len(self.repeat) or min(len(self.body), max(room, self.shortest))) + 1


def pack(run: Run, bound: int, check_results: Collection[int]) -> tuple[str, dict[str, Any]]:
    """Write a run as a packet of at most `bound` characters. Returns the text, and which parts it keeps.

    `check_results` are the indexes of the steps in which the run's own checks last reported.
    """
    weights = _weights(run, check_results)
    blocks = [_Block(_head(i, step), _body(step), weights[i]) for i, step in enumerate(run.steps)]
    if sum(len(block.head) + len(block.body) + 1 for block in blocks) - 1 <= bound:
        rooms = {index: len(block.body) for index, block in enumerate(blocks)}
    else:
        _mark_repeats(blocks)
        rooms = _rooms(blocks, bound)

    lines = []
    whole: list[list[int]] = []
    excerpts = []
    kept = 0
    for before, index in pairwise([-1, *rooms, len(blocks)]):
        if index > before + 1:
            lines.append(gap_mark(before + 2, index))
        if index == len(blocks):
            break
        block, number = blocks[index], index + 1
        if block.repeat:
            lines.append(block.head + block.repeat)
        elif len(block.body) <= rooms[index]:
            lines.append(block.head + block.body)
            kept += len(block.body)
            if whole and whole[-1][1] == index:
                whole[-1][1] = number
            else:
                whole.append([number, number])
        else:
            spans = kept_spans(block.body, rooms[index])
            lines.append(block.head + excerpt(block.body, spans))
            kept += sum(end - start for start, end in spans)
            excerpts.append({"step": number, "at": run.steps[index].at, "ranges": [list(s) for s in spans]})
    total = sum(len(block.body) for block in blocks)
    return "\n".join(lines), {
        "steps": len(blocks),
        "whole_steps": whole,
        "excerpts": excerpts,
        "characters": total,
        "omitted": total - kept,
    }


def whole_packet(run: Run) -> tuple[str, dict[str, Any]]:
    """Write all of a run as a packet, however long. Returns what `pack` does."""
    return pack(run, sys.maxsize, ())


def _head(index: int, step: Step) -> str:
    """Write the start of a step's first line, such as `[3] result of 1 (failed): `."""
    of = "" if step.call is None or step.call == index - 1 or step.guessed else f" of {step.call + 1}"
    # A name is the run's own text, so it may neither start a line nor fill a packet.
    name = " ".join(step.speaker.split())[:LONGEST_SPEAKER].encode(errors="replace").decode()
    speaker = f" from {name}" if name else ""
    return f"[{index + 1}] {step.kind}{of}{speaker}{' (failed)' if step.failed else ''}: "


def _body(step: Step) -> str:
    """Give a step's text without colour codes, and with its later lines indented."""
    text = COLOUR.sub("", step.text).strip()
    if step.kind == "result" and text.startswith(("{", "[")):
        # JSON says the same without its spaces.
        with suppress(ValueError, RecursionError):
            text = msgspec.json.format(text, indent=-1)
    # Only a step's head starts a line, so that no output can pass for a step of its own.
    return "\n ".join(text.splitlines()).encode(errors="replace").decode()


def _weights(run: Run, check_results: Collection[int]) -> list[int]:
    """Weigh each step by how much a judge needs to see it."""
    weights = [WEIGHTS[step.kind] for step in run.steps]
    for index, step in enumerate(run.steps):
        if step.failed or index in check_results:
            # A check's last word outranks errors that the run got past.
            weights[index] = TROUBLE + (index in check_results)
            if step.call is not None:
                weights[step.call] = weights[index]
    task = next((index for index, step in enumerate(run.steps) if step.kind == "user"), None)
    for essential in (task, run.last("agent")):
        if essential is not None:
            weights[essential] = ESSENTIAL
    return weights


def _mark_repeats(blocks: list[_Block]) -> None:
    """Replace each long body that an earlier step also has with a pointer to that step."""
    first: dict[str, int] = {}
    for index, block in enumerate(blocks):
        if (
            len(block.body) > SHORTEST
            and first.setdefault(block.body, index) < index
            and block.weight < ESSENTIAL
        ):
            block.repeat = f"[... same as step {first[block.body] + 1} ...]"


def _rooms(blocks: list[_Block], bound: int) -> dict[int, int]:
    """Give room to each step that is shown. Where marks would crowd out the text, show fewer and longer excerpts."""
    shortest = SHORTEST
    while True:
        rooms = _share(blocks, _choose(blocks, bound), bound)
        marks = _gap_marks_size(list(rooms), len(blocks)) + sum(
            len(cut_mark(len(blocks[index].body))) * (len(kept_spans(blocks[index].body, room)) - 1)
            for index, room in rooms.items()
            if len(blocks[index].body) > room and not blocks[index].repeat
        )
        shortest += SHORTEST
        if marks <= MARK_SHARE * bound or shortest > bound // 8:
            return rooms
        for block in blocks:
            block.shortest = shortest


def _gap_marks_size(chosen: list[int], count: int) -> int:
    """Count the characters of the marks for the steps that are not chosen."""
    return sum(len(gap_mark(a + 2, b)) + 1 for a, b in pairwise([-1, *chosen, count]) if b > a + 1)


def _choose(blocks: list[_Block], bound: int) -> list[int]:
    """Choose the steps to show: all if there is room, else the weightiest, and of equals the outermost."""
    count = len(blocks)
    least = [block.size(bound // 8 if block.weight == ESSENTIAL else 0) for block in blocks]
    if sum(least) <= bound:
        return list(range(count))
    gap = len(gap_mark(count - 1, count)) + 1
    chosen: set[int] = set()
    left = bound - gap
    gaps, most_gaps = 1, max(5, GAP_SHARE * bound / gap)
    waiting = sorted(range(count), key=lambda i: (-blocks[i].weight, min(2 * i, count - 1 - i), i))
    while True:
        for index in waiting:
            # A step splits a gap in two, shortens it, or closes it.
            new_gaps = sum(0 <= near < count and near not in chosen for near in (index - 1, index + 1)) - 1
            if (cost := least[index] + gap * new_gaps) <= left and gaps + new_gaps <= most_gaps:
                chosen.add(index)
                left -= cost
                gaps += new_gaps
        if chosen.isdisjoint(waiting):
            return sorted(chosen)
        # Gaps that were closed since leave marks for the steps that were passed over.
        waiting = [index for index in waiting if index not in chosen]


def _share(blocks: list[_Block], chosen: list[int], bound: int) -> dict[int, int]:
    """Raise each step's room in proportion to its weight until the packet is full."""
    free = bound - _gap_marks_size(chosen, len(blocks))

    def room(block: _Block, level: int) -> int:
        return max(block.weight * level, bound // 8 if block.weight == ESSENTIAL else 0, block.shortest)

    def size(level: int) -> int:
        return sum(blocks[index].size(room(blocks[index], level)) for index in chosen)

    level = bisect_right(range(bound), free, key=size) - 1
    return {index: room(blocks[index], level) for index in chosen}
