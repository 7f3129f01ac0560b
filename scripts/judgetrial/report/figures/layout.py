"""The parts that a figure is stacked from. Sizes are in points.

Each part knows its height before it is drawn. A figure is therefore as tall as its content, and needs no
pass of a layout engine, which would draw it once more for every file format.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from judgetrial.report.figures.style import INK, LIGHT_GREY, TEXT_SIZE
from judgetrial.report.figures.text import Weight, wrap

# Narrow, so that the text can still be read on a phone.
COLUMN_WIDTH = 384.0
LINE_SPACING = 1.4


@dataclass(frozen=True)
class Area:
    """The place of one part: its top left corner, in points from the bottom left of a figure at 72 dpi."""

    figure: Figure
    left: float
    top: float

    def moved(self, *, right: float = 0, down: float = 0) -> "Area":
        """Return the area that starts this much further right and down."""
        return Area(self.figure, self.left + right, self.top - down)

    def position(self) -> tuple[float, float]:
        """Return the area's top left corner in matplotlib's figure coordinates."""
        return self.left / self.figure.bbox.width, self.top / self.figure.bbox.height

    def add_axes(self, width: float, height: float) -> Axes:
        """Add Axes of this size at the area's top left corner."""
        left, bottom = self.moved(down=height).position()
        right, top = self.moved(right=width).position()
        return self.figure.add_axes((left, bottom, right - left, top - bottom))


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
            x, y = area.moved(down=self.size * (1 + number * LINE_SPACING)).position()
            area.figure.text(x, y, line, size=self.size, weight=self.weight, color=self.color)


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
        start = area.moved(down=self.height / 2)
        left, y = start.position()
        right, _ = start.moved(right=self.width).position()
        area.figure.add_artist(Line2D([left, right], [y, y], color=LIGHT_GREY, linewidth=1))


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
    part.draw(Area(figure, margin, height - margin))
    return figure
