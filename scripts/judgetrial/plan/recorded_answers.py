"""One question's answer, read from a row of a recorded judge's table."""

from collections.abc import Mapping
from typing import Any

from judgetrial.common.answers import Answer
from judgetrial.common.errors import UserError, brief, suggest
from judgetrial.common.records import Shape
from judgetrial.inputs.cases.columns import Cells
from judgetrial.inputs.cases.options import read_label
from judgetrial.inputs.logs.model import ERROR
from judgetrial.inputs.values import as_number, fold
from judgetrial.providers import contract
from judgetrial.providers.base import WordedQuestion
from judgetrial.providers.recorded import RecordedAnswer

# The option, by label or description, that equal `scores` choose.
TIE = "tie"


class AnswerColumns:
    """The columns that hold a judge's answer to one question, and the reader of their cells."""

    def __init__(
        self, cells: Cells, given: str | RecordedAnswer, setting: str, *, keeps_yes_no_confidence: bool
    ) -> None:
        self.cells, self.setting, self.keeps_yes_no_confidence = cells, setting, keeps_yes_no_confidence
        given = RecordedAnswer(prediction=given) if isinstance(given, str) else given
        self.used: list[str] = []
        """Every column that an answer is read from."""
        matched = {key: self._in_table(name) for key, name in given if key not in ("yes_above", "swapped")}
        self.columns = given.model_copy(update=matched)
        # Beside a log's score, its verdict says whether the grader failed.
        verdicts = verdict_column(self.columns)
        self.verdicts = verdicts if self.columns.score and verdicts in cells.table.cells else None
        if self.verdicts:
            self.used.append(self.verdicts)

    def _in_table(self, name: Any) -> Any:
        """Match a column's name in the settings, or the name for each label, to the table's columns."""
        if isinstance(name, dict):
            return {label: self._in_table(column) for label, column in name.items()}
        if column := self.cells.optional(name, self.setting):
            self.used.append(column)
        return column

    def read(self, row_number: int, asked: WordedQuestion, gold: str | None) -> Answer:
        """Read the answer in a row, with its score and the vendor's confidence if the table has them."""
        answer = self._answer(row_number, asked, gold)
        if answer.label is not None and (asked.type != "noul" or self.keeps_yes_no_confidence):
            answer.confidence = self.cells.get(row_number, self.columns.confidence, _probability)
        return answer

    def _answer(self, row_number: int, asked: WordedQuestion, gold: str | None) -> Answer:
        """Read the answer from whichever kind of column gives it: scores, a threshold or a stated label."""
        columns = self.columns
        if self.verdicts and self.cells.table.cells[self.verdicts][row_number] == ERROR:
            return Answer("unparsed")
        if columns.scores:
            return self._highest(row_number, columns.scores, asked)
        score = self.cells.get(row_number, columns.score, as_number)
        if columns.yes_above is None:
            answer = self._stated_answer(row_number, asked, gold)
        elif asked.type != "noul":
            raise UserError(
                f"{self.setting}: `yes_above` is for a yes-or-no question. Name a `prediction` column."
            )
        elif score is None:
            answer = Answer("missing")
        else:
            answer = Answer(label="yes" if score > columns.yes_above else "no")
        if answer.label is not None:
            answer.score = score
        return answer

    def _highest(self, row_number: int, columns: Mapping[str, str], asked: WordedQuestion) -> Answer:
        """Answer with the option whose number is highest, and with its lead over the next as the score."""
        if asked.type != "choice":
            raise UserError(f"{self.setting}: `scores` is for a choice. Use `score`.")
        numbers = {label: self.cells.get(row_number, column, as_number) for label, column in columns.items()}
        known = {label: number for label, number in numbers.items() if number is not None}
        if unknown := [label for label in known if label not in asked.options]:
            raise UserError(
                f"{self.setting}: `scores` names {unknown[0]!r}, which is no option. "
                f"{suggest(unknown[0], asked.options)}"
            )
        offered = [label for label in asked.options if label in columns]
        if len(known) < max(2, len(offered)):
            return Answer("missing")
        # The sort is stable, so of equal numbers the later option comes last.
        *_, second, best = sorted(offered, key=known.__getitem__)
        margin = known[best] - known[second]
        ties = [label for label, about in asked.options.items() if TIE in (fold(label), fold(about or ""))]
        return Answer(label=ties[0] if ties and not margin else best, score=margin)

    def _stated_answer(self, row_number: int, asked: WordedQuestion, gold: str | None) -> Answer:
        """Read one question's label and probabilities from a row."""
        cells, columns, shape = self.cells, self.columns, Shape(asked.type, tuple(asked.options))
        try:
            cell = cells.table.cells[columns.prediction][row_number] if columns.prediction else None
            label = read_label(cell, shape, asked.options)
        except ValueError:
            return Answer("unparsed")
        p, p_gold = (
            cells.get(row_number, column, _probability)
            for column in (columns.probability, columns.gold_probability)
        )
        listed = {
            key: cells.get(row_number, column, _probability) for key, column in columns.probabilities.items()
        }
        known = {key: probability for key, probability in listed.items() if probability is not None}
        if gold and p_gold is not None and shape.type == "noul":
            known.setdefault(gold, p_gold)
        try:
            if shape.type == "noul":
                return self._noul(label, known | ({} if p is None else {"yes": p}))
            if known and columns.probabilities:
                return contract.choice(label or max(known, key=known.__getitem__), known, None, shape)
        except contract.InvalidAnswer as problem:
            cells.note(row_number, str(problem))
            return Answer("invalid")
        if label is None:
            return Answer("missing")
        if p is not None:
            known[label] = p
        return Answer(label=label, probabilities=known or None, gold_probability=p_gold)

    def _noul(self, label: str | None, known: dict[str, float]) -> Answer:
        """Make a yes-or-no answer from a row's label and probabilities, which must agree."""
        if "yes" in known:
            p_yes = known["yes"]
        elif "no" in known:
            p_yes = round(1 - known["no"], 12)
        else:
            return Answer(label=label) if label else Answer("missing")
        answer = contract.noul(p_yes)
        if label and label != answer.label and p_yes != 0.5:
            raise contract.InvalidAnswer(
                f"the answer {label!r} contradicts P(yes) = {p_yes}. If the column is the answer's own "
                "probability, ask the question as a choice between yes and no"
            )
        answer.label = label or answer.label
        return answer


def verdict_column(given: str | RecordedAnswer) -> str:
    """Name the column of a log that holds the verdicts behind one question's answer."""
    if isinstance(given, str):
        return given
    return given.prediction or (given.score or "").removesuffix(".score")


def as_amount(cell: Any) -> float | None:
    """Read a cell as a number that is not negative, or None if it is empty."""
    if (number := as_number(cell)) is not None and number < 0:
        raise ValueError(f"{brief(cell)} is negative")
    return number


def _probability(cell: Any) -> float | None:
    """Read a cell as a probability, or None if it is empty."""
    if (number := as_amount(cell)) is not None and number > 1 + contract.NOISE:
        raise ValueError(f"{brief(cell)} is not a probability from 0 to 1")
    return number and min(number, 1.0)
