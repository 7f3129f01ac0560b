"""Puts text and lines on a matplotlib figure, at places that are given in points.

The figures use neither matplotlib's Axes nor its Text. Both lay themselves out again for every file format,
which costs more than the drawing does, and the place of everything is known here beforehand.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import nan
from typing import Any, Literal

from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Transform

from judgetrial.report.figures.style import INK, TEXT_SIZE
from judgetrial.report.figures.text import Weight, font, text_width

Alignment = Literal["left", "center", "right"]
# A place in an area: how far right of its corner, and how far down.
Offset = tuple[float, float]
_SHARE_BEFORE_ANCHOR: dict[Alignment, float] = {"left": 0, "center": 0.5, "right": 1}
# How far a line's baseline is below the middle of its capitals, as a share of the font's size.
_MIDDLE_TO_BASELINE = 0.35


class Label(Artist):
    """One line of text, whose baseline starts at `start`."""

    zorder = 3

    def __init__(
        self, text: str, start: tuple[float, float], size: float, weight: Weight, color: str
    ) -> None:
        super().__init__()
        self.text, self.start, self.color = text, start, color
        self.font = font(size, weight)

    def draw(self, renderer: RendererBase) -> None:
        x, y = self.get_transform().transform(self.start)
        if renderer.flipy():
            y = renderer.get_canvas_width_height()[1] - y
        context = renderer.new_gc()
        context.set_foreground(self.color)
        renderer.draw_text(context, x, y, self.text, self.font, angle=0)
        context.restore()


@dataclass(frozen=True)
class Area:
    """The place of one part of a figure: its top left corner, in points from the figure's bottom left."""

    figure: Figure
    points_to_pixels: Transform
    left: float
    top: float

    def moved(self, *, right: float = 0, down: float = 0) -> "Area":
        """Return the area that starts this much further right and down."""
        return replace(self, left=self.left + right, top=self.top - down)

    def write(
        self,
        text: str,
        at: Offset,
        *,
        align: Alignment = "left",
        size: float = TEXT_SIZE,
        weight: Weight = "normal",
        color: str = INK,
    ) -> None:
        """Write one line of text. `at` is level with its middle."""
        right, down = at
        if align != "left":
            right -= _SHARE_BEFORE_ANCHOR[align] * text_width(text, size, weight)
        start = (self.left + right, self.top - down - _MIDDLE_TO_BASELINE * size)
        self._add(Label(text, start, size, weight, color))

    def line(self, points: Sequence[Offset], **style: Any) -> None:
        """Draw a line through the points, or a mark at each. `style` is as for matplotlib's `Line2D`."""
        xs = [self.left + right for right, _ in points]
        ys = [self.top - down for _, down in points]
        self._add(Line2D(xs, ys, **style))

    def segments(self, ends: Iterable[tuple[Offset, Offset]], **style: Any) -> None:
        """Draw separate straight lines in one style."""
        # matplotlib lifts the pen at a point that is not a number.
        self.line([point for start, end in ends for point in (start, end, (nan, nan))], **style)

    def _add(self, artist: Artist) -> None:
        artist.set_transform(self.points_to_pixels)
        self.figure.add_artist(artist)
