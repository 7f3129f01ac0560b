"""A chart of named rows along one axis, each with a bar, or with a point and its interval."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from matplotlib.axes import Axes

from judgetrial.analysis.article.measures import Interval, Rate
from judgetrial.report.figures.layout import COLUMN_WIDTH, Area, Paragraph
from judgetrial.report.figures.scales import X_AXIS_HEIGHT, Scale
from judgetrial.report.figures.style import INK, LIGHT_GREY, TEXT_SIZE, SeriesStyle
from judgetrial.report.figures.text import shorten, text_width
from judgetrial.report.words import Words, percent

ROW_HEIGHT, GROUP_GAP, LABEL_GAP = 14.0, 5.0, 12.0
MAX_LABEL_WIDTH = 145.0
# Rows and headings together, so that a figure fits a page.
MAX_LINES = 42


@dataclass
class Row:
    """One value, with its label on the left and its `value_text` on the right."""

    label: str
    style: SeriesStyle
    value: float | None
    value_text: str
    interval: Interval | None = None


@dataclass
class RowGroup:
    """Rows under one heading. `reference` is a value to compare them with, drawn as a dashed line."""

    heading: str
    rows: Sequence[Row]
    reference: float | None = None


def rate_row(label: str, style: SeriesStyle, rate: Rate) -> Row:
    """Return the row of a rate, with its counts and the interval that allows for related cases."""
    value_text = f"{percent(rate.value)} ({rate.count:,}/{rate.of:,})"
    return Row(label, style, rate.value, value_text, rate.family_interval or rate.interval)


def values_and_zero(groups: Iterable[RowGroup]) -> list[float]:
    """List what a scale must cover: zero, the rows' values and the ends of their intervals."""
    values = [0.0]
    for group in groups:
        values += [row.value for row in group.rows if row.value is not None]
        values += [end for row in group.rows for end in row.interval or ()]
    return values


def fit_to_page(groups: Sequence[RowGroup], say: Words) -> tuple[list[RowGroup], list[str]]:
    """Return the first groups that fit a page, and a footnote if any rows were left out."""
    last_lines = accumulate(1 + len(group.rows) for group in groups)
    kept = [group for group, last_line in zip(groups, last_lines, strict=True) if last_line <= MAX_LINES]
    if not kept:
        kept = [replace(groups[0], rows=groups[0].rows[:MAX_LINES])]
    shown = sum(len(group.rows) for group in kept)
    total = sum(len(group.rows) for group in groups)
    return kept, [say("footnote.first", n=shown, of=total)] if shown < total else []


class RowChart:
    """Groups of rows on one pair of axes. Each row is named where it stands, so there is no legend.

    The y axis counts points down from the top of the chart.
    """

    def __init__(self, groups: Sequence[RowGroup], scale: Scale, *, bars: bool = False) -> None:
        self.groups = groups
        self.scale = scale
        self.bars = bars
        self.headings = [Paragraph(group.heading, weight="bold", max_lines=2) for group in groups]
        rows = [row for group in groups for row in group.rows]
        self.labels = {row.label: shorten(row.label, MAX_LABEL_WIDTH, TEXT_SIZE) for row in rows}
        self.left_margin = _widest(self.labels.values()) + LABEL_GAP
        self.right_margin = _widest(row.value_text for row in rows) + LABEL_GAP
        self.axes_height = len(rows) * ROW_HEIGHT + sum(GROUP_GAP + each.height for each in self.headings)
        self.height = self.axes_height + X_AXIS_HEIGHT

    def draw(self, area: Area) -> None:
        width = COLUMN_WIDTH - self.left_margin - self.right_margin
        axes = area.moved(right=self.left_margin).add_axes(width, self.axes_height)
        self.scale.apply_to_x(axes, width)
        axes.set_ylim(self.axes_height, 0)
        axes.yaxis.set_visible(False)

        bottom = 0.0
        for group, heading in zip(self.groups, self.headings, strict=True):
            heading.draw(area.moved(down=bottom + GROUP_GAP))
            top = bottom + GROUP_GAP + heading.height
            bottom = top + len(group.rows) * ROW_HEIGHT
            # Grid lines are drawn for each group, so that they do not cross the headings.
            axes.vlines(self.scale.ticks, top, bottom, LIGHT_GREY, linewidth=0.7, zorder=0, clip_on=False)
            if group.reference is not None:
                axes.plot([group.reference] * 2, [top, bottom], "--", color=INK, linewidth=0.9, clip_on=False)
            for number, row in enumerate(group.rows):
                middle = top + (number + 0.5) * ROW_HEIGHT
                self._plot(axes, row, middle)
                self._write_labels(area.moved(down=middle), row)

    def _plot(self, axes: Axes, row: Row, y: float) -> None:
        if row.value is None:
            return
        color = row.style.color
        if self.bars:
            axes.barh(y, row.value, height=9, color=color, linewidth=0)
        else:
            axes.plot(row.value, y, marker=row.style.marker, markersize=6.5, color=color, clip_on=False)
        if row.interval:
            axes.plot(row.interval, [y, y], color=color, linewidth=1.5, clip_on=False)

    def _write_labels(self, row_middle: Area, row: Row) -> None:
        baseline = row_middle.moved(down=0.35 * TEXT_SIZE)
        x, y = baseline.moved(right=self.left_margin - LABEL_GAP).position()
        baseline.figure.text(x, y, self.labels[row.label], horizontalalignment="right")
        x, y = baseline.moved(right=COLUMN_WIDTH).position()
        baseline.figure.text(x, y, row.value_text, horizontalalignment="right")


def _widest(texts: Iterable[str]) -> float:
    return max(text_width(text, TEXT_SIZE) for text in texts)
