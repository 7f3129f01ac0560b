"""How often each judge is right, how the judges differ, and what their probabilities are worth."""

from collections.abc import Sequence

from judgetrial.analysis.article.measures import Counts, Paired
from judgetrial.analysis.article.quality import Cell, Detection, Probabilistic, Summary
from judgetrial.common.grouping import grouped
from judgetrial.report.tables import Column, Entry, Named, Row, Stat, Table, has_family_interval, rate_entry
from judgetrial.report.view import View
from judgetrial.report.words import NOTHING, decimal, p_value, percent


def answered(view: View, counts: Counts) -> Stat:
    """Show how many evaluations were answered, with the failed and pending ones beneath."""
    return Stat(f"{counts.answered:,}/{counts.planned:,}", _unanswered(view, counts))


def _unanswered(view: View, counts: Counts) -> list[str]:
    unanswered = {"common.failed": counts.failed, "common.pending": counts.pending}
    return [view.say(key, n=count) for key, count in unanswered.items() if count]


def _question_and_judge(view: View, cell: Cell) -> Row:
    return {"question": view.topic(cell.task, cell.question, cell.condition), "judge": cell.judge}


def accuracy_table(view: View, cells: Sequence[Cell]) -> Table:
    """Tabulate accuracy, with a row for each question or group of cases and a column for each judge."""
    judges = dict.fromkeys(cell.judge for cell in cells)
    by_question = grouped(cells, lambda cell: (cell.task, cell.question, cell.condition, cell.group))
    rows: list[Row] = []
    for (task, question, condition, group), of_judges in by_question.items():
        entries = {cell.judge: _accuracy(view, cell) for cell in of_judges}
        row: dict[Column, Entry] = {"question": view.topic(task, question, condition), "group": group}
        row |= {Named(judge): entries.get(judge, NOTHING) for judge in judges}
        row["commonest"] = percent(of_judges[0].commonest_label_share)
        rows.append(row)
    return view.table(rows, text_columns=2)


def _accuracy(view: View, cell: Cell) -> Entry:
    unanswered = _unanswered(view, cell.counts)
    return rate_entry(cell.accuracy, *unanswered) if cell.accuracy.of else Stat(NOTHING, unanswered)


def accuracy_key(view: View, cells: Sequence[Cell]) -> str:
    """Explain how to read the accuracy table of these results."""
    parts = [view.say("results.key")]
    if any(has_family_interval(cell.accuracy) for cell in cells):
        parts.append(view.say("results.family_key"))
    return " ".join(parts)


def unlabelled_table(view: View, cells: Sequence[Cell]) -> Table:
    """Tabulate the answers to questions that have no labels, and so no accuracy."""
    rows: list[Row] = [
        {
            **_question_and_judge(view, cell),
            "answers": view.say.tally(cell.predictions) or NOTHING,
            "answered": answered(view, cell.counts),
        }
        for cell in cells
    ]
    return view.table(rows, text_columns=3)


def mean_accuracy(view: View, summary: Summary) -> str:
    """Give each judge's mean accuracy in a sentence and, for two judges, their difference in another."""
    means = ", ".join(f"{judge} {percent(value)}" for judge, value in summary.accuracy.items())
    conditions = ", ".join(filter(None, summary.conditions))
    in_brackets = f" ({conditions})" if conditions else ""
    parts = [view.say("results.summary", n=summary.cells, means=means, conditions=in_brackets)]
    if len(summary.contrasts) == 1:
        parts.append(view.say("results.summary_contrast", c=summary.contrasts[0]))
    return " ".join(parts)


def mean_differences_table(view: View, summary: Summary) -> Table:
    """Tabulate the difference in mean accuracy between each pair of judges."""
    return view.table(
        {
            "contrast": f"{contrast.right} − {contrast.left}",
            "difference": view.difference(contrast.difference, contrast.interval),
        }
        for contrast in summary.contrasts
    )


def paired_columns(view: View, paired: Paired | None, discordant: str = "discordant") -> Row:
    """Return the columns of a paired comparison. `discordant` names the one for the cases that differ."""
    if paired is None:
        return dict.fromkeys(("difference", "cases", discordant, "mcnemar"), NOTHING)
    return {
        "difference": view.difference(paired.difference, paired.interval),
        "cases": f"{paired.cases:,}",
        discordant: f"{paired.right_only:,} / {paired.left_only:,}",
        "mcnemar": p_value(paired.mcnemar_p),
    }


def contrasts_table(view: View) -> Table:
    """Tabulate the paired differences in accuracy, between judges and between conditions."""
    rows: list[Row] = [
        {
            "question": view.topic(contrast.task, contrast.question, contrast.within),
            "contrast": f"{contrast.right} − {contrast.left}",
            **paired_columns(view, contrast.paired),
        }
        for contrast in view.article.contrasts
    ]
    return view.table(rows, text_columns=2)


def unanswered_table(view: View) -> Table:
    """Tabulate the failed and pending evaluations, and the accuracy if they all count as not right."""
    rows: list[Row] = [
        {
            **_question_and_judge(view, cell),
            "failures": view.say.tally(cell.counts.failures),
            "answered": answered(view, cell.counts),
            "of_planned": rate_entry(cell.accuracy_of_planned),
        }
        for cell in view.article.main_cells()
        if cell.counts.answered < cell.counts.planned
    ]
    return view.table(rows, text_columns=3)


def answers_table(view: View) -> Table:
    """Tabulate how often each judge gave each answer to the labelled questions."""
    rows: list[Row] = [
        {**_question_and_judge(view, cell), "answers": view.say.tally(cell.predictions)}
        for cell in view.article.main_cells()
        if cell.accuracy.of
    ]
    return view.table(rows, text_columns=3)


def detection_rows(view: View) -> list[Detection]:
    """Return the defect detection results that the report shows."""
    return [result for result in view.article.detection if _is_shown(view, result)]


def _is_shown(view: View, result: Detection) -> bool:
    """Whether a result gets a row. A cascade without fresh calls is its own replay, and is listed once."""
    cascade = view.article.cascade
    return not (result.source == "replay" and cascade and cascade.live and not cascade.fresh_calls)


def detection_table(view: View, results: Sequence[Detection], *, name_split: bool) -> Table:
    """Tabulate detected defects, false alarms and missed defects. `name_split` says which cases each row is on."""
    return view.table((_detection_row(view, result, name_split) for result in results), text_columns=2)


def group_detection_table(view: View) -> Table:
    """Tabulate detected defects, false alarms and missed defects in each group."""
    by_group = sorted(view.article.group_detection, key=lambda each: each.group)
    rows: list[Row] = [
        {"group": each.group, **_detection_row(view, each.result, name_split=False)}
        for each in by_group
        if _is_shown(view, each.result)
    ]
    return view.table(rows, text_columns=3)


def _detection_row(view: View, result: Detection, name_split: bool) -> Row:
    cases = [view.topic(result.task)]
    if name_split:
        cases.append(view.say.term(result.split))
    detector: Entry = view.detector(result)
    if result.undecided:
        detector = Stat(view.detector(result), [view.say("detection.undecided", n=result.undecided)])
    has_labels = result.detection.of or result.false_alarms.of
    flags = NOTHING if result.extra_flags is None else f"{result.extra_flags:,} / {result.missed_flags:,}"
    return {
        "cases_of": " · ".join(filter(None, cases)),
        "decided_by": detector,
        "detected": rate_entry(result.detection),
        "false_alarms": rate_entry(result.false_alarms),
        "false_clears": rate_entry(result.false_clears),
        "flagged": NOTHING if has_labels else rate_entry(result.flagged),
        "category_flags": flags,
    }


def detection_key(view: View, results: Sequence[Detection]) -> str:
    """Explain how to read the detection table of these results."""
    parts = [view.say("detection.key")]
    if any(has_family_interval(row.detection) or has_family_interval(row.false_alarms) for row in results):
        parts.append(view.say("results.family_key"))
    return " ".join(parts)


def untested_defects(view: View) -> list[str]:
    """Warn, task by task, of the defect questions that no case is labelled yes for."""
    warnings = []
    for task in view.article.tasks:
        if task.without_positives:
            names = view.say.some(view.topic(task.name, question) for question in task.without_positives)
            warnings.append(view.say("detection.without_positives", names=names))
    return warnings


def probabilities_table(view: View) -> Table:
    """Tabulate how good each judge's probabilities are: their scores, and the errors among the surest answers."""
    rows: list[Row] = [
        {
            **_question_and_judge(view, cell),
            "brier": decimal(cell.probabilistic.brier),
            "log_loss": decimal(cell.probabilistic.log_loss),
            "calibration_error": decimal(cell.probabilistic.calibration_error),
            "errors_at_half": _errors_among_surest(cell.probabilistic, 0.5),
            "errors_at_three_quarters": _errors_among_surest(cell.probabilistic, 0.75),
        }
        for cell in view.article.main_cells()
        if cell.probabilistic
    ]
    return view.table(rows, text_columns=2)


def _errors_among_surest(scores: Probabilistic, share: float) -> str:
    for point in scores.coverage:
        if point.coverage == share:
            return f"{point.errors:,}/{point.kept:,}"
    return NOTHING
