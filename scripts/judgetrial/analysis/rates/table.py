"""The table of `rates.csv`."""

from collections.abc import Iterator

import pandas as pd
from msgspec.structs import asdict

from judgetrial.analysis.article import Article
from judgetrial.analysis.article.rates import QuestionRates
from judgetrial.common.frames import to_frame
from judgetrial.common.records import Record


class RateRow(Record, kw_only=True):
    """A row of `rates.csv`. docs/results.md explains the columns."""

    question: str
    label: str
    group: str
    estimate: float | None
    low: float
    high: float
    kind: str
    judge: str | None
    judge_share: float | None
    cases: int | None = None
    labelled: int | None = None
    positives: int | None = None
    skipped: int | None = None
    sampling: str
    confidence: float
    future_low: float | None = None
    future_high: float | None = None
    task: str
    halfway: int | None = None


def rates_frame(article: Article) -> pd.DataFrame:
    """A row for each true rate, and for each difference between two groups."""
    return to_frame(RateRow, (row for question in article.rates for row in _rows(question)))


def _rows(question: QuestionRates) -> Iterator[RateRow]:
    shared = {
        name: getattr(question, name) for name in ("task", "question", "judge", "sampling", "confidence")
    }
    for rate in question.rates:
        yield RateRow(kind="share", **asdict(rate), **shared)
    for difference in question.differences:
        yield RateRow(
            kind="difference",
            label=difference.label,
            group=f"{difference.group} minus {difference.minus}",
            estimate=difference.estimate,
            low=difference.low,
            high=difference.high,
            judge_share=difference.judge_difference,
            **shared,
        )
