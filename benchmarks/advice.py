"""How often the verdict recommends an option that truly loses more than the margin, and how often a good one.

docs/advice-audit.md has the method and the figures. The run fails if a row misses its limit by more than
chance would once in a thousand runs.
"""

import argparse
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import advice_worlds as worlds
import numpy as np
from advice_trials import by_rule, by_run, pile_by_rule
from scipy.stats import binom, binomtest

MOST_HARMFUL = 0.05
MOST_HARMFUL_OF_TEN = 0.025
FEWEST_USEFUL = 0.8
# On arrays, making a world takes longer than a trial, so several trials share one.
TRIALS_PER_WORLD = 10


@dataclass(frozen=True)
class Family:
    """A kind of world, with its number of trials as whole studies and on arrays."""

    name: str
    make: Callable
    runs: int
    array_trials: int = 0
    limit: float = MOST_HARMFUL
    looks: int = 1
    run: Callable = by_run
    on_arrays: Callable = by_rule


FAMILIES = [
    Family("defects", worlds.defects, 25, 500),
    Family("many labels", worlds.many_labels, 20, 500),
    Family("ratings", worlds.ratings, 10, 150),
    Family(
        "lopsided ratings, slips", partial(worlds.lopsided_ratings, errors=["slips", "commonest"]), 8, 100
    ),
    Family("lopsided ratings, blunders", partial(worlds.lopsided_ratings, errors=["blunders"]), 8, 100),
    Family("blind labels", worlds.blind_labels, 15, 300),
    Family("blind families", worlds.blind_families, 15, 500),
    Family("large families", worlds.large_families, 10, 500),
    Family("failures", worlds.failures, 30),
    Family("duplicates", worlds.duplicates, 30),
    Family("chosen labels", worlds.chosen_labels, 25),
    Family("chosen labels, three judges", partial(worlds.chosen_labels, judges=2), 25),
    Family("ten judges", worlds.ten_judges, 5, 300, MOST_HARMFUL_OF_TEN),
    Family("ten looks", worlds.ten_looks, 1, 300, MOST_HARMFUL_OF_TEN, looks=10),
    Family("no gold", worlds.no_gold, 15, 500),
    Family("given policy", worlds.given_policy, 15, 300),
    Family("certified policy", worlds.certified_policy, 28),
    Family("recorded pile", worlds.pile, 10),
    Family("live pile", worlds.pile, 4, 400, run=partial(by_run, live=True), on_arrays=pile_by_rule),
    Family(
        "live pile at 80%", worlds.loose_pile, 2, 300, run=partial(by_run, live=True), on_arrays=pile_by_rule
    ),
]

# The cases of each label among 1,000, and the cascade's policy.
GOOD_JUDGES = {
    "500 defects": ([500, 500], None),
    "250 defects": ([750, 250], None),
    "3 labels": ([500, 250, 250], None),
    "4 labels": ([250, 250, 250, 250], None),
    "250 defects, cascade": ([750, 250], {"accept": 0.8005}),
    "4 labels, cascade": ([250, 250, 250, 250], {"accept": 0.8005}),
}
GOOD_RUNS, GOOD_ARRAY_TRIALS = 3, 300


def seeded(seed, name, number):
    """A generator for one world, so that it is the same whichever others are run."""
    return np.random.default_rng([seed, zlib.crc32(name.encode()), number])


def trials(name, make, count, per_world, seed):
    """Yield a world and its generator for each trial."""
    for number in range(count):
        if number % per_world == 0:
            rng = seeded(seed, name, number)
            world = make(rng)
        yield world, rng


def is_harmful(family, advise, world, rng):
    """Whether one study, at any of its looks, recommends an option that loses more than the margin."""
    rows, families = world.draw(rng)
    for look in range(1, family.looks + 1):
        seen = len(rows) * look // family.looks
        advice = advise(world, rows[:seen], families[:seen], rng)
        if advice and advice.true_loss > worlds.MARGIN:
            return True
    return False


def is_useful(counts, advise, world, rng):
    """Whether the cheap judge alone is recommended, from exactly so many cases of each label."""
    by_label = [rng.choice(np.flatnonzero(world.gold == label), count) for label, count in enumerate(counts)]
    rows = rng.permutation(np.concatenate(by_label))
    advice = advise(world, rows, np.arange(len(rows)), rng)
    return bool(advice) and advice.option == "cheap0"


def print_row(name, level, outcomes, limit, is_floor=False):
    """Print a share with its exact 95% interval, and return whether it keeps to its limit."""
    hits, count = sum(outcomes), len(outcomes)
    chance = binom.cdf(hits, count, limit) if is_floor else binom.sf(hits - 1, count, limit)
    low, high = binomtest(hits, count).proportion_ci()
    is_past = hits / count < limit if is_floor else hits / count > limit
    if chance < 0.001:
        standing = "FAILS"
    elif is_past:
        standing = "past it, perhaps by chance"
    else:
        standing = "ok"
    share = f"{hits / count:.1%} ({low:.1%} to {high:.1%})"
    print(f"| {name} | {level} | {hits} of {count} | {share} | {limit:.1%} | {standing} |", flush=True)
    return standing != "FAILS"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=float, default=1, help="scales the trials through run()")
    parser.add_argument("--arrays", type=float, default=1, help="scales the trials on arrays")
    parser.add_argument("--only", nargs="+", default=[""], help="the rows whose names hold one of these")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    kept = []

    def measure(name, make, outcome, levels, limit, is_floor=False):
        """Print a row for each level, from its name, its way to advise and its number of trials."""
        for level, (advise, planned) in levels.items():
            scale, per_world = (options.runs, 1) if level == "run" else (options.arrays, TRIALS_PER_WORLD)
            count = round(scale * planned)
            if count and any(part in name for part in options.only):
                drawn = trials(f"{name} {level}", make, count, per_world, options.seed)
                outcomes = [outcome(advise, world, rng) for world, rng in drawn]
                kept.append(print_row(name, level, outcomes, limit, is_floor))

    print("| Worlds | Through | Trials | Share (95% interval) | Limit | |\n|---|---|---|---|---|---|")
    for family in FAMILIES:
        levels = {"run": (family.run, family.runs), "arrays": (family.on_arrays, family.array_trials)}
        measure(family.name, family.make, partial(is_harmful, family), levels, family.limit)
    for name, (counts, policy) in GOOD_JUDGES.items():
        make = partial(worlds.good_judge, counts=counts, policy=policy)
        levels = {"run": (by_run, GOOD_RUNS), "arrays": (by_rule, GOOD_ARRAY_TRIALS)}
        measure(f"good judge, {name}", make, partial(is_useful, counts), levels, FEWEST_USEFUL, is_floor=True)
    return 0 if all(kept) else 1


if __name__ == "__main__":
    sys.exit(main())
