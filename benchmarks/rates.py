"""Coverage and width of a 95% interval for a rate: judgetrial beside the real PPI++ and judgy.

uv venv .venv/rates && uv pip install --python .venv/rates ppi-python==0.2.3 judgy==0.1.0 pandas
PYTHONPATH=scripts .venv/rates/bin/python benchmarks/rates.py

judgetrial draws its own labels, and its coverage is summed over the possible results. The others get a
uniform sample, and their coverage is simulated. All read recorded scores; no model is called.
"""

import argparse
from bisect import bisect_left
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from judgy import estimate_success_rate
from ppi_py import ppi_mean_ci
from scipy.stats import hypergeom
from score_sets import SCORES

from judgetrial.stats.buehler import Stratum, order, upper_limits
from judgetrial.stats.rates import rate_interval
from judgetrial.stats.strata import allocate, cut_strata

# Draws for judgetrial's mean width, by number of labels. Widths vary less, and cost more, with more labels.
WIDTH_DRAWS = {50: 150, 100: 150, 200: 100, 400: 15}
PPI_DRAWS = 1000
JUDGY_DRAWS = 100
JUDGY_RESAMPLES = 400  # its default of 20,000 takes fifty times as long
NEGLIGIBLE = 1e-10


@dataclass(frozen=True)
class Pile:
    name: str
    scores: np.ndarray  # the judge's probability that each case is positive
    positive: np.ndarray

    def design(self, n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each stratum's size, its share of `n` labels and its true number of positives."""
        strata = cut_strata(self.scores)
        sizes = np.bincount(strata)
        labelled = allocate(sizes, np.bincount(strata, self.scores) / sizes, n)
        return sizes, np.array(labelled), np.bincount(strata, self.positive).astype(int)

    def with_rate(self, rate: float, random: np.random.Generator) -> "Pile":
        """This pile, with positives or negatives dropped at random until it has the given rate."""
        odds = rate / (1 - rate)
        positives, negatives = np.flatnonzero(self.positive), np.flatnonzero(~self.positive)
        kept_positives = random.permutation(positives)[: round(len(negatives) * odds)]
        kept_negatives = random.permutation(negatives)[: round(len(positives) / odds)]
        kept = np.concatenate([kept_positives, kept_negatives])
        return Pile(f"{self.name} at {rate:.1%}", self.scores[kept], self.positive[kept])

    def with_hidden(self, share: float, random: np.random.Generator) -> "Pile":
        """This pile, with a share of its positives scored like negatives."""
        hidden = random.permutation(np.flatnonzero(self.positive))[: round(share * self.positive.sum())]
        scores = self.scores.copy()
        scores[hidden] = random.choice(self.scores[~self.positive], len(hidden))
        return Pile(f"{self.name}, {share:.0%} hidden", scores, self.positive)


def real_piles(folder: Path) -> tuple[Pile, Pile, Pile]:
    """Misinformation among headlines, right answers of gpt-4o-mini on MMLU, and onto's rare label."""
    misinfo, mmlu, onto = (pd.read_csv(folder / f"{name}.csv") for name in ("misinfo", "mmlu", "onto"))
    flagged = misinfo["Yhat (GPT4o)"] == "misinfo"
    scores = np.where(flagged, misinfo["confidence"], 1 - misinfo["confidence"])
    right = mmlu["gpt-4o-mini_answer"] == mmlu["gold"]
    return (
        Pile("misinfo", scores, (misinfo["Y"] == "misinfo").to_numpy()),
        Pile("mmlu", mmlu["gpt-4o-mini_confidence"].to_numpy(), right.to_numpy()),
        Pile("onto", onto["proxy_score"].to_numpy(), (onto["label"] == 1).to_numpy()),
    )


def chance_of_low_upper_limit(sizes: np.ndarray, labelled: np.ndarray, truth: np.ndarray) -> float:
    """The chance that the upper limit falls below the truth. Negligible results count as misses."""
    chances = np.ones(())
    for size, drawn, positives in zip(sizes, labelled, truth, strict=True):
        chances = np.multiply.outer(chances, hypergeom.pmf(np.arange(drawn + 1), size, positives, drawn))
    results = np.argwhere(chances > NEGLIGIBLE)

    def strata(result: np.ndarray) -> list[Stratum]:
        return [Stratum(*map(int, row)) for row in zip(sizes, labelled, result, strict=True)]

    # The limit rises with the order, so the results that cover are all those from some point on.
    results = results[np.argsort(order(strata(results[0]), results.T))]
    first = bisect_left(results, truth.sum(), key=lambda result: upper_limits(strata(result), [0.025])[0])
    return 1 - chances[tuple(results[first:].T)].sum()


def exact_coverage(pile: Pile, n: int) -> float:
    sizes, labelled, truth = pile.design(n)
    return 1 - sum(chance_of_low_upper_limit(sizes, labelled, each) for each in (truth, sizes - truth))


def exact_width(pile: Pile, n: int, random: np.random.Generator) -> float:
    sizes, labelled, truth = pile.design(n)
    draws = (random.hypergeometric(truth, sizes - truth, labelled) for _ in range(WIDTH_DRAWS[n]))
    intervals = (rate_interval(sizes, labelled, positives) for positives in draws)
    return float(np.mean([interval.high - interval.low for interval in intervals]))


def ppi(labels: np.ndarray, scores: np.ndarray, other_scores: np.ndarray) -> tuple[float, float]:
    low, high = ppi_mean_ci(labels.astype(float), scores, other_scores, alpha=0.05)
    return low.item(), high.item()


def judgy(labels: np.ndarray, scores: np.ndarray, other_scores: np.ndarray) -> tuple[float, float]:
    try:
        _, low, high = estimate_success_rate(labels, scores >= 0.5, other_scores >= 0.5, JUDGY_RESAMPLES)
    except (ValueError, RuntimeError):  # it refuses a sample with one label, or a judge no better than chance
        return np.nan, np.nan
    return low, high


def simulate(method, draws: int, pile: Pile, n: int, random: np.random.Generator) -> dict[str, float]:
    """A peer's mean width and coverage over the samples for which it gave an interval, and their share."""
    limits = []
    for _ in range(draws):
        drawn = random.choice(len(pile.scores), n, replace=False)
        limits.append(method(pile.positive[drawn], pile.scores[drawn], np.delete(pile.scores, drawn)))
    low, high = np.array([pair for pair in limits if not np.isnan(pair[0])]).T
    rate = pile.positive.mean()
    return {
        f"{method.__name__} width": np.mean(high - low),
        f"{method.__name__} covers": np.mean((low <= rate) & (rate <= high)),
        f"{method.__name__} answers": len(low) / draws,
    }


def compare(pile: Pile, n: int, random: np.random.Generator) -> dict[str, object]:
    return {
        "pile": pile.name,
        "labels": n,
        "width": exact_width(pile, n, random),
        **simulate(ppi, PPI_DRAWS, pile, n, random),
        **simulate(judgy, JUDGY_DRAWS, pile, n, random),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scores", type=Path, default=SCORES)
    misinfo, mmlu, onto = real_piles(parser.parse_args().scores)
    random = np.random.default_rng(0)
    np.random.seed(0)  # judgy resamples from NumPy's global state
    hidden = onto.with_hidden(0.15, random)

    table = pd.DataFrame(
        compare(pile, n, random) for pile in (misinfo, mmlu, onto, hidden) for n in WIDTH_DRAWS
    )
    table["width / ppi"] = table["width"] / table["ppi width"]
    print(table.drop(columns="ppi answers").round(4).to_string(index=False), flush=True)

    rows = table[table["pile"] == misinfo.name]
    by_width = rows.sort_values("width")
    within_range = rows[rows["judgy width"] <= rows["width"].max()]
    for n, width in zip(within_range["labels"], within_range["judgy width"], strict=True):
        needed = np.exp(np.interp(np.log(width), np.log(by_width["width"]), np.log(by_width["labels"])))
        print(f"misinfo: judgy's width from {n} labels takes {needed:.0f} here, or {needed / n:.2f} as many")

    rare, tenth = onto.with_rate(0.001, random), misinfo.with_rate(0.1, random)
    piles = [rare, rare.with_hidden(1, random), onto, hidden, tenth, tenth.with_hidden(0.5, random)]
    piles += [misinfo, misinfo.with_rate(0.5, random), mmlu]
    coverage = {pile.name: {n: exact_coverage(pile, n) for n in WIDTH_DRAWS} for pile in piles}
    print("Coverage by number of labels", pd.DataFrame(coverage).T.round(4).to_string(), sep="\n")


if __name__ == "__main__":
    main()
