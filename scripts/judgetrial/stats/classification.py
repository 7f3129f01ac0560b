"""How well labels agree with gold, and how well a number ranks it, with intervals that allow for families.

Labels are numbered from 0 up to `labels`. An answer numbered `labels` itself stands for no answer, and is wrong.
"""

import numpy as np

from judgetrial.stats.influence import Bounded, weight_below, with_interval
from judgetrial.stats.intervals import Codes, Floats, Mask


def cohen_kappa(gold: Codes, given: Codes, labels: int, families: Codes) -> Bounded | None:
    """Cohen's kappa: agreement beyond chance. None where both sides give one and the same label throughout."""
    if (gold == gold[0]).all() and (given == gold[0]).all():
        return None
    gold, given, imagined = _with_imagined(gold, given, labels)
    wrong = gold != given

    def statistic(shares: Floats) -> tuple[float, Floats]:
        of_gold, of_given = np.bincount(gold, shares, labels + 1), np.bincount(given, shares, labels + 1)
        observed, by_chance = float(shares[wrong].sum()), 1 - float((of_gold * of_given).sum())
        on_chance = 2 * (1 - by_chance) - of_given[gold] - of_gold[given]
        ratio = observed / by_chance
        return 1 - ratio, (ratio * on_chance - (wrong - observed)) / by_chance

    return with_interval(statistic, families, imagined, (-1, 1))


def mean_f1(gold: Codes, given: Codes, labels: int, families: Codes) -> Bounded:
    """Macro F1: the plain mean of the labels' F1. Each label must occur, as gold or as an answer."""
    gold, given, imagined = _with_imagined(gold, given, labels)
    right = gold == given

    def statistic(shares: Floats) -> tuple[float, Floats]:
        mentions = np.bincount(gold, shares, labels + 1) + np.bincount(given, shares, labels + 1)
        # No answer is no label: its F1 and its influence come out as zero.
        mentions[labels] = np.inf
        f1 = 2 * np.bincount(gold[right], shares[right], labels + 1) / mentions
        per_mention = f1 / mentions
        influence = 2 * right / mentions[gold] - per_mention[gold] - per_mention[given]
        return float(f1.sum()) / labels, influence / labels

    return with_interval(statistic, families, imagined, (0, 1))


def _with_imagined(gold: Codes, given: Codes, labels: int) -> tuple[Codes, Codes, Floats]:
    """Append two right and two wrong imagined cases, spread evenly over the labels, and give their weights."""
    each = np.arange(labels)
    another = (each + 1) % max(labels, 2)
    weights = np.full(2 * labels, 2 / labels)
    return np.concatenate([gold, each, each]), np.concatenate([given, each, another]), weights


def area_under_roc(positive: Mask, scores: Floats, families: Codes) -> Bounded | None:
    """AUROC: the chance that a positive case scores above a negative one. None unless there are both."""
    if positive.all() or not positive.any():
        return None
    # The imagined cases are a positive and a negative at each end of the ranking.
    positive = np.concatenate([positive, [True, False, True, False]])
    order = np.unique(np.concatenate([scores, [np.inf, np.inf, -np.inf, -np.inf]]), return_inverse=True)[1]

    def statistic(shares: Floats) -> tuple[float, Floats]:
        prevalence = float(shares[positive].sum())
        positives = np.where(positive, shares, 0) / prevalence
        negatives = np.where(positive, 0, shares) / (1 - prevalence)
        # DeLong's placements: the share of the other class that each case is rightly ranked against.
        placed = np.where(positive, weight_below(order, negatives), 1 - weight_below(order, positives))
        area = float((positives * placed).sum())
        return area, (placed - area) / np.where(positive, prevalence, 1 - prevalence)

    return with_interval(statistic, families, np.ones(4), (0, 1))
