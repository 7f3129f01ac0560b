"""A study's answers arranged for analysis: by pass, and as one decision per case."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from judgetrial.analysis.article import DECISION
from judgetrial.analysis.measures import grouped
from judgetrial.cascade.units import Unit, make_units
from judgetrial.common.records import CaseRecord, Shape
from judgetrial.evidence.responses import Response
from judgetrial.scoring.results import Results
from judgetrial.study.schema import CASCADE


class Pass(NamedTuple):
    judge: str
    task: str
    condition: str
    variant: str = ""
    repeat: int = 0

    @property
    def is_first(self) -> bool:
        return not self.variant and not self.repeat

    @property
    def first(self) -> "Pass":
        return Pass(*self[:3])

    @property
    def against(self) -> str:
        return self.variant or "repeat"


class Topic(NamedTuple):
    """Something to decide about each case: one question, or all defect questions as one."""

    task: str
    question: str
    condition: str
    shapes: dict[str, Shape]


@dataclass
class Passes:
    results: Results

    def __post_init__(self) -> None:
        self.study, self.manifest = self.results.study, self.results.manifest
        self.responses: dict[Pass, dict[str, Response]] = {}
        self.stage: dict[Pass, str] = {}
        self._units: tuple[object, list[Unit]] = None, []
        cases = self.manifest.case
        for key, pairs in grouped(
            (pair for pair in self.results.evaluations() if pair[0].variant != CASCADE),
            lambda pair: (
                pair[0].judge,
                cases[pair[0].case].task,
                pair[0].condition,
                pair[0].variant,
                pair[0].repeat,
            ),
        ).items():
            self.responses[Pass(*key)] = {evaluation.case: found for evaluation, found in pairs}
            self.stage[Pass(*key)] = pairs[-1][0].stage

    @cached_property
    def cases(self) -> dict[str, list[CaseRecord]]:
        return grouped(self.manifest.cases, lambda case: case.task)

    @cached_property
    def cluster(self) -> dict[str, str]:
        return {case.id: case.cluster for case in self.manifest.cases}

    def headline(self, task: str) -> bool:
        return task not in self.study.all_tasks or self.study.all_tasks[task].headline

    def conditions(self, task: str) -> list[str]:
        found = dict.fromkeys(key.condition for key in self.responses if key.task == task)
        ordered = [name for name in self.study.conditions if name in found]
        return list(dict.fromkeys([*ordered, *found])) or [
            self.study.cascade_condition(self.study.all_tasks[task])
        ]

    def defect_shapes(self, task: str) -> dict[str, Shape]:
        names = (
            self.study.defect_questions(self.study.all_tasks[task]) if task in self.study.all_tasks else []
        )
        return {name: self.manifest.shapes[task][name] for name in names}

    def topics(self) -> Iterator[Topic]:
        for task, shapes in self.manifest.shapes.items():
            defects = self.defect_shapes(task)
            for condition in self.conditions(task):
                if defects:
                    yield Topic(
                        task, DECISION if len(defects) > 1 else next(iter(defects)), condition, defects
                    )
                yield from (Topic(task, q, condition, {q: s}) for q, s in shapes.items() if q not in defects)

    def judges(self, topic: Topic) -> list[str]:
        return [
            name for name in self.study.judges if Pass(name, topic.task, topic.condition) in self.responses
        ]

    def units(self, topic: Topic, first: str, then: str | None) -> list[Unit]:
        """The two judges' first passes, on the cases that the first was asked about."""
        # Analyses go topic by topic, so the last answer is often wanted again.
        if self._units[0] != (wanted := (topic[:3], first, then)):
            one, other = (
                self.responses.get(Pass(j or "", topic.task, topic.condition), {}) for j in (first, then)
            )
            cases = [case for case in self.cases[topic.task] if case.id in one]
            study = self.study if self.is_cascaded(topic) else None
            self._units = (
                wanted,
                make_units(
                    cases,
                    topic.shapes,
                    one,
                    other,
                    study,
                    overall=topic.shapes == self.defect_shapes(topic.task),
                ),
            )
        return self._units[1]

    def is_cascaded(self, topic: Topic) -> bool:
        task = self.study.all_tasks.get(topic.task)
        if task is None or not self.study.cascade:
            return False
        return (list(topic.shapes), topic.condition) == (
            self.study.cascade_questions(task),
            self.study.cascade_condition(task),
        )
