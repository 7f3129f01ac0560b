"""Whether `init` takes what it is given as agent runs to review, or as a table or a log of past verdicts."""

from pathlib import Path
from typing import NamedTuple

from judgetrial.common.errors import UserError
from judgetrial.inputs.logs.table import LogTable
from judgetrial.inputs.runs import messages
from judgetrial.inputs.runs.formats import FORMATS, read_runs
from judgetrial.inputs.runs.read import may_hold_runs
from judgetrial.inputs.runs.run_file import open_run_file
from judgetrial.inputs.tables.read import read_table
from judgetrial.settings.cases import Source


class DraftChoice(NamedTuple):
    """Which study to draft."""

    are_runs: bool
    other_way: str = ""
    """Of a file that can be read both ways: a sentence on how to get the other study."""


def choose_draft(path: Path, source: Source) -> DraftChoice:
    """Tell agent runs from other cases by their content, unless the user stated a format."""
    if path.is_dir() or source.format:
        return DraftChoice(path.is_dir() or source.format == "runs")
    try:
        file = open_run_file(path, str(path)) if path.is_file() and may_hold_runs(path) else None
    except UserError:
        # The table reader says what is wrong, and knows more encodings.
        file = None
    if file is None or not (runs := read_runs(file)):
        return DraftChoice(are_runs=False)
    if next(format for format in FORMATS if format.matches(file)) is messages.FORMAT:
        # Many records with messages may as well be the rows of a labelled table.
        return DraftChoice(are_runs=len(runs) == 1 and not file.problems)
    log = _verdict_log(path)
    if log is None:
        return DraftChoice(are_runs=True)
    by_model = any(verdict.by_model for question in log.questions for verdict in question.verdicts)
    uses_tools = any(step.kind == "call" for run in runs for step in run.steps)
    if log.tool == "inspect" and uses_tools and not by_model:
        return DraftChoice(
            True, "It reviews the log's runs. To test its scorers instead, add --format inspect."
        )
    return DraftChoice(False, "It tests the log's verdicts. To review its runs instead, add --format runs.")


def _verdict_log(path: Path) -> LogTable | None:
    """Read a file as a log of past verdicts. None if it is no such log, or holds no verdict."""
    try:
        table = read_table(path, str(path))
    except UserError:
        return None
    return table if isinstance(table, LogTable) and table.questions else None
