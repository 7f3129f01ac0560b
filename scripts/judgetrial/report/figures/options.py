"""The report's first figure: each option's quality, against its cost where that is known."""

from collections.abc import Sequence
from typing import NamedTuple

from judgetrial.analysis.article.verdict import OptionResult, Verdict
from judgetrial.report.figures.area import Area
from judgetrial.report.figures.layout import COLUMN_WIDTH, Content, Gap, Paragraph, Part
from judgetrial.report.figures.plot import LEFT_MARGIN, RIGHT_MARGIN, Plot
from judgetrial.report.figures.row_chart import Row, RowChart, RowGroup, fit_to_page
from judgetrial.report.figures.scales import X_AXIS_HEIGHT, Scale, dollar_tick, percent_tick, scale_covering
from judgetrial.report.figures.style import COLORS, GREY, INK, NEUTRAL, SMALL_SIZE, SeriesStyle
from judgetrial.report.figures.text import shorten, text_width
from judgetrial.report.sections.grounds import option_of, reference_of
from judgetrial.report.sections.verdict import needs_table, option_title
from judgetrial.report.view import View
from judgetrial.report.words import decimal, percent

# In points.
PLOT_WIDTH, PLOT_HEIGHT = COLUMN_WIDTH - LEFT_MARGIN - RIGHT_MARGIN, 135.0
NAME_HEIGHT, NAME_OFFSET = 10.5, 11.0
# Beside the verdict's own two options, only the best this many have room for a name.
NAMED_OPTIONS = 8


class _Point(NamedTuple):
    """One option in the chart. Its name is empty where there is no room for it."""

    name: str
    cost: float
    quality: float
    color: str


def options(view: View) -> Content | None:
    """Plot each option's quality against its cost, where every cost is known and not all are zero."""
    verdicts = _stated_comparisons(view)
    if not verdicts or not _is_priced(verdicts):
        return None
    parts: list[Part] = []
    for verdict in verdicts:
        chart = _Chart(view, verdict)
        title = " · ".join(filter(None, (_topic(view, verdict, verdicts), chart.y.label)))
        parts += [Paragraph(title, size=SMALL_SIZE, color=GREY), Gap(8), chart]
    return Content(parts, _footnotes(view, verdicts, view.modelled()))


def quality(view: View) -> Content | None:
    """Show each option's quality alone, where there are no costs to plot it against."""
    verdicts = _stated_comparisons(view)
    if not verdicts or _is_priced(verdicts):
        return None
    parts: list[Part] = []
    notes = [view.say("footnote.intervals")]
    for verdict in verdicts:
        write = decimal if verdict.basis == "ratings" else percent
        rows = [
            Row(
                label=option_title(view, option),
                style=SeriesStyle(_color(verdict, option), "o"),
                value=option.quality,
                value_text=write(option.quality),
                interval=option.quality_interval,
            )
            for option in verdict.options
        ]
        group = RowGroup(_topic(view, verdict, verdicts), rows, reference=_reference_quality(verdict))
        shown, omitted = fit_to_page([group], view.say)
        values = [value for row in rows for value in (row.value or 0, *(row.interval or ()))]
        parts.append(RowChart(shown, _quality_scale(view, verdict, values)))
        notes += omitted
    if any(option.cost_per_1000_usd is None for verdict in verdicts for option in verdict.options):
        notes.append(view.say("footnote.unknown_price"))
    return Content(parts, _footnotes(view, verdicts, notes))


def _stated_comparisons(view: View) -> list[Verdict]:
    """Return the verdicts that weighed options, if the report states them one by one."""
    if needs_table(view) or view.article.monitor:
        return []
    return [verdict for verdict in view.article.verdicts if reference_of(verdict)]


def _is_priced(verdicts: Sequence[Verdict]) -> bool:
    costs = [option.cost_per_1000_usd for verdict in verdicts for option in verdict.options]
    return None not in costs and any(costs)


def _topic(view: View, verdict: Verdict, verdicts: Sequence[Verdict]) -> str:
    """Name what a verdict is about, if it must be told from another."""
    return view.topic(verdict.task, verdict.question, verdict.condition) if len(verdicts) > 1 else ""


def _reference_quality(verdict: Verdict) -> float:
    reference = reference_of(verdict)
    assert reference
    return reference.quality or 0


def _footnotes(view: View, verdicts: Sequence[Verdict], notes: Sequence[str]) -> list[str]:
    references = ", ".join(dict.fromkeys(str(verdict.strong) for verdict in verdicts))
    task_notes = view.task_notes(verdict.task for verdict in verdicts)
    return [view.say("footnote.options", name=references), *notes, *task_notes]


class _Chart:
    """The options of one verdict as named points, with a line at the reference's quality."""

    height = PLOT_HEIGHT + X_AXIS_HEIGHT

    def __init__(self, view: View, verdict: Verdict) -> None:
        self.reference_quality = _reference_quality(verdict)
        named = [*verdict.options[:NAMED_OPTIONS], option_of(verdict), reference_of(verdict)]
        self.points = [
            _Point(
                name=option_title(view, option) if option in named else "",
                cost=option.cost_per_1000_usd or 0,
                quality=option.quality or 0,
                color=_color(verdict, option),
            )
            for option in verdict.options
        ]
        costs = [0, *(point.cost for point in self.points)]
        self.x = scale_covering(view.say("column.cost_per_1000"), costs, dollar_tick)
        self.y = _quality_scale(view, verdict, [point.quality for point in self.points])

    def draw(self, area: Area) -> None:
        plot = Plot(area.moved(right=LEFT_MARGIN), PLOT_WIDTH, PLOT_HEIGHT, self.x, self.y)
        plot.draw_scales()
        plot.reference_line(self.reference_quality)
        for point in self.points:
            plot.line([(point.cost, point.quality)], marker="o", color=point.color, markersize=7, zorder=4)
        for on_left in (True, False):
            side = [point for point in self.points if point.name and self._is_in_right_half(point) == on_left]
            for point, shift in zip(side, self._name_shifts(side), strict=True):
                _write_name(plot, point, shift, on_left=on_left)

    def _is_in_right_half(self, point: _Point) -> bool:
        return point.cost > self.x.ticks[-1] / 2

    def _name_shifts(self, points: list[_Point]) -> list[float]:
        """Return how far to move each name up from its point, so that none overlap. The best comes first."""
        shifts, ceiling = [], PLOT_HEIGHT + NAME_HEIGHT / 2
        for position, point in enumerate(points):
            own_height = self.y.fraction(point.quality) * PLOT_HEIGHT
            room_for_the_rest = (len(points) - position - 0.5) * NAME_HEIGHT
            # A name on the reference's line would hide the points near that line.
            lift = NAME_HEIGHT if point.quality == self.reference_quality else 0
            height = min(max(own_height + lift, room_for_the_rest), ceiling)
            shifts.append(height - own_height)
            ceiling = height - NAME_HEIGHT
        return shifts


def _write_name(plot: Plot, point: _Point, shift: float, *, on_left: bool) -> None:
    """Write an option's name beside its point and `shift` above it, with a line that joins the two."""
    name = shorten(point.name, PLOT_WIDTH / 2 - NAME_OFFSET, SMALL_SIZE)
    width = text_width(name, SMALL_SIZE)
    right, down = plot.place(point.cost, point.quality)
    area = plot.area.moved(right=right, down=down)
    near_end = -NAME_OFFSET if on_left else NAME_OFFSET
    start = near_end - width if on_left else near_end
    area.line([(0, 0), (near_end, -shift)], color=GREY, linewidth=0.5)
    # A white band keeps the grid from running through the name.
    area.line([(start, -shift), (start + width, -shift)], color="white", linewidth=SMALL_SIZE)
    area.write(
        name, (start, -shift), size=SMALL_SIZE, color=GREY if point.color == NEUTRAL.color else point.color
    )


def _color(verdict: Verdict, option: OptionResult) -> str:
    """Pick out the recommended option and the reference from the others."""
    if verdict.reason == "within_margin" and option is option_of(verdict):
        return COLORS[0]
    return INK if option is reference_of(verdict) else NEUTRAL.color


def _quality_scale(view: View, verdict: Verdict, qualities: list[float]) -> Scale:
    if verdict.basis == "ratings":
        return scale_covering(view.say("column.spearman"), qualities, lambda value: f"{value:g}")
    if verdict.basis in ("accuracy", "strata"):
        return scale_covering(view.say("column.accuracy"), qualities, percent_tick)
    return scale_covering(view.say("axis.same_answer", name=verdict.strong), qualities, percent_tick)
