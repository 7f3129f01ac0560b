"""Each judge's first pass against gold, and the contrasts between judges and between conditions."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from judgetrial.analysis.article import (
    CalibrationBin,
    Cell,
    Contrast,
    CoveragePoint,
    Probabilistic,
    Summary,
    SummaryContrast,
)
from judgetrial.analysis.measures import counts, grouped, mean, paired, rate, tidy, tidy_interval
from judgetrial.analysis.passes import Passes
from judgetrial.common.records import Kind
from judgetrial.scoring.scores import Score
from judgetrial.stats.bootstrap import bootstrap
from judgetrial.stats.intervals import by_cluster

BINS, COVERAGE_STEPS = 10, 20
# A column with more values than this names cases rather than groups; scores.csv can still be split by it.
MOST_GROUPS = 50

Key = tuple[str, str, str, str]
"""Task, question, condition and judge."""


def first_scores(passes: Passes) -> dict[Key, list[Score]]:
    first = (score for score in passes.results.each_score() if not score.variant and not score.repeat)
    found = grouped(first, lambda score: (score.task, score.question, score.condition, score.judge))
    order = (
        (task, question, condition, judge)
        for task, shapes in passes.manifest.shapes.items()
        for question in shapes
        for condition in passes.conditions(task)
        for judge in passes.study.judges
    )
    return {key: found[key] for key in order if key in found}


def cells(passes: Passes, scores: dict[Key, list[Score]]) -> Iterator[Cell]:
    cases = passes.manifest.case
    for (task, question, condition, judge), rows in scores.items():
        groups, sample = {"": rows}, cases[rows[0].case]
        for column in [*(["split"] if sample.split else []), *(c for c in sample.groups if c != "split")]:
            parts = grouped(rows, lambda row: cases[row.case].groups.get(column, row.split))  # noqa: B023
            if len(parts) <= MOST_GROUPS:
                groups |= {f"{column}={value}": parts[value] for value in sorted(parts)}
        for group, part in groups.items():
            yield _cell(
                (judge, task, question, condition, group),
                part,
                passes.manifest.shapes[task][question].type,
                passes.cluster,
            )


def _cell(
    names: tuple[str, str, str, str, str], rows: list[Score], kind: Kind, cluster: dict[str, str]
) -> Cell:
    labelled = [row for row in rows if row.gold is not None]
    scored = [row for row in labelled if row.correct is not None]
    accuracy = rate((row.correct, cluster[row.case]) for row in scored)
    cell = Cell(
        *names,
        counts(row.status for row in rows),
        accuracy,
        accuracy
        if len(scored) == len(labelled)
        else rate((row.correct, cluster[row.case]) for row in labelled),
        tidy(max(Counter(row.gold for row in labelled).values()) / len(labelled)) if labelled else None,
        dict(sorted(Counter(row.prediction for row in rows if row.prediction).items())),
        mean_level_error=mean(row.level_error for row in scored),
        probabilistic=_probabilistic(scored),
    )
    if kind == "noul" and scored:
        cell.unanswered_positives = sum(row.gold == "yes" and row.correct is None for row in labelled)
        cell.precision = rate((row.correct, cluster[row.case]) for row in scored if row.prediction == "yes")
        cell.recall = rate((row.correct, cluster[row.case]) for row in scored if row.gold == "yes")
        cell.false_alarms = rate((not row.correct, cluster[row.case]) for row in scored if row.gold == "no")
    return cell


def _sureness(row: Score) -> float | None:
    if row.p_yes is not None:
        return abs(row.p_yes - 0.5)
    return row.probability if row.confidence is None else row.confidence


def _probabilistic(scored: list[Score]) -> Probabilistic | None:
    ranked = sorted((-sure, row.case, row.correct) for row in scored if (sure := _sureness(row)) is not None)
    if not ranked:
        return None
    errors = [not correct for _, _, correct in ranked]
    coverage = []
    for step in range(1, COVERAGE_STEPS + 1):
        kept = -(-len(ranked) * step // COVERAGE_STEPS)
        coverage.append(
            CoveragePoint(step / COVERAGE_STEPS, kept, wrong := sum(errors[:kept]), tidy(wrong / kept))
        )
    rows = [row for row in scored if _sureness(row) is not None]

    def of_all(values: list[float | None]) -> float | None:
        # A table may give a probability only where the answer was right, and a mean of those would flatter.
        return None if None in values else mean(values)

    bins = []
    if of_all([row.probability for row in rows]) is not None:
        parts = grouped(rows, lambda row: min(BINS - 1, int(round((row.probability or 0) * BINS, 9))))
        bins = [
            CalibrationBin(
                len(part), mean(r.probability for r in part) or 0, mean(r.correct for r in part) or 0
            )
            for _, part in sorted(parts.items())
        ]
    error = (
        tidy(math.fsum(b.cases * abs(b.probability - b.accuracy) for b in bins) / len(rows)) if bins else None
    )
    return Probabilistic(
        of_all([r.brier for r in rows]), of_all([r.log_loss for r in rows]), error, bins, coverage
    )


def _outcomes(rows: list[Score]) -> dict[str, int]:
    return {row.case: row.correct for row in rows if row.correct is not None}


def contrasts(passes: Passes, scores: dict[Key, list[Score]]) -> Iterator[Contrast]:
    for (task, question), keys in grouped(scores, lambda key: key[:2]).items():
        right = {key: _outcomes(scores[key]) for key in keys}
        for one, other in combinations(keys, 2):
            judges = one[2] == other[2]
            if not judges and one[3] != other[3]:
                continue
            # Two judges pair by evaluation, and two conditions by case.
            suffix = f"__{one[2]}" if judges else ""
            shared = (case for case in right[one] if case in right[other])
            found = paired(
                ((c + suffix, right[one][c], right[other][c], passes.cluster[c]) for c in shared),
                passes.study.seed,
            )
            if found and judges:
                yield Contrast("judges", task, question, one[2], one[3], other[3], found)
            elif found:
                yield Contrast("conditions", task, question, one[3], one[2], other[2], found)


def summary(passes: Passes, scores: dict[Key, list[Score]]) -> Summary | None:
    """Tasks are the strata, weighted by their cells; a case's cells are resampled together."""
    judges, wanted = passes.study.baseline_judges, passes.study.summary_conditions
    strata: dict[str, list[tuple[str, list[int]]]] = {}
    weights: Counter[str] = Counter()
    conditions: dict[str, None] = {}
    for task, question, condition in dict.fromkeys(key[:3] for key in scores):
        right = [_outcomes(scores.get((task, question, condition, judge), [])) for judge in judges]
        shared = sorted(set.intersection(*map(set, right))) if right else []
        if shared and passes.headline(task) and (not wanted or condition in wanted):
            strata.setdefault(task, []).extend(
                (passes.cluster[c], [each[c] for each in right]) for c in shared
            )
            weights[task] += 1
            conditions[condition] = None
    if weights.total() < 2:
        return None
    share = {task: n / weights.total() for task, n in weights.items()}
    accuracy = [
        math.fsum(share[task] * sum(row[i] for _, row in rows) / len(rows) for task, rows in strata.items())
        for i in range(len(judges))
    ]
    differences = []
    for i, j in combinations(range(len(judges)), 2):
        parts = [
            (*by_cluster([row[j] - row[i] for _, row in rows], [cluster for cluster, _ in rows]), share[task])
            for task, rows in strata.items()
        ]
        interval = tidy_interval(bootstrap(parts, passes.study.seed))
        differences.append(SummaryContrast(judges[i], judges[j], tidy(accuracy[j] - accuracy[i]), interval))
    return Summary(
        weights.total(), list(conditions), dict(zip(judges, map(tidy, accuracy), strict=True)), differences
    )
