"""A chart of named rows along one axis, each with a bar, or with a point and its interval."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from judgetrial.analysis.article.measures import Interval, Rate
from judgetrial.report.figures.area import Area, Offset
from judgetrial.report.figures.layout import COLUMN_WIDTH, Paragraph
from judgetrial.report.figures.scales import X_AXIS_HEIGHT, Scale
from judgetrial.report.figures.style import GRID_LINE, INK, TEXT_SIZE, SeriesStyle
from judgetrial.report.figures.text import shorten, text_width
from judgetrial.report.words import Words, percent

ROW_HEIGHT, BAR_HEIGHT, GROUP_GAP, LABEL_GAP = 14.0, 9.0, 5.0, 12.0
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
    return Row(label, style, rate.value, value_text, rate.best_interval)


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
    """Groups of rows above one axis. Each row is named where it stands, so there is no legend."""

    def __init__(self, groups: Sequence[RowGroup], scale: Scale, *, bars: bool = False) -> None:
        self.groups = groups
        self.scale = scale
        self.bars = bars
        self.headings = [Paragraph(group.heading, weight="bold", max_lines=2) for group in groups]
        rows = [row for group in groups for row in group.rows]
        self.labels = {row.label: shorten(row.label, MAX_LABEL_WIDTH, TEXT_SIZE) for row in rows}
        self.left_margin = _widest(self.labels.values()) + LABEL_GAP
        right_margin = _widest(row.value_text for row in rows) + LABEL_GAP
        self.axis_width = COLUMN_WIDTH - self.left_margin - right_margin
        headings_height = sum(GROUP_GAP + heading.height for heading in self.headings)
        self.height = headings_height + len(rows) * ROW_HEIGHT + X_AXIS_HEIGHT

    def draw(self, area: Area) -> None:
        for group, heading in zip(self.groups, self.headings, strict=True):
            heading.draw(area.moved(down=GROUP_GAP))
            area = area.moved(down=GROUP_GAP + heading.height)
            self._draw_group(area, group)
            area = area.moved(down=len(group.rows) * ROW_HEIGHT)
        self.scale.draw_as_x_axis(area.moved(right=self.left_margin), self.axis_width)

    def _draw_group(self, area: Area, group: RowGroup) -> None:
        def upright(value: float) -> tuple[Offset, Offset]:
            return self._place(value), self._place(value, down=len(group.rows) * ROW_HEIGHT)

        # Grid lines are drawn for each group, so that they do not cross the headings.
        area.segments(map(upright, self.scale.ticks), **GRID_LINE)
        if group.reference is not None:
            area.line(upright(group.reference), linestyle="--", color=INK, linewidth=0.9)
        for number, row in enumerate(group.rows):
            self._draw_row(area.moved(down=(number + 0.5) * ROW_HEIGHT), row)

    def _draw_row(self, middle: Area, row: Row) -> None:
        middle.write(self.labels[row.label], (self.left_margin - LABEL_GAP, 0), align="right")
        middle.write(row.value_text, (COLUMN_WIDTH, 0), align="right")
        if row.value is None:
            return
        color, marker = row.style
        if self.bars:
            middle.line([self._place(0), self._place(row.value)], color=color, linewidth=BAR_HEIGHT)
        else:
            middle.line([self._place(row.value)], color=color, marker=marker, markersize=6.5)
        if row.interval:
            middle.line([self._place(end) for end in row.interval], color=color, linewidth=1.5)

    def _place(self, value: float, *, down: float = 0) -> Offset:
        return self.left_margin + self.scale.fraction(value) * self.axis_width, down


def _widest(texts: Iterable[str]) -> float:
    return max(text_width(text, TEXT_SIZE) for text in texts)
