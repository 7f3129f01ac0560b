"""The figure of a cascade's quality at every threshold, against its escalations and its cost."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter

from judgetrial.analysis.article.cascade import TradeOff, TradeOffPoint
from judgetrial.report.figures.layout import Content
from judgetrial.report.figures.panels import MAX_PANELS, Panel, omitted_panels_note, panel_grid
from judgetrial.report.figures.plot import Plot
from judgetrial.report.figures.scales import dollar_tick, percent_tick, scale_covering, share_scale
from judgetrial.report.figures.style import COLORS, REFERENCE_LINE, LineStyle
from judgetrial.report.sections.cascade import trade_off_name, trade_off_pairs
from judgetrial.report.view import View

BLUE, ORANGE = COLORS[0], COLORS[1]
HINDSIGHT: LineStyle = {"color": BLUE, "linewidth": 1.5}
BEST_IN_HINDSIGHT: LineStyle = {
    "color": BLUE,
    "linestyle": "none",
    "marker": "o",
    "markerfacecolor": "white",
    "markeredgewidth": 1.2,
}
CROSS_VALIDATED: LineStyle = {"color": ORANGE, "linestyle": "none", "marker": "D", "markersize": 6}


def trade_off(view: View) -> Content | None:
    """Show the quality of every threshold in hindsight, and of one that was fitted on other cases."""
    say, trade_offs = view.say, view.article.trade_offs
    if not trade_offs:
        return None
    room_for_cost = 2 * len(trade_offs) <= MAX_PANELS
    panels = [panel for each in trade_offs[:MAX_PANELS] for panel in _panels(view, each, room_for_cost)]
    legend = {
        say("axis.hindsight"): HINDSIGHT,
        say("column.hindsight_best"): BEST_IN_HINDSIGHT,
        say("axis.cross_validated"): CROSS_VALIDATED,
        say("axis.second_alone"): REFERENCE_LINE,
    }
    footnotes = [
        say("footnote.trade_off", pairs=say.some(trade_off_pairs(view))),
        *omitted_panels_note(len(trade_offs), say),
        *view.modelled(),
        *view.task_notes(each.task for each in trade_offs),
    ]
    return Content([panel_grid(panels, legend)], footnotes)


def _panels(view: View, curve: TradeOff, room_for_cost: bool) -> list[Panel]:
    """Return a panel of quality against escalation, and one against cost if that is known and has room."""
    say = view.say
    points = [*curve.hindsight, curve.hindsight_best]
    if curve.cross_validated:
        points.append(curve.cross_validated)
    qualities = [*(point.quality for point in points), *_cross_validated_interval(curve)]
    quality = scale_covering(say(f"axis.quality_{curve.quality}"), qualities, percent_tick)
    title = trade_off_name(view, curve)

    escalation = share_scale(say("axis.escalation"), steps=2)
    panels = [Panel(title, escalation, quality, partial(_plot, curve, attrgetter("escalation")))]
    costs = [point.cost_per_1000_usd for point in points if point.cost_per_1000_usd is not None]
    if room_for_cost and len(costs) == len(points) and any(costs):
        cost = scale_covering(say("column.cost_per_1000"), [0, *costs], dollar_tick)
        panels.append(Panel(title, cost, quality, partial(_plot, curve, attrgetter("cost_per_1000_usd"))))
    return panels


def _cross_validated_interval(curve: TradeOff) -> list[float]:
    """Return the two ends of the cross-validated quality's interval, or nothing if it has none."""
    rate = curve.cross_validated_quality
    if rate is None:
        return []
    return list(rate.best_interval or ())


def _plot(curve: TradeOff, x_of: Callable[[TradeOffPoint], float], plot: Plot) -> None:
    strong_alone = curve.hindsight[-1]
    plot.reference_line(strong_alone.quality)
    plot.line([(x_of(point), point.quality) for point in curve.hindsight], **HINDSIGHT)
    plot.line([(x_of(curve.hindsight_best), curve.hindsight_best.quality)], **BEST_IN_HINDSIGHT)
    if point := curve.cross_validated:
        plot.line(
            [(x_of(point), end) for end in _cross_validated_interval(curve)], color=ORANGE, linewidth=1.3
        )
        plot.line([(x_of(point), point.quality)], **CROSS_VALIDATED)
