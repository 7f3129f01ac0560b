"""What a metric is given, what it returns, and how it is listed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from judgetrial.analysis.article.measures import Rate
from judgetrial.analysis.columns import ABSENT, places, tally
from judgetrial.analysis.measures import tidy
from judgetrial.analysis.scored_study import CellKey, ScoredStudy
from judgetrial.common import limits
from judgetrial.common.records import Shape
from judgetrial.stats.influence import Bounded
from judgetrial.stats.intervals import Codes


class Numbered(NamedTuple):
    """Each case's gold label and answer as places in `Answers.labels`. No answer comes after the last label."""

    gold: Codes
    given: Codes
    families: Codes


@dataclass
class Answers:
    """What a metric measures: one judge's first pass over one question, or a cascade's final decisions."""

    scores: pd.DataFrame
    """Its rows of `scores.csv`, without the columns that name the pass. `family_code` numbers the families."""
    shape: Shape
    key: CellKey
    """Which judge, question and condition these are. The judge is `cascade` for a cascade's final decisions."""
    scored: ScoredStudy
    """The whole study, for a metric that needs more than these rows."""
    unanswered_are_wrong: bool = False
    """Whether labelled cases without an answer count as wrong, as they do for `require`, or are left out."""

    @cached_property
    def labelled(self) -> pd.DataFrame:
        """The rows to measure against gold: those that have it, and an answer unless none counts as wrong."""
        counted = self.scores["gold"].notna()
        if not self.unanswered_are_wrong:
            counted &= self.scores["prediction"].notna()
        return self.scores[counted]

    @cached_property
    def scorable(self) -> pd.DataFrame:
        """The labelled rows that are right or wrong."""
        rows = self.labelled
        if self.unanswered_are_wrong:
            rows = rows.assign(correct=rows["correct"].mask(rows["prediction"].isna(), 0))
        return rows[rows["correct"].notna()]

    @cached_property
    def labels(self) -> list[str]:
        """The labels that occur as gold or as an answer, in the question's order. Empty where gold is a mean."""
        gold = set(tally(self.scores["gold"]))
        if self.shape.type == "score" and not gold.issubset(self.shape.labels):
            return []
        seen = {*tally(self.scorable["gold"]), *tally(self.scorable["prediction"])}
        return [label for label in dict.fromkeys([*self.shape.labels, *sorted(seen)]) if label in seen]

    @property
    def listed_labels(self) -> list[str]:
        """The labels that get metrics of their own. None do where cases have so many that they are not classes."""
        return self.labels if len(self.labels) <= limits.OPTIONS else []

    @cached_property
    def numbered(self) -> Numbered:
        """The scorable rows as arrays of numbers."""
        rows = self.scorable
        given = places(rows["prediction"], self.labels)
        given[given == ABSENT] = len(self.labels)
        return Numbered(places(rows["gold"], self.labels), given, rows["family_code"].to_numpy())


class Estimate(NamedTuple):
    """One value of a metric, with its 95% interval. The value is None where these cases leave it undefined."""

    value: float | None
    low: float | None
    high: float | None
    cases: int
    label: str = ""
    """Empty for a metric over all labels."""


Measure = Callable[[Answers], Iterable[Estimate]]


class Metric(NamedTuple):
    """A function that measures answers, and its title in each language."""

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
    low, high = share.best_interval or (None, None)
    return Estimate(share.value, low, high, share.of, label)


def from_statistic(result: Bounded | None, cases: int, label: str = "") -> Estimate:
    """A statistic of this many cases as an estimate. `result` is None where it is undefined."""
    if result is None:
        return Estimate(None, None, None, cases, label)
    return Estimate(tidy(result.value), tidy(result.low), tidy(result.high), cases, label)
