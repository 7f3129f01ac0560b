"""The metrics of `metrics.csv`. A new one is one function here, under `@metric` with its title."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from judgetrial.analysis.article import Article
from judgetrial.analysis.article.measures import Rate
from judgetrial.analysis.article.quality import MetricRow
from judgetrial.analysis.measures import rate
from judgetrial.analysis.scored_study import ScoredStudy
from judgetrial.common.frames import to_frame
from judgetrial.common.records import Shape


@dataclass
class Answers:
    """What a metric measures: one judge's first pass over one question."""

    scores: pd.DataFrame
    """Its rows of `scores.csv`, with each case's family numbered in `family_code`."""
    shape: Shape

    @cached_property
    def scorable(self) -> pd.DataFrame:
        """The rows that have both an answer and a gold label."""
        return self.scores[self.scores["correct"].notna()]

    @cached_property
    def labels(self) -> list[str]:
        """The labels that occur as gold or as an answer, in the question's order."""
        seen = [*self.scorable["gold"].unique(), *self.scorable["prediction"].unique()]
        return [label for label in dict.fromkeys([*self.shape.labels, *sorted(seen)]) if label in seen]


class Estimate(NamedTuple):
    """One value of a metric, with its 95% interval."""

    value: float | None
    low: float | None
    high: float | None
    cases: int
    label: str = ""
    """Empty for a metric over all labels."""


Measure = Callable[[Answers], Iterable[Estimate]]


class Metric(NamedTuple):
    measure: Measure
    titles: dict[str, str]


METRICS: dict[str, Metric] = {}


def metric(**titles: str) -> Callable[[Measure], Measure]:
    """List a function as the metric of its name, with its title in each language: `en`, and perhaps `ko`."""

    def register(measure: Measure) -> Measure:
        METRICS[measure.__name__] = Metric(measure, titles)
        return measure

    return register


def from_rate(share: Rate, label: str = "") -> Estimate:
    """A share as an estimate, with the interval that allows for families where there are any."""
    low, high = share.family_interval or share.interval or (None, None)
    return Estimate(share.value, low, high, share.of, label)


@metric(en="Accuracy", ko="정확도")
def accuracy(answers: Answers) -> Iterator[Estimate]:
    """The share of answers that equal the gold label."""
    rows = answers.scorable
    yield from_rate(rate(rows["correct"], rows["family_code"]))


@metric(en="Precision", ko="정밀도")
def precision(answers: Answers) -> Iterator[Estimate]:
    """For each label, the share of the answers with that label that are right."""
    rows = answers.scorable
    for label in answers.labels:
        yield from_rate(rate(rows["correct"], rows["family_code"], rows["prediction"] == label), label)


@metric(en="Recall", ko="재현율")
def recall(answers: Answers) -> Iterator[Estimate]:
    """For each label, the share of the cases with that gold label that get it."""
    rows = answers.scorable
    for label in answers.labels:
        yield from_rate(rate(rows["correct"], rows["family_code"], rows["gold"] == label), label)


def metric_rows(scored: ScoredStudy) -> Iterator[MetricRow]:
    """Every metric of every judge's first pass over every question, where it can be measured."""
    for key, scores in scored.first_scores.items():
        answers = Answers(scores, scored.tables.facts.shapes[key.task][key.question])
        for name, (measure, _) in METRICS.items():
            for estimate in measure(answers):
                if estimate.value is not None:
                    yield MetricRow(**key._asdict(), metric=name, **estimate._asdict())


def metric_titles(language: str) -> dict[str, str]:
    """Each metric's title in a language, or else in English."""
    return {name: titles.get(language, titles["en"]) for name, (_, titles) in METRICS.items()}


def metrics_frame(article: Article) -> pd.DataFrame:
    """The table of `metrics.csv`."""
    return to_frame(MetricRow, article.metrics)
