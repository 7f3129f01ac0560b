"""A chart with two scales, and what is drawn on it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from judgetrial.report.figures.area import Area, Offset
from judgetrial.report.figures.scales import Scale
from judgetrial.report.figures.style import GREY, GRID_LINE, REFERENCE_LINE, SMALL_SIZE

# In points: the room for the ticks of the y axis, for half of the last tick of the x axis, and beside a tick.
LEFT_MARGIN, RIGHT_MARGIN, TICK_GAP = 34.0, 22.0, 6.0


@dataclass
class Plot:
    """The rectangle between two scales. It starts at the corner of `area`; the scales are written outside."""

    area: Area
    width: float
    height: float
    x: Scale
    y: Scale

    def place(self, x: float, y: float) -> Offset:
        """Return where a pair of values lies in the area."""
        return self.x.fraction(x) * self.width, (1 - self.y.fraction(y)) * self.height

    def draw_scales(self) -> None:
        """Draw the x axis, and a grid line with its value for each tick of the y axis."""
        self.x.draw_as_x_axis(self.area.moved(down=self.height), self.width)
        self.area.segments(map(self._across, self.y.ticks), **GRID_LINE)
        for tick in self.y.ticks:
            _, down = self.place(0, tick)
            text = self.y.format_tick(tick)
            self.area.write(text, (-TICK_GAP, down), align="right", size=SMALL_SIZE, color=GREY)

    def line(self, values: Iterable[tuple[float, float]], **style: Any) -> None:
        """Draw a line through pairs of values, or a mark at each. `style` is as for matplotlib's `Line2D`."""
        self.area.line([self.place(x, y) for x, y in values], **style)

    def reference_line(self, y: float) -> None:
        """Draw a dashed line across the chart at this value."""
        self.area.line(self._across(y), **REFERENCE_LINE)

    def _across(self, y: float) -> tuple[Offset, Offset]:
        return self.place(self.x.ticks[0], y), self.place(self.x.ticks[-1], y)
