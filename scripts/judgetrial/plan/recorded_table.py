"""A table of answers that someone already has, read row by row into replies."""

from collections.abc import Collection, Hashable, Mapping

from judgetrial.common.answers import Answer, ParsedReply, Usage
from judgetrial.common.errors import UserError
from judgetrial.common.hashing import encode
from judgetrial.common.layout import Layout
from judgetrial.common.records import CaseRecord
from judgetrial.evidence.recorded import is_frozen_with_confidence
from judgetrial.inputs.cases.columns import Cells, names_in
from judgetrial.inputs.logs import table as logs
from judgetrial.inputs.logs.model import total
from judgetrial.inputs.sources import Sources
from judgetrial.inputs.tables.table import Table
from judgetrial.inputs.values import as_count, fold
from judgetrial.plan.recorded_answers import AnswerColumns, as_amount, verdict_column
from judgetrial.providers.base import WordedQuestion
from judgetrial.providers.recorded import RecordedAnswer, RecordedJudge

MEASURES = ("input_tokens", "output_tokens", "cost_usd", "latency_ms", "latency_s")
NO_ROW = encode(ParsedReply("missing", "the table has no row for this case", billable=False))
# How many replies are kept for the rows that repeat them.
REMEMBERED = 4096


class RecordedTable:
    """A recorded judge's table, from which the reply to each evaluation is looked up."""

    def __init__(self, name: str, judge: RecordedJudge, questions: set[str], sources: Sources) -> None:
        self.judge, self.matched = judge, False
        named = judge.model_dump(include={"id", "condition", "variant", "repeat", "answers", *MEASURES})
        wanted = names_in(named) | (questions - judge.answers.keys())
        table = sources.table(judge, wanted)
        if isinstance(table, logs.LogTable):
            self.judge, table = _with_log_columns(judge, table, questions)
        self.cells = cells = Cells(table)
        self.setting = setting = f"judges.{name}"
        ids = cells.ids(judge.id, f"{setting}.id")
        self.column = {key: cells.optional(getattr(self.judge, key), setting) for key in MEASURES}
        self.rows, self._variants = self._index(ids)

        def reader(question: str, given: str | RecordedAnswer) -> AnswerColumns:
            names_confidence = isinstance(given, RecordedAnswer) and given.confidence is not None
            keeps = names_confidence and _keeps_yes_no_confidence(sources.layout, question)
            return AnswerColumns(cells, given, f"{setting}.answers", keeps_yes_no_confidence=keeps)

        self.answers = {q: reader(q, judge.answers.get(q, q)) for q in sorted(questions)}
        self.swapped = {
            q: reader(q, each.columns.swapped) for q, each in self.answers.items() if each.columns.swapped
        }
        readers = [*self.answers.values(), *self.swapped.values()]
        used = [*filter(None, self.column.values()), *(column for each in readers for column in each.used)]
        # A large table is mostly the cases' text, which no answer needs.
        cells.table = Table(table.name, {column: table.cells[column] for column in used}, table.places)
        self._first_alike = cells.table.first_alike(cells.table.columns)
        self._uses_gold = any(each.columns.gold_probability for each in readers)
        self._known: dict[Hashable, tuple[Mapping[str, WordedQuestion], bytes]] = {}

    def _index(self, ids: list[str]) -> tuple[dict[str, int], set[str]]:
        """Map each row's key to the row. Also collects the variants that the rows name."""
        cells, judge = self.cells, self.judge
        condition, variant, repeat = (
            cells.optional(column, self.setting) for column in (judge.condition, judge.variant, judge.repeat)
        )
        rows = cells.table.row_indexes
        if not (condition or variant or repeat):
            return cells.unique(ids), set()
        variants = [cells.text(i, variant) for i in rows]
        keys = (
            _row_key(ids[i], cells.text(i, condition), variants[i], cells.get(i, repeat, as_count) or 0)
            for i in rows
        )
        return cells.unique(keys), set(map(fold, variants))

    def covers(self, variant: str, repeat: int) -> bool:
        """Whether the table has the columns that tell this variant and repeat from the plain pass."""
        return bool((not variant or self.judge.variant) and (not repeat or self.judge.repeat))

    def has_swapped_columns(self, questions: Collection[str]) -> bool:
        """Whether a row also holds the answer to any of these questions in the swapped order."""
        return not self.swapped.keys().isdisjoint(questions)

    def has_rows_for(self, variant: str) -> bool:
        """Whether any row names this variant."""
        return fold(variant) in self._variants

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
        # Like rows give the same reply to the same questions.
        key = (self._first_alike[row_number], self._uses_gold and tuple(case.gold.items()), tuple(swapped))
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
            cells.get(row_number, column["latency_s"], as_amount),
        )
        held = {q: self.swapped[q] for q in swapped if q in self.swapped} if swapped else self.answers
        return ParsedReply(
            "ok",
            answers={
                q: held[q].read(row_number, asked, case.gold.get(q)) if q in held else Answer("missing")
                for q, asked in questions.items()
            },
            usage=None
            if tokens is None
            else Usage(tokens, cells.get(row_number, column["output_tokens"], as_count)),
            cost_usd=cells.get(row_number, column["cost_usd"], as_amount),
            ms=cells.get(row_number, column["latency_ms"], as_amount) if seconds is None else seconds * 1000,
        )

    def finish(self) -> None:
        """Raise a UserError for the bad cells that were met, or if no row matched any case."""
        self.cells.finish()
        if not self.matched:
            raise UserError(
                f"{self.cells.table.name}: no row has the id of a case. Check `{self.setting}.id`."
            )


def _keeps_yes_no_confidence(layout: Layout, question: str) -> bool:
    """Say whether a yes-or-no question's answers get their `confidence`. Those frozen without it stay so."""
    return not layout.lock.exists() or is_frozen_with_confidence(layout, question)


def _with_log_columns(
    judge: RecordedJudge, log: logs.LogTable, questions: set[str]
) -> tuple[RecordedJudge, Table]:
    """Point a judge at a log's repeats, and at new columns for what these questions, and no others, took."""
    table = log.with_repeats
    asked = {table.find(verdict_column(judge.answers.get(question, question))) for question in questions}
    graded = [q.column for q in log.questions if q.column in asked and any(v.by_model for v in q.verdicts)]
    columns = {"repeat": "repeat"} if len(table.places) > len(log.places) else {}
    totals = {}
    for measure in logs.MEASURES:
        columns[measure] = f"judge.total.{measure}"
        totals[columns[measure]] = [
            total(table.cells[f"{column}.{measure}"][i] for column in graded if table.cells[column][i])
            for i in table.row_indexes
        ]
    update = {key: getattr(judge, key) or column for key, column in columns.items()}
    return judge.model_copy(update=update), table.with_columns(totals)


def _row_key(case: str, condition: str, variant: str, repeat: int) -> str:
    """The text that identifies a row, and names it in messages. It is empty for a row without a case."""
    if not (condition or variant or repeat):
        return case
    return case and " / ".join([case, fold(condition), fold(variant), str(repeat or "")]).rstrip(" /")
