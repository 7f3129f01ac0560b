"""The thresholds that a study declares, against what it measured. What was not measured is not met."""

from collections.abc import Iterator

from judgetrial.analysis.article import DECISION, Article, Measure, Rate, RequirementResult
from judgetrial.analysis.measures import tidy
from judgetrial.study.schema import CASCADE, Requirement

Measured = tuple[str, str, str, float | None]
"""Judge, task, question and value."""


def requirements(declared: list[Requirement], article: Article) -> Iterator[RequirementResult]:
    for need in declared:
        measured: dict[Measure, Iterator[Measured]] = {
            "min_accuracy": _accuracies(need, article),
            "max_false_clears": _false_clears(need, article),
            "max_cost_usd": _costs(article),
        }
        for measure, values in measured.items():
            if (limit := getattr(need, measure)) is None:
                continue
            chosen = [row for row in values if row[0] == need.judge or (not need.judge and row[0] != CASCADE)]
            for judge, task, question, value in chosen or [(need.judge or "", "", need.question or "", None)]:
                met = value is not None and (value >= limit if measure == "min_accuracy" else value <= limit)
                yield RequirementResult(judge, task, question, measure, limit, value, met)


def _accuracies(need: Requirement, article: Article) -> Iterator[Measured]:
    for cell in article.cells:
        if not cell.group and need.question in (None, cell.question) and cell.accuracy_of_planned.of:
            yield cell.judge, cell.task, cell.question, cell.accuracy_of_planned.value
    if article.cascade and (live := article.cascade.live) and live.accuracy.of:
        yield (
            CASCADE,
            "",
            DECISION,
            tidy(live.accuracy.count / (live.accuracy.of + live.undecided + live.pending)),
        )


def _false_clears(need: Requirement, article: Article) -> Iterator[Measured]:
    """A defect that got no answer was not caught either."""
    overall = [] if need.question and need.judge != CASCADE else article.detection
    for row in overall:
        if row.source in ("judge", "cascade") and row.split != "dev" and not row.without_ambiguous:
            yield row.name, row.task, DECISION, _missed(row.detection, row.undecided_defects)
    for cell in [] if overall else article.cells:
        if not cell.group and need.question in (None, cell.question) and cell.recall:
            yield cell.judge, cell.task, cell.question, _missed(cell.recall, cell.unanswered_positives)


def _missed(caught: Rate, unanswered: int) -> float | None:
    return tidy(1 - caught.count / (caught.of + unanswered)) if caught.of + unanswered else None


def _costs(article: Article) -> Iterator[Measured]:
    yield from ((judge.name, "", "", judge.ledger.cost_usd) for judge in article.judges)
    if article.cascade and article.cascade.live:
        yield CASCADE, "", "", article.cascade.live.cost_usd
