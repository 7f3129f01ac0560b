"""A cascade's cases, each with what the judges said about it."""

from collections.abc import Mapping
from dataclasses import dataclass

from judgetrial.common.answers import OPEN
from judgetrial.common.records import CaseRecord, Manifest, Shape
from judgetrial.evidence.responses import Response
from judgetrial.inputs.cases.labels import gold_decision
from judgetrial.plan.evaluations import failed_check
from judgetrial.policy import Signal, signal
from judgetrial.study.schema import CASCADE, Study

Responses = Mapping[str, Response]
"""By case."""


@dataclass(slots=True)
class Said:
    """One judge's response about one case, as one decision."""

    response: Response
    signal: Signal


@dataclass(slots=True)
class Unit:
    case: CaseRecord
    gold: str | None
    check_failed: bool
    first: Said | None
    """None until the judge's evaluation is settled."""
    then: Said | None

    @property
    def first_decision(self) -> str | None:
        return self.first.signal.decision if self.first else None

    @property
    def then_decision(self) -> str | None:
        return self.then.signal.decision if self.then else None

    @property
    def family(self) -> str:
        return self.case.cluster


def cascade_shapes(study: Study, manifest: Manifest) -> dict[str, Shape]:
    name, task = next((name, task) for name, task in study.all_tasks.items() if study.cascade_questions(task))
    return {question: manifest.shapes[name][question] for question in study.cascade_questions(task)}


def cascade_cases(study: Study, manifest: Manifest, *, dev: bool = False) -> list[CaseRecord]:
    """The development cases, or else those that the cascade is measured on."""
    tasks = {name for name, task in study.all_tasks.items() if study.cascade_questions(task)}
    return [case for case in manifest.cases if case.task in tasks and (case.split == "dev") == dev]


def by_case(
    study: Study,
    manifest: Manifest,
    responses: Mapping[str, Response],
    judge: str | None,
    variant: str = CASCADE,
    repeat: int = 0,
) -> dict[str, Response]:
    """One pass of one judge, under the cascade's condition. By default, the cascade's own calls."""
    condition = {name: study.cascade_condition(task) for name, task in study.all_tasks.items()}
    return {
        e.case: responses[e.id]
        for e in manifest.evaluations
        if (e.judge, e.variant, e.repeat) == (judge, variant, repeat)
        and e.id in responses
        and e.condition == condition[manifest.case[e.case].task]
    }


def said(response: Response | None, shapes: Mapping[str, Shape]) -> Said | None:
    if response is None or response.status in OPEN or response.status == "skipped":
        return None
    return Said(response, signal(response.answers, shapes))


def make_units(
    cases: list[CaseRecord],
    shapes: Mapping[str, Shape],
    first: Responses,
    then: Responses,
    study: Study | None,
    *,
    overall: bool = True,
) -> list[Unit]:
    """With a study, its deterministic checks apply."""
    questions, nouls = list(shapes), all(shape.type == "noul" for shape in shapes.values())
    return [
        Unit(
            case,
            gold_decision(case.gold, questions, nouls=nouls, overall=overall),
            bool(study and case.checks and failed_check(study, case)),
            said(first.get(case.id), shapes),
            said(then.get(case.id), shapes),
        )
        for case in cases
    ]
