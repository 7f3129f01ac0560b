"""A task's table becomes cases: what a judge may see, apart from what it must not."""

from dataclasses import dataclass, field

from judgetrial.common.errors import UserError
from judgetrial.common.records import Audit, Shape
from judgetrial.inputs.cases.columns import Cells, names_in
from judgetrial.inputs.cases.content import Case, ContentReader
from judgetrial.inputs.cases.facts import FactReader
from judgetrial.inputs.cases.options import check_listed_options
from judgetrial.inputs.cases.rows import read_rows, with_labels
from judgetrial.inputs.cases.selection import identify, select
from judgetrial.inputs.runs.spool import Packet
from judgetrial.inputs.sources import Sources
from judgetrial.settings.questions import OptionColumns
from judgetrial.study.schema import Study, Task

__all__ = ["Case", "TaskCases", "build_task"]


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
    ids = identify(name, task, cells)
    if spec.labels:
        cells.table = with_labels(cells.table, ids, spec.labels, sources, wanted)
    content, notes = ContentReader(task, study, cells), []
    for q, question in task.questions.items():
        notes += check_listed_options(q, question, cells, content.state_columns)
    facts = FactReader(name, task, study, cells, content)
    taken, audit = select(task, study, cells, ids, rows.unmatched)
    lock = sources.sealed
    if lock and not lock.builders and rows.packets and audit.rows > lock.audit[name].rows:
        # Format 1 does not say which files it passed over, and runs from them would change its sample.
        taken = {case_id: i for case_id, i in ids.items() if case_id in lock.case}
    cases = []
    for case_id, i in taken.items():
        content_hash, options = content.read(i)
        cases.append(Case(facts.read(i, case_id, content_hash, options), content.state_cells, i, options))
    masked = content.masked
    if rows.packets:
        for case in cases:
            _add_packet(case, rows.packets[case.row])
            masked += rows.packets[case.row].masked
    audit.masked, audit.passed_over = dict(sorted(masked.items())), rows.passed_over
    notes += facts.check_gold_columns()
    cells.finish()
    if not cases:
        raise UserError(f"{rows.table.name}: no case is left. Check the file, `where` and `exclude`.")
    shapes = {
        q: Shape(question.type, tuple(question.fixed_options) or cases[0].record.labels[q])
        for q, question in task.questions.items()
    }
    if content.options:
        for case in cases:
            case.record.labels = {q: own for q, own in case.record.labels.items() if own != shapes[q].labels}
    return TaskCases(cases, shapes, audit, notes)


def _add_packet(case: Case, packet: Packet) -> None:
    """Give a case its agent run, and its record the run's source and checks."""
    case.run, record = packet.whole, case.record
    record.packet, record.checks = packet.source, packet.checks | record.checks
    record.unread = record.cut_share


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
