"""What a row says about its case and no judge sees: gold labels, family, groups, split and check."""

import re
from functools import partial
from itertools import chain
from typing import Any

from msgspec.structs import replace

from judgetrial.common.errors import UserError, brief
from judgetrial.common.records import DEFECT, CaseRecord, Shape
from judgetrial.inputs.cases.columns import Cells
from judgetrial.inputs.cases.content import NO_OPTIONS, ContentReader, OwnOptions
from judgetrial.inputs.cases.gold import combined
from judgetrial.inputs.cases.gold_column import CaseOptions, GoldColumn
from judgetrial.inputs.values import as_text, as_yes_no, fold
from judgetrial.study.schema import Study, Task

SPLITS = {"dev": "dev", "development": "dev", "eval": "eval", "evaluation": "eval", "test": "eval"}
CHECKS = {"pass": "pass", "passed": "pass", "fail": "fail", "failed": "fail", "": "none"}
# A mask that is the same for every value of its kind.
UNTAGGED_MASK = re.compile(r"\[masked [\w.-]+\]")


class FactReader:
    """Finds a task's columns of labels and groups, and then reads them row by row."""

    def __init__(self, name: str, task: Task, study: Study, cells: Cells, content: ContentReader) -> None:
        spec = task.cases
        self.name, self.cells, self.are_runs, self.options = name, cells, spec.are_runs, content.options
        self.fixed: dict[str, CaseOptions] = {}
        for q, question in task.questions.items():
            shape = Shape(question.type, tuple(question.fixed_options))
            self.fixed[q] = CaseOptions(shape, question.fixed_options, shape.labels)
        self.gold = {q: _gold_columns(q, task, cells) for q in task.questions}
        self.gold_readers = {
            q: [GoldColumn(cells, column, task.questions[q]) for column in columns]
            for q, columns in self.gold.items()
        }
        self.defects = study.defect_questions(task)
        self.groups = {group: cells.table.column(group, "cases.groups") for group in spec.groups}
        self.column = {
            key: cells.optional(getattr(spec, key), f"cases.{key}")
            for key in ("split", "defect", "check", "ambiguous")
        }
        self.family = cells.optional(spec.family, "cases.family")
        self.spelling: dict[tuple[str, str], str] = {}
        self._refuse_leaks(content.state_columns + content.option_columns, list(spec.languages))
        columns = [*chain(*self.gold.values()), *self.groups.values(), *filter(None, self.column.values())]
        self._shared_facts = cells.once_per_value(columns, partial(self._facts, options=NO_OPTIONS))

    def _refuse_leaks(self, seen: list[str], languages: list[str]) -> None:
        """Refuse a task that would show a judge a column of gold labels or splits."""
        hidden = [
            *chain.from_iterable(self.gold.values()),
            *filter(None, (self.column["defect"], self.column["split"])),
        ]
        secret = [c for name in hidden for c in self.cells.in_all_languages(name, languages, "gold")]
        for column in seen:
            if any(self.cells.table.overlap(column, other) for other in secret):
                raise UserError(
                    f"{self.cells.table.name}: the column {column!r} holds gold labels or splits, so a judge "
                    "must not see it. Take it out of `state` and `options`."
                )

    def read(self, i: int, case_id: str, content_hash: str, options: OwnOptions) -> CaseRecord:
        """Make the record of row `i`. Records of like rows share their dicts, so never change one in place."""
        facts = self._facts(i, options) if options else self._shared_facts(i)
        family = self._group_name(i, self.family) if self.family else ""
        return replace(facts, id=case_id, hash=content_hash, family=family)

    def _facts(self, i: int, options: OwnOptions) -> CaseRecord:
        """Read row `i` into a record that has no id, hash or family yet."""
        cells = self.cells
        record = CaseRecord(id="", task=self.name, hash="")
        self._add_gold(record, i, options)
        record.groups = {group: self._group_name(i, column) for group, column in self.groups.items()}
        record.split = cells.get(i, self.column["split"], _split) or ""
        record.ambiguous = cells.get(i, self.column["ambiguous"], as_yes_no) == "yes"
        if check := cells.get(i, self.column["check"], _check):
            record.checks = {"recorded": check}
        return record

    def _add_gold(self, record: CaseRecord, i: int, options: OwnOptions) -> None:
        """Add the gold labels of row `i` to its record, with the labels of its own options."""
        for q, offered in self.fixed.items():
            if q in options:
                order = next(iter(self.options[q].values())).order(i)
                about, *others = options[q].values()
                if any(list(other) != list(about) for other in others):
                    self.cells.note(i, f"the options of {q!r} have other labels in another language")
                shape = Shape(offered.shape.type, record.labels.setdefault(q, tuple(about)))
                offered = CaseOptions(shape, about, order)
            votes: dict[str, str] = {}
            for column in self.gold_readers[q]:
                votes |= column.votes(i, offered)
            if gold := combined(votes.values(), offered.shape):
                record.gold[q] = gold
            if votes and (len(self.gold[q]) > 1 or list(votes) != self.gold[q]):
                record.votes[q] = votes
        if defect := self.cells.get(i, self.column["defect"], as_yes_no):
            record.gold[DEFECT] = defect
            if defect == "no" and any(record.gold.get(q) == "yes" for q in self.defects):
                self.cells.note(i, "is labelled as having no defect, yet a defect question is labelled yes")

    def check_gold_columns(self) -> list[str]:
        """Note the problems that only a whole column of gold shows. Returns warnings for the user."""
        notes = []
        for q, readers in self.gold_readers.items():
            for reader in readers:
                reader.note_two_readings()
                if reader.may_count_from_one:
                    level = brief(self.fixed[q].texts["1"])
                    notes.append(
                        f"questions.{q}: {reader.column!r} never holds 0, so it may be counted from one. Levels "
                        f"are counted from 0, and 1 is read as {level}. Give the question "
                        "`gold_as: index_from_1` if 1 is the lowest level, or else `gold_as: label`."
                    )
        return notes

    def _group_name(self, i: int, column: str) -> str:
        """Read a family or a group. `Acme` and `acme` are one, under the spelling that came first."""
        text = self.cells.text(i, column)
        if self.are_runs and UNTAGGED_MASK.search(text):
            self.cells.note(i, f"{column!r} is masked, so its values look alike. Set `cases.redact.salt`")
        return self.spelling.setdefault((column, fold(text)), text)


def _gold_columns(question: str, task: Task, cells: Cells) -> list[str]:
    """Find the columns of a question's gold labels. A rubric's default is the column named like the question."""
    setting = f"questions.{question}.gold"
    columns = [cells.table.column(name, setting) for name in task.questions[question].gold_columns]
    if len(set(columns)) < len(columns):
        raise UserError(f"{setting} names a column of {cells.table.name} twice. List each person once.")
    if not columns and task.rubric and (namesake := cells.table.find(question)):
        return [namesake]
    return columns


def _split(cell: Any) -> str:
    if (text := fold(as_text(cell))) not in SPLITS:
        raise ValueError(f"{brief(as_text(cell))} is neither dev nor eval")
    return SPLITS[text]


def _check(cell: Any) -> str:
    if (text := fold(as_text(cell))) not in CHECKS:
        raise ValueError(f"{brief(as_text(cell))} is neither pass nor fail")
    return CHECKS[text]
