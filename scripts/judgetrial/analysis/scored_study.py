"""A study's settings and scored tables, with the selections that several parts of the article make."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from judgetrial.common.draws import Draw
from judgetrial.scoring.cascade import cascade_cases, routed_questions, side_by_side
from judgetrial.scoring.decisions import Questions, defect_questions, topics_of
from judgetrial.scoring.tables import ScoredTables
from judgetrial.study.schema import CASCADE, Study


class Topic(NamedTuple):
    """Something to decide about each case under one condition: one question, or all defect questions as one."""

    task: str
    name: str
    condition: str
    questions: Questions


class CellKey(NamedTuple):
    """Names one judge's first pass over one question."""

    task: str
    question: str
    condition: str
    judge: str


def first_pass(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows of the baselines' first pass: no variant, no repeat and none of a cascade's own calls."""
    return frame[(frame["variant"] == "") & (frame["repeat"] == 0)]


@dataclass
class ScoredStudy:
    """What every part of the article is computed from."""

    study: Study
    tables: ScoredTables
    withheld_gold: dict[str, "pd.Series[str]"] = field(default_factory=dict)
    """By topic and case, the drawn labels that `drawn_labels.without_drawn_labels` took out of the tables."""
    _pairs: dict[tuple[str, ...], pd.DataFrame] = field(default_factory=dict)

    @property
    def draw(self) -> Draw | None:
        """The cases drawn for labelling. None without `labelling`, and while the draw waits for answers."""
        return self.tables.draw

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The scores, with `family` filled in for every case, and numbered in `family_code`."""
        scores, cases = self.tables.scores, self.cases
        position = pd.Index(cases["case"]).get_indexer(pd.Index(scores["case"]))
        return scores.assign(
            family=cases["family"].array.take(position), family_code=cases["family_code"].to_numpy()[position]
        )

    @cached_property
    def cases(self) -> pd.DataFrame:
        """The cases, with their families numbered in `family_code`, and a simple random draw marked."""
        cases = self.tables.cases
        drawn = self.draw.sheet if self.draw and self.draw.is_simple_random else []
        return cases.assign(
            family_code=cases["family"].factorize()[0], drawn_at_random=cases["case"].isin(drawn)
        )

    @cached_property
    def first_scores(self) -> dict[CellKey, pd.DataFrame]:
        """Each judge's first pass over each question, in the study's order."""
        groups = dict(iter(first_pass(self.scores).groupby(list(CellKey._fields), sort=False)))
        keys = (
            CellKey(task, question, condition, judge)
            for task, questions in self.tables.facts.shapes.items()
            for question in questions
            for condition in self.conditions(task)
            for judge in self.study.judges
        )
        return {key: groups[key] for key in keys if key in groups}

    @cached_property
    def evaluation_scores(self) -> dict[CellKey, pd.DataFrame]:
        """Each first pass without its development cases. One that has no other cases is left out."""
        scores = {}
        for key, rows in self.first_scores.items():
            is_dev = rows["split"] == "dev"
            if not is_dev.all():
                scores[key] = rows[~is_dev] if is_dev.any() else rows
        return scores

    @cached_property
    def _first_decisions(self) -> dict[object, pd.DataFrame]:
        return dict(iter(first_pass(self.tables.decisions).groupby(["task", "topic", "condition", "judge"])))

    @cached_property
    def _asked_conditions(self) -> pd.DataFrame:
        evaluations = self.tables.evaluations
        return evaluations.loc[evaluations["variant"] != CASCADE, ["task", "condition"]].drop_duplicates()

    def is_headline(self, task: str) -> bool:
        """Whether a task counts toward the verdict and the summaries."""
        return task not in self.study.all_tasks or self.study.all_tasks[task].headline

    def conditions(self, task: str) -> list[str]:
        """The conditions under which a task's cases were asked, in the study's order."""
        asked = [condition for name, condition in self._asked_conditions.to_numpy() if name == task]
        ordered = [name for name in self.study.conditions if name in asked]
        if not asked:
            return [self.study.cascade_condition(self.study.all_tasks[task])]
        return list(dict.fromkeys([*ordered, *asked]))

    def defect_questions(self, task: str) -> Questions:
        """Those of a task's questions that together say whether a case has a defect."""
        return defect_questions(self.study, task, self.tables.facts.shapes[task])

    def topics(self) -> Iterator[Topic]:
        """Every topic of every task, under each of its conditions."""
        for task, shapes in self.tables.facts.shapes.items():
            for condition in self.conditions(task):
                for name, questions in topics_of(self.study, task, shapes).items():
                    yield Topic(task, name, condition, questions)

    def is_cascaded(self, topic: Topic) -> bool:
        """Whether this is a topic that the study's cascade routes."""
        task = self.study.all_tasks.get(topic.task)
        return (
            task is not None
            and list(topic.questions) == self.study.cascade_questions(task)
            and topic.condition == self.study.cascade_condition(task)
        )

    def decisions(self, topic: Topic, judge: str | None) -> pd.DataFrame:
        """A judge's first-pass decisions about a topic. Empty if it was not asked."""
        own = self._first_decisions.get((topic.task, topic.name, topic.condition, judge))
        return self.tables.decisions.head(0) if own is None else own

    def judges(self, topic: Topic) -> list[str]:
        """The judges that have a first pass over a topic."""
        return [name for name in self.study.judges if len(self.decisions(topic, name))]

    def compared(self, topic: Topic, first: str, then: str | None) -> pd.DataFrame:
        """Two judges' first passes side by side, on the cases that the first was asked about."""
        key = (topic.task, topic.name, topic.condition, first, then or "")
        if key not in self._pairs:
            asked = self.decisions(topic, first)
            cases = self.cases.drop(columns="gold").merge(asked[["case", "gold"]], on="case")
            cases["check_failed"] &= self.is_cascaded(topic)
            # Analyses go topic by topic, so only the last pair is worth keeping.
            self._pairs = {key: side_by_side(cases, asked, self.decisions(topic, then))}
        return self._pairs[key]

    def cascade_cases(self, variant: str, repeat: int = 0, *, dev: bool = False) -> pd.DataFrame:
        """A row for each of the cascade's cases, with both judges' decisions in one pass.

        `variant` is CASCADE for the cascade's own calls, and empty for a replay from the baselines.
        `dev` takes the development cases in place of the others.
        """
        questions = routed_questions(self.study, self.tables.facts.shapes)
        return cascade_cases(
            self.study, questions, self.cases, self.tables.decisions, variant=variant, repeat=repeat, dev=dev
        )
