"""A log as a table: a row for each case, and a few columns for each assertion, scorer or metric."""

import re
from dataclasses import dataclass

from judgetrial.common.hashing import encode
from judgetrial.inputs.json_text import first_fault
from judgetrial.inputs.logs.model import ERROR, GradedOutput, Record, Verdict, pass_label
from judgetrial.inputs.tables.table import Table, by_column
from judgetrial.inputs.values import fold

# What a verdict took. Each is a column `QUESTION.MEASURE`.
MEASURES = ("input_tokens", "output_tokens", "cost_usd", "latency_s")


@dataclass
class LoggedQuestion:
    """One assertion, scorer or metric of a log, over all cases."""

    column: str
    """The column of its verdicts, which is also a fit name for a question."""
    title: str
    verdicts: list[Verdict]

    @property
    def rubrics(self) -> list[str]:
        """Its distinct rubrics. There are several where each case has its own."""
        return sorted({verdict.rubric for verdict in self.verdicts} - {""})

    @property
    def labels(self) -> list[str]:
        """The distinct labels that it gave."""
        return sorted({verdict.label for verdict in self.verdicts} - {ERROR})


@dataclass
class LogTable(Table):
    """A table made from a log. Its rows hold each case's first verdicts."""

    tool: str
    state: list[str]
    """The columns that a judge may see."""
    questions: list[LoggedQuestion]
    with_repeats: Table
    """The same table, with a further row for each repeat of a case."""


def log_table(name: str, tool: str, outputs: list[GradedOutput]) -> LogTable:
    """Lay a log's graded outputs out as a table. `name` is what messages call the file."""
    filled = (key for output in outputs for key, value in output.state.items() if value not in (None, "", []))
    state = list(dict.fromkeys(filled))
    taken = {"id", "family", "repeat", *state, *(key for output in outputs for key in output.facts)}
    questions: dict[str, LoggedQuestion] = {}
    for output in outputs:
        for verdict in output.verdicts:
            if verdict.name not in questions:
                questions[verdict.name] = LoggedQuestion(_free_name(verdict.name, taken), verdict.name, [])
                taken.add(questions[verdict.name].column)
            questions[verdict.name].verdicts.append(verdict)
    if not questions:
        raise ValueError("it holds no verdicts of a judge")
    rows = [_row(output, state, list(questions.values())) for output in outputs]
    if fault := first_fault(rows):
        raise ValueError(f"a case {fault}")
    # Half of a surrogate pair, which is not text, raises a ValueError here and not in a later step.
    encode(rows)
    columns = list(rows[0])
    first = [row for row in rows if not row["repeat"]]
    return LogTable(
        name=name,
        cells=by_column(first, columns),
        places=[f"case {row['id']}" for row in first],
        tool=tool,
        state=state,
        questions=list(questions.values()),
        with_repeats=Table(name, by_column(rows, columns), [f"case {row['id']}" for row in rows]),
    )


def _free_name(title: str, taken: set[str]) -> str:
    """Make a title into a name that suits a question, and that no column has yet."""
    stem = re.sub(r"\W+", "_", fold(title)).strip("_")[:50] or "verdict"
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name


def _row(output: GradedOutput, state: list[str], questions: list[LoggedQuestion]) -> Record:
    row: Record = {"id": output.id, "family": output.family, "repeat": output.repeat}
    row |= {column: output.state.get(column) for column in state} | output.facts
    verdicts = {verdict.name: verdict for verdict in output.verdicts}
    for question in questions:
        verdict = verdicts.get(question.title)
        row[question.column] = verdict.label if verdict else None
        row[f"{question.column}.graded"] = pass_label(verdict is not None)
        row[f"{question.column}.human"] = output.human_labels.get(question.title)
        for part in ("rubric", "score", *MEASURES):
            row[f"{question.column}.{part}"] = getattr(verdict, part) if verdict else None
    return row
