"""Small charts of curves, two to a row, under one legend."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from judgetrial.report.figures.area import Area
from judgetrial.report.figures.layout import COLUMN_WIDTH, Columns, Gap, Paragraph, Part, Stack
from judgetrial.report.figures.plot import LEFT_MARGIN, RIGHT_MARGIN, Plot
from judgetrial.report.figures.scales import X_AXIS_HEIGHT, Scale
from judgetrial.report.figures.style import GREY, SMALL_SIZE, LineStyle
from judgetrial.report.figures.text import shorten, text_width
from judgetrial.report.words import Words

MAX_PANELS = 10


@dataclass
class Panel:
    """One small chart. `draw_data` is given the plot once its scales are drawn."""

    title: str
    x: Scale
    y: Scale
    draw_data: Callable[[Plot], None]


def panel_grid(panels: Sequence[Panel], legend: Mapping[str, LineStyle]) -> Stack:
    """Arrange panels in rows below a legend. The more panels there are, the lower each is."""
    columns = min(2, len(panels))
    width = COLUMN_WIDTH / columns
    if len(panels) == 1:
        plot_height = 150
    elif len(panels) <= 4:
        plot_height = 100
    else:
        plot_height = 76

    rows: list[Part] = [Legend(legend)]
    for start in range(0, len(panels), columns):
        in_row = panels[start : start + columns]
        titles = [Paragraph(panel.title, weight="bold", width=width - 8, max_lines=2) for panel in in_row]
        y_labels = [Paragraph(panel.y.label, size=SMALL_SIZE, color=GREY, width=width) for panel in in_row]
        charts = [_PanelChart(panel, width - LEFT_MARGIN - RIGHT_MARGIN, plot_height) for panel in in_row]
        rows += [Gap(4), Columns(titles, width), Columns(y_labels, width), Gap(8), Columns(charts, width)]
    return Stack(rows)


def omitted_panels_note(total: int, say: Words) -> list[str]:
    """Return a footnote if there are more panels than a figure shows."""
    return [say("footnote.first", n=MAX_PANELS, of=total)] if total > MAX_PANELS else []


@dataclass
class _PanelChart:
    """The plot of a panel, as a part of a figure."""

    panel: Panel
    plot_width: float
    plot_height: float

    @property
    def height(self) -> float:
        return self.plot_height + X_AXIS_HEIGHT

    def draw(self, area: Area) -> None:
        plot = Plot(
            area.moved(right=LEFT_MARGIN), self.plot_width, self.plot_height, self.panel.x, self.panel.y
        )
        plot.draw_scales()
        self.panel.draw_data(plot)


class Legend:
    """The names of line styles, in as many columns as fit."""

    ROW_HEIGHT = 13.0
    SAMPLE_WIDTH, NAME_START, SPACE_AFTER = 12.0, 16.0, 12.0

    def __init__(self, styles: Mapping[str, LineStyle]) -> None:
        self.styles = list(styles.values())
        around_name = self.NAME_START + self.SPACE_AFTER
        self.names = [shorten(name, COLUMN_WIDTH / 2 - around_name, SMALL_SIZE) for name in styles]
        self.column_width = max(text_width(name, SMALL_SIZE) for name in self.names) + around_name
        self.columns = int(COLUMN_WIDTH // self.column_width)
        self.height = math.ceil(len(self.names) / self.columns) * self.ROW_HEIGHT + 4

    def draw(self, area: Area) -> None:
        for number, (name, style) in enumerate(zip(self.names, self.styles, strict=True)):
            row, column = divmod(number, self.columns)
            entry = area.moved(right=column * self.column_width, down=(row + 0.5) * self.ROW_HEIGHT)
            entry.line([(0, 0), (self.SAMPLE_WIDTH / 2, 0), (self.SAMPLE_WIDTH, 0)], markevery=[1], **style)
            entry.write(name, (self.NAME_START, 0), size=SMALL_SIZE)
