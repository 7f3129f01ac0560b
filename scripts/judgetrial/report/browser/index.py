"""What the filters and the list need to know about every case. It is all that the page reads at the start."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from judgetrial.cascade.routing import Routed
from judgetrial.common.answers import OPEN
from judgetrial.common.records import CaseRecord, Evaluation
from judgetrial.scoring.results import Results
from judgetrial.scoring.scores import score_evaluation
from judgetrial.study.schema import CASCADE

MARKS = {"wrong": 1, "failed": 2, "pending": 4, "disagrees": 8, "right": 16}


class Index:
    """A lane is a judge under one condition and variant. A case has marks in each lane that saw it."""

    def __init__(self, results: Results, routes: Mapping[str, Routed]) -> None:
        self.manifest, self.responses, self.study = results.manifest, results.responses, results.study
        self.routes = routes
        self.lanes: dict[tuple[str, str, str], int] = {}
        self._patterns: dict[tuple[tuple[int, int], ...], int] = {}
        self._pattern_of: list[int] = []

    def add(self, case: CaseRecord, evaluations: Iterable[Evaluation]) -> None:
        marks: dict[int, int] = defaultdict(int)
        said = defaultdict(list)
        for e in evaluations:
            lane = self._lane(e.judge, e.condition, e.variant)
            for score in score_evaluation(self.manifest, e, self.responses[e.id]):
                marks[lane] |= _mark(score.prediction, score.gold, settled=score.status not in OPEN)
                if score.prediction is not None:
                    said[e.condition, e.variant, e.repeat, score.question].append((lane, score.prediction))
        for answers in said.values():
            if len({label for _, label in answers}) > 1:
                for lane, _ in answers:
                    marks[lane] |= MARKS["disagrees"]
        if row := self.routes.get(case.id):
            condition = self.study.cascade_condition(self.study.all_tasks[case.task])
            marks[self._lane(CASCADE, condition, CASCADE)] = _mark(
                row.decision, row.unit.gold, settled=row.settled
            )
        # Cases share few patterns of marks, so a filter tests each pattern once.
        self._pattern_of.append(self._patterns.setdefault(tuple(marks.items()), len(self._patterns)))

    def _lane(self, judge: str, condition: str, variant: str) -> int:
        return self.lanes.setdefault((judge, condition, variant), len(self.lanes))

    def data(self) -> dict[str, Any]:
        cases = self.manifest.cases
        routes = (self.routes.get(case.id) for case in cases)
        groups = dict.fromkeys(name for case in cases for name in case.groups)
        seen = {judge for judge, _, _ in self.lanes}
        return {
            "ids": [case.id for case in cases],
            "judges": [judge for judge in (*self.study.judges, CASCADE) if judge in seen],
            "bits": MARKS,
            "lanes": list(self.lanes),
            "patterns": list(self._patterns),
            "patternOf": self._pattern_of,
            "facets": [
                _facet("route", ((row.route or "pending") if row else "" for row in routes)),
                _facet("task", (case.task for case in cases)),
                _facet("split", (case.split for case in cases)),
                _facet("family", (case.family for case in cases)),
                *(_facet(g, (case.groups.get(g, "") for case in cases), declared=True) for g in groups),
            ],
        }


def _mark(answer: str | None, gold: str | None, *, settled: bool) -> int:
    if answer is None:
        return MARKS["failed" if settled else "pending"]
    return 0 if gold is None else MARKS["right" if answer == gold else "wrong"]


def _facet(name: str, values: Iterable[str], *, declared: bool = False) -> dict[str, Any]:
    known: dict[str, int] = {}
    codes = [known.setdefault(value, len(known)) for value in values]
    return {"name": name, "declared": declared, "values": list(known), "codes": codes}
