"""Telling a model's thinking from its answer, where a server leaves both in one text."""

import re

_NAME = "(?:think|thinking|thought|reasoning|seed:think)"
_MARK = re.compile(
    rf"(?P<opens><{_NAME}>|\[THINK\]|◁think▷|<\|channel\|>analysis)"
    rf"|</{_NAME}>|\[/THINK\]|◁/think▷|<\|channel\|>final[^\n]{{0,40}}?<\|message\|>",
    re.IGNORECASE,
)


def without_thinking(written: str) -> str:
    """The text outside think blocks.

    A block that is never closed runs to the end. One that was never opened began in the prompt.
    """
    kept: list[str] = []
    start, is_thinking = 0, False
    for mark in _MARK.finditer(written):
        if mark["opens"] and not is_thinking:
            kept.append(written[start : mark.start()])
        elif not is_thinking:
            kept = []
        start, is_thinking = mark.end(), bool(mark["opens"])
    if not is_thinking:
        kept.append(written[start:])
    return "\n".join(kept)


def end_of_thinking(written: str) -> int:
    """The position just after the last think tag, or zero if there is none."""
    return max((mark.end() for mark in _MARK.finditer(written)), default=0)


def missing_end_tag(prompt: str) -> str | None:
    """The tag that would close a think block which the end of a prompt opens, or None if it opens none."""
    opened = re.search(rf"<({_NAME})>\s*\Z", prompt)
    return f"</{opened[1]}>" if opened else None
