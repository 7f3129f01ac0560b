"""Answers that change: between repeats, under variants, and since the study that this one extends."""

from collections.abc import Iterable, Mapping, Sequence

from judgetrial.analysis.article.cascade import CascadeInfo
from judgetrial.analysis.article.changes import Comparison, Flips
from judgetrial.common.grouping import grouped
from judgetrial.common.records import DECISION
from judgetrial.report.sections.quality import paired_columns
from judgetrial.report.tables import Column, Entry, Named, Row, Table, rate_entry
from judgetrial.report.view import View
from judgetrial.report.words import NOTHING, decimal


def overall(flips: Sequence[Flips]) -> list[Flips]:
    """Keep the changes of a task's overall decision where it has one, and otherwise those of its questions."""
    tasks_with_decision = {row.task for row in flips if row.question == DECISION}
    return [row for row in flips if row.question == DECISION or row.task not in tasks_with_decision]


def repeat_first(names: Iterable[str]) -> list[str]:
    """List each variant's name once, after `repeat`, which the variants are read against."""
    return sorted(dict.fromkeys(names), key=lambda name: name != "repeat")


def flips_opening(view: View, flips: Sequence[Flips]) -> str:
    """Introduce the table of changed answers, and say whether a repeat shows how many change by chance."""
    compared = {row.against for row in overall(flips)}
    parts = [view.say("stability.opening")]
    if "repeat" not in compared:
        parts.append(view.say("stability.no_repeat"))
    elif len(compared) > 1:
        parts.append(view.say("stability.beside"))
    return " ".join(parts)


def flips_table(view: View, flips: Sequence[Flips]) -> Table:
    """Tabulate the share of answers that changed, with a column for the repeat and for each variant."""
    shown = overall(flips)
    variants = repeat_first(row.against for row in shown)
    by_judge = grouped(shown, lambda row: (row.task, row.question, row.condition, row.judge))
    rows = []
    for (task, question, condition, judge), of_variants in by_judge.items():
        rates = {each.against: each.flips for each in of_variants}
        row: dict[Column, Entry] = {"question": view.topic(task, question, condition), "judge": judge}
        rows.append(row | {Named(view.against(name)): rate_entry(rates.get(name)) for name in variants})
    return view.table(rows, text_columns=2)


def flip_details_table(view: View) -> Table:
    """Tabulate the changed answers of every question, with their direction and their effect on accuracy."""
    rows: list[Row] = []
    for flips in view.article.flips:
        directions = _translated(view, flips.directions) if flips.question == DECISION else flips.directions
        correct = f"{flips.correct_before:,} → {flips.correct_after:,} / {flips.labelled:,}"
        rows.append(
            {
                "question": view.topic(flips.task, flips.question, flips.condition),
                "judge": flips.judge,
                "against": view.against(flips.against),
                "directions": view.say.tally(directions) or NOTHING,
                "flips": rate_entry(flips.flips),
                "total_variation": decimal(flips.total_variation),
                "correct_before_after": correct if flips.labelled else NOTHING,
            }
        )
    return view.table(rows, text_columns=4)


def _translated(view: View, directions: Mapping[str, int]) -> dict[str, int]:
    return {view.change(direction): count for direction, count in directions.items()}


def flip_contrasts_table(view: View) -> Table:
    """Tabulate how much more often answers change under one condition than under another."""
    rows: list[Row] = [
        {
            "question": view.topic(contrast.task, contrast.question),
            "judge": contrast.judge,
            "against": view.against(contrast.against),
            "contrast": f"{contrast.right} − {contrast.left}",
            **paired_columns(view, contrast.paired),
        }
        for contrast in view.article.flip_contrasts
    ]
    return view.table(rows, text_columns=4)


def route_changes_table(view: View, cascade: CascadeInfo) -> Table:
    """Tabulate how the cascade's routes would change under the repeat and under each variant."""
    rows: list[Row] = [
        {
            "against": view.against(changes.against),
            "directions": view.say.tally(_translated(view, changes.directions)) or NOTHING,
            "changed_routes": rate_entry(changes.changed_routes),
            "defects_cleared": rate_entry(changes.defects_cleared),
        }
        for changes in sorted(cascade.route_changes, key=lambda changes: changes.against != "repeat")
    ]
    return view.table(rows, text_columns=2)


def comparison_table(view: View) -> Table:
    """Tabulate how this study's answers and accuracy differ from those of the study that it extends."""
    rows: list[Row] = [
        {
            **_question_and_judges(view, comparison),
            "flips": rate_entry(comparison.flips),
            **paired_columns(view, comparison.paired, discordant="gained_lost"),
            "total_variation": decimal(comparison.total_variation),
        }
        for comparison in view.article.comparisons
    ]
    return view.table(rows, text_columns=2)


def changed_cases_table(view: View) -> Table:
    """List each case whose answer differs from that in the study that this one extends."""
    rows: list[Row] = [
        {
            **_question_and_judges(view, comparison),
            "case": change.case,
            "gold": _label(view, comparison, change.gold),
            "before": _label(view, comparison, change.before),
            "after": _label(view, comparison, change.after),
        }
        for comparison in view.article.comparisons
        for change in comparison.changes
    ]
    return view.table(rows, text_columns=6)


def _question_and_judges(view: View, comparison: Comparison) -> Row:
    return {
        "question": view.topic(comparison.task, comparison.question, comparison.condition),
        "judge": " → ".join(dict.fromkeys((comparison.judge_before, comparison.judge_after))),
    }


def _label(view: View, comparison: Comparison, label: str | None) -> str:
    """Show a label: the engine's `defect` and `clean` translated, and the user's own as they are."""
    if not label:
        return NOTHING
    return view.say.term(label) if comparison.question == DECISION else label
