"""The thresholds that a study declares, against what it measured. What was not measured is not met."""

from collections.abc import Iterator
from typing import NamedTuple

from judgetrial.analysis.article import Article
from judgetrial.analysis.article.measures import Rate
from judgetrial.analysis.article.quality import Measure, RequirementResult
from judgetrial.analysis.measures import tidy
from judgetrial.common.records import DECISION
from judgetrial.study.schema import CASCADE, Requirement


class Measured(NamedTuple):
    """One value that a requirement is checked against. None where it could not be measured."""

    judge: str
    task: str
    question: str
    value: float | None


def requirements(declared: list[Requirement], article: Article) -> Iterator[RequirementResult]:
    """Check each of a study's `require` thresholds against every result that it applies to."""
    for need in declared:
        measured: dict[Measure, Iterator[Measured]] = {
            "min_accuracy": _accuracies(need, article),
            "max_false_clears": _false_clears(need, article),
            "max_cost_usd": _costs(article),
        }
        for measure, values in measured.items():
            if (limit := getattr(need, measure)) is None:
                continue
            chosen = [
                row for row in values if row.judge == need.judge or (not need.judge and row.judge != CASCADE)
            ]
            for judge, task, question, value in chosen or [
                Measured(need.judge or "", "", need.question or "", None)
            ]:
                met = value is not None and (value >= limit if measure == "min_accuracy" else value <= limit)
                yield RequirementResult(judge, task, question, measure, limit, value, met)


def _accuracies(need: Requirement, article: Article) -> Iterator[Measured]:
    for cell in article.cells:
        if not cell.group and need.question in (None, cell.question) and cell.accuracy_of_planned.of:
            yield Measured(cell.judge, cell.task, cell.question, cell.accuracy_of_planned.value)
    if article.cascade and (live := article.cascade.live) and live.accuracy.of:
        yield Measured(
            CASCADE,
            "",
            DECISION,
            tidy(live.accuracy.count / (live.accuracy.of + live.undecided + live.pending)),
        )


def _false_clears(need: Requirement, article: Article) -> Iterator[Measured]:
    """The share of defects that each judge and the cascade missed. One that got no answer was missed too."""
    overall = [] if need.question and need.judge != CASCADE else article.detection
    for row in overall:
        if row.source in ("judge", "cascade") and row.split != "dev" and not row.without_ambiguous:
            yield Measured(row.name, row.task, DECISION, _missed(row.detection, row.undecided_defects))
    for cell in [] if overall else article.cells:
        if not cell.group and need.question in (None, cell.question) and cell.recall:
            yield Measured(
                cell.judge, cell.task, cell.question, _missed(cell.recall, cell.unanswered_positives)
            )


def _missed(caught: Rate, unanswered: int) -> float | None:
    return tidy(1 - caught.count / (caught.of + unanswered)) if caught.of + unanswered else None


def _costs(article: Article) -> Iterator[Measured]:
    yield from (Measured(judge.name, "", "", judge.ledger.cost_usd) for judge in article.judges)
    if article.cascade and article.cascade.live:
        yield Measured(CASCADE, "", "", article.cascade.live.cost_usd)
