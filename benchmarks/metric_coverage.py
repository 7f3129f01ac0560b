"""Measures how often the metrics' 95% intervals hold the true value, in simulated studies.

Run it as `python benchmarks/metric_coverage.py [TRIALS]`.
"""

import itertools
import sys

import numpy as np

from judgetrial.stats.classification import area_under_roc, cohen_kappa, mean_f1
from judgetrial.stats.ratings import mean_distance, quadratic_kappa, rank_correlation

LABEL_SHARES = {"balanced": [0.5, 0.5], "5% yes": [0.95, 0.05], "5 levels": [0.05, 0.15, 0.3, 0.3, 0.2]}
ERROR_RATES = (0.03, 0.3)
# How many families, and how many cases in each.
SIZES = ((30, 1), (300, 1), (15, 8), (100, 5))


def measure(random, shares, error_rate, count, size):
    """Draw one study, in which relatives often share their label and their luck, and measure it."""
    families, labels = np.repeat(np.arange(count), size), len(shares)
    inherits = random.random(len(families)) < 0.7

    def related(draw):
        return np.where(inherits, draw(count)[families], draw(len(families)))

    gold = related(lambda n: random.choice(labels, n, p=shares))
    mistaken = (gold + related(lambda n: random.integers(1, labels, n))) % labels
    given = np.where(related(random.random) < error_rate, mistaken, gold)
    if len(np.union1d(gold, given)) < labels:
        return {}
    results = {
        "kappa": cohen_kappa(gold, given, labels, families),
        "macro_f1": mean_f1(gold, given, labels, families),
    }
    if labels == 2:
        results["auroc"] = area_under_roc(gold == 1, given + related(random.random) * 1.5, families)
    else:
        gold, given = gold.astype(float), given.astype(float)
        results["weighted_kappa"] = quadratic_kappa(gold, given, families)
        results["spearman"] = rank_correlation(gold, given, families)
        results["mean_error"] = mean_distance(gold, given, labels, families)
    return results


def main(trials):
    """Print each metric's mean and lowest coverage over all the kinds of study."""
    random, coverage = np.random.default_rng(0), {}
    for (name, shares), error_rate in itertools.product(LABEL_SHARES.items(), ERROR_RATES):
        truth = measure(random, shares, error_rate, 300_000, 1)
        for count, size in SIZES:
            studies = [measure(random, shares, error_rate, count, size) for _ in range(trials)]
            for metric, true in truth.items():
                results = [study[metric] for study in studies if study.get(metric)]
                held = np.mean([result.low <= true.value <= result.high for result in results])
                world = f"{name}, {error_rate:.0%} wrong, {count} families of {size}"
                coverage.setdefault(metric, {})[world] = held
    for metric, by_world in coverage.items():
        worst = min(by_world, key=by_world.get)
        print(f"{metric}: mean {np.mean([*by_world.values()]):.1%}, lowest {by_world[worst]:.1%} ({worst})")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
