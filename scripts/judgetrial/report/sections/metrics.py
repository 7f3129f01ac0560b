"""The table of whichever metrics the study has, and the confusion matrices."""

from collections.abc import Iterator, Sequence

from judgetrial.analysis.article.quality import SMALL_MATRIX, Confusion, MetricRow
from judgetrial.common.grouping import grouped
from judgetrial.report.sections.pairs import ORDER_COLUMNS
from judgetrial.report.tables import Column, Entry, Named, Row, Stat, Table
from judgetrial.report.view import View
from judgetrial.report.words import NOTHING

# The metrics that have tables of their own.
SHOWN_APART = ("confusion", *ORDER_COLUMNS.values(), "rater_kappa", "people_kappa")
MOST_MATRICES = 40
# How many of a large matrix's mistakes are listed for each judge.
COMMONEST_MISTAKES = 10


def metrics_table(view: View) -> Table:
    """Tabulate the metrics, with a row for each question and label and a column for each judge.

    A question with many labels shows only its metrics over all labels.
    """
    article = view.article
    others = (row for row in article.metrics if row.metric not in SHOWN_APART)
    metrics: list[MetricRow] = []
    for of_question in grouped(others, lambda row: (row.task, row.question, row.condition)).values():
        of_labels = [row for row in of_question if row.label]
        metrics += [row for row in of_question if not row.label]
        if len({row.label for row in of_labels}) <= SMALL_MATRIX:
            metrics += of_labels
    judges = dict.fromkeys(row.judge for row in metrics)
    by_measure = grouped(metrics, lambda row: (row.task, row.question, row.condition, row.metric, row.label))
    rows = []
    for (task, question, condition, metric, label), of_judges in by_measure.items():
        entries = {row.judge: view.metric(row) for row in of_judges}
        row: dict[Column, Entry] = {
            "question": view.topic(task, question, condition),
            "metric": article.metric_titles.get(metric, metric),
            "gold": label,
        }
        rows.append(row | {Named(judge): entries.get(judge, NOTHING) for judge in judges})
    return view.table(rows, text_columns=3)


def confusion_tables(view: View) -> Iterator[tuple[str, Table]]:
    """Yield the name of each question, and its judges' confusion matrices one beneath another."""
    for topic, matrices in list(_by_question(view).items())[:MOST_MATRICES]:
        labels = list(dict.fromkeys(label for matrix in matrices for label in matrix.counts))
        if len(labels) <= SMALL_MATRIX:
            rows = (row for matrix in matrices for row in _matrix_rows(matrix, labels))
            yield view.topic(*topic), view.table(rows, text_columns=2)
        else:
            rows = (row for matrix in matrices for row in _commonest_mistakes(view, matrix))
            table = view.table(rows, text_columns=3)
            key = "results.commonest_mistakes" if table.rows else "results.no_mistakes"
            yield view.say(key, topic=view.topic(*topic), n=len(labels)), table


def confusions_left_out(view: View) -> list[str]:
    """Return a note on how many questions' matrices are not shown, if there are any."""
    count = len(_by_question(view)) - MOST_MATRICES
    return [view.say("results.more_matrices", n=count)] if count > 0 else []


def _by_question(view: View) -> dict[tuple[str, str, str], list[Confusion]]:
    return grouped(view.article.confusions, lambda matrix: (matrix.task, matrix.question, matrix.condition))


def _matrix_rows(matrix: Confusion, labels: Sequence[str]) -> Iterator[Row]:
    """Yield a row for each gold label, with its right answers in bold. Only the first row names the judge."""
    for number, gold in enumerate(labels):
        row: dict[Column, Entry] = {"judge": "" if number else matrix.judge, "gold": gold}
        for answer in labels:
            count = f"{matrix.counts.get(gold, {}).get(answer, 0):,}"
            row[Named(f"→ {answer}")] = Stat(count) if answer == gold else count
        yield row | {"no_answer": f"{matrix.unanswered.get(gold, 0):,}"}


def _commonest_mistakes(view: View, matrix: Confusion) -> Iterator[Row]:
    """Yield the largest cells of a matrix that are off its diagonal."""
    mistakes = [
        (gold, answer, count)
        for gold, given in matrix.counts.items()
        for answer, count in given.items()
        if answer != gold
    ]
    mistakes += [(gold, view.say("column.no_answer"), count) for gold, count in matrix.unanswered.items()]
    for gold, answer, count in sorted(mistakes, key=lambda mistake: -mistake[2])[:COMMONEST_MISTAKES]:
        yield {"judge": matrix.judge, "gold": gold, "given_answer": answer, "cases": f"{count:,}"}
