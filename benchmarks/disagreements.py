"""Comparing two judges from labels on their disagreements: labels saved, and how often the verdict errs.

python benchmarks/disagreements.py

It reads recorded answers and simulated ones; no model is called.
"""

import argparse
from collections.abc import Iterator
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from score_sets import SCORES

from judgetrial.analysis.advice import rule
from judgetrial.analysis.advice.losses import loss_evidence
from judgetrial.analysis.advice.sample import NOT_IN_DRAW, Sample
from judgetrial.analysis.advice.trial import Option, Trial
from judgetrial.common.records import Shape
from judgetrial.stats.difference import Tally, disagreement_interval
from judgetrial.stats.intervals import tango

WEAKEST_FIRST = ["gpt-4o-mini", "llama3.1-70b", "llama3.1-405b", "gpt-4o"]
LABELS = 100
MARGIN = 0.05
LOOKS = (25, 50, 100, 200, 400, 800)


@cache
def interval(method: str, tally: Tally, frame: int, cases: int) -> tuple[float, float]:
    """The loss's interval from labels drawn out of `frame` cases: by Tango's method alone, or by ours."""
    if method == "tango":
        return tango(tally.lost, tally.gained, sum(tally))
    return disagreement_interval(tally, frame, cases)


def measure(method: str, frame: np.ndarray, cases: int, labels: int, runs: int) -> tuple[float, float]:
    """The mean width and the coverage of an interval, over random draws from these cases' losses."""
    counts = [int((frame == loss).sum()) for loss in (1, -1, 0)]
    draws = np.random.default_rng(0).multivariate_hypergeometric(counts, labels, runs).tolist()
    low, high = np.array([interval(method, Tally(*draw), len(frame), cases) for draw in draws]).T
    truth = frame.sum() / cases
    return float((high - low).mean()), float(((low <= truth) & (truth <= high)).mean())


def uniform_labels(method: str, losses: np.ndarray, width: float, runs: int) -> tuple[int, float]:
    """The fewest uniform labels that give this mean width, and their coverage."""
    few, enough = LABELS, len(losses)
    while enough - few > 1:
        middle = (few + enough) // 2
        is_narrow = measure(method, losses, len(losses), middle, 100)[0] <= width
        few, enough = (few, middle) if is_narrow else (middle, enough)
    return enough, measure(method, losses, len(losses), enough, runs)[1]


def savings(folder: Path, runs: int) -> Iterator[dict[str, object]]:
    """For each pair of judges on mmlu, the uniform labels that match 100 labels on the disagreements."""
    table = pd.read_csv(folder / "mmlu.csv", keep_default_na=False)
    for cheap, strong in combinations(WEAKEST_FIRST, 2):
        first, then = table[f"{cheap}_answer"], table[f"{strong}_answer"]
        losses = ((then == table["gold"]).astype(int) - (first == table["gold"])).to_numpy()
        differ = (first != then).to_numpy()
        width, coverage = measure("finite", losses[differ], len(losses), LABELS, runs)
        row = {"pair": f"{cheap}, {strong}", "differ": differ.mean(), "width": width, "coverage": coverage}
        for method in ("tango", "finite"):
            labels, covered = uniform_labels(method, losses, width, runs)
            row |= {f"uniform, {method}": labels, f"its coverage, {method}": covered}
        yield row


def world(random: np.random.Generator, cases: int, differ: float, among_defects: bool) -> list[np.ndarray]:
    """Gold, and a reference's and a cheap judge's answers. The loss is the margin, overall or among the defects."""
    defect = random.random(cases) < 0.3
    edge = np.where(defect, MARGIN, 0.0 if among_defects else MARGIN)
    chance = random.random(cases)
    cheap_errs = chance < (differ + edge) / 2
    reference_errs = ~cheap_errs & (chance < differ)
    flags = defect, defect ^ reference_errs, defect ^ cheap_errs
    return [np.where(each, "yes", "no").astype(object) for each in flags]


def ever_passes(random: np.random.Generator, goal: str, cases: int, differ: float, label: str | None) -> bool:
    """Whether any of several looks at a growing draw shows a loss that is at the margin to be within it."""
    gold, reference, cheap = world(random, cases, differ, among_defects=label is not None)
    if goal == "comparison":
        strata = np.where(reference != cheap, 0, NOT_IN_DRAW)
        order = np.argsort(np.where(strata == 0, random.random(cases), np.inf))[: (strata == 0).sum()]
    else:
        strata = (cheap == "yes").astype(np.intp)
        # The cases that the cheap judge flags are drawn twice as often.
        order = np.argsort(random.random(cases) / (1 + strata))
    option = Option("cheap", cheap)
    for labels in LOOKS:
        labelled = np.isin(np.arange(cases), order[:labels])
        trial = Trial(
            basis="disagreements" if goal == "comparison" else "strata",
            shape=Shape("noul", ("no", "yes")),
            truth=np.where(labelled, gold, reference),
            families=np.arange(cases),
            reference=Option("strong", reference),
            options=[option],
            sample=Sample(strata, labelled, skipped=np.zeros(cases, dtype=bool)),
        )
        if loss_evidence(trial, option, label).bound(rule.ALPHA) <= MARGIN:
            return True
    return False


def wrong_advice(runs: int) -> Iterator[dict[str, object]]:
    """How often a loss at the margin passes, by kind of draw, size of pile and share of disagreements."""
    random = np.random.default_rng(0)
    for goal in ("comparison", "rate"):
        for cases, differ in ((300, 0.06), (2000, 0.08), (2000, 0.3)):
            row: dict[str, object] = {"draw": goal, "cases": cases, "differ": differ}
            for name, label in (("overall", None), ("among defects", "yes")):
                row[name] = np.mean([ever_passes(random, goal, cases, differ, label) for _ in range(runs)])
            yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scores", type=Path, default=SCORES)
    parser.add_argument("--draws", type=int, default=4000)
    parser.add_argument("--worlds", type=int, default=300)
    arguments = parser.parse_args()
    for rows in (savings(arguments.scores, arguments.draws), wrong_advice(arguments.worlds)):
        print(pd.DataFrame(rows).round(3).to_string(index=False), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
