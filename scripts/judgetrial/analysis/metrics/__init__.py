"""The metrics of `metrics.csv`. A new one is one function under `@metric`, in a module that is listed here."""

from collections.abc import Iterable, Iterator
from importlib import import_module

import pandas as pd

from judgetrial.analysis.article import Article
from judgetrial.analysis.article.quality import MetricRow
from judgetrial.analysis.metrics.base import METRICS, Answers, Estimate, from_rate, metric
from judgetrial.common.frames import to_frame

__all__ = [
    "METRICS",
    "Answers",
    "Estimate",
    "from_rate",
    "metric",
    "metric_rows",
    "metric_titles",
    "metrics_frame",
]

# Importing a module lists its metrics. Tables show them in this order.
MODULES = ("labels", "ratings", "ranking", "pairs", "raters", "confusion")
for _module in MODULES:
    import_module(f"{__name__}.{_module}")


def metric_rows(answer_sets: Iterable[Answers]) -> Iterator[MetricRow]:
    """Every metric of each set of answers, where it can be measured."""
    for answers in answer_sets:
        for name, (measure, _) in METRICS.items():
            for estimate in measure(answers):
                if estimate.value is not None:
                    yield MetricRow(**answers.key._asdict(), metric=name, **estimate._asdict())


def metric_titles(language: str) -> dict[str, str]:
    """Each metric's title in a language, or else in English."""
    return {name: titles.get(language, titles["en"]) for name, (_, titles) in METRICS.items()}


def metrics_frame(article: Article) -> pd.DataFrame:
    """The table of `metrics.csv`."""
    return to_frame(MetricRow, article.metrics)
