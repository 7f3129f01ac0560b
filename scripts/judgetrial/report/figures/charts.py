"""The two kinds of chart: labelled rows along one axis, and small panels of curves."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from judgetrial.analysis.article import Interval
from judgetrial.report.figures.backend import ticker
from judgetrial.report.figures.canvas import INK, MARGIN, RULE, SOFT, Canvas, Line, Mark, Point, Style
from judgetrial.report.figures.lettering import shortened, width, wrapped

ROW, SIZE, SMALL = 14.0, 9.5, 8.5


class Axis(NamedTuple):
    title: str
    ticks: list[float]
    show: Callable[[float], str]

    def place(self, value: float, start: float, end: float) -> float:
        return start + (end - start) * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


def axis(title: str, values: Iterable[float], show: Callable[[float], str], *, whole: bool = False) -> Axis:
    """Round ticks that cover the values."""
    listed = list(values)
    low, high = min(listed), max(listed)
    if low == high:
        low, high = (low - 0.1, high) if high > 0 else (low, high + (1 if whole else 0.1))
    locator = ticker.MaxNLocator(5, steps=[1, 2, 5, 10], integer=whole)
    return Axis(title, [round(float(tick), 12) + 0.0 for tick in locator.tick_values(low, high)], show)


def as_percent(share: float) -> str:
    return f"{share * 100:g}%"


def shares(title: str) -> Axis:
    return Axis(title, [0, 0.25, 0.5, 0.75, 1], as_percent)


class Row(NamedTuple):
    label: str
    style: Style
    value: float | None
    text: str
    interval: Interval | None = None


class Group(NamedTuple):
    title: str
    rows: Sequence[Row]
    reference: float | None = None
    """Drawn as a dashed line behind the rows."""


def extent(groups: Iterable[Group]) -> list[float]:
    """Zero, and every value that the rows show."""
    rows = [row for group in groups for row in group.rows]
    return [0, *(value for row in rows for value in (row.value, *(row.interval or ())) if value is not None)]


def draw_rows(canvas: Canvas, groups: Sequence[Group], scale: Axis, *, bars: bool = False) -> None:
    """Every row is named where it stands, so there is no legend to look up."""
    rows = [row for group in groups for row in group.rows]
    room = min(135, max(width(shortened(row.label, 135, SIZE), SIZE) for row in rows))
    left = MARGIN + max(room, 30) + 16
    right = canvas.width - MARGIN - max(width(row.text, SIZE) for row in rows) - 14

    def x(value: float) -> float:
        return scale.place(value, left, right)

    for group in groups:
        canvas.y += 4
        canvas.paragraph(group.title, SIZE, bold=True, most=2)
        top, bottom = canvas.y, canvas.y + ROW * len(group.rows)
        canvas.items += [Line([(x(tick), top), (x(tick), bottom)], RULE, 0.7) for tick in scale.ticks]
        if group.reference is not None:
            canvas.items.append(
                Line([(x(group.reference), top), (x(group.reference), bottom)], INK, 0.9, True)
            )
        for row in group.rows:
            y = canvas.y + ROW / 2
            canvas.label((left - 12, y), shortened(row.label, 135, SIZE), align=1)
            canvas.label((canvas.width - MARGIN, y), row.text, align=1)
            if row.value is not None and bars:
                canvas.items.append(Line([(x(0), y), (x(row.value), y)], row.style.colour, 9))
            elif row.value is not None:
                canvas.items.append(Mark((x(row.value), y), row.style, 6.5))
            if row.interval:
                canvas.items.append(Line([(x(end), y) for end in row.interval], row.style.colour, 1.5))
            canvas.y += ROW
    _draw_ticks(canvas, scale, left, right, canvas.y)
    canvas.y += 34


def _draw_ticks(canvas: Canvas, scale: Axis, left: float, right: float, y: float) -> None:
    canvas.items.append(Line([(left, y), (right, y)], SOFT, 0.7))
    crowded = max(width(scale.show(tick), SMALL) + 8 for tick in scale.ticks) > (right - left) / (
        len(scale.ticks) - 1
    )
    for tick in scale.ticks[:: 1 + crowded]:
        canvas.label((scale.place(tick, left, right), y + 9), scale.show(tick), SMALL, SOFT, align=0.5)
    canvas.label(((left + right) / 2, y + 22), scale.title, SMALL, SOFT, align=0.5)


@dataclass
class Panel:
    """Its lines and marks are in the units of its axes."""

    title: str
    x: Axis
    y: Axis
    items: list[Line | Mark] = field(default_factory=list)


def draw_panels(canvas: Canvas, panels: Sequence[Panel], legend: Mapping[str, Line | Mark]) -> None:
    _draw_legend(canvas, legend)
    columns = min(2, len(panels))
    across, tall = (
        (canvas.width - 2 * MARGIN) / columns,
        150 if columns == 1 else 100 if len(panels) < 5 else 76,
    )
    for start in range(0, len(panels), columns):
        beside = panels[start : start + columns]
        titles = [wrapped(panel.title, across - 8, 9, True, 2) for panel in beside]
        top = canvas.y + 12 * max(map(len, titles)) + 24
        for column, (panel, title) in enumerate(zip(beside, titles, strict=True)):
            edge = MARGIN + column * across
            for i, line in enumerate(title):
                canvas.label((edge, canvas.y + 9 + 12 * i), line, 9, bold=True)
            canvas.label((edge, top - 14), panel.y.title, SMALL, SOFT)
            _draw_panel(canvas, panel, (edge + 32, top), (edge + across - 22, top + tall))
        canvas.y = top + tall + 32


def _draw_panel(canvas: Canvas, panel: Panel, corner: Point, opposite: Point) -> None:
    (left, top), (right, bottom) = corner, opposite

    def place(point: Point) -> Point:
        return panel.x.place(point[0], left, right), panel.y.place(point[1], bottom, top)

    for tick in panel.y.ticks:
        y = panel.y.place(tick, bottom, top)
        canvas.items.append(Line([(left, y), (right, y)], RULE, 0.7))
        canvas.label((left - 5, y), panel.y.show(tick), SMALL, SOFT, align=1)
    _draw_ticks(canvas, panel.x, left, right, bottom)
    canvas.items += [
        item._replace(at=place(item.at))
        if isinstance(item, Mark)
        else item._replace(points=[*map(place, item.points)])
        for item in panel.items
    ]


def _draw_legend(canvas: Canvas, legend: Mapping[str, Line | Mark]) -> None:
    x = MARGIN
    for name, sample in legend.items():
        text = shortened(name, 220, SMALL)
        if x + (needed := 30 + width(text, SMALL)) > canvas.width:
            x, canvas.y = MARGIN, canvas.y + ROW
        y = canvas.y + ROW / 2
        if isinstance(sample, Mark):
            canvas.items.append(sample._replace(at=(x + 8, y)))
        else:
            canvas.items.append(sample._replace(points=[(x, y), (x + 14, y)]))
        canvas.label((x + 18, y), text, SMALL)
        x += needed
    canvas.y += ROW + 2
