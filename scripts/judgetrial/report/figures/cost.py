"""The figure of each judge's speed and cost."""

from judgetrial.report.figures.layout import Content, Part
from judgetrial.report.figures.row_chart import Row, RowChart, RowGroup, values_and_zero
from judgetrial.report.figures.scales import dollar_tick, scale_covering
from judgetrial.report.figures.style import SeriesStyle, judge_style
from judgetrial.report.view import View
from judgetrial.report.words import Words, duration


def cost(view: View) -> Content | None:
    """Show each judge's time per answer and its cost per 1,000 answers, where either is known."""
    article, say = view.article, view.say
    charts: list[Part] = []
    if any(judge.latency for judge in article.judges):
        charts.append(_latency_chart(view))
    if any(judge.cost_per_1000_usd for judge in article.judges):
        rows = [
            dollar_row(judge.name, judge_style(article, judge.name), judge.cost_per_1000_usd, say)
            for judge in article.judges
        ]
        charts.append(dollar_chart(RowGroup(say("column.cost_per_1000_answers"), rows), say))
    if not charts:
        return None
    footnotes = [say("footnote.cost")]
    if all(judge.cost_per_1000_usd is None for judge in article.judges):
        footnotes.append(say("footnote.no_cost"))
    return Content(charts, [*footnotes, *view.cautions("different_concurrency"), *view.modelled()])


def _latency_chart(view: View) -> RowChart:
    say = view.say
    rows = []
    for judge in view.article.judges:
        style = judge_style(view.article, judge.name)
        if judge.latency:
            median, p95 = judge.latency.median_ms, judge.latency.p95_ms
            rows.append(Row(judge.name, style, median, duration(median), (median, p95)))
        else:
            rows.append(Row(judge.name, style, None, say("common.unknown")))
    groups = [RowGroup(say("axis.latency"), rows)]
    scale = scale_covering(say("axis.seconds"), values_and_zero(groups), lambda ms: f"{ms / 1000:g}")
    return RowChart(groups, scale)


def dollar_row(label: str, style: SeriesStyle, usd: float | None, say: Words) -> Row:
    """Return the row of a sum of money, which may be unknown."""
    return Row(label, style, usd, say.usd(usd))


def dollar_chart(group: RowGroup, say: Words) -> RowChart:
    """Return a bar chart of sums of money."""
    return RowChart(
        [group], scale_covering(say("axis.usd"), values_and_zero([group]), dollar_tick), bars=True
    )
