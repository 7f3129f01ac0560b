"""Small charts of curves, two to a row, under one legend."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from judgetrial.report.figures.layout import COLUMN_WIDTH, Area, Columns, Gap, Paragraph, Part, Stack
from judgetrial.report.figures.scales import X_AXIS_HEIGHT, Scale
from judgetrial.report.figures.style import GREY, SMALL_SIZE
from judgetrial.report.figures.text import shorten, text_width
from judgetrial.report.words import Words

MAX_PANELS = 10
LEFT_MARGIN, RIGHT_MARGIN = 34.0, 22.0
# Keyword arguments of `Axes.plot`.
LineStyle = Mapping[str, Any]
REFERENCE_LINE: LineStyle = {"color": GREY, "linewidth": 0.9, "linestyle": "--"}


@dataclass
class Panel:
    """One small chart. `plot` draws its data on Axes whose scales are already set."""

    title: str
    x: Scale
    y: Scale
    plot: Callable[[Axes], None]


def panel_grid(panels: Sequence[Panel], legend: Mapping[str, LineStyle]) -> Stack:
    """Arrange panels in rows below a legend. The more panels there are, the lower each is."""
    columns = min(2, len(panels))
    width = COLUMN_WIDTH / columns
    if len(panels) == 1:
        axes_height = 150
    elif len(panels) <= 4:
        axes_height = 100
    else:
        axes_height = 76

    rows: list[Part] = [Legend(legend)]
    for start in range(0, len(panels), columns):
        in_row = panels[start : start + columns]
        titles = [Paragraph(panel.title, weight="bold", width=width - 8, max_lines=2) for panel in in_row]
        y_labels = [Paragraph(panel.y.label, size=SMALL_SIZE, color=GREY, width=width) for panel in in_row]
        charts = [_PanelAxes(panel, width - LEFT_MARGIN - RIGHT_MARGIN, axes_height) for panel in in_row]
        rows += [Gap(4), Columns(titles, width), Columns(y_labels, width), Gap(8), Columns(charts, width)]
    return Stack(rows)


def omitted_panels_note(total: int, say: Words) -> list[str]:
    """Return a footnote if there are more panels than a figure shows."""
    return [say("footnote.first", n=MAX_PANELS, of=total)] if total > MAX_PANELS else []


@dataclass
class _PanelAxes:
    """The Axes of a panel, as a part of a figure."""

    panel: Panel
    axes_width: float
    axes_height: float

    @property
    def height(self) -> float:
        return self.axes_height + X_AXIS_HEIGHT

    def draw(self, area: Area) -> None:
        axes = area.moved(right=LEFT_MARGIN).add_axes(self.axes_width, self.axes_height)
        self.panel.x.apply_to_x(axes, self.axes_width)
        y = self.panel.y
        axes.set_ylim(y.ticks[0], y.ticks[-1])
        axes.set_yticks(y.ticks, [y.format_tick(tick) for tick in y.ticks])
        # The label is written above the Axes. Fixing the place of the empty one saves measuring the ticks.
        axes.yaxis.set_label_coords(0, 1)
        axes.grid(axis="y")
        self.panel.plot(axes)
        # Marks at 0% and 100% reach over the edge.
        for artist in [*axes.lines, *axes.collections]:
            artist.set_clip_on(False)


class Legend:
    """The names of line styles, in as many columns as fit."""

    ROW_HEIGHT = 13.0
    # The room for an entry's sample, and for the space after its name.
    SAMPLE_WIDTH = 32.0

    def __init__(self, styles: Mapping[str, LineStyle]) -> None:
        self.styles = list(styles.values())
        self.names = [shorten(name, COLUMN_WIDTH / 2 - 22, SMALL_SIZE) for name in styles]
        widest = max(text_width(name, SMALL_SIZE) for name in self.names)
        self.columns = max(2, int(COLUMN_WIDTH // (widest + self.SAMPLE_WIDTH)))
        self.height = math.ceil(len(self.names) / self.columns) * self.ROW_HEIGHT + 4

    def draw(self, area: Area) -> None:
        area.figure.legend(
            [Line2D([], [], **style) for style in self.styles],
            self.names,
            loc="upper left",
            bbox_to_anchor=area.moved(down=3).position(),
            ncols=self.columns,
            fontsize=SMALL_SIZE,
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            handlelength=1.5,
            handletextpad=0.5,
            columnspacing=1.2,
        )
