"""The figures of what a judge's probabilities are worth: coverage and calibration."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from judgetrial.analysis.article.quality import Probabilistic
from judgetrial.report.figures.layout import Content
from judgetrial.report.figures.panels import MAX_PANELS, Panel, omitted_panels_note, panel_grid
from judgetrial.report.figures.plot import Plot
from judgetrial.report.figures.scales import percent_tick, scale_covering, share_scale
from judgetrial.report.figures.style import REFERENCE_LINE, SeriesStyle, judge_style
from judgetrial.report.view import View


class Curve(NamedTuple):
    """The measures of one judge's probabilities on one question."""

    judge: str
    task: str
    style: SeriesStyle
    measures: Probabilistic


def coverage(view: View) -> Content | None:
    """Show each judge's error rate when only its surest answers are kept."""
    say = view.say
    by_title = _curves_by_title(view, need_calibration=False)
    if not by_title:
        return None
    error_rates = [point.error_rate for curve in _shown(by_title) for point in curve.measures.coverage]
    x = share_scale(say("axis.coverage"), steps=2)
    y = scale_covering(say("axis.errors"), [0, *error_rates], percent_tick)
    panels = [Panel(title, x, y, partial(_plot_coverage, curves)) for title, curves in by_title.items()]
    return _content(view, panels, _shown(by_title), [])


def _plot_coverage(curves: Sequence[Curve], plot: Plot) -> None:
    for curve in curves:
        plot.line(
            [(point.coverage, point.error_rate) for point in curve.measures.coverage],
            color=curve.style.color,
            linewidth=1.4,
            marker=curve.style.marker,
            markersize=4.5,
            markevery=slice(4, None, 5),
        )


def calibration(view: View) -> Content | None:
    """Show how often each judge was right, against the probability that it gave."""
    say = view.say
    by_title = _curves_by_title(view, need_calibration=True)
    if not by_title:
        return None
    x = share_scale(say("axis.stated"), steps=2)
    y = share_scale(say("axis.right"), steps=2)
    panels = [Panel(title, x, y, partial(_plot_calibration, curves)) for title, curves in by_title.items()]
    return _content(view, panels, _shown(by_title), [say("footnote.calibration")])


def _plot_calibration(curves: Sequence[Curve], plot: Plot) -> None:
    plot.line([(0, 0), (1, 1)], **REFERENCE_LINE)
    for curve in curves:
        bins = curve.measures.calibration
        color, marker = curve.style
        plot.line([(each.probability, each.accuracy) for each in bins], color=color, linewidth=0.6)
        fullest = max(each.cases for each in bins)
        for each in bins:
            size = 3 + 4.5 * math.sqrt(each.cases / fullest)
            plot.line(
                [(each.probability, each.accuracy)], color=color, marker=marker, markersize=size, zorder=3
            )


def _curves_by_title(view: View, *, need_calibration: bool) -> dict[str, list[Curve]]:
    """Group the judges that gave probabilities by the title of their panel, headline tasks first."""
    by_title: dict[str, list[Curve]] = {}
    for cell in sorted(view.article.main_cells(), key=lambda cell: cell.task not in view.headline):
        measures = cell.probabilistic
        if measures is None or (need_calibration and not measures.calibration):
            continue
        curve = Curve(cell.judge, cell.task, judge_style(view.article, cell.judge), measures)
        by_title.setdefault(view.topic(cell.task, cell.question, cell.condition), []).append(curve)
    return by_title


def _shown(by_title: dict[str, list[Curve]]) -> list[Curve]:
    """List the curves of the panels that a figure has room for."""
    return [curve for curves in list(by_title.values())[:MAX_PANELS] for curve in curves]


def _content(view: View, panels: list[Panel], shown: list[Curve], footnotes: list[str]) -> Content:
    """Put the first panels under a legend of their judges, and add the footnotes that both figures have."""
    legend = {curve.judge: {**curve.style._asdict(), "linestyle": "none"} for curve in shown}
    omitted = omitted_panels_note(len(panels), view.say)
    task_notes = view.task_notes(curve.task for curve in shown)
    return Content([panel_grid(panels[:MAX_PANELS], legend)], [*footnotes, *omitted, *task_notes])
