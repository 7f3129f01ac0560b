"""Strata of a judge's scores, and how many labels to draw from each."""

import heapq
import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from judgetrial.stats.intervals import Floats

MOST_STRATA = 3
NO_SCORE = 0.5  # a failed answer says nothing either way


def probabilities(scores: ArrayLike) -> Floats:
    """Scores as an array of probabilities, in which a missing score (NaN) counts as one half."""
    array = np.asarray(scores, dtype=float)
    return np.where(np.isnan(array), NO_SCORE, array.clip(0, 1))


def cut_strata(scores: ArrayLike) -> NDArray[np.int64]:
    """Give each case its stratum, numbered from 0 for the lowest scores, without looking at any label.

    A score is the judge's probability that the case is positive, or NaN where its answer failed. Each cut
    is the one that most lowers the sum of N·√(p(1 − p)) over strata of size N and mean score p. Equal
    scores stay together, so there may be fewer than three strata. None is empty.
    """
    values, rank, counts = np.unique(probabilities(scores), return_inverse=True, return_counts=True)
    cases_below = np.concatenate([[0], np.cumsum(counts)])
    score_below = np.concatenate([[0], np.cumsum(counts * values)])

    def spread(start: NDArray[np.int64], stop: NDArray[np.int64]) -> Floats:
        cases, score = cases_below[stop] - cases_below[start], score_below[stop] - score_below[start]
        return np.asarray(np.sqrt(np.maximum(score * (cases - score), 0)), float)

    edges = np.array([0, len(values)])
    for _ in range(min(MOST_STRATA, len(values)) - 1):
        cuts = np.setdiff1d(np.arange(len(values)), edges)
        following = np.searchsorted(edges, cuts)
        start, stop = edges[following - 1], edges[following]
        gain = spread(start, stop) - spread(start, cuts) - spread(cuts, stop)
        edges = np.union1d(edges, cuts[gain.argmax()])
    return np.searchsorted(edges[1:], rank, side="right").astype(np.int64)


def allocate(sizes: ArrayLike, mean_scores: ArrayLike, n: int) -> list[int]:
    """Share `n` labels among strata: half by size, and half by size times the spread that scores predict.

    The half that goes by size protects against a judge that is confidently wrong. Every stratum gets one
    label before any gets two, and none gets more than it has cases.
    """
    cases = np.asarray(sizes, dtype=np.int64)
    if n >= cases.sum():
        return [int(size) for size in cases]
    labels = [0 for _ in cases]
    if n <= 0:
        return labels
    means = probabilities(mean_scores)
    spread = cases * np.sqrt(means * (1 - means) + 1 / n)
    shares = cases / cases.sum() + spread / spread.sum()

    # Huntington and Hill's apportionment: the next label goes where it lowers the variance most.
    queue = [(0.0, stratum) for stratum, size in enumerate(cases) if size > 0]
    for _ in range(n):
        _, stratum = heapq.heappop(queue)
        labels[stratum] += 1
        given = labels[stratum]
        if given < cases[stratum]:
            heapq.heappush(queue, (math.sqrt(given * (given + 1)) / shares[stratum], stratum))
    return labels
