"""The figures that are panels of curves. Each draws and returns as those in rows.py do."""

from collections.abc import Iterator

from judgetrial.analysis.article import Cell, Probabilistic, TradeOff, TradeOffPoint
from judgetrial.analysis.measures import grouped
from judgetrial.report.figures.canvas import SERIES, SOFT, Canvas, Line, Mark, Point, Style
from judgetrial.report.figures.charts import Axis, Panel, as_percent, axis, draw_panels
from judgetrial.report.figures.rows import Footnotes, style, tick_dollars
from judgetrial.report.sections.cascade import trade_off_name
from judgetrial.report.view import View

MOST_PANELS = 10
Scored = list[tuple[Cell, Probabilistic]]
HINDSIGHT, STRONG = Line([], SERIES[0].colour, 1.5), Line([], SOFT, 0.9, dashed=True)
BEST, HELD_OUT = Mark((0, 0), SERIES[0], 6, hollow=True), Mark((0, 0), Style(SERIES[1].colour, "D"), 7)


def _halves(title: str) -> Axis:
    return Axis(title, [0, 0.5, 1], as_percent)


def _scored(view: View, *, calibrated: bool) -> dict[str, Scored]:
    """By the panel's title, headline tasks first."""
    found = [
        (cell, cell.probabilistic)
        for cell in sorted(view.article.cells, key=lambda cell: cell.task not in view.headline)
        if cell.probabilistic and not cell.group and (cell.probabilistic.calibration or not calibrated)
    ]
    return grouped(found, lambda pair: view.topic(pair[0].task, pair[0].question, pair[0].condition))


def _finish(view: View, canvas: Canvas, panels: list[Panel], topics: dict[str, Scored]) -> list[str]:
    cells = [cell for own in list(topics.values())[:MOST_PANELS] for cell, _ in own]
    draw_panels(canvas, panels[:MOST_PANELS], {c.judge: Mark((0, 0), style(view, c.judge)) for c in cells})
    return [*_rest(view, len(panels)), *view.task_notes(cell.task for cell in cells)]


def _rest(view: View, panels: int) -> list[str]:
    return [view.say("footnote.first", n=MOST_PANELS, of=panels)] * (panels > MOST_PANELS)


def coverage(view: View, canvas: Canvas) -> Footnotes:
    if not (topics := _scored(view, calibrated=False)):
        return None
    rates = [
        p.error_rate
        for own in list(topics.values())[:MOST_PANELS]
        for _, found in own
        for p in found.coverage
    ]
    errors = axis(view.say("axis.errors"), [0, *rates], as_percent)
    panels = [Panel(title, _halves(view.say("axis.coverage")), errors) for title in topics]
    for panel, own in zip(panels, topics.values(), strict=True):
        for cell, found in own:
            look, curve = style(view, cell.judge), [(p.coverage, p.error_rate) for p in found.coverage]
            panel.items += [Line(curve, look.colour, 1.4), *(Mark(at, look, 5) for at in curve[4::5])]
    return _finish(view, canvas, panels, topics)


def calibration(view: View, canvas: Canvas) -> Footnotes:
    if not (topics := _scored(view, calibrated=True)):
        return None
    axes = _halves(view.say("axis.stated")), _halves(view.say("axis.right"))
    panels = [Panel(title, *axes, [STRONG._replace(points=[(0, 0), (1, 1)])]) for title in topics]
    for panel, own in zip(panels, topics.values(), strict=True):
        for cell, found in own:
            look, bins = style(view, cell.judge), found.calibration
            most = max(each.cases for each in bins)
            panel.items.append(Line([(each.probability, each.accuracy) for each in bins], look.colour, 0.6))
            panel.items += [
                Mark((b.probability, b.accuracy), look, 3 + 5 * (b.cases / most) ** 0.5) for b in bins
            ]
    return [view.say("footnote.calibration"), *_finish(view, canvas, panels, topics)]


def trade_off(view: View, canvas: Canvas) -> Footnotes:
    say, found = view.say, view.article.trade_offs
    if not found:
        return None
    with_cost = 2 * len(found) <= MOST_PANELS
    panels = [panel for each in found[:MOST_PANELS] for panel in _trade_off_panels(view, each, with_cost)]
    legend: dict[str, Line | Mark] = {
        say("axis.hindsight"): HINDSIGHT,
        say("column.hindsight_best"): BEST,
        say("axis.cross_validated"): HELD_OUT,
        say("axis.second_alone"): STRONG,
    }
    draw_panels(canvas, panels, legend)
    pairs = say.some(dict.fromkeys(f"{each.first} → {each.then}" for each in found))
    notes = [*_rest(view, len(found)), *view.modelled(), *view.task_notes(each.task for each in found)]
    return [say("footnote.trade_off", pairs=pairs), *notes]


def _trade_off_panels(view: View, found: TradeOff, with_cost: bool) -> Iterator[Panel]:
    say, held, quality = view.say, found.cross_validated, found.cross_validated_quality
    interval = (quality and (quality.family_interval or quality.interval)) or ()
    points = [*found.hindsight, found.hindsight_best, *filter(None, [held])]
    up = axis(say(f"axis.quality_{found.quality}"), [*(p.quality for p in points), *interval], as_percent)
    across = {"escalation": _halves(say("axis.escalation"))}
    costs = [point.cost_per_1000_usd for point in points]
    if with_cost and None not in costs and any(costs):
        across["cost_per_1000_usd"] = axis(
            say("column.cost_per_1000"), [0, *filter(None, costs)], tick_dollars
        )
    for measure, scale in across.items():

        def at(point: TradeOffPoint, measure: str = measure) -> Point:
            return getattr(point, measure), point.quality

        items: list[Line | Mark] = [
            STRONG._replace(
                points=[(x, found.hindsight[-1].quality) for x in (scale.ticks[0], scale.ticks[-1])]
            ),
            HINDSIGHT._replace(points=[*map(at, found.hindsight)]),
            BEST._replace(at=at(found.hindsight_best)),
        ]
        if held:
            items += [
                Line([(at(held)[0], y) for y in interval], HELD_OUT.style.colour, 1.3),
                HELD_OUT._replace(at=at(held)),
            ]
        yield Panel(trade_off_name(view, found), scale, up, items)
