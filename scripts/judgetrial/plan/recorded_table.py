"""A table of answers that someone already has, read row by row into replies."""

from collections.abc import Mapping
from typing import Any

from judgetrial.common.answers import Answer, ParsedReply, Usage
from judgetrial.common.errors import UserError, brief
from judgetrial.common.records import CaseRecord, Shape
from judgetrial.inputs.cases.columns import Cells, names_in
from judgetrial.inputs.cases.options import read_label
from judgetrial.inputs.sources import Sources
from judgetrial.inputs.tables.read import Table
from judgetrial.inputs.values import as_count, as_number, fold
from judgetrial.providers import contract
from judgetrial.providers.base import WordedQuestion
from judgetrial.providers.recorded import RecordedAnswer, RecordedJudge

MEASURES = ("input_tokens", "output_tokens", "cost_usd", "latency_ms", "latency_s")


class RecordedTable:
    def __init__(self, name: str, judge: RecordedJudge, questions: set[str], sources: Sources) -> None:
        self.name, self.judge, self.matched = name, judge, False
        named = judge.model_dump(include={"id", "condition", "variant", "repeat", "answers", *MEASURES})
        wanted = names_in(named) | (questions - judge.answers.keys())
        self.cells = cells = Cells(_flattened(sources.table(judge, wanted)))
        self.setting = setting = f"judges.{name}"
        id_of = cells.ids(judge.id, f"{setting}.id")
        self.column = {key: cells.optional(getattr(judge, key), setting) for key in MEASURES}
        condition, variant, repeat = (
            cells.optional(c, setting) for c in (judge.condition, judge.variant, judge.repeat)
        )
        self.rows = cells.unique(
            (
                i,
                _key(
                    id_of(i),
                    cells.text(i, condition),
                    cells.text(i, variant),
                    cells.get(i, repeat, as_count) or 0,
                ),
            )
            for i in range(len(cells.table.rows))
        )
        self.answers = {q: self._columns(judge.answers.get(q, q)) for q in sorted(questions)}

    def _columns(self, given: str | RecordedAnswer) -> RecordedAnswer:
        given = RecordedAnswer(prediction=given) if isinstance(given, str) else given

        def found(name: Any) -> Any:
            if isinstance(name, dict):
                return {label: found(column) for label, column in name.items()}
            return self.cells.optional(name, f"{self.setting}.answers")

        return given.model_copy(update={key: found(name) for key, name in given})

    def covers(self, variant: str, repeat: int) -> bool:
        """One recorded answer must not pose as several."""
        return bool((not variant or self.judge.variant) and (not repeat or self.judge.repeat))

    def answer(
        self,
        case: CaseRecord,
        questions: Mapping[str, WordedQuestion],
        condition: str,
        variant: str,
        repeat: int,
    ) -> ParsedReply:
        i = self.rows.get(_key(case.id, condition if self.judge.condition else "", variant, repeat))
        if i is None:
            return ParsedReply("missing", "the table has no row for this case", billable=False)
        self.matched, cells, column = True, self.cells, self.column
        tokens, seconds = (
            cells.get(i, column["input_tokens"], as_count),
            cells.get(i, column["latency_s"], _amount),
        )
        return ParsedReply(
            "ok",
            answers={
                q: self._answer(i, self.answers[q], asked, case.gold.get(q)) for q, asked in questions.items()
            },
            usage=None if tokens is None else Usage(tokens, cells.get(i, column["output_tokens"], as_count)),
            cost_usd=cells.get(i, column["cost_usd"], _amount),
            ms=cells.get(i, column["latency_ms"], _amount) if seconds is None else seconds * 1000,
        )

    def _answer(self, i: int, columns: RecordedAnswer, asked: WordedQuestion, gold: str | None) -> Answer:
        cells, shape = self.cells, Shape(asked.type, tuple(asked.options))
        try:
            cell = cells.table.rows[i][columns.prediction] if columns.prediction else None
            label = read_label(cell, shape, asked.options)
        except ValueError:
            return Answer("unparsed")
        p, p_gold = (
            cells.get(i, column, _chance) for column in (columns.probability, columns.gold_probability)
        )
        listed = {key: cells.get(i, column, _chance) for key, column in columns.probabilities.items()}
        known = {key: chance for key, chance in listed.items() if chance is not None}
        if gold and p_gold is not None and shape.type == "noul":
            known.setdefault(gold, p_gold)
        try:
            if shape.type == "noul":
                return self._noul(i, label, known | ({} if p is None else {"yes": p}))
            confidence = cells.get(i, columns.confidence, _chance)
            if known and columns.probabilities:
                return contract.choice(label or max(known, key=known.__getitem__), known, confidence, shape)
        except contract.InvalidAnswer as breach:
            cells.note(i, str(breach))
            return Answer("invalid")
        if label is None:
            return Answer("missing")
        known |= {} if p is None else {label: p}
        return Answer(
            label=label, probabilities=known or None, confidence=confidence, gold_probability=p_gold
        )

    def _noul(self, i: int, label: str | None, known: dict[str, float]) -> Answer:
        p_yes = known["yes"] if "yes" in known else round(1 - known["no"], 12) if "no" in known else None
        if p_yes is None:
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
        self.cells.finish()
        if not self.matched:
            raise UserError(
                f"{self.cells.table.name}: no row has the id of a case. Check `{self.setting}.id`."
            )


def _key(case: str, condition: str, variant: str, repeat: int) -> str:
    return case and " / ".join([case, fold(condition), fold(variant), str(repeat or "")]).rstrip(" /")


def _flattened(table: Table) -> Table:
    """The values of a nested object become the columns `outer.inner`."""
    nested = dict.fromkeys(
        (outer, inner)
        for row in table.rows
        for outer, cell in row.items()
        if isinstance(cell, dict)
        for inner in cell
    )
    for row in table.rows if nested else ():
        row.update({f"{o}.{i}": row[o].get(i) if isinstance(row[o], dict) else None for o, i in nested})
    table.columns += [f"{outer}.{inner}" for outer, inner in nested]
    return table


def _amount(cell: Any) -> float | None:
    if (number := as_number(cell)) is not None and number < 0:
        raise ValueError(f"{brief(cell)} is negative")
    return number


def _chance(cell: Any) -> float | None:
    if (number := _amount(cell)) is not None and number > 1 + contract.NOISE:
        raise ValueError(f"{brief(cell)} is not a probability from 0 to 1")
    return number and min(number, 1.0)
