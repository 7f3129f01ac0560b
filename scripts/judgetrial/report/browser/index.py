"""What the filters and the list need to know about every case. It is all that the page reads at the start."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from judgetrial.common.answers import OPEN
from judgetrial.common.frames import plain_rows
from judgetrial.common.records import DEFECT, CaseRecord
from judgetrial.report.browser.routes import CaseRoute
from judgetrial.scoring.decisions import defect_questions, topic_name
from judgetrial.scoring.results import Results
from judgetrial.scoring.tables import ScoredTables
from judgetrial.study.schema import CASCADE

MARKS = {"wrong": 1, "failed": 2, "pending": 4, "differ": 8, "right": 16, "missed": 32, "false_alarm": 64}
AS_YES_NO: dict[str | None, str] = {"defect": "yes", "clean": "no"}


class _Answer(NamedTuple):
    """One answer about a case. Its fields are columns of the scores."""

    judge: str
    condition: str
    variant: str
    repeat: int
    question: str
    settled: bool
    prediction: str | None
    gold: str | None
    correct: int | None
    probability: float | None


class _Entry(NamedTuple):
    """An answer as the filters test it and the list shows it."""

    pass_number: int
    question: str
    label: str | None
    gold: str | None
    marks: int


class Index:
    """Collects each case's answers, with their marks (right, wrong and so on) and probabilities.

    A pass is one judge under one condition and variant. Whether a case has any defect counts as one more
    question, `DEFECT`, where several questions decide that or it has gold labels of its own.
    """

    def __init__(self, results: Results, tables: ScoredTables, routes: Mapping[str, CaseRoute]) -> None:
        self.manifest, self.study, self.routes = results.manifest, results.study, routes
        self._defect_topics = self._topics_shown_as_defect()
        scores = tables.scores.assign(settled=~tables.scores["status"].isin(OPEN))
        self._answers: dict[str, list[_Answer]] = defaultdict(list)
        for case, *answer in plain_rows(scores[["case", *_Answer._fields]]):
            self._answers[case].append(_Answer(*answer))
        self._add_defect_decisions(tables)
        self.passes: dict[tuple[str, str, str], int] = {}
        self._patterns: dict[tuple[_Entry, ...], int] = {}
        self._pattern_of: list[int] = []
        self._probabilities: list[list[float | None]] = []

    def _topics_shown_as_defect(self) -> dict[str, str]:
        """By task, the topic of the decisions table that the page calls `DEFECT`."""
        labelled_tasks = {case.task for case in self.manifest.cases if DEFECT in case.gold}
        topics = {}
        for task, shapes in self.manifest.shapes.items():
            questions = defect_questions(self.study, task, shapes)
            if len(questions) > 1 or (questions and task in labelled_tasks):
                topics[task] = topic_name(questions)
        return topics

    def _add_defect_decisions(self, tables: ScoredTables) -> None:
        """Add each evaluation's answer to `DEFECT`."""
        if not self._defect_topics:
            return
        decisions = tables.decisions
        decisions = decisions[decisions["topic"] == decisions["task"].map(self._defect_topics)]
        # The decisions also hold recorded answers that the cascade never asked for.
        evaluation = ["case", "judge", "condition", "variant", "repeat"]
        decisions = decisions.merge(tables.scores[evaluation].drop_duplicates())
        answers = decisions.assign(
            question=DEFECT,
            prediction=decisions["decision"].map(AS_YES_NO),
            gold=decisions["gold"].map(AS_YES_NO),
            correct=decisions["decision"] == decisions["gold"],
            probability=decisions["confidence"],
        )
        for case, *answer in plain_rows(answers[["case", *_Answer._fields]]):
            self._answers[case].append(_Answer(*answer))

    def add(self, case: CaseRecord) -> None:
        """Mark the next case."""
        entries, probabilities = [], []
        shapes = self.manifest.shapes[case.task]
        for answer, judges_differ in self._answers_about(case):
            is_yes_no = answer.question == DEFECT or shapes[answer.question].type == "noul"
            marks = _marks(answer, is_yes_no=is_yes_no) | (MARKS["differ"] if judges_differ else 0)
            number = self.passes.setdefault(
                (answer.judge, answer.condition, answer.variant), len(self.passes)
            )
            entries.append(_Entry(number, answer.question, answer.prediction, answer.gold, marks))
            probabilities.append(answer.probability and round(answer.probability, 12))
        # Cases share few patterns of entries, so a filter tests each pattern once.
        self._pattern_of.append(self._patterns.setdefault(tuple(entries), len(self._patterns)))
        self._probabilities.append(probabilities)

    def _answers_about(self, case: CaseRecord) -> Iterator[tuple[_Answer, bool]]:
        """The judges' and the cascade's answers about a case, each with whether judges differ on it."""
        answers = self._answers.pop(case.id, [])
        labels = defaultdict(set)
        for answer in answers:
            if answer.prediction is not None:
                labels[answer.condition, answer.variant, answer.repeat, answer.question].add(
                    answer.prediction
                )
        for answer in answers:
            given = labels[answer.condition, answer.variant, answer.repeat, answer.question]
            yield answer, answer.prediction is not None and len(given) > 1
        if row := self.routes.get(case.id):
            answer = self._cascade_answer(case, row)
            yield answer, row.judges_differ
            if answer.question == self._defect_topics.get(case.task):
                yield answer._replace(question=DEFECT), row.judges_differ

    def _cascade_answer(self, case: CaseRecord, row: CaseRoute) -> _Answer:
        """The cascade's decision, in the labels of the question that it answers."""
        task, shapes = self.study.all_tasks[case.task], self.manifest.shapes[case.task]
        questions = {name: shapes[name] for name in self.study.cascade_questions(task)}
        labels = AS_YES_NO if next(iter(questions.values())).type == "noul" else {}
        return _Answer(
            judge=CASCADE,
            condition=self.study.cascade_condition(task),
            variant="",
            repeat=0,
            question=DEFECT if len(questions) > 1 else topic_name(questions),
            settled=row.settled,
            prediction=labels.get(row.decision, row.decision),
            gold=labels.get(row.gold, row.gold),
            correct=row.correct,
            probability=row.probability,
        )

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
            "defectQuestions": sorted(
                {
                    name
                    for task, shapes in self.manifest.shapes.items()
                    for name in defect_questions(self.study, task, shapes)
                }
            ),
            "passes": list(self.passes),
            "patterns": list(self._patterns),
            "patternOf": self._pattern_of,
            "probabilities": self._probabilities,
            "facets": [
                _facet("route", (row.route if row else "" for row in routes)),
                _facet("task", (case.task for case in cases)),
                _facet("split", (case.split for case in cases)),
                _facet("family", (case.family for case in cases)),
                *(_facet(g, (case.groups.get(g, "") for case in cases), declared=True) for g in groups),
            ],
        }


def _marks(answer: _Answer, *, is_yes_no: bool) -> int:
    """An answer's bits in MARKS, or 0 if there is no gold label to compare it with."""
    if answer.prediction is None:
        return MARKS["failed" if answer.settled else "pending"]
    if answer.gold is None:
        return 0
    if answer.correct:
        return MARKS["right"]
    if not is_yes_no:
        return MARKS["wrong"]
    return MARKS["wrong"] | MARKS["missed" if answer.gold == "yes" else "false_alarm"]


def _facet(name: str, values: Iterable[str], *, declared: bool = False) -> dict[str, Any]:
    """One filter: its distinct values, and each case's value as a number."""
    known: dict[str, int] = {}
    codes = [known.setdefault(value, len(known)) for value in values]
    return {"name": name, "declared": declared, "values": list(known), "codes": codes}
