"""The development cases, apart from the evaluation cases, and the wordings that were compared on them."""

from msgspec.structs import replace

from judgetrial.analysis.article.development import MissedCase, WordingComparison, WordingResult
from judgetrial.analysis.article.quality import Cell
from judgetrial.report.sections.quality import answered
from judgetrial.report.tables import Entry, Named, Row, Stat, Table, rate_entry
from judgetrial.report.view import View
from judgetrial.report.words import NOTHING


def _cases_in(view: View, split: str) -> int:
    """Count one split's cases, over the tasks that have development cases."""
    return sum(task.splits.get(split, 0) for task in view.article.tasks if "dev" in task.splits)


def evaluation_opening(view: View) -> list[str]:
    """Say that the results leave out the development cases, and how often the others have been looked at."""
    if not _cases_in(view, "dev"):
        return []
    looks = view.article.earlier_looks
    parts = [view.say("development.apart", n=_cases_in(view, "eval"), dev=_cases_in(view, "dev"))]
    if looks:
        parts.append(view.say("development.earlier_looks", n=looks))
    else:
        parts.append(view.say("development.no_earlier_look"))
    return [" ".join(parts)]


def only_dev_asked(view: View) -> list[str]:
    """Say that every evaluation case still waits, as after a run that stopped at `dev`. Otherwise empty."""
    is_waiting = all(cell.counts.pending == cell.counts.planned for cell in view.article.main_cells())
    if is_waiting and _cases_in(view, "dev") and _cases_in(view, "eval"):
        return [view.say("development.not_asked", n=_cases_in(view, "eval"))]
    return []


def split_footnote(view: View) -> list[str]:
    """Return a figure's footnote that it leaves out the development cases, if the study has any."""
    return [view.say("development.left_out")] if _cases_in(view, "dev") else []


def cells(view: View) -> list[Cell]:
    """Return each judge's result on each question's development cases."""
    return [replace(cell, group="") for cell in view.article.cells if cell.group == "split=dev"]


def comparison_opening(view: View, comparison: WordingComparison) -> str:
    """Say which question the wordings are compared on, with which of them, and what counts as right."""
    return view.say(
        "development.against_judge" if comparison.against else "development.against_gold",
        topic=view.topic(comparison.task, comparison.question, comparison.condition),
        first=comparison.wordings[0].judge,
        strong=comparison.against,
    )


def wordings_table(view: View, comparison: WordingComparison) -> Table:
    """Tabulate how often each wording is right, and how many of the first one's answers it fixed and broke."""
    return view.table(_wording_row(view, wording) for wording in comparison.wordings)


def _wording_row(view: View, wording: WordingResult) -> Row:
    paired = wording.paired
    return {
        "wording": Stat(wording.judge, [view.say("development.dev_only")] if wording.dev_only else []),
        "answered": answered(view, wording.counts),
        "wording_right": rate_entry(wording.right),
        "wording_fixed": f"{len(wording.fixed):,}" if paired else NOTHING,
        "wording_broke": f"{len(wording.broke):,}" if paired else NOTHING,
        "difference": view.difference(paired.difference, paired.interval) if paired else NOTHING,
    }


def cases_table(view: View, comparison: WordingComparison, *, differing: bool) -> Table:
    """Tabulate every wording's answer to the cases on which they differ, or else to those that all get wrong."""
    expected = Named(view.say("development.said", judge=comparison.against)) if comparison.against else None
    rows: list[Row] = [
        {
            "wording_case": missed.case,
            expected or "wording_gold": missed.expected,
            **{Named(each.judge): _answer(view, comparison, missed, each) for each in comparison.wordings},
        }
        for missed in comparison.missed
        if differing == (len(missed.wrong) < len(missed.answers))
    ]
    return view.table(rows, text_columns=2 + len(comparison.wordings))


def _answer(view: View, comparison: WordingComparison, missed: MissedCase, wording: WordingResult) -> Entry:
    """Show a wording's answer to one case, marked if it is wrong, or mends the first wording's."""
    if wording.judge not in missed.answers:
        return NOTHING
    answer, first = missed.answers[wording.judge], comparison.wordings[0].judge
    if wording.judge not in missed.wrong:
        return view.say("development.fixed", answer=answer) if first in missed.wrong else answer
    is_broken = first in missed.answers and first not in missed.wrong
    return view.say("development.broke" if is_broken else "development.wrong", answer=answer)


def chosen_on_fitted_cases(view: View) -> list[str]:
    """Warn where the cascade's bound was fitted on the cases on which its cheap judge's wordings were compared."""
    cascade = view.article.cascade
    compared = {wording.judge for each in view.article.wordings for wording in each.wordings}
    if cascade and cascade.policy and cascade.policy.bounds and cascade.first in compared:
        return [view.say("development.chosen_on_fitted", first=cascade.first)]
    return []
