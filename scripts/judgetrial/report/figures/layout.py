"""The parts that a figure is stacked from. Sizes are in points.

Each part knows its height before it is drawn. A figure is therefore as tall as its content, and needs no
pass of a layout engine, which would draw it once more for every file format.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from judgetrial.report.figures.area import Area
from judgetrial.report.figures.style import INK, LIGHT_GREY, TEXT_SIZE
from judgetrial.report.figures.text import Weight, wrap

# Narrow, so that the text can still be read on a phone.
COLUMN_WIDTH = 384.0
LINE_SPACING = 1.4


class Part(Protocol):
    """Anything that takes up some of a figure's height."""

    @property
    def height(self) -> float:
        """The height that the part needs."""

    def draw(self, area: Area) -> None:
        """Add the part to the figure, below and to the right of the area's corner."""


class Paragraph:
    """Text, wrapped to a width."""

    def __init__(
        self,
        text: str,
        *,
        size: float = TEXT_SIZE,
        weight: Weight = "normal",
        color: str = INK,
        width: float = COLUMN_WIDTH,
        max_lines: int = 3,
    ) -> None:
        self.size = size
        self.weight = weight
        self.color = color
        self.lines = wrap(text, width, size, weight, max_lines)
        self.height = len(self.lines) * size * LINE_SPACING

    def draw(self, area: Area) -> None:
        for number, line in enumerate(self.lines):
            middle = (number + 0.5) * self.size * LINE_SPACING
            area.write(line, (0, middle), size=self.size, weight=self.weight, color=self.color)


@dataclass
class Gap:
    """Empty space between two parts."""

    height: float

    def draw(self, area: Area) -> None:
        pass


@dataclass
class Rule:
    """A horizontal line, with equal space above and below it."""

    width: float = COLUMN_WIDTH
    height: float = 8

    def draw(self, area: Area) -> None:
        area.line([(0, self.height / 2), (self.width, self.height / 2)], color=LIGHT_GREY, linewidth=1)


@dataclass
class Stack:
    """Parts, one below another."""

    parts: list[Part]

    @property
    def height(self) -> float:
        return sum(part.height for part in self.parts)

    def draw(self, area: Area) -> None:
        for part in self.parts:
            part.draw(area)
            area = area.moved(down=part.height)


@dataclass
class Columns:
    """Parts side by side, whose left edges are `step` apart."""

    parts: Sequence[Part]
    step: float

    @property
    def height(self) -> float:
        return max(part.height for part in self.parts)

    def draw(self, area: Area) -> None:
        for number, part in enumerate(self.parts):
            part.draw(area.moved(right=number * self.step))


@dataclass
class Content:
    """What one figure shows below its title."""

    parts: list[Part]
    footnotes: list[str]


def to_figure(part: Part, width: float, margin: float) -> Figure:
    """Draw a part on a new matplotlib figure that is just large enough for it."""
    height = part.height + 2 * margin
    figure = Figure(figsize=((width + 2 * margin) / 72, height / 72), dpi=72)
    points_to_pixels = Affine2D().scale(1 / 72) + figure.dpi_scale_trans
    part.draw(Area(figure, points_to_pixels, margin, height - margin))
    return figure
