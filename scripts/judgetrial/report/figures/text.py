"""Fits users' text into the room that a figure has for it. Widths and sizes are in points."""

import textwrap
import unicodedata
from bisect import bisect_right
from functools import cache, lru_cache
from typing import Literal

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

Weight = Literal["normal", "bold"]


@cache
def font(size: float, weight: Weight) -> FontProperties:
    """Return the figures' fonts at this size and weight."""
    return FontProperties(size=size, weight=weight)


@lru_cache(maxsize=4096)
def text_width(text: str, size: float, weight: Weight = "normal") -> float:
    """Measure one line of text in the figures' fonts."""
    width, _, _ = text_to_path.get_text_width_height_descent(text, font(size, weight), ismath=False)
    return float(width)


def one_line(text: str) -> str:
    """Turn line breaks and control characters, which an SVG cannot hold, into single spaces."""
    letters = (
        " " if unicodedata.category(letter) in ("Cc", "Cn") else letter
        for letter in unicodedata.normalize("NFC", text)
    )
    return " ".join("".join(letters).split())


def shorten(text: str, width: float, size: float, weight: Weight = "normal") -> str:
    """Fit text on one line by cutting out its middle, because long names often differ only at the end."""
    text = one_line(text)
    if text_width(text, size, weight) <= width:
        return text

    def keep_ends(letters: int) -> str:
        return f"{text[:letters]}…{text[len(text) - letters :]}"

    counts = range(1, min(len(text) // 2, int(width)) + 1)
    most = bisect_right(counts, width, key=lambda letters: text_width(keep_ends(letters), size, weight))
    return keep_ends(most)


def wrap(text: str, width: float, size: float, weight: Weight, max_lines: int) -> list[str]:
    """Break text into lines that fit the width. If it needs more than `max_lines`, the last is shortened."""
    rest = one_line(text)
    lines: list[str] = []
    while rest and len(lines) < max_lines - 1:
        line = _first_line(rest, width, size, weight)
        lines.append(line)
        rest = rest.removeprefix(line).lstrip()
    if rest:
        lines.append(shorten(rest, width, size, weight))
    return lines


def _first_line(text: str, width: float, size: float, weight: Weight) -> str:
    """Return about as many of the first words as fit. textwrap counts letters, so its line is measured."""
    # An ordinary letter is about half as wide as the font's size.
    letters = int(width / (size * 0.48))
    while True:
        line = textwrap.wrap(text[: 2 * letters], letters, break_on_hyphens=False)[0]
        measured = text_width(line, size, weight)
        if measured <= width or len(line) == 1:
            return line
        letters = max(1, int(len(line) * width / measured))
