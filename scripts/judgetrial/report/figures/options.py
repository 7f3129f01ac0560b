"""The report's first figure: each option's quality against its cost."""

from typing import NamedTuple

from judgetrial.analysis.article.verdict import OptionResult, Verdict
from judgetrial.report.figures.area import Area
from judgetrial.report.figures.layout import COLUMN_WIDTH, Content, Gap, Paragraph, Part
from judgetrial.report.figures.plot import LEFT_MARGIN, RIGHT_MARGIN, Plot
from judgetrial.report.figures.scales import (
    X_AXIS_HEIGHT,
    Scale,
    dollar_tick,
    percent_tick,
    scale_covering,
    share_scale,
)
from judgetrial.report.figures.style import COLORS, GREY, INK, NEUTRAL, SMALL_SIZE
from judgetrial.report.figures.text import shorten, text_width
from judgetrial.report.sections.grounds import option_of, reference_of
from judgetrial.report.sections.verdict import needs_table, option_title
from judgetrial.report.view import View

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
    """Plot each option's quality against its cost or, where a price is unknown, against its strong calls."""
    verdicts = [each for each in view.article.verdicts if reference_of(each)]
    if not verdicts or needs_table(view) or view.article.monitor:
        return None
    parts: list[Part] = []
    for verdict in verdicts:
        chart = _Chart(view, verdict)
        topic = view.topic(verdict.task, verdict.question, verdict.condition) if len(verdicts) > 1 else ""
        title = " · ".join(filter(None, (topic, chart.y.label)))
        parts += [Paragraph(title, size=SMALL_SIZE, color=GREY), Gap(8), chart]
    references = ", ".join(dict.fromkeys(str(verdict.strong) for verdict in verdicts))
    footnotes = [view.say("footnote.options", name=references), *view.modelled()]
    return Content(parts, [*footnotes, *view.task_notes(verdict.task for verdict in verdicts)])


class _Chart:
    """The options of one verdict as named points, with a line at the reference's quality."""

    height = PLOT_HEIGHT + X_AXIS_HEIGHT

    def __init__(self, view: View, verdict: Verdict) -> None:
        reference = reference_of(verdict)
        assert reference
        self.reference_quality = reference.quality or 0
        prices = [option.cost_per_1000_usd for option in verdict.options]
        is_priced = None not in prices and any(prices)
        named = [*verdict.options[:NAMED_OPTIONS], option_of(verdict), reference]
        self.points = [
            _Point(
                name=option_title(view, option) if option in named else "",
                cost=(option.cost_per_1000_usd or 0) if is_priced else option.strong_calls,
                quality=option.quality or 0,
                color=_color(verdict, option),
            )
            for option in verdict.options
        ]
        self.x = share_scale(view.say("axis.strong_calls", name=verdict.strong))
        if is_priced:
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
