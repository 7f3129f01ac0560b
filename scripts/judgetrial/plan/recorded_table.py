"""A table of answers that someone already has, read row by row into replies."""

from collections.abc import Collection, Hashable, Mapping
from functools import cached_property
from typing import Any

from judgetrial.common.answers import Answer, ParsedReply, Usage
from judgetrial.common.errors import UserError, brief, suggest
from judgetrial.common.hashing import encode
from judgetrial.common.records import CaseRecord, Shape
from judgetrial.inputs.cases.columns import Cells, names_in
from judgetrial.inputs.cases.options import read_label
from judgetrial.inputs.logs import table as logs
from judgetrial.inputs.logs.model import ERROR, total
from judgetrial.inputs.sources import Sources
from judgetrial.inputs.values import as_count, as_number, fold
from judgetrial.providers import contract
from judgetrial.providers.base import WordedQuestion
from judgetrial.providers.recorded import RecordedAnswer, RecordedJudge

MEASURES = ("input_tokens", "output_tokens", "cost_usd", "latency_ms", "latency_s")
# The option, by label or description, that equal `scores` choose.
TIE = "tie"
NO_ROW = encode(ParsedReply("missing", "the table has no row for this case", billable=False))
# How many replies are kept for the rows that repeat them.
REMEMBERED = 4096


class RecordedTable:
    """A recorded judge's table, from which the reply to each evaluation is looked up."""

    def __init__(self, name: str, judge: RecordedJudge, questions: set[str], sources: Sources) -> None:
        self.name, self.judge, self.matched = name, judge, False
        named = judge.model_dump(include={"id", "condition", "variant", "repeat", "answers", *MEASURES})
        wanted = names_in(named) | (questions - judge.answers.keys())
        table = sources.table(judge, wanted)
        if isinstance(table, logs.LogTable):
            self.judge = judge = _with_log_columns(judge, table, questions)
            table = table.with_repeats
        self.cells = cells = Cells(table)
        self.setting = setting = f"judges.{name}"
        id_of = cells.ids(judge.id, f"{setting}.id")
        self.column = {key: cells.optional(getattr(judge, key), setting) for key in MEASURES}
        condition, variant, repeat = (
            cells.optional(c, setting) for c in (judge.condition, judge.variant, judge.repeat)
        )
        self.rows = cells.unique(
            (
                row_number,
                _row_key(
                    id_of(row_number),
                    cells.text(row_number, condition),
                    cells.text(row_number, variant),
                    cells.get(row_number, repeat, as_count) or 0,
                ),
            )
            for row_number in range(len(cells.table.rows))
        )
        self.answers = {q: self._columns(judge.answers.get(q, q)) for q in sorted(questions)}
        self.swapped = {q: self._columns(given.swapped) for q, given in self.answers.items() if given.swapped}
        # A large table is mostly the cases' text, which no answer needs.
        table.rows = _narrowed(table.rows, self._columns_to_read())
        self._known: dict[Hashable, tuple[Mapping[str, WordedQuestion], bytes]] = {}

    def _columns_to_read(self) -> list[str]:
        """List the columns that are still needed once each row has been given its key."""
        columns = [*self.column.values(), self.cells.optional(self.judge.variant, self.setting)]
        for given in [*self.answers.values(), *self.swapped.values()]:
            columns += [given.prediction, given.probability, given.gold_probability, given.confidence]
            columns += [given.score, *given.probabilities.values(), *given.scores.values()]
            columns.append(_verdict_column(given))
        return [column for column in dict.fromkeys(columns) if column]

    def _columns(self, given: str | RecordedAnswer) -> RecordedAnswer:
        """Match the column names that the settings give for one question to the table's columns."""
        given = RecordedAnswer(prediction=given) if isinstance(given, str) else given

        def in_table(name: Any) -> Any:
            if isinstance(name, dict):
                return {label: in_table(column) for label, column in name.items()}
            return self.cells.optional(name, f"{self.setting}.answers")

        columns = {key: in_table(name) for key, name in given if key not in ("yes_above", "swapped")}
        return given.model_copy(update=columns)

    def covers(self, variant: str, repeat: int) -> bool:
        """Whether the table can answer this variant and repeat. Without a column for them, one row would pose
        as many.
        """
        return bool((not variant or self.judge.variant) and (not repeat or self.judge.repeat))

    def has_swapped_columns(self, questions: Collection[str]) -> bool:
        """Whether a row also holds the answer to any of these questions in the swapped order."""
        return any(question in self.swapped for question in questions)

    def has_rows_for(self, variant: str) -> bool:
        """Whether any row names this variant."""
        return fold(variant) in self._variants

    @cached_property
    def _variants(self) -> set[str]:
        column = self.cells.optional(self.judge.variant, self.setting)
        return {fold(self.cells.text(row_number, column)) for row_number in self.rows.values()}

    def answer(
        self,
        case: CaseRecord,
        questions: Mapping[str, WordedQuestion],
        condition: str,
        variant: str,
        repeat: int,
        *,
        swapped: Collection[str] = (),
    ) -> bytes:
        """Read the row for one evaluation as an encoded reply. Without such a row, its status is `missing`.

        With `swapped`, the reply holds the answers to these questions in the swapped order, and no others.
        """
        row_number = self.rows.get(
            _row_key(case.id, condition if self.judge.condition else "", variant, repeat)
        )
        if row_number is None:
            return NO_ROW
        self.matched = True
        # Equal rows are one object, and give the same reply to the same questions.
        key = (id(self.cells.table.rows[row_number]), tuple(case.gold.items()), tuple(swapped))
        if (known := self._known.get(key)) and known[0] is questions:
            return known[1]
        reply = encode(self._reply(row_number, case, questions, swapped))
        # A bad cell is reported in every row that has it.
        if len(self._known) < REMEMBERED and not self.cells.problems:
            self._known[key] = questions, reply
        return reply

    def _reply(
        self,
        row_number: int,
        case: CaseRecord,
        questions: Mapping[str, WordedQuestion],
        swapped: Collection[str],
    ) -> ParsedReply:
        """Read one row's answers, tokens, cost and latency."""
        cells, column = self.cells, self.column
        tokens, seconds = (
            cells.get(row_number, column["input_tokens"], as_count),
            cells.get(row_number, column["latency_s"], _amount),
        )
        held = {q: self.swapped[q] for q in swapped if q in self.swapped} if swapped else self.answers
        return ParsedReply(
            "ok",
            answers={
                q: self._answer(row_number, held[q], asked, case.gold.get(q))
                if q in held
                else Answer("missing")
                for q, asked in questions.items()
            },
            usage=None
            if tokens is None
            else Usage(tokens, cells.get(row_number, column["output_tokens"], as_count)),
            cost_usd=cells.get(row_number, column["cost_usd"], _amount),
            ms=cells.get(row_number, column["latency_ms"], _amount) if seconds is None else seconds * 1000,
        )

    def _answer(
        self, row_number: int, columns: RecordedAnswer, asked: WordedQuestion, gold: str | None
    ) -> Answer:
        """Read one question's answer from a row, with its score if the table has one."""
        if columns.score and self.cells.table.rows[row_number].get(_verdict_column(columns)) == ERROR:
            return Answer("unparsed")
        if columns.scores:
            return self._highest(row_number, columns.scores, asked)
        score = self.cells.get(row_number, columns.score, as_number)
        if columns.yes_above is None:
            answer = self._stated_answer(row_number, columns, asked, gold)
        elif asked.type != "noul":
            raise UserError(
                f"{self.setting}.answers: `yes_above` is for a yes-or-no question. Name a `prediction` column."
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
            raise UserError(f"{self.setting}.answers: `scores` is for a choice. Use `score`.")
        numbers = {label: self.cells.get(row_number, column, as_number) for label, column in columns.items()}
        known = {label: number for label, number in numbers.items() if number is not None}
        if unknown := [label for label in known if label not in asked.options]:
            raise UserError(
                f"{self.setting}.answers: `scores` names {unknown[0]!r}, which is no option. "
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

    def _stated_answer(
        self, row_number: int, columns: RecordedAnswer, asked: WordedQuestion, gold: str | None
    ) -> Answer:
        """Read one question's label and probabilities from a row."""
        cells, shape = self.cells, Shape(asked.type, tuple(asked.options))
        try:
            cell = cells.table.rows[row_number][columns.prediction] if columns.prediction else None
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
                return self._noul(row_number, label, known | ({} if p is None else {"yes": p}))
            confidence = cells.get(row_number, columns.confidence, _probability)
            if known and columns.probabilities:
                return contract.choice(label or max(known, key=known.__getitem__), known, confidence, shape)
        except contract.InvalidAnswer as problem:
            cells.note(row_number, str(problem))
            return Answer("invalid")
        if label is None:
            return Answer("missing")
        if p is not None:
            known[label] = p
        return Answer(
            label=label, probabilities=known or None, confidence=confidence, gold_probability=p_gold
        )

    def _noul(self, row_number: int, label: str | None, known: dict[str, float]) -> Answer:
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

    def finish(self) -> None:
        """Raise a UserError for the bad cells that were met, or if no row matched any case."""
        self.cells.finish()
        if not self.matched:
            raise UserError(
                f"{self.cells.table.name}: no row has the id of a case. Check `{self.setting}.id`."
            )


def _narrowed(rows: list[dict[str, Any]], columns: list[str]) -> list[dict[str, Any]]:
    """Copy rows with only these columns. Rows that are then equal become one object."""
    distinct: dict[str, dict[str, Any]] = {}
    narrowed = []
    for row in rows:
        kept = {column: row.get(column) for column in columns}
        # Unlike ==, repr tells 1 from True, and a cell may be a list, which has no hash.
        narrowed.append(distinct.setdefault(repr(kept), kept))
    return narrowed


def _with_log_columns(judge: RecordedJudge, log: logs.LogTable, questions: set[str]) -> RecordedJudge:
    """Point a judge at a log's repeats, and at new columns for what these questions, and no others, took."""
    table = log.with_repeats
    asked = {table.find(_verdict_column(judge.answers.get(question, question))) for question in questions}
    graded = [q.column for q in log.questions if q.column in asked and any(v.by_model for v in q.verdicts)]
    columns = {"repeat": "repeat"} if len(table.rows) > len(log.rows) else {}
    for measure in logs.MEASURES:
        columns[measure] = f"judge.total.{measure}"
        table.columns.append(columns[measure])
        for row in table.rows:
            row[columns[measure]] = total(row[f"{column}.{measure}"] for column in graded if row[column])
    return judge.model_copy(update={key: getattr(judge, key) or column for key, column in columns.items()})


def _verdict_column(given: str | RecordedAnswer) -> str:
    """Name the column of a log that holds the verdicts behind one question's answer."""
    if isinstance(given, str):
        return given
    return given.prediction or (given.score or "").removesuffix(".score")


def _row_key(case: str, condition: str, variant: str, repeat: int) -> str:
    """The text that identifies a row, and names it in messages. It is empty for a row without a case."""
    if not (condition or variant or repeat):
        return case.rstrip(" /")
    return case and " / ".join([case, fold(condition), fold(variant), str(repeat or "")]).rstrip(" /")


def _amount(cell: Any) -> float | None:
    """Read a cell as a number that is not negative, or None if it is empty."""
    if (number := as_number(cell)) is not None and number < 0:
        raise ValueError(f"{brief(cell)} is negative")
    return number


def _probability(cell: Any) -> float | None:
    """Read a cell as a probability, or None if it is empty."""
    if (number := _amount(cell)) is not None and number > 1 + contract.NOISE:
        raise ValueError(f"{brief(cell)} is not a probability from 0 to 1")
    return number and min(number, 1.0)
