"""A task's table becomes cases: what a judge may see, apart from what it must not."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, combinations
from typing import Any

from judgetrial.common import limits
from judgetrial.common.errors import UserError, brief
from judgetrial.common.hashing import encode, sha256
from judgetrial.common.records import DEFECT, Audit, CaseRecord, Shape
from judgetrial.inputs.cases import sampling
from judgetrial.inputs.cases.columns import Cells, names_in
from judgetrial.inputs.cases.gold import combined
from judgetrial.inputs.cases.gold_column import CaseOptions, GoldColumn
from judgetrial.inputs.cases.options import OptionReader, Options, check_listed_options
from judgetrial.inputs.cases.rows import Rows, add_labels, read_rows
from judgetrial.inputs.redaction.redactor import UNTAGGED_MASK, Redactor
from judgetrial.inputs.runs.spool import SpooledText
from judgetrial.inputs.sources import Sources
from judgetrial.inputs.values import as_text, as_yes_no, fold
from judgetrial.settings.questions import OptionColumns
from judgetrial.study.schema import MAIN, Study, Task

SPLITS = {"dev": "dev", "development": "dev", "eval": "eval", "evaluation": "eval", "test": "eval"}
CHECKS = {"pass": "pass", "passed": "pass", "fail": "fail", "failed": "fail", "": "none"}


@dataclass(slots=True)
class Case:
    """One case: its record for the manifest, and the text that judges see."""

    record: CaseRecord
    states: Mapping[str, dict[str, Any]]
    """By content language; the empty name where there is none."""
    options: dict[str, dict[str, Options]]
    """Per-case options, by question and language."""
    run: SpooledText | None = None
    """The whole text of an agent run."""


class _RowStates(Mapping[str, dict[str, Any]]):
    """A case's state by language, taken from its row on each use, so that no run's text stays in memory."""

    def __init__(self, row: dict[str, Any], columns: dict[str, dict[str, str]]) -> None:
        self.row, self.columns = row, columns

    def __getitem__(self, language: str) -> dict[str, Any]:
        return {field: self.row[column] for field, column in self.columns[language].items()}

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)


@dataclass
class TaskCases:
    """A task's cases, the labels of its questions, and the account of how the cases were chosen."""

    cases: list[Case]
    shapes: dict[str, Shape]
    audit: Audit
    notes: list[str] = field(default_factory=list)
    """What the user should check, although the cases could be read."""


def build_task(name: str, task: Task, study: Study, sources: Sources) -> TaskCases:
    """Read a task's cases from its sources, applying its filters, exclusions and sample."""
    spec = task.cases
    wanted = _wanted(task, study)
    rows = read_rows(spec, sources, wanted)
    cells = Cells(rows.table)
    ids = _identify(name, task, cells)
    if spec.labels:
        add_labels(rows.table, ids, spec.labels, sources, wanted)
    reader = _CaseReader(name, task, study, cells, rows)
    taken, audit = _select(task, study, cells, ids, rows.unmatched)
    audit.passed_over = rows.passed_over
    cases = [reader.read(case, i) for case, i in taken.items()]
    audit.masked = dict(sorted(reader.masked.items()))
    reader.check_gold_columns()
    cells.finish()
    if not cases:
        raise UserError(f"{rows.table.name}: no case is left. Check the file, `where` and `exclude`.")
    shapes = {q: Shape(s.type, s.labels or cases[0].record.labels[q]) for q, s in reader.shapes.items()}
    for case in cases:
        case.record.labels = {q: own for q, own in case.record.labels.items() if own != shapes[q].labels}
    return TaskCases(cases, shapes, audit, reader.notes)


def _wanted(task: Task, study: Study) -> set[str]:
    """List the columns that a task may use. They help a reader to find the header."""
    spec, conditions = task.cases, study.conditions_of(task).values()
    named = spec.model_dump(
        include={"id", "join", "family", "split", "groups", "defect", "check", "ambiguous"}
    )
    options = [q.options.columns for q in task.questions.values() if isinstance(q.options, OptionColumns)]
    seen = names_in([spec.seen, options])
    languages = {language for c in conditions for language in (c.content, c.instructions) if language}
    golds = [question.gold or (task.rubric and name) for name, question in task.questions.items()]
    return (
        names_in([named, golds, "id", [*spec.where]]) | seen | {f"{c}_{x}" for c in seen for x in languages}
    )


def _identify(name: str, task: Task, cells: Cells) -> dict[str, int]:
    """Give an id to each row that passes `where`. Maps the id to the row's index."""
    spec, table = task.cases, cells.table
    filters = {table.column(column, "where"): set(map(fold, values)) for column, values in spec.where.items()}
    kept: Iterable[int] = range(len(table.rows))
    if filters:
        kept = (i for i in kept if all(fold(cells.text(i, c)) in v for c, v in filters.items()))
    if template := spec.id or table.find("id"):
        id_of = cells.ids(template, "cases.id")
        return cells.unique((i, id_of(i)) for i in kept)
    return {str(i + 1) if name == MAIN else f"{name}-{i + 1}": i for i in kept}


def _select(
    task: Task, study: Study, cells: Cells, ids: dict[str, int], unmatched: list[str]
) -> tuple[dict[str, int], Audit]:
    """Apply the exclusions and the sample. Returns the cases that are left, and the account of it."""
    spec, left = task.cases, dict(ids)
    languages = [*spec.languages, *filter(None, (c.content for c in study.conditions_of(task).values()))]
    excluded = {"not in every language": unmatched} if unmatched else {}

    def drop(reason: str, cases: list[str]) -> None:
        if cases:
            excluded[reason] = sorted([*excluded.get(reason, ()), *cases])
        for case in cases:
            del left[case]

    if spec.languages:
        names = (name for question in task.questions.values() for name in question.gold_columns)
        golds = [cells.in_all_languages(name, languages, "gold") for name in names]
        drop("labels differ between languages", sampling.labelled_differently(cells, left, golds))
    matched = len(left)
    for rule in spec.exclude:
        cells.problems += [f"`exclude` names the unknown id {case!r}" for case in rule.ids if case not in ids]
        drop(rule.reason, sampling.excluded_by(cells, left, rule, languages))
    audit = Audit(len(ids) + len(unmatched), matched, len(left), len(left), "all eligible cases", excluded)
    if spec.sample:
        taken, audit.method, audit.strata = sampling.draw(cells, left, spec.sample, study.seed)
        left, audit.selected = {case: i for case, i in left.items() if case in taken}, len(taken)
    return left, audit


class _CaseReader:
    """Finds a task's columns once, then reads one case from each row."""

    def __init__(self, name: str, task: Task, study: Study, cells: Cells, rows: Rows) -> None:
        spec, conditions = task.cases, study.conditions_of(task).values()
        self.name, self.cells, self.packets = name, cells, rows.packets
        self.redactor, self.masked = Redactor(spec.redaction), Counter[str]()
        self.state = {
            language or "": {
                field: cells.in_language(c, language, "cases.state") for field, c in spec.seen.items()
            }
            for language in dict.fromkeys(condition.content for condition in conditions)
        }
        self.shapes = {q: Shape(each.type, tuple(each.fixed_options)) for q, each in task.questions.items()}
        self.fixed = {
            q: CaseOptions(shape, task.questions[q].fixed_options, shape.labels)
            for q, shape in self.shapes.items()
        }
        self.options: dict[str, dict[str, OptionReader]] = {}
        self.gold: dict[str, list[str]] = {}
        self.notes: list[str] = []
        in_state = {column for columns in self.state.values() for column in columns.values()}
        for q, question in task.questions.items():
            self.notes += check_listed_options(q, question, cells, in_state)
            if isinstance(setting := question.options, OptionColumns):
                languages = dict.fromkeys(getattr(condition, setting.language) for condition in conditions)
                self.options[q] = {
                    language or "": OptionReader(cells, setting, language) for language in languages
                }
            self.gold[q] = _gold_columns(q, task, cells)
        self.gold_readers = {
            q: [GoldColumn(cells, column, task.questions[q]) for column in columns]
            for q, columns in self.gold.items()
        }
        self.defects = study.defect_questions(task)
        self.groups = {group: cells.table.column(group, "cases.groups") for group in spec.groups}
        self.column = {
            key: cells.optional(getattr(spec, key), f"cases.{key}")
            for key in ("family", "split", "defect", "check", "ambiguous")
        }
        self.spelling: dict[tuple[str, str], str] = {}
        self._refuse_leaks(list(spec.languages))
        for (one, columns), (other, same) in combinations(self.state.items(), 2):
            if one and other and columns and columns == same:
                raise UserError(
                    f"{cells.table.name}: the languages {one!r} and {other!r} would see the same columns. Add "
                    f"columns such as {next(iter(spec.seen.values()))}_{other}, or limit the task's `conditions`."
                )

    def _refuse_leaks(self, languages: list[str]) -> None:
        """Refuse a task that would show a judge a column of gold labels or splits."""
        hidden = [
            *chain.from_iterable(self.gold.values()),
            *filter(None, (self.column["defect"], self.column["split"])),
        ]
        secret = [c for name in hidden for c in self.cells.in_all_languages(name, languages, "gold")]
        for column in self._seen_columns():
            if any(self.cells.table.overlap(column, other) for other in secret):
                raise UserError(
                    f"{self.cells.table.name}: the column {column!r} holds gold labels or splits, so a judge "
                    "must not see it. Take it out of `state` and `options`."
                )

    def _seen_columns(self) -> Iterator[str]:
        for columns in self.state.values():
            yield from columns.values()
        for readers in self.options.values():
            for reader in readers.values():
                yield from reader.columns.values()

    def read(self, case: str, i: int) -> Case:
        """Read row `i` as the case with the id `case`."""
        cells, row = self.cells, self.cells.table.rows[i]
        row_states = _RowStates(row, self.state)
        states = {language: row_states[language] for language in self.state}
        run = self.packets[i].whole if self.packets else None
        options = {
            q: {language: r.read(i) for language, r in readers.items()} for q, readers in self.options.items()
        }
        if self.packets:
            masked = self.packets[i].masked
        else:
            (states, options), masked = self.redactor.mask_value([states, options])
        if masked:
            self.masked += masked
        seen = encode([states, options])
        # A run of any length is sent in windows.
        if len(seen) > limits.CASE_BYTES and not run:
            cells.note(i, f"the case is larger than the limit of {limits.CASE_BYTES >> 20} MiB")
        if any(state and all(value in ("", None) for value in state.values()) for state in states.values()):
            cells.note(i, "every `state` column is empty. Fill it in, or `exclude` it")
        record = CaseRecord(case, self.name, sha256(seen), {}, labels={})
        self._add_gold(record, i, options)
        record.family = self._group_name(i, self.column["family"])
        record.groups = {group: self._group_name(i, column) for group, column in self.groups.items()}
        record.split = cells.get(i, self.column["split"], _split) or ""
        record.ambiguous = cells.get(i, self.column["ambiguous"], as_yes_no) == "yes"
        if self.packets:
            record.packet, record.checks = self.packets[i].source, self.packets[i].checks
            record.unread = record.cut_share
        if check := cells.get(i, self.column["check"], _check):
            record.checks = record.checks | {"recorded": check}
        return Case(record, row_states if run else states, options, run)

    def _add_gold(self, record: CaseRecord, i: int, options: dict[str, dict[str, Options]]) -> None:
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

    def check_gold_columns(self) -> None:
        """Note what only a whole column of gold shows, once every case is read."""
        for q, readers in self.gold_readers.items():
            for reader in readers:
                reader.note_two_readings()
                if reader.may_count_from_one:
                    level = brief(self.fixed[q].texts["1"])
                    self.notes.append(
                        f"questions.{q}: {reader.column!r} never holds 0, so it may be counted from one. Levels "
                        f"are counted from 0, and 1 is read as {level}. Give the question "
                        "`gold_as: index_from_1` if 1 is the lowest level, or else `gold_as: label`."
                    )

    def _group_name(self, i: int, column: str | None) -> str:
        """Read a family or a group. `Acme` and `acme` are one, under the spelling that came first."""
        text = self.cells.text(i, column)
        if self.packets and UNTAGGED_MASK.search(text):
            self.cells.note(i, f"{column!r} is masked, so its values look alike. Set `cases.redact.salt`")
        return self.spelling.setdefault((column, fold(text)), text) if column else ""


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
