"""The figure of a series: each period's defect rate, escalations, agreement, watched risks and cost."""

from judgetrial.analysis.article.monitor import Period
from judgetrial.report.figures.cost import dollar_chart, dollar_row
from judgetrial.report.figures.layout import Content, Part
from judgetrial.report.figures.row_chart import Row, RowChart, RowGroup, rate_row
from judgetrial.report.figures.scales import share_scale
from judgetrial.report.figures.style import CASCADE, judge_style
from judgetrial.report.view import View
from judgetrial.report.words import NOTHING, percent

# So that the figure fits a page. The report's table has every period.
MOST_PERIODS = 8


def series(view: View) -> Content | None:
    """Show the latest periods one below another, with each watched bound as a dashed line."""
    monitor, say = view.article.monitor, view.say
    if monitor is None:
        return None
    periods = monitor.periods[-MOST_PERIODS:]
    cheap, strong = judge_style(view.article, monitor.first), judge_style(view.article, monitor.then)
    groups = []
    if any(period.defect_rate for period in periods):
        groups.append(RowGroup(say("column.defect_rate"), [_defect_row(period) for period in periods]))
    escalated = [Row(p.study, strong, p.escalated, percent(p.escalated)) for p in periods]
    groups += [
        RowGroup(say("column.escalated"), escalated),
        RowGroup(say("column.confirmed"), [rate_row(p.study, cheap, p.agreement) for p in periods]),
    ]
    for watch in monitor.watches:
        rows = [rate_row(p.study, cheap, p.risks[watch.risk]) for p in periods if p.watched]
        groups.append(RowGroup(say(f"risk_name.{watch.risk}"), rows, reference=watch.bound))
    charts: list[Part] = [RowChart(groups, share_scale(say("axis.share")))]
    if any(period.cost_usd for period in periods):
        costs = [dollar_row(period.study, CASCADE, period.cost_usd, say) for period in periods]
        charts.append(dollar_chart(RowGroup(say("column.cost"), costs), say))
    footnotes = [say("monitor.figure_key", m=monitor)]
    if len(periods) < len(monitor.periods):
        footnotes.append(say("monitor.latest", n=len(periods), of=len(monitor.periods)))
    return Content(charts, footnotes)


def _defect_row(period: Period) -> Row:
    defects = period.defect_rate
    if defects is None:
        return Row(period.study, CASCADE, None, NOTHING)
    return Row(period.study, CASCADE, defects.value, percent(defects.value), defects.interval)
