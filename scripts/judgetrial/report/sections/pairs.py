"""The tables about pairs in both orders, and about the agreement of several people."""

from judgetrial.analysis.article.quality import MetricRow
from judgetrial.common.grouping import grouped
from judgetrial.common.records import PEOPLE
from judgetrial.report.tables import Column, Entry, Row, Table
from judgetrial.report.view import View
from judgetrial.report.words import percent

# The columns of the table of orders, each with its metric.
ORDER_COLUMNS: dict[Column, str] = {
    "first_order": "accuracy",
    "second_order": "accuracy_swapped",
    "both_orders": "accuracy_both_orders",
    "order_consistency": "order_consistency",
    "first_position": "first_position",
}


def orders_table(view: View) -> Table:
    """Tabulate accuracy, consistency and position bias for each judge that answered a pair in both orders."""
    rows = [
        names
        | {column: view.metric(metrics.get(metric), percent) for column, metric in ORDER_COLUMNS.items()}
        for names, metrics in _judges_with(view, "order_consistency")
    ]
    return view.table(rows, text_columns=2)


def judges_table(view: View) -> Table:
    """Tabulate each judge's agreement with a person, beside the people's own on the same cases."""
    rows = [
        names
        | {
            "rater_kappa": view.metric(metrics["rater_kappa"]),
            "people_kappa": view.metric(metrics.get("people_kappa")),
            "gold_kappa": view.metric(metrics.get("weighted_kappa") or metrics.get("kappa")),
        }
        for names, metrics in _judges_with(view, "rater_kappa")
    ]
    return view.table(rows, text_columns=2)


def people_table(view: View) -> Table:
    """Tabulate the people's agreement with each other, as a whole and for every two of them."""
    rows: list[Row] = [
        {
            "question": view.topic(row.task, row.question),
            "people": row.label or view.say("raters.everyone"),
            "people_pair_kappa": view.metric(row),
        }
        for row in view.article.metrics
        if row.judge == PEOPLE
    ]
    return view.table(rows, text_columns=2)


def gold_sentences(view: View) -> list[str]:
    """Say for each question whose labels made its gold, and how many cases had no majority."""
    sentences = []
    for each in view.article.raters:
        values = {"topic": view.topic(each.task, each.question), "names": view.say.some(each.raters)}
        text = view.say("raters.gold", n=each.cases, **values)
        if each.no_majority:
            text += " " + view.say("raters.no_majority", n=each.no_majority)
        sentences.append(text)
    return sentences


def swap_warnings(view: View) -> list[str]:
    """Warn of each choice whose swapped answers could not be mapped back."""
    return [
        view.say(
            "pairs.undeclared", topic=view.topic(swap.task, swap.question), fields=", ".join(swap.fields)
        )
        for swap in view.article.undeclared_swaps
    ]


def _judges_with(view: View, metric: str) -> list[tuple[dict[Column, Entry], dict[str, MetricRow]]]:
    """For each judge and question that has this metric: the cells that name it, and its metrics by name."""
    overall = (row for row in view.article.metrics if not row.label)
    cells = grouped(overall, lambda row: (view.topic(row.task, row.question, row.condition), row.judge))
    return [
        ({"question": topic, "judge": judge}, {row.metric: row for row in rows})
        for (topic, judge), rows in cells.items()
        if any(row.metric == metric for row in rows)
    ]
