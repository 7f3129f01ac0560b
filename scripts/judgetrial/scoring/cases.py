"""What is known about each case, apart from its text and the judges' answers."""

from collections.abc import Container, Iterator

import pandas as pd

from judgetrial.common.frames import from_columns, to_frame
from judgetrial.common.records import CaseRecord, Manifest, Record
from judgetrial.inputs.cases.identity import identities, joined_families
from judgetrial.plan.evaluations import failed_check
from judgetrial.scoring.audit import audit_draw
from judgetrial.scoring.decisions import Questions, defect_questions, gold_of_topic
from judgetrial.study.schema import Study


class CaseRow(Record):
    """One case."""

    case: str
    task: str
    hash: str
    split: str
    family: str
    """The unit of independent evidence: the case's family or the case alone, joined with all that share a state."""
    ambiguous: bool
    doubted: bool
    """Whether the label review marked it as ambiguous."""
    defect_gold: str | None
    """`defect` or `clean`, where the task has defect questions."""
    cascaded: bool
    """Whether the study's cascade covers its task, and it is not in both splits."""
    gold: str | None
    """The right decision about the cascade's questions."""
    check_failed: bool
    """Whether a deterministic check decides it in the cascade."""
    identity: str = ""
    """What another study's case of this id must share with it to be the same case."""
    in_both_splits: bool = False
    """Whether it is a development case whose family has evaluation cases too, and so certifies nothing."""
    audit_draw: float | None = None
    """In a study that `follows`, its place in the order of the audit's sample, if it is in it."""


class Attribute(Record):
    """A case's value in one grouping column, or its result in one check."""

    case: str
    name: str
    value: str


def cases_frame(study: Study, manifest: Manifest, doubted: Container[str] = ()) -> pd.DataFrame:
    """A row for each case of the manifest, in its order."""
    cases = manifest.cases
    defects = {task: defect_questions(study, task, questions) for task, questions in manifest.shapes.items()}
    routed = {
        name: {question: manifest.shapes[name][question] for question in study.cascade_questions(task)}
        for name, task in study.all_tasks.items()
    }
    cascaded_tasks = {task for task, questions in routed.items() if questions}
    families = joined_families(manifest)
    in_both = _in_both_splits(cases, families) if study.has_split else set()
    frame = from_columns(
        CaseRow,
        case=(case.id for case in cases),
        task=(case.task for case in cases),
        hash=(case.hash for case in cases),
        split=(case.split for case in cases),
        family=families.values(),
        ambiguous=(case.ambiguous or case.id in doubted for case in cases),
        doubted=(case.id in doubted for case in cases),
        defect_gold=_gold_decisions(cases, defects),
        cascaded=(case.task in cascaded_tasks and case.id not in in_both for case in cases),
        gold=_gold_decisions(cases, routed),
        check_failed=(case.task in cascaded_tasks and failed_check(study, case) for case in cases),
        identity=identities(manifest).values(),
        in_both_splits=(case.id in in_both for case in cases),
        audit_draw=(audit_draw(study, case) for case in cases),
    )
    # Where every case has a state, one copy of the hashes serves both columns.
    return frame.assign(identity=frame["hash"]) if frame["identity"].equals(frame["hash"]) else frame


def _in_both_splits(cases: list[CaseRecord], families: dict[str, str]) -> set[str]:
    """The ids of the development cases whose family has evaluation cases too."""
    evaluated = {families[case.id] for case in cases if case.split != "dev"}
    return {case.id for case in cases if case.split == "dev" and families[case.id] in evaluated}


def _gold_decisions(cases: list[CaseRecord], by_task: dict[str, Questions]) -> Iterator[str | None]:
    """Each case's right decision about these questions of its task. None where its task has none."""
    for case in cases:
        questions = by_task.get(case.task)
        yield gold_of_topic(case.gold, questions, is_defects=True) if questions else None


def groups_frame(manifest: Manifest) -> pd.DataFrame:
    """Each case's value in each column that the study breaks its scores down by."""
    rows = (Attribute(case.id, name, value) for case in manifest.cases for name, value in case.groups.items())
    return to_frame(Attribute, rows)


def checks_frame(manifest: Manifest) -> pd.DataFrame:
    """Each case's result in each deterministic check: `pass`, `fail` or `none`."""
    rows = (Attribute(case.id, name, value) for case in manifest.cases for name, value in case.checks.items())
    return to_frame(Attribute, rows)
