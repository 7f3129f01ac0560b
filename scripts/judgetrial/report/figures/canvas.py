"""A drawing in points, from the top left. It grows downwards as things are added."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from judgetrial.report.figures import lettering

Point = tuple[float, float]
# Narrow, so that the lettering can still be read on a phone.
WIDTH, MARGIN = 400.0, 8.0
INK, SOFT, RULE, PAPER = "#1c2430", "#535d6b", "#dde2e8", "#ffffff"


class Style(NamedTuple):
    colour: str
    marker: str = "o"


# Okabe and Ito's colours. Each has its own marker, so that none depends on colour alone.
SERIES = [
    Style(*pair)
    for pair in zip(("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"), "osD^vP", strict=True)
]
NEUTRAL, CASCADE = Style("#737d8a", "X"), Style(INK, "p")


class Label(NamedTuple):
    at: Point
    text: str
    size: float
    colour: str
    bold: bool


class Line(NamedTuple):
    points: Sequence[Point]
    colour: str
    weight: float = 1
    dashed: bool = False


class Mark(NamedTuple):
    at: Point
    style: Style
    size: float = 6
    hollow: bool = False


Item = Label | Line | Mark


@dataclass
class Canvas:
    width: float = WIDTH
    y: float = MARGIN
    """Where the next thing goes."""
    items: list[Item] = field(default_factory=list)
    parts: list[tuple[Point, "Canvas"]] = field(default_factory=list)

    @property
    def height(self) -> float:
        return self.y + MARGIN

    def label(
        self,
        at: Point,
        text: str,
        size: float = 9.5,
        colour: str = INK,
        *,
        align: float = 0,
        bold: bool = False,
    ) -> None:
        """`at` is halfway up the letters. `align` runs from 0 for left to 1 for right."""
        start = at[0] - align * lettering.width(text, size, bold)
        self.items.append(Label((start, at[1] + size * 0.35), text, size, colour, bold))

    def paragraph(
        self, text: str, size: float = 9.5, colour: str = INK, *, bold: bool = False, most: int = 3
    ) -> None:
        for line in lettering.wrapped(text, self.width - 2 * MARGIN, size, bold, most):
            self.label((MARGIN, self.y + size * 0.7), line, size, colour, bold=bold)
            self.y += size * 1.4
