"""A study's stages: their titles, approvals, calls and results."""

from collections.abc import Mapping
from typing import Any

from judgetrial.analysis.article.quality import Cell
from judgetrial.analysis.article.study import StageInfo
from judgetrial.report.sections.cost import ledger_columns
from judgetrial.report.sections.method import brief_value
from judgetrial.report.sections.quality import answered
from judgetrial.report.tables import Row, Table
from judgetrial.report.view import View, sentence


def title(view: View, stage: StageInfo) -> str:
    """Name a stage, with the title that the study gives it."""
    key = "stages.numbered" if stage.name.isdigit() else f"stages.{stage.name}"
    name = view.say(key, n=stage.name)
    return f"{name}: {stage.title}" if stage.title else name


def approval(view: View, review: Mapping[str, Any]) -> str:
    """Say who approved a stage's inputs, when, and with which caveats."""
    parts = [view.say("stages.approved", **review)]
    if review["caveats"]:
        parts.append(view.say("stages.caveats", text=brief_value(review["caveats"])))
    return " ".join(map(sentence, parts))


def calls_table(view: View, stage: StageInfo) -> Table:
    """Tabulate each judge's answers, failures, tokens and cost in one stage."""
    rows: list[Row] = [
        {
            "judge": judge,
            "failures": view.say.tally(counts.failures),
            "answered": answered(view, counts),
            **ledger_columns(view.say, stage.ledgers[judge]),
        }
        for judge, counts in stage.counts.items()
    ]
    return view.table(rows, text_columns=2)


def cells(view: View, stage: StageInfo) -> list[Cell]:
    """Return the results of the first passes that were asked in this stage."""
    return [cell for cell in view.article.cells if _was_asked_in(view, cell, stage.name)]


def _was_asked_in(view: View, cell: Cell, stage: str) -> bool:
    """A task's first pass is in its first numbered stage, except that `dev` takes its development cases."""
    if stage == "dev":
        return cell.group == "split=dev"
    task_stages = view.tasks[cell.task].stages
    first_numbered = next(filter(str.isdigit, task_stages), None)
    return stage == first_numbered and cell.group == ("split=eval" if "dev" in task_stages else "")
