"""The figure of answers that changed when a request was repeated or varied."""

from collections.abc import Mapping

from judgetrial.analysis.article.measures import Rate
from judgetrial.common.grouping import grouped
from judgetrial.report.figures.layout import Content
from judgetrial.report.figures.row_chart import (
    Row,
    RowChart,
    RowGroup,
    fit_to_page,
    rate_row,
    values_and_zero,
)
from judgetrial.report.figures.scales import percent_tick, scale_covering
from judgetrial.report.figures.style import NEUTRAL, judge_style
from judgetrial.report.sections.changes import overall, repeat_first
from judgetrial.report.view import View


def flips(view: View) -> Content | None:
    """Show how many routes and answers each variant changed, beside how many a plain repeat changed."""
    say = view.say
    groups = [*_changed_routes(view), *_changed_answers(view)]
    if not groups:
        return None
    shown, omitted = fit_to_page(groups, say)
    scale = scale_covering(say("axis.changed"), values_and_zero(shown), percent_tick)
    task_notes = view.task_notes(each.task for each in view.article.flips)
    return Content([RowChart(shown, scale)], [say("footnote.intervals"), *omitted, *task_notes])


def _changed_routes(view: View) -> list[RowGroup]:
    cascade = view.article.cascade
    if cascade is None:
        return []
    groups = []
    for measure in ("defects_cleared", "changed_routes"):
        rates = {change.against: getattr(change, measure) for change in cascade.route_changes}
        if rows := _variant_rows(view, cascade.first, rates):
            groups.append(RowGroup(view.say(f"axis.{measure}"), rows))
    return groups


def _changed_answers(view: View) -> list[RowGroup]:
    """Return a group for each judge and question, led by its changes since the study that this one extends."""
    since_earlier_study = {
        (each.task, each.question, each.condition, each.judge_after): each.flips
        for each in view.article.comparisons
        if each.judge_before == each.judge_after
    }
    by_topic_and_judge = grouped(
        overall(view.article.flips), lambda each: (each.task, each.question, each.condition, each.judge)
    )
    groups = []
    for (task, question, condition, judge), its_flips in by_topic_and_judge.items():
        rows = _variant_rows(view, judge, {each.against: each.flips for each in its_flips})
        if earlier := since_earlier_study.get((task, question, condition, judge)):
            rows.insert(0, rate_row(view.say("axis.earlier"), NEUTRAL, earlier))
        if rows:
            groups.append(RowGroup(f"{view.topic(task, question, condition)} · {judge}", rows))
    return groups


def _variant_rows(view: View, judge: str, rates: Mapping[str, Rate]) -> list[Row]:
    """Return a row for each variant's rate. The plain repeat comes first and in grey, as the baseline."""
    rows = []
    for variant in repeat_first(list(rates)):
        style = NEUTRAL if variant == "repeat" else judge_style(view.article, judge)
        if rates[variant].of:
            rows.append(rate_row(view.against(variant), style, rates[variant]))
    return rows
