"""The metrics of score questions, where a near miss is better than a far one."""

from collections.abc import Iterator

import numpy as np

from judgetrial.analysis.metrics.base import Answers, Estimate, from_statistic, metric
from judgetrial.stats.intervals import Codes, Floats
from judgetrial.stats.ratings import mean_distance, quadratic_kappa, rank_correlation


@metric(en="Weighted kappa", ko="가중 카파")
def weighted_kappa(answers: Answers) -> Iterator[Estimate]:
    """Agreement with gold beyond chance, where a miss weighs the square of its distance."""
    if _has_ratings(answers):
        gold, given, families = _positions(answers)
        yield from_statistic(quadratic_kappa(gold, given, families), len(gold))


@metric(en="Spearman's correlation", ko="스피어만 상관계수")
def spearman(answers: Answers) -> Iterator[Estimate]:
    """How far the ratings put the cases in the same order as gold."""
    if _has_ratings(answers):
        gold, given, families = _positions(answers)
        yield from_statistic(rank_correlation(gold, given, families), len(gold))


@metric(en="Mean error, in levels", ko="평균 오차(등급)")
def mean_error(answers: Answers) -> Iterator[Estimate]:
    """By how many levels a rating misses gold, on average."""
    if _has_ratings(answers):
        gold, given, families = _positions(answers)
        yield from_statistic(mean_distance(gold, given, len(answers.shape.labels), families), len(gold))


def _has_ratings(answers: Answers) -> bool:
    return answers.shape.type == "score" and not answers.labelled.empty


def _positions(answers: Answers) -> tuple[Floats, Floats, Codes]:
    """Each labelled case's gold and answer as positions on the scale, and its family.

    Where a case without an answer counts as wrong, it takes the end of the scale that is farther from gold.
    """
    rows, shape = answers.labelled, answers.shape

    def positions(column: str) -> Floats:
        codes, ratings = rows[column].factorize()
        # A missing rating has the code -1, and so takes the last entry.
        placed: Floats = np.array([*map(shape.position, ratings), np.nan])[codes]
        return placed

    gold, given, top = positions("gold"), positions("prediction"), len(shape.labels) - 1
    farthest = np.where(gold > top / 2, 0, top)
    return gold, np.where(np.isnan(given), farthest, given), rows["family_code"].to_numpy()
