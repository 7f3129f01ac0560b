"""The thresholds that a study declares, against what it measured. What was not measured is not met."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from judgetrial.analysis.article import Article
from judgetrial.analysis.article.measures import Rate
from judgetrial.analysis.article.quality import RequirementResult
from judgetrial.analysis.measures import tidy
from judgetrial.analysis.metrics import METRICS, Answers, Estimate, from_rate
from judgetrial.common.errors import refuse, suggest
from judgetrial.common.records import DECISION
from judgetrial.settings.requirements import Requirement
from judgetrial.study.load import LoadedStudy
from judgetrial.study.schema import CASCADE

UNMEASURED = Estimate(None, None, None, 0)


class Measured(NamedTuple):
    """One value that a requirement is checked against."""

    judge: str
    task: str
    question: str
    estimate: Estimate


def check_metric_names(loaded: LoadedStudy) -> None:
    """Refuse a study that requires something of a metric that does not exist."""
    known = [f"{side}_{name}" for side in ("min", "max") for name in METRICS]
    problems = [
        f"require[{number}]: unknown key {key!r}. {suggest(key, [*Requirement.model_fields, *known])}"
        for number, need in enumerate(loaded.study.require)
        for key in need.metric_limits
        if key not in known
    ]
    refuse(f"{loaded.layout.shown(loaded.layout.study_file)} has mistakes:", problems)


def requirements(
    declared: list[Requirement], article: Article, answer_sets: Sequence[Answers]
) -> Iterator[RequirementResult]:
    """Check each of a study's `require` thresholds against every result that it applies to."""
    strict = [replace(answers, unanswered_are_wrong=True) for answers in answer_sets]
    # Labels that are no random sample measure nothing about the other cases.
    chosen = {task.name for task in article.tasks if task.labels_chosen}
    routed = {answers.key.question for answers in answer_sets if answers.key.judge == CASCADE}
    for need in declared:
        for key, limit in need.limits.items():
            results = [row for row in _measure(need, key, article, strict) if _is_about(need, row, routed)]
            for row in results or [Measured(need.judge or "", "", need.question or "", UNMEASURED)]:
                if row.task in chosen:
                    row = row._replace(estimate=UNMEASURED)
                yield _check(row, key, limit, of_interval=need.interval and key != "max_cost_usd")


def _is_about(need: Requirement, row: Measured, routed: set[str]) -> bool:
    """Whether a requirement applies to a result.

    One that names no judge applies to all, and to the cascade where that has the measure. `routed` holds
    the questions that the cascade answers.
    """
    if need.judge:
        return row.judge == need.judge
    return row.judge != CASCADE or (row.estimate.value is not None and need.question in (None, *routed))


def _check(row: Measured, key: str, limit: float, *, of_interval: bool) -> RequirementResult:
    """Compare a value, or the less favourable end of its interval, with the limit of a `min_` or `max_` key."""
    is_minimum, value = key.startswith("min_"), row.estimate.value
    if of_interval:
        value = row.estimate.low if is_minimum else row.estimate.high
    met = value is not None and (value >= limit if is_minimum else value <= limit)
    return RequirementResult(
        row.judge, row.task, row.question, key, limit, value, met, row.estimate.label, of_interval
    )


def _measure(need: Requirement, key: str, article: Article, strict: Sequence[Answers]) -> Iterator[Measured]:
    """The values that one key of a requirement may be about."""
    match key:
        case "min_accuracy":
            return _accuracies(need, article)
        case "max_false_clears":
            return _false_clears(need, article)
        case "max_cost_usd":
            return _costs(article)
        case _:
            return _metric(need, key.partition("_")[2], strict)


def _metric(need: Requirement, name: str, answer_sets: Sequence[Answers]) -> Iterator[Measured]:
    """A metric's values on each question that has it. A judge that has it on none is listed as not measured."""
    by_judge: dict[str, list[Measured]] = {}
    for answers in answer_sets:
        key = answers.key
        if need.judge in (None, key.judge) and (
            key.question == DECISION or need.question in (None, key.question)
        ):
            by_judge.setdefault(key.judge, []).extend(
                Measured(key.judge, key.task, key.question, estimate)
                for estimate in METRICS[name].measure(answers)
                if need.label is None or estimate.label in ("", need.label)
            )
    missing = UNMEASURED._replace(label=need.label or "")
    for judge, results in by_judge.items():
        yield from results or [Measured(judge, "", need.question or "", missing)]


def _accuracies(need: Requirement, article: Article) -> Iterator[Measured]:
    """Each judge's accuracy and the cascade's. A case that got no answer counts as wrong."""
    for cell in article.main_cells():
        if need.question in (None, cell.question) and cell.accuracy_of_planned.of:
            yield Measured(cell.judge, cell.task, cell.question, from_rate(cell.accuracy_of_planned))
    if article.cascade and (live := article.cascade.live) and live.accuracy.of:
        yield Measured(CASCADE, "", DECISION, _of_planned(live.accuracy, live.undecided + live.pending))


def _false_clears(need: Requirement, article: Article) -> Iterator[Measured]:
    """The share of defects that each judge and the cascade missed. One that got no answer was missed too."""
    # A judge is measured on a named question alone, and a cascade only ever on its whole decision.
    sources = ("cascade",) if need.question else ("judge", "cascade")
    for row in article.detection:
        if row.source in sources and row.split != "dev" and not row.without_ambiguous:
            yield Measured(row.name, row.task, DECISION, _missed(row.detection, row.undecided_defects))
    for cell in article.main_cells() if need.question or not article.detection else []:
        if need.question in (None, cell.question) and cell.recall:
            yield Measured(
                cell.judge, cell.task, cell.question, _missed(cell.recall, cell.unanswered_positives)
            )


def _of_planned(hits: Rate, unanswered: int) -> Estimate:
    """A rate over answered cases as a share of all cases, where the unanswered ones are misses."""
    planned = hits.of + unanswered
    if not planned:
        return UNMEASURED
    low, high = (tidy(end * hits.of / planned) for end in hits.best_interval or (0, 0))
    return Estimate(tidy(hits.count / planned), low, high, planned)


def _missed(caught: Rate, unanswered: int) -> Estimate:
    """The share of all cases that were not caught."""
    share = _of_planned(caught, unanswered)
    if share.value is None or share.low is None or share.high is None:
        return UNMEASURED
    return Estimate(tidy(1 - share.value), tidy(1 - share.high), tidy(1 - share.low), share.cases)


def _costs(article: Article) -> Iterator[Measured]:
    costs = {judge.name: judge.ledger.cost_usd for judge in article.judges}
    if article.cascade and article.cascade.live:
        costs[CASCADE] = article.cascade.live.cost_usd
    for judge, cost in costs.items():
        yield Measured(judge, "", "", Estimate(cost, None, None, 0))
