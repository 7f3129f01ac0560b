"""A study's settings and scored tables, with the selections that several parts of the article make."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from judgetrial.analysis.columns import places
from judgetrial.common.draws import Draw
from judgetrial.common.frames import plain_rows
from judgetrial.scoring.cascade import cascade_cases, routed_questions, side_by_side
from judgetrial.scoring.decisions import Questions, defect_questions, topics_of
from judgetrial.scoring.label_sample import labels_look_chosen
from judgetrial.scoring.tables import ScoredTables
from judgetrial.study.schema import CASCADE, Study

# What the decisions about one yes/no question are in the user's words.
YES_OR_NO = {"defect": "yes", "clean": "no"}
# The columns that only say which pass a row belongs to. The table of one pass leaves them out.
PASS_COLUMNS = ["judge", "task", "question", "topic", "condition", "variant", "repeat", "stage", "evaluation"]


class Topic(NamedTuple):
    """Something to decide about each case under one condition: one question, or all defect questions as one."""

    task: str
    name: str
    condition: str
    questions: Questions

    @property
    def key(self) -> tuple[str, str, str]:
        """What tells this topic from the study's others."""
        return self.task, self.name, self.condition


class CellKey(NamedTuple):
    """Names one judge's first pass over one question."""

    task: str
    question: str
    condition: str
    judge: str


def first_pass(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows of the baselines' first pass: no variant, no repeat and none of a cascade's own calls."""
    return frame[(frame["variant"] == "") & (frame["repeat"] == 0)]


def _passes(frame: pd.DataFrame, keys: list[str]) -> dict[object, pd.DataFrame]:
    """Split scores or decisions into the passes that these columns name."""
    columns = [column for column in frame.columns if column not in PASS_COLUMNS]
    return dict(iter(frame.groupby(keys, sort=False)[columns]))


@dataclass
class ScoredStudy:
    """What every part of the article is computed from."""

    study: Study
    tables: ScoredTables
    withheld_gold: dict[str, "pd.Series[str]"] = field(default_factory=dict)
    """By topic and case, the drawn labels that `drawn_labels.without_drawn_labels` took out of the tables."""
    _compared: dict[tuple[str, ...], pd.DataFrame] = field(default_factory=dict)
    _cascade_cases: dict[tuple[str, int, bool], pd.DataFrame] = field(default_factory=dict)

    @property
    def draw(self) -> Draw | None:
        """The cases drawn for labelling. None without `labelling`, and while the draw waits for answers."""
        return self.tables.draw

    @cached_property
    def cases(self) -> pd.DataFrame:
        """The cases, numbered in `case_row` and their families in `family_code`, with a simple random draw marked."""
        cases = self.tables.cases
        drawn = self.draw.sheet if self.draw and self.draw.is_simple_random else []
        return cases.assign(
            case_row=np.arange(len(cases)),
            family_code=cases["family"].factorize()[0],
            drawn_at_random=cases["case"].isin(drawn),
        )

    def numbered(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A table that has a column `case`, with each case's `case_row` and `family_code`."""
        rows = places(frame["case"], self.cases["case"])
        return frame.assign(case_row=rows, family_code=self.cases["family_code"].to_numpy()[rows])

    @cached_property
    def groups(self) -> dict[str, "pd.Series[str]"]:
        """For each grouping column, every case's value in the order of `cases`. Missing where its task lacks one."""
        return {
            str(name): rows.set_index("case_row")["value"].reindex(range(len(self.cases)))
            for name, rows in self.numbered(self.tables.groups).groupby("name", sort=False)
        }

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The scores, with `case_row` and `family_code`. The code stands in for `family`, which may be blank."""
        return self.numbered(self.tables.scores.drop(columns="family"))

    @cached_property
    def first_scores(self) -> dict[CellKey, pd.DataFrame]:
        """Each judge's first pass over each question, in the study's order."""
        groups = _passes(first_pass(self.scores), list(CellKey._fields))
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

    def variant_scores(self, key: CellKey, variant: str) -> pd.DataFrame:
        """A judge's scores on a question under a variant. Empty if it was not asked."""
        own = self._variant_scores.get((*key, variant))
        return self.scores.head(0) if own is None else own

    @cached_property
    def _variant_scores(self) -> dict[object, pd.DataFrame]:
        return _passes(self.scores[self.scores["variant"] != ""], [*CellKey._fields, "variant"])

    @cached_property
    def _decisions(self) -> pd.DataFrame:
        return self.numbered(self.tables.decisions)

    @cached_property
    def _first_decisions(self) -> dict[object, pd.DataFrame]:
        passes = _passes(first_pass(self._decisions), ["task", "topic", "condition", "judge"])
        return {key: own.sort_values("case_row") for key, own in passes.items()}

    @cached_property
    def _asked_conditions(self) -> list[tuple[str, str]]:
        evaluations = self.tables.evaluations
        asked = evaluations[["task", "condition"]][evaluations["variant"] != CASCADE].drop_duplicates()
        return list(plain_rows(asked))

    def is_headline(self, task: str) -> bool:
        """Whether a task counts toward the verdict and the summaries."""
        return task not in self.study.all_tasks or self.study.all_tasks[task].headline

    def conditions(self, task: str) -> list[str]:
        """The conditions under which a task's cases were asked, in the study's order."""
        asked = [condition for name, condition in self._asked_conditions if name == task]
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
        """A judge's first-pass decisions about a topic, in the order of the cases. Empty if it was not asked."""
        own = self._first_decisions.get((*topic.key, judge))
        return self._decisions.head(0) if own is None else own

    def judges(self, topic: Topic) -> list[str]:
        """The judges that have a first pass over a topic."""
        return [name for name in self.study.judges if (*topic.key, name) in self._first_decisions]

    def most_confident_judge(self, topic: Topic) -> str:
        """The judge that states a confidence on most of a topic's cases."""
        return max(self.judges(topic), key=lambda judge: self.decisions(topic, judge)["confidence"].count())

    def compared(self, topic: Topic, first: str, then: str | None) -> pd.DataFrame:
        """Two judges' first passes side by side, on the cases that the first was asked about."""
        key = (*topic.key, first, then or "")
        if key not in self._compared:
            asked = self.decisions(topic, first)
            cases = self.cases.take(asked["case_row"].to_numpy()).assign(gold=asked["gold"].array)
            cases["check_failed"] &= self.is_cascaded(topic)
            # Analyses go topic by topic, so only the last pair is worth keeping.
            self._compared = {key: side_by_side(cases, asked, self.decisions(topic, then))}
        return self._compared[key]

    def cascade_cases(self, variant: str, repeat: int = 0, *, dev: bool = False) -> pd.DataFrame:
        """A row for each of the cascade's cases, with both judges' decisions in one pass.

        `variant` is CASCADE for the cascade's own calls, and empty for a replay from the baselines.
        `dev` takes the development cases in place of the others.
        """
        if (variant, repeat, dev) not in self._cascade_cases:
            questions = routed_questions(self.study, self.tables.facts.shapes)
            self._cascade_cases[variant, repeat, dev] = cascade_cases(
                self.study,
                questions,
                self.cases,
                self.tables.decisions,
                variant=variant,
                repeat=repeat,
                dev=dev,
            )
        return self._cascade_cases[variant, repeat, dev]

    @cached_property
    def chosen_splits(self) -> dict[tuple[str, str, str], set[str]]:
        """By a topic's key, the splits whose labels do not look like a random sample, and so give no rate."""
        return {
            topic.key: {
                str(split)
                for frame in self._partly_labelled(topic)
                for split, cases in frame[frame["task"] == topic.task].groupby("split")
                if labels_look_chosen(cases)
            }
            for topic in self.topics()
        }

    def _partly_labelled(self, topic: Topic) -> list[pd.DataFrame]:
        """The tables of two judges in which to compare a topic's labelled cases with its unlabelled ones."""
        judges = self.judges(topic)
        if self.is_cascaded(topic):
            variant = CASCADE if CASCADE in self.study.stage_judges else ""
            frames = [self.cascade_cases("", dev=True), self.cascade_cases(variant)]
            return [frame for frame in frames if frame["gold"].isna().any()]
        if judges and self.decisions(topic, judges[0])["gold"].isna().any():
            # One comparison, so that many judges do not multiply the false alarms.
            first = self.most_confident_judge(topic)
            others = [judge for judge in judges if judge != first]
            return [self.compared(topic, first, others[-1] if others else None)]
        return []
