"""Keeps out of a period the cases that its series has judged already."""

from judgetrial.common.errors import UserError
from judgetrial.common.records import REPEATED, CaseRecord, Manifest
from judgetrial.evidence.manifests import read_manifest
from judgetrial.inputs.cases.reader import TaskCases
from judgetrial.study.load import LoadedStudy
from judgetrial.study.schema import MAIN


def leave_out_repeats(loaded: LoadedStudy, tasks: dict[str, TaskCases], lock: Manifest | None) -> None:
    """Take out each case that an earlier period has, or that came before in this one, and list it in the audit.

    It is then neither paid for nor counted again. What the period's own `lock` decided about a case stands.
    """
    task, layout = tasks[MAIN], loaded.layout
    seen = {mark for case in _earlier_cases(loaded) for mark in _marks(loaded, case)}
    kept = lock.case if lock else {}
    left_out = set(lock.audit[MAIN].excluded.get(REPEATED, ())) if lock else set()
    new, repeated = [], []
    for case in task.cases:
        marks = _marks(loaded, case.record)
        if case.record.id in kept or (seen.isdisjoint(marks) and case.record.id not in left_out):
            new.append(case)
        else:
            repeated.append(case.record.id)
        seen |= marks
    if not new:
        raise UserError(
            f"{layout.name} has no new case: the periods before it have judged all {len(repeated):,}. "
            f"Add new ones, or delete {layout.shown(layout.folder)}."
        )
    if repeated:
        task.cases = new
        task.audit.excluded = task.audit.excluded | {REPEATED: sorted(repeated)}
        task.audit.eligible -= len(repeated)
        task.audit.selected = len(new)


def _earlier_cases(loaded: LoadedStudy) -> list[CaseRecord]:
    """The cases of all the periods before this one, from their locks."""
    cases: list[CaseRecord] = []
    name = loaded.study.follows
    while name:
        layout = loaded.layout.of(name)
        if not layout.lock.exists():
            raise UserError(f"follows: {name} has not been run yet. Run: {layout.live_command}")
        lock = read_manifest(layout.lock, layout)
        cases += lock.cases
        name = lock.design.get("follows")
    return cases


def _marks(loaded: LoadedStudy, case: CaseRecord) -> set[str]:
    """The marks by which a case is known again, under whatever name it comes."""
    settings = loaded.study.all_tasks[MAIN].cases
    if not settings.seen:
        # Recorded answers without the cases' text. A row's number would not name the same case next time.
        return {f"id {case.id}"} if settings.id else set()
    if case.packet:
        # The file's hash knows a run even where today's code cuts its packet otherwise.
        return {case.hash, f"run {case.packet.get('run')} of {case.packet.get('sha256')}"}
    return {case.hash}
