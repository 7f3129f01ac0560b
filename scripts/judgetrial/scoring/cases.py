"""What is known about each case, apart from its text and the judges' answers."""

from collections.abc import Container, Iterator

import pandas as pd

from judgetrial.common.frames import to_frame
from judgetrial.common.records import Manifest, Record
from judgetrial.inputs.cases.identity import identities, joined_families
from judgetrial.plan.evaluations import failed_check
from judgetrial.scoring.audit import audit_draw
from judgetrial.scoring.decisions import defect_questions, gold_of_topic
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
    return to_frame(CaseRow, _cases(study, manifest, doubted))


def _cases(study: Study, manifest: Manifest, doubted: Container[str]) -> Iterator[CaseRow]:
    defects = {task: defect_questions(study, task, questions) for task, questions in manifest.shapes.items()}
    routed = {
        name: {question: manifest.shapes[name][question] for question in study.cascade_questions(task)}
        for name, task in study.all_tasks.items()
    }
    family, identity = joined_families(manifest), identities(manifest)
    has_split = study.has_split
    evaluated = {family[case.id] for case in manifest.cases if case.split != "dev"} if has_split else set()
    for case in manifest.cases:
        in_both_splits = has_split and case.split == "dev" and family[case.id] in evaluated
        own_defects, own_routed = defects[case.task], routed.get(case.task)
        yield CaseRow(
            case=case.id,
            task=case.task,
            hash=case.hash,
            split=case.split,
            family=family[case.id],
            ambiguous=case.ambiguous or case.id in doubted,
            doubted=case.id in doubted,
            defect_gold=gold_of_topic(case.gold, own_defects, is_defects=True) if own_defects else None,
            cascaded=bool(own_routed) and not in_both_splits,
            gold=gold_of_topic(case.gold, own_routed, is_defects=True) if own_routed else None,
            check_failed=bool(own_routed and case.checks and failed_check(study, case)),
            identity=identity[case.id],
            in_both_splits=in_both_splits,
            audit_draw=audit_draw(study, case),
        )


def groups_frame(manifest: Manifest) -> pd.DataFrame:
    """Each case's value in each column that the study breaks its scores down by."""
    rows = (Attribute(case.id, name, value) for case in manifest.cases for name, value in case.groups.items())
    return to_frame(Attribute, rows)


def checks_frame(manifest: Manifest) -> pd.DataFrame:
    """Each case's result in each deterministic check: `pass`, `fail` or `none`."""
    rows = (Attribute(case.id, name, value) for case in manifest.cases for name, value in case.checks.items())
    return to_frame(Attribute, rows)
