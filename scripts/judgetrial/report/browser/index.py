"""What the filters and the list need to know about every case. It is all that the page reads at the start."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd

from judgetrial.common.answers import OPEN
from judgetrial.common.frames import plain_rows
from judgetrial.common.records import CaseRecord
from judgetrial.policies.frozen import STRONG_ROUTES
from judgetrial.scoring.results import Results
from judgetrial.scoring.tables import ScoredTables
from judgetrial.study.schema import CASCADE, Study

MARKS = {"wrong": 1, "failed": 2, "pending": 4, "disagrees": 8, "right": 16}
SCORE_COLUMNS = ["judge", "condition", "variant", "repeat", "question", "status", "prediction", "gold"]


class CaseRoute(NamedTuple):
    """How the cascade routed one case."""

    route: str
    decision: str | None
    score: float | None
    gold: str | None
    settled: bool


class Index:
    """Collects what the filters test: for each case, its marks (right, wrong and so on) in each pass.

    A pass is one judge under one condition and variant.
    """

    def __init__(self, results: Results, tables: ScoredTables) -> None:
        self.manifest, self.study = results.manifest, results.study
        routing = tables.routing.assign(settled=_settled(self.study, tables))
        self.routes = {
            case: CaseRoute(route or "pending", *rest)
            for case, route, *rest in plain_rows(routing[["case", *CaseRoute._fields]])
        }
        self.scores = defaultdict(list)
        for case, *score in plain_rows(tables.scores[["case", *SCORE_COLUMNS]]):
            self.scores[case].append(score)
        self.passes: dict[tuple[str, str, str], int] = {}
        self._patterns: dict[tuple[tuple[int, int], ...], int] = {}
        self._pattern_of: list[int] = []

    def add(self, case: CaseRecord) -> None:
        """Mark the next case."""
        marks: dict[int, int] = defaultdict(int)
        answers_to = defaultdict(list)
        for judge, condition, variant, repeat, question, status, prediction, gold in self.scores.pop(
            case.id, ()
        ):
            number = self._pass_number(judge, condition, variant)
            marks[number] |= _mark(prediction, gold, settled=status not in OPEN)
            if prediction is not None:
                answers_to[condition, variant, repeat, question].append((number, prediction))
        for answers in answers_to.values():
            if len({label for _, label in answers}) > 1:
                for number, _ in answers:
                    marks[number] |= MARKS["disagrees"]
        if row := self.routes.get(case.id):
            condition = self.study.cascade_condition(self.study.all_tasks[case.task])
            marks[self._pass_number(CASCADE, condition, CASCADE)] = _mark(
                row.decision, row.gold, settled=row.settled
            )
        # Cases share few patterns of marks, so a filter tests each pattern once.
        self._pattern_of.append(self._patterns.setdefault(tuple(marks.items()), len(self._patterns)))

    def _pass_number(self, judge: str, condition: str, variant: str) -> int:
        return self.passes.setdefault((judge, condition, variant), len(self.passes))

    def data(self) -> dict[str, Any]:
        """What the page's script reads at the start."""
        cases = self.manifest.cases
        routes = (self.routes.get(case.id) for case in cases)
        groups = dict.fromkeys(name for case in cases for name in case.groups)
        seen = {judge for judge, _, _ in self.passes}
        return {
            "ids": [case.id for case in cases],
            "judges": [judge for judge in (*self.study.judges, CASCADE) if judge in seen],
            "bits": MARKS,
            "passes": list(self.passes),
            "patterns": list(self._patterns),
            "patternOf": self._pattern_of,
            "facets": [
                _facet("route", (row.route if row else "" for row in routes)),
                _facet("task", (case.task for case in cases)),
                _facet("split", (case.split for case in cases)),
                _facet("family", (case.family for case in cases)),
                *(_facet(g, (case.groups.get(g, "") for case in cases), declared=True) for g in groups),
            ],
        }


def _settled(study: Study, tables: ScoredTables) -> "pd.Series[bool]":
    """Whether each routed case waits for nothing: it has a route, and any strong answer that it needs."""
    routing, evaluations = tables.routing, tables.evaluations
    if not study.cascade:
        return routing["route"].notna()
    variant = "" if study.cascade.shadow else CASCADE
    strong = evaluations[(evaluations["judge"] == study.cascade.then) & (evaluations["variant"] == variant)]
    answered = routing["case"].isin(strong["case"][~strong["status"].isin(OPEN)])
    return routing["route"].notna() & (answered | ~routing["route"].isin(STRONG_ROUTES))


def _mark(answer: str | None, gold: str | None, *, settled: bool) -> int:
    """An answer's bit in MARKS, or 0 if there is no gold label to compare it with."""
    if answer is None:
        return MARKS["failed" if settled else "pending"]
    return 0 if gold is None else MARKS["right" if answer == gold else "wrong"]


def _facet(name: str, values: Iterable[str], *, declared: bool = False) -> dict[str, Any]:
    """One filter: its distinct values, and each case's value as a number."""
    known: dict[str, int] = {}
    codes = [known.setdefault(value, len(known)) for value in values]
    return {"name": name, "declared": declared, "values": list(known), "codes": codes}
