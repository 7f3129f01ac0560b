"""The scale of an axis: its label, its ticks and how they are written."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from matplotlib.ticker import MaxNLocator

from judgetrial.report.figures.area import Area
from judgetrial.report.figures.style import AXIS_LINE, GREY, SMALL_SIZE
from judgetrial.report.figures.text import text_width
from judgetrial.report.words import dollars

# In points below the x axis: the end of a tick, the middle of its value and of the axis's label, and the end.
TICK_LENGTH, TICK_MIDDLE, LABEL_MIDDLE, X_AXIS_HEIGHT = 2.5, 9.5, 21.5, 32.0


class Scale(NamedTuple):
    """An axis that runs from its first tick to its last. Several charts may share one."""

    label: str
    ticks: list[float]
    format_tick: Callable[[float], str]

    def fraction(self, value: float) -> float:
        """Return how far along the axis a value lies, from 0 to 1."""
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])

    def draw_as_x_axis(self, area: Area, width: float) -> None:
        """Draw the axis along the top of an area, with every other tick if their values would touch."""
        widest = max(text_width(self.format_tick(tick), SMALL_SIZE) for tick in self.ticks)
        step = 2 if widest + 8 > width / (len(self.ticks) - 1) else 1
        places = {tick: self.fraction(tick) * width for tick in self.ticks[::step]}
        marks = [((right, 0.0), (right, TICK_LENGTH)) for right in places.values()]
        area.segments([((0, 0), (width, 0)), *marks], **AXIS_LINE)
        for tick, right in places.items():
            area.write(
                self.format_tick(tick), (right, TICK_MIDDLE), align="center", size=SMALL_SIZE, color=GREY
            )
        area.write(self.label, (width / 2, LABEL_MIDDLE), align="center", size=SMALL_SIZE, color=GREY)


def scale_covering(
    label: str, values: Iterable[float], format_tick: Callable[[float], str], *, integer: bool = False
) -> Scale:
    """Return a scale whose round ticks cover the values."""
    listed = list(values)
    low, high = min(listed), max(listed)
    if low == high and high > 0:
        low -= 0.1
    elif low == high:
        high += 1 if integer else 0.1
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10], integer=integer).tick_values(low, high)
    # Rounding removes floating-point noise, and adding zero removes the sign of -0.0.
    return Scale(label, [round(float(tick), 12) + 0.0 for tick in ticks], format_tick)


def share_scale(label: str, steps: int = 4) -> Scale:
    """Return a scale from 0% to 100%."""
    return Scale(label, [step / steps for step in range(steps + 1)], percent_tick)


def percent_tick(share: float) -> str:
    """Write a share as a percentage, with no more digits than it has."""
    return f"{share * 100:g}%"


def dollar_tick(usd: float) -> str:
    """Write a sum of money, without cents where it is whole."""
    return dollars(usd).removesuffix(".00")
