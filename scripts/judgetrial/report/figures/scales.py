"""The scale of an axis: its label, its ticks and how they are written."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from judgetrial.report.figures.style import SMALL_SIZE
from judgetrial.report.figures.text import text_width
from judgetrial.report.words import dollars

# The room below Axes for the ticks and label of the x axis, in points.
X_AXIS_HEIGHT = 32.0


class Scale(NamedTuple):
    """An axis that runs from its first tick to its last. Several Axes may share one."""

    label: str
    ticks: list[float]
    format_tick: Callable[[float], str]

    def apply_to_x(self, axes: Axes, width: float) -> None:
        """Make this the x axis of Axes `width` points wide, with every other tick if labels would touch."""
        labels = [self.format_tick(tick) for tick in self.ticks]
        widest = max(text_width(label, SMALL_SIZE) for label in labels)
        step = 2 if widest + 8 > width / (len(labels) - 1) else 1
        axes.set_xlim(self.ticks[0], self.ticks[-1])
        axes.set_xticks(self.ticks[::step], labels[::step])
        axes.set_xlabel(self.label)
        # A fixed place saves matplotlib from measuring the ticks at every draw.
        axes.xaxis.set_label_coords(0.5, -18 / axes.bbox.height)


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
