"""The table of whichever metrics the study has. It knows no metric by name, except the main table's."""

from judgetrial.analysis.article.quality import MetricRow
from judgetrial.common.grouping import grouped
from judgetrial.report.tables import Column, Entry, Named, Stat, Table
from judgetrial.report.view import View
from judgetrial.report.words import NOTHING, decimal


def metrics_table(view: View) -> Table:
    """Tabulate every metric but accuracy, with a row for each question and label and a column for each judge."""
    article = view.article
    metrics = [row for row in article.metrics if row.metric != "accuracy"]
    judges = dict.fromkeys(row.judge for row in metrics)
    by_measure = grouped(metrics, lambda row: (row.task, row.question, row.condition, row.metric, row.label))
    rows = []
    for (task, question, condition, metric, label), of_judges in by_measure.items():
        entries = {row.judge: _value(view, row) for row in of_judges}
        row: dict[Column, Entry] = {
            "question": view.topic(task, question, condition),
            "metric": article.metric_titles.get(metric, metric),
            "gold": label,
        }
        rows.append(row | {Named(judge): entries.get(judge, NOTHING) for judge in judges})
    return view.table(rows, text_columns=3)


def _value(view: View, row: MetricRow) -> Stat:
    """Show a metric's value, with its interval and its number of cases beneath."""
    details = []
    if row.low is not None and row.high is not None:
        details.append(view.say("common.range", low=decimal(row.low), high=decimal(row.high)))
    details.append(view.say("method.cases", n=row.cases))
    return Stat(decimal(row.value), details)
