"""What a metric is given, what it returns, and how it is listed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from judgetrial.analysis.article.measures import Rate
from judgetrial.analysis.scored_study import CellKey, ScoredStudy
from judgetrial.common.records import Shape


@dataclass
class Answers:
    """What a metric measures: one judge's first pass over one question."""

    scores: pd.DataFrame
    """Its rows of `scores.csv`, with each case's family numbered in `family_code`."""
    shape: Shape
    key: CellKey
    """Which judge, question and condition these are. The judge is `cascade` for a cascade's final decisions."""
    scored: ScoredStudy
    """The whole study, for a metric that needs more than these rows."""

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
