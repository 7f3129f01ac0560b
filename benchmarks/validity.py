"""How often each stated bound fails, over seeded trials in which the truth is known.

The methods are exact, so in their worst cases the rate is delta itself and a measured rate scatters around
it. The run fails if any setting has more failures than a rate of delta gives once in a thousand runs.
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import expit
from scipy.stats import binom
from score_sets import SCORES, Pile, main_rows, misinfo, mmlu, onto

from judgetrial.common.records import Shape
from judgetrial.policies.scales import rounding_error
from judgetrial.policy import Policy
from judgetrial.stats.pile import next_step
from judgetrial.stats.thresholds import certify_accept, certify_clear, certify_flag, certify_labels

RISK = 0.05
THRESHOLD_DELTA = 0.05
PILE_DELTA = 0.1


@dataclass(frozen=True)
class Population:
    """Development families are drawn from it with replacement. The true risk is a share of its cases."""

    name: str
    route: str  # clear, flag, accept, or trust, for which the scores are labels
    drawn: int
    scores: np.ndarray
    wrong: np.ndarray | None = None  # for accept and trust
    sizes: np.ndarray | None = None  # of the families, which lie one after another
    outage: float = 0.0  # the share of development answers that fail; later ones do not
    arrives_as: str = ""  # how later scores are stored: "float32" or "rounded"


def populations(folder: Path | None) -> Iterator[Population]:
    if folder:
        for pile in mmlu(folder, "gpt-4o-mini", "gpt-4o"), misinfo(folder):
            yield Population(pile.name, "accept", 285, pile.confidence, pile.wrong)
            for form in "float32", "rounded":
                name = f"{pile.name}, later scores {form}"
                yield Population(name, "accept", 285, pile.confidence, pile.wrong, arrives_as=form)
        pile = mmlu(folder, "gpt-4o-mini", "gpt-4o")
        name = f"{pile.name}, half of the dev answers failed"
        yield Population(name, "accept", 285, pile.confidence, pile.wrong, outage=0.5)
        yield Population(f"{pile.name}, labels alone", "trust", 1000, pile.predicted, pile.wrong)
        pile = onto(folder)
        yes = np.where(pile.predicted, pile.confidence, 1 - pile.confidence)
        positive = pile.predicted != pile.wrong
        yield Population(pile.name, "clear", 150, yes[positive])
        yield Population(pile.name, "flag", 1000, yes[~positive])

    random = np.random.RandomState(0)
    cases = 40_000
    even = random.rand(cases)
    yield Population("No ties, the fewest cases that certify", "clear", 59, even)
    yield Population("Heavy ties", "clear", 300, np.round(random.beta(4, 2, cases), 1))
    yield Population("A tied group just over the risk", "flag", 300, np.where(even < 0.051, 0.9, 0.1))
    yield Population(
        "A fifth of answers failed", "flag", 300, np.where(random.rand(cases) < 0.2, np.nan, even)
    )
    yield Population("Useless judge", "accept", 300, even, random.rand(cases) < 0.5)
    yield Population("Errors among the most confident", "accept", 300, even, even > 0.94)
    yield Population("An outage of 60% that ends", "flag", 500, even, outage=0.6)
    fine = np.round(1 - even**3 / 2, 9)
    yield Population(
        "Later scores rounded", "accept", 300, fine, random.rand(cases) < 0.2, arrives_as="rounded"
    )
    tied = np.where(even < 0.1, 0.8, np.where(even < 0.11, 0.9, 0.1))
    yield Population("A tied group, later scores float32", "flag", 300, tied, arrives_as="float32")
    for count, error in [(2, 0.051), (2, 0.102), (4, 0.068), (20, 0.1)]:
        name = f"{count} labels alone, each wrong in {error:.1%}"
        yield Population(name, "trust", 2000, np.arange(cases) % count, np.arange(cases) < error * cases)

    fives = np.full(cases // 5, 5)
    shared = np.repeat(random.randn(len(fives)), fives)
    yield Population("Families of 5 copies", "clear", 200, expit(shared), sizes=fives)
    yield Population("Families of 5, correlated", "clear", 200, expit(shared + even), sizes=fives)
    for name, sizes in [
        ("Families of 4 or 5", random.randint(4, 6, cases)),
        ("Families of 1 or 10", np.where(random.rand(cases) < 0.2, 10, 1)),
        ("Families of geometric size", random.geometric(0.3, cases)),
    ]:
        scores = np.repeat(expit(random.randn(cases) - sizes), sizes)
        yield Population(f"{name}, errors in the largest", "clear", 1000, scores, sizes=sizes)


def threshold_trials(population: Population, trials: int) -> Iterator[tuple[bool, float]]:
    """Whether the true risk passed the stated bound, and that risk."""
    scores, wrong = population.scores, population.wrong
    sizes = np.ones(len(scores), dtype=int) if population.sizes is None else population.sizes
    ends = np.cumsum(sizes)
    later, rounding = later_scores(population)
    for seed in range(trials):
        random = np.random.RandomState(seed)
        chosen = random.randint(len(sizes), size=population.drawn)
        families = np.repeat(np.arange(len(chosen)), sizes[chosen])
        cases = (ends[chosen] - np.cumsum(sizes[chosen]))[families] + np.arange(len(families))
        drawn = np.where(random.rand(len(cases)) < population.outage, np.nan, scores[cases])
        levels = {"risk": RISK, "delta": THRESHOLD_DELTA}
        if population.route == "trust":
            labels = np.unique(scores).tolist()
            trusted, result = certify_labels(drawn, wrong[cases], families, labels=labels, **levels)
        elif population.route == "accept":
            result = certify_accept(drawn, wrong[cases], families, **levels)
        else:
            # At worst every score is worth taking, so that the threshold spends all the risk.
            certify = certify_clear if population.route == "clear" else certify_flag
            result = certify(drawn, families, useful=drawn, **levels)
        if result.threshold is None:
            yield False, 0.0
            continue
        if population.route == "trust":
            taken = np.isin(scores, trusted)
        elif population.route == "clear":
            taken = later + rounding <= result.threshold
        else:
            taken = later - rounding >= result.threshold
        risk = np.mean(taken if wrong is None else taken & wrong)
        yield risk > result.bound, risk


def later_scores(population: Population) -> tuple[np.ndarray, np.ndarray | float]:
    """The scores as a deployed policy gets them, and what it allows for their rounding.

    Rounded scores have three decimals, and are routed with `rounded=True`.
    """
    if population.arrives_as == "float32":
        return population.scores.astype(np.float32).astype(float), 0.0
    if population.arrives_as == "rounded":
        policy = Policy(2, "accept", "recorded", "", {"q": Shape("choice", ())}, "", decimals=9)
        rounded = population.scores.round(3)
        return rounded, np.array([rounding_error(policy, score) for score in rounded])
    return population.scores, 0.0


def piles(folder: Path | None) -> Iterator[tuple[Pile, float]]:
    if folder:
        yield from main_rows(folder)

    random = np.random.RandomState(0)
    cases = 2000
    falling = np.linspace(1, 0.5, cases)
    place = np.arange(cases)
    labels = random.randint(4, size=cases)
    calibrated = random.rand(cases) > falling
    failed = np.where(random.rand(cases) < 0.2, np.nan, falling)
    # The target of 0.9 allows 200 disagreements.
    for name, confidence, wrong in [
        ("Heavy ties", np.round(falling, 1), calibrated),
        ("A fifth of answers failed", failed, calibrated),
        ("Useless judge", np.full(cases, 0.9), random.rand(cases) < 0.5),
        ("Labels alone", np.ones(cases), np.random.RandomState(1).rand(cases) < labels / 10),
        ("Always wrong", falling, place >= 0),
        ("One label always wrong", falling, labels == 0),
        ("The label that errs changes midway", falling, labels == (place > 500)),
        ("E + 1 errors, the most confident", falling, place <= 200),
        ("1.2 E errors, the most confident", falling, place < 240),
        ("2 E errors, the most confident", falling, place < 400),
        ("E + 1 errors, scattered", falling, random.permutation(cases) <= 200),
        ("1.2 E errors, scattered", falling, random.permutation(cases) < 240),
    ]:
        yield Pile(name, confidence, labels, wrong), 0.9
    yield Pile("40 cases, E = 2", falling[:40], labels[:40], place[:40] % 3 == 0), 0.95


def pile_trials(pile: Pile, target: float, trials: int) -> Iterator[tuple[bool, float]]:
    """Whether the target was missed, and the share of cases sent to the strong judge."""
    # With every answer at hand, one replay ends where the rounds would.
    agrees = dict(enumerate((~pile.wrong).tolist()))
    for seed in range(trials):
        step = next_step(pile.confidence, pile.predicted, agrees, target, PILE_DELTA, seed)
        asked = step.audited + step.escalated
        yield pile.wrong.sum() - pile.wrong[asked].sum() > step.allowed, len(asked) / len(pile.wrong)


def report(cells: str, outcomes: Iterator[tuple[bool, float]], delta: float) -> bool:
    failures, measures = np.array(list(outcomes)).T
    valid = failures.sum() <= binom.ppf(0.999, len(failures), delta)
    print(
        f"| {cells} | {failures.mean():.3f}{'' if valid else ' TOO OFTEN'} | {measures.mean():.3f} |",
        flush=True,
    )
    return valid


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scores", type=Path, default=SCORES, help="the folder of score sets")
    parser.add_argument("--synthetic", action="store_true", help="leave out the real score sets")
    parser.add_argument("--only", choices=["thresholds", "pile"])
    parser.add_argument("--trials", type=int, default=4000)
    args = parser.parse_args()
    folder = None if args.synthetic else args.scores

    valid = []
    if args.only != "pile":
        print("\n| Thresholds | Route | Families | Failure rate | Mean true risk |\n|---|---|---|---|---|")
        for each in populations(folder):
            cells = f"{each.name} | {each.route} | {each.drawn}"
            valid.append(report(cells, threshold_trials(each, args.trials), THRESHOLD_DELTA))
    if args.only != "thresholds":
        print("\n| Pile | T | Failure rate | Strong calls |\n|---|---|---|---|")
        for pile, target in piles(folder):
            valid.append(
                report(f"{pile.name} | {target}", pile_trials(pile, target, args.trials), PILE_DELTA)
            )
    sys.exit(not all(valid))


if __name__ == "__main__":
    main()
