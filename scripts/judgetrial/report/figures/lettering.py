"""Which font draws a letter, and how wide text is."""

import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from pathlib import Path

from judgetrial.report.figures.backend import ft2font, mpl
from judgetrial.report.fonts import hangul_font


@cache
def _fonts(bold: bool) -> dict[str, ft2font.FT2Font]:
    other = Path(mpl.get_data_path(), "fonts", "ttf", f"DejaVuSans{'-Bold' * bold}.ttf")
    return {path: ft2font.FT2Font(path) for path in (hangul_font(bold=bold), str(other))}


@cache
def _letter(letter: str, bold: bool) -> tuple[str, float]:
    """Its font's file, and its width at a size of one."""
    # NanumGothic draws a backslash as the won sign.
    for path, font in list(_fonts(bold).items())[letter == "\\" :]:
        if index := font.get_char_index(ord(letter)):
            return path, font.load_glyph(index, ft2font.LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM
    return path, 1.15  # matplotlib draws a box in its place


def printable(text: str) -> str:
    letters = (
        " " if unicodedata.category(c) in ("Cc", "Cn") else c for c in unicodedata.normalize("NFC", text)
    )
    return " ".join("".join(letters).split())


def width(text: str, size: float, bold: bool = False) -> float:
    return size * sum(_letter(letter, bold)[1] for letter in text)


def runs(text: str, bold: bool) -> Iterator[tuple[str, str]]:
    """The text in stretches, each with the file of the one font that draws it."""
    for path, letters in groupby(text, lambda letter: _letter(letter, bold)[0]):
        yield "".join(letters), path


def shortened(text: str, room: float, size: float, bold: bool = False) -> str:
    """Cut in the middle, because long names often differ only at their ends."""
    text = printable(text)
    if width(text, size, bold) <= room:
        return text
    cuts = (f"{text[:kept]}…{text[-kept:]}" for kept in range(min(len(text) // 2, int(room)), 0, -1))
    return next((cut for cut in cuts if width(cut, size, bold) <= room), "…")


def wrapped(text: str, room: float, size: float, bold: bool, most: int) -> list[str]:
    rest, lines = printable(text), list[str]()
    while rest and len(lines) < most - 1:
        used, end = 0.0, 0
        while end < len(rest) and (used := used + width(rest[end], size, bold)) <= room:
            end += 1
        if end < len(rest) and (space := rest.rfind(" ", 0, end + 1)) > 0:
            end = space
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    return [*lines, shortened(rest, room, size, bold)] if rest else lines
