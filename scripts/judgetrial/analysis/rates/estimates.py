"""The true rate of each label: among all cases, in each group, and as a difference between groups."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from operator import add, sub

import numpy as np
import pandas as pd

from judgetrial.analysis.article.rates import QuestionRates, RateDifference, TrueRate
from judgetrial.analysis.columns import tally
from judgetrial.analysis.measures import tidy
from judgetrial.analysis.rates.samples import LabelSample, label_sample
from judgetrial.analysis.scored_study import ScoredStudy
from judgetrial.common import limits
from judgetrial.common.records import DECISION
from judgetrial.stats.rates import (
    Sample,
    difference_interval,
    future_rate_interval,
    rate_estimate,
    rate_interval,
    round_confidence,
)

# Every two groups of a column are compared, which is no help to a reader where there are many.
MOST_COMPARED_GROUPS = 5


def true_rates(scored: ScoredStudy) -> Iterator[QuestionRates]:
    """The rates of each question that has labels or waits for drawn ones."""
    draw = scored.tables.draw
    for task, shapes in scored.tables.facts.shapes.items():
        for question in shapes:
            sample = label_sample(scored, task, question)
            if sample is None:
                continue
            if isinstance(sample, LabelSample):
                result = _question_rates(scored, task, question, sample)
            else:
                result = QuestionRates(task, question, sample)
            if draw and draw.task == task:
                result.drawn = len(draw.sheet)
                served = scored.defect_questions(task) if draw.question == DECISION else [draw.question]
                result.is_goal = draw.goal == "rate" and question in served
            yield result


def _question_rates(scored: ScoredStudy, task: str, question: str, sample: LabelSample) -> QuestionRates:
    """The rate of each of a question's labels, in all cases and in each group, and the groups' differences."""
    judge, answers = _raw_answers(scored, task, question, sample)
    cases = sample.cases.drop(columns="case").assign(answer=answers)
    labels = scored.tables.facts.shapes[task][question].labels
    rounds = len(sample.draw.rounds) if sample.draw else 1
    confidence = round_confidence(rounds)
    whole = _Group("", cases, confidence)
    rates = [whole.rate(label) for label in labels]
    # Related cases are no independent sample of their source.
    if cases["family_code"].is_unique:
        for rate in rates:
            rate.future_low, rate.future_high = whole.future_interval(rate.label)
    differences: list[RateDifference] = []
    for groups in _groups_by_column(scored, cases, confidence):
        rates += [group.rate(label) for group in groups for label in labels]
        if len(groups) <= MOST_COMPARED_GROUPS:
            for earlier, later in combinations(groups, 2):
                differences += filter(None, (later.minus(earlier, label) for label in labels))
    return QuestionRates(
        task, question, sample.sampling, judge, rounds, confidence, rates=rates, differences=differences
    )


def _raw_answers(
    scored: ScoredStudy, task: str, question: str, sample: LabelSample
) -> tuple[str | None, "pd.Series[str] | None"]:
    """The judge to set beside the rates (the draw's, the cascade's first, or the first), and its answers."""
    passes = {
        key: rows for key, rows in scored.first_scores.items() if (key.task, key.question) == (task, question)
    }
    if not passes:
        return None, None
    preferred = []
    if sample.draw and sample.draw.judges:
        preferred = [
            k for k in passes if (k.judge, k.condition) == (sample.draw.judges[0], sample.draw.condition)
        ]
    elif scored.study.cascade:
        preferred = [key for key in passes if key.judge == scored.study.cascade.first]
    key = next(iter(preferred or passes))
    return key.judge, passes[key].set_index("case_row")["prediction"]


def _groups_by_column(
    scored: ScoredStudy, cases: pd.DataFrame, confidence: float
) -> Iterator[list["_Group"]]:
    """For each grouping column that divides these cases, its groups in alphabetical order."""
    for column, of_all_cases in scored.groups.items():
        values = of_all_cases.reindex(cases.index)
        if 1 < values.nunique() <= limits.GROUPS:
            yield [_Group(f"{column}={value}", own, confidence) for value, own in cases.groupby(values)]


class _Group:
    """Some cases, counted by stratum. Their labelled ones are a random sample of their part of each stratum."""

    def __init__(self, name: str, cases: pd.DataFrame, confidence: float) -> None:
        self._name, self._confidence = name, confidence
        strata = [stratum for _, stratum in cases.groupby("stratum")]
        self._sizes = tuple(map(len, strata))
        self._skipped = tuple(int(stratum["skipped"].sum()) for stratum in strata)
        self._labelled = tuple(int(stratum["gold"].count()) for stratum in strata)
        self._gold, self._halfway = [], []
        for stratum in strata:
            is_halfway = stratum["gold"].notna() & stratum["or_else"].notna()
            self._gold.append(Counter(tally(stratum["gold"][~is_halfway])))
            self._halfway.append(Counter([*stratum["gold"][is_halfway], *stratum["or_else"][is_halfway]]))
        self._answers = Counter(tally(cases["answer"]))

    def rate(self, label: str) -> TrueRate:
        """Estimate the share of these cases that have this label."""
        counts = self._counts(label)
        interval = rate_interval(
            counts.sizes,
            counts.labelled,
            counts.positives,
            unknown=counts.unknown,
            confidence=self._confidence,
        )
        return TrueRate(
            label=label,
            group=self._name,
            estimate=tidy(self._estimate(label)) if any(self._labelled) else None,
            low=tidy(interval.low),
            high=tidy(interval.high),
            judge_share=self._judge_share(label),
            cases=sum(self._sizes),
            labelled=sum(self._labelled),
            positives=int(np.sum(counts.positives)),
            skipped=sum(self._skipped),
            halfway=sum(counts[label] for counts in self._halfway),
        )

    def _estimate(self, label: str) -> float:
        """A label's share. A rating halfway between two levels counts half for each, so this counts in halves."""
        halves = [
            2 * gold[label] + halfway[label] for gold, halfway in zip(self._gold, self._halfway, strict=True)
        ]
        return rate_estimate(Sample(np.multiply(self._sizes, 2), np.multiply(self._labelled, 2), halves))

    def minus(self, other: "_Group", label: str) -> RateDifference | None:
        """Estimate how much commoner a label is here than in another group. None if either has no labels."""
        if not any(self._labelled) or not any(other._labelled):
            return None
        interval = difference_interval(self._counts(label), other._counts(label), confidence=self._confidence)
        own, theirs = self._judge_share(label), other._judge_share(label)
        return RateDifference(
            label=label,
            group=self._name,
            minus=other._name,
            estimate=tidy(self._estimate(label) - other._estimate(label)),
            low=tidy(interval.low),
            high=tidy(interval.high),
            judge_difference=None if own is None or theirs is None else tidy(own - theirs),
        )

    def _judge_share(self, label: str) -> float | None:
        answered = self._answers.total()
        return tidy(self._answers[label] / answered) if answered else None

    def future_interval(self, label: str) -> tuple[float, float]:
        """The interval for a label's share in the source of these cases, if they are a random sample of it."""
        counts = self._counts(label)
        interval = future_rate_interval(
            counts.sizes,
            counts.labelled,
            counts.positives,
            unknown=counts.unknown,
            confidence=self._confidence,
        )
        return tidy(interval.low), tidy(interval.high)

    def _counts(self, label: str) -> Sample:
        """Count each stratum for one label. A mean rating halfway between it and the next level could be either."""
        halfway = [counts[label] for counts in self._halfway]
        return Sample(
            self._sizes,
            tuple(map(sub, self._labelled, halfway)),
            [gold[label] for gold in self._gold],
            tuple(map(add, self._skipped, halfway)),
        )
