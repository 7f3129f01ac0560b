"""The figure of where a cascade sent its cases, and what that took."""

from judgetrial.analysis.article.cascade import CascadeInfo, RoutingSummary
from judgetrial.report.figures.cost import dollar_chart, dollar_row
from judgetrial.report.figures.layout import Content, Part
from judgetrial.report.figures.row_chart import Row, RowChart, RowGroup, values_and_zero
from judgetrial.report.figures.scales import scale_covering
from judgetrial.report.figures.style import CASCADE, NEUTRAL, SeriesStyle, judge_style
from judgetrial.report.sections.cascade import cascaded_tasks, in_route_order, routing_notes
from judgetrial.report.view import View


def cascade(view: View) -> Content | None:
    """Show the cascade's routes, calls and cost, beside those of asking the strong judge about every case."""
    article, say = view.article, view.say
    info = article.cascade
    routings = {name: routing for name, routing in view.routings().items() if routing.routes}
    if info is None or not routings:
        return None
    # The live routing if there is one, else the replay.
    main_name, main = next(iter(routings.items()))
    strong_alone = say("axis.alone", name=info.then)

    groups = [
        RowGroup(say("axis.routes", name=name), _route_rows(view, info, routing))
        for name, routing in routings.items()
    ]
    if info.then:
        calls = [_count_row(judge, judge_style(article, judge), count) for judge, count in main.calls.items()]
        calls.append(_count_row(strong_alone, NEUTRAL, main.cases))
        groups.append(RowGroup(say("axis.calls", name=main_name), calls))
    scale = scale_covering(
        say("axis.cases_or_calls"), values_and_zero(groups), lambda count: f"{count:,.0f}", integer=True
    )
    charts: list[Part] = [RowChart(groups, scale, bars=True)]

    if info.then and (main.cost_usd or main.strong_cost_usd):
        costs = [dollar_row(name, CASCADE, routing.cost_usd, say) for name, routing in routings.items()]
        costs.append(dollar_row(strong_alone, NEUTRAL, main.strong_cost_usd, say))
        charts.append(dollar_chart(RowGroup(say("cascade.cost"), costs), say))

    footnotes = [*routing_notes(view), *view.task_notes(cascaded_tasks(view))]
    if info.policy and info.policy.clear is not None:
        footnotes.insert(0, say("cascade.not_approval"))
    return Content(charts, footnotes)


def _route_rows(view: View, info: CascadeInfo, routing: RoutingSummary) -> list[Row]:
    """Return a bar for each route, in the colour of the judge that decides the cases on it."""
    deciders = {"check": None, "audit": info.then, "escalate": info.then}
    rows = []
    for route in in_route_order(routing.routes):
        style = judge_style(view.article, deciders.get(route, info.first))
        rows.append(_count_row(view.route(route), style, routing.routes[route]))
    return rows


def _count_row(label: str, style: SeriesStyle, count: int) -> Row:
    return Row(label, style, count, f"{count:,}")
