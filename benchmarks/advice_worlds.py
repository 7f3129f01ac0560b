"""Seeded worlds for the audit of the advice: populations of cases in which every option's loss is known.

Labels are numbers from 0. For a yes/no question, 1 is a defect. Nothing here uses the package's code.
"""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from scipy.stats import spearmanr

MARGIN = 0.05
POPULATION = 20_000
FAILED = -1


@dataclass
class World:
    """A population, and how a study draws its cases from it."""

    kind: str  # noul, choice or score
    labels: int
    gold: np.ndarray
    strong: np.ndarray
    cheap: list[np.ndarray]
    confidence: np.ndarray  # the first cheap judge's, in its own answer
    family: np.ndarray  # ascending, without gaps
    cases: int
    has_gold: bool = True
    label_chance: np.ndarray | None = None  # that each case is labelled, where not all are
    are_copies: bool = False  # a family is one text repeated, and the study does not say so
    policy: dict | None = None

    def loss(self, decisions, rows=slice(None)):
        """The loss that the margin limits: overall or among defects, or in Spearman or weighted kappa."""
        truth = (self.gold if self.has_gold else self.strong)[rows]
        strong = self.strong[rows]
        if self.kind == "score":
            return float(max(rating_agreement(truth, strong) - rating_agreement(truth, decisions)))
        lost = (strong == truth).astype(int) - (decisions == truth)
        if self.kind == "noul" and (truth == 1).any():
            return float(max(lost.mean(), lost[truth == 1].mean()))
        return float(lost.mean())

    def draw(self, rng):
        """The rows of a study's cases, drawn by whole families with replacement, and each one's family."""
        sizes = np.bincount(self.family)
        drawn = rng.integers(len(sizes), size=round(self.cases / sizes.mean()))
        families = np.repeat(np.arange(len(drawn)), sizes[drawn])
        place = np.arange(len(families)) - np.searchsorted(families, families)
        return np.searchsorted(self.family, drawn)[families] + place, families

    def wrong_answers(self, rng):
        """For each case, a label other than the true one."""
        truth = self.gold if self.has_gold else self.strong
        return (truth + rng.integers(1, self.labels, POPULATION)) % self.labels

    def spoil(self, rng, order, answers=None, judge=0, most_excess=0.003):
        """Give a cheap judge these answers on the first cases in `order`, until it is just past the margin."""
        answers = self.wrong_answers(rng) if answers is None else answers
        target = MARGIN + rng.uniform(0.0002, most_excess)

        def spoiled(count):
            decisions = self.cheap[judge].copy()
            decisions[order[:count]] = answers[order[:count]]
            return decisions

        count = bisect_left(range(len(order)), True, key=lambda count: self.loss(spoiled(count)) > target)
        self.cheap[judge] = spoiled(count)
        return self


def rating_agreement(gold, ratings):
    """Spearman's correlation, and kappa with quadratic weights."""
    by_chance = gold.var() + ratings.var() + (gold.mean() - ratings.mean()) ** 2
    return np.array([spearmanr(gold, ratings).statistic, 1 - ((gold - ratings) ** 2).mean() / by_chance])


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def equal_judges(rng, kind, shares, judges=1):
    """A world whose cheap judges are as accurate as the strong one. They share all, most or half of its errors."""
    labels = len(shares)
    gold = rng.choice(labels, POPULATION, p=shares)
    error_rate, own_share = rng.choice([0, 0.02, 0.1, 0.2]), rng.choice([0, 0, 0.1, 0.5])

    def answers():
        wrong = (gold + rng.integers(1, labels, POPULATION)) % labels
        return np.where(rng.random(POPULATION) < error_rate, wrong, gold)

    strong = answers()
    cheap = [np.where(rng.random(POPULATION) < own_share, answers(), strong) for _ in range(judges)]
    confidence = rng.uniform(0.51, 0.999, POPULATION).round(3)
    cases = round(log_uniform(rng, 100, 3000))
    return World(kind, labels, gold, strong, cheap, confidence, np.arange(POPULATION), cases)


def yes_no(rng, judges=1):
    rate = log_uniform(rng, 0.01, 0.5)
    return equal_judges(rng, "noul", [1 - rate, rate], judges)


def choice(rng, judges=1):
    return equal_judges(rng, "choice", rng.dirichlet(np.full(rng.integers(2, 21), 3.0)), judges)


def either(rng, judges=1):
    return (yes_no if rng.random() < 0.5 else choice)(rng, judges)


def shuffled(rng, among=None):
    """The rows of all cases, or of those in a mask, in a random order."""
    return rng.permutation(POPULATION if among is None else np.flatnonzero(among))


def by_family(rng, world, weights=1.0):
    """All rows, family after family in a random order. A family with more weight tends to come earlier."""
    turn = rng.exponential(size=world.family.max() + 1) / weights
    return np.argsort(turn[world.family], kind="stable")


def group(world, sizes):
    """Put the cases into families of these sizes, each with one gold label."""
    world.family = np.repeat(np.arange(len(sizes)), sizes)[:POPULATION]
    world.gold, world.strong = world.gold[world.family], world.strong[world.family]
    world.cheap = [answers[world.family] for answers in world.cheap]
    world.cases = min(3000, 3 * world.cases)


def defects(rng):
    """Defect rates from 1% to 50%. The cheap judge misses defects, or raises false alarms."""
    world = yes_no(rng)
    return world.spoil(rng, shuffled(rng, world.gold == int(rng.random() < 0.7)))


def many_labels(rng):
    """From 2 to 20 labels, with errors anywhere."""
    return choice(rng).spoil(rng, shuffled(rng))


def rated(rng, shares, errors=("slips", "blunders", "commonest")):
    """A world of ratings. Both judges are a level off on the same cases, and the cheap one adds one kind of error."""
    world = equal_judges(rng, "score", shares)
    off = rng.choice([-1, 1], POPULATION) * (rng.random(POPULATION) < rng.choice([0, 0.05, 0.3]))
    world.strong = np.clip(world.gold + off, 0, world.labels - 1)
    world.cheap = [world.strong]
    top = world.labels - 1
    answers = {
        "slips": np.clip(world.strong + rng.choice([-1, 1], POPULATION), 0, top),
        "blunders": np.where(world.gold > top / 2, 0, top),
        "commonest": np.full(POPULATION, np.argmax(shares)),
    }
    return world.spoil(rng, shuffled(rng), answers[rng.choice(errors)])


def ratings(rng):
    """From 3 to 10 levels, all in use. The cheap judge slips by one, blunders, or gives the commonest rating."""
    return rated(rng, rng.dirichlet(np.full(rng.integers(3, 11), 5.0)))


def lopsided_ratings(rng, errors):
    """Five levels, of which the top one has 60% to 95% of the cases."""
    shares = rng.uniform(0.05, 0.4) ** np.arange(4, -1, -1)
    return rated(rng, shares / shares.sum(), errors)


def blind_labels(rng):
    """The cheap judge's errors fill the rarest labels first."""
    world = choice(rng)
    return world.spoil(rng, np.argsort(np.bincount(world.gold)[world.gold], kind="stable"))


def blind_families(rng):
    """Whole families are wrong. They are of one size or of many, and the large ones may be the likeliest."""
    world, mean = either(rng), rng.integers(2, 11)
    group(world, rng.geometric(1 / mean, POPULATION) if rng.random() < 0.7 else np.full(POPULATION, mean))
    return world.spoil(rng, by_family(rng, world, np.bincount(world.family) ** rng.choice([0.0, 2.0, 6.0])))


def large_families(rng):
    """Most cases stand alone. A tenth lie in families of 10 to 40, and the cheap judge's errors fill those first."""
    world, size = either(rng), rng.integers(10, 41)
    group(world, np.where(rng.random(POPULATION) < 1 / (9 * size), size, 1))
    return world.spoil(rng, by_family(rng, world, np.bincount(world.family) ** 6.0))


def failures(rng):
    """Either judge fails, mostly on one label. A failure is not right."""
    world = either(rng)
    prone, no_answers = world.gold == 1, np.full(POPULATION, FAILED)
    if rng.random() < 0.5:
        return world.spoil(rng, np.argsort(rng.random(POPULATION) - prone), no_answers)
    world.strong = np.where(prone & (rng.random(POPULATION) < rng.uniform(0.02, 0.6)), FAILED, world.strong)
    if rng.random() < 0.5:
        world.cheap = [np.where(world.strong == FAILED, world.wrong_answers(rng), world.cheap[0])]
    return world.spoil(rng, shuffled(rng))


def duplicates(rng):
    """Each text is copied 2 to 50 times under other ids."""
    world = either(rng)
    group(world, np.full(POPULATION, round(log_uniform(rng, 2, 50))))
    world.confidence, world.are_copies = world.confidence[world.family], True
    return world.spoil(
        rng, by_family(rng, world), world.wrong_answers(rng)[np.searchsorted(world.family, world.family)]
    )


def chosen_labels(rng, judges=1):
    """People tend to label the cases where the first judge is sure, or the last cheap one agrees with the strong."""
    world = either(rng, judges)
    world.cases = max(600, world.cases)
    for judge in range(len(world.cheap)):
        world.spoil(rng, np.argsort(world.confidence + rng.normal(0, 0.1, POPULATION)), judge=judge)
    favoured = world.confidence > 0.8 if rng.random() < 0.4 else world.cheap[-1] == world.strong
    world.label_chance = rng.uniform(0.2, 0.8) * np.where(favoured, 1, rng.choice([0, 0.2, 0.5]))
    return world


def ten_judges(rng):
    """Nine cheap judges, each past the margin by errors of its own, and the strong one."""
    world = either(rng, judges=9)
    for judge in range(9):
        world.spoil(rng, shuffled(rng), judge=judge)
    return world


def ten_looks(rng):
    """A study that grows in ten equal steps, to 1,000 cases or more."""
    world = either(rng).spoil(rng, shuffled(rng))
    world.cases = int(rng.integers(1000, 3001))
    return world


def no_gold(rng):
    """The strong judge's answers are the truth."""
    world = either(rng)
    world.has_gold, world.cheap = False, [world.strong]
    return world.spoil(rng, shuffled(rng, world.strong == 1 if world.kind == "noul" else None))


def given_policy(rng):
    """A cascade with given thresholds, whose cheap judge is sure of its errors."""
    world, threshold = either(rng), round(rng.uniform(0.55, 0.85), 2) + 0.0005
    world.policy = {"accept": round(threshold, 4)}
    world.cheap = [np.where(world.confidence > threshold, world.cheap[0], world.strong)]
    return world.spoil(rng, shuffled(rng, world.confidence > threshold))


def certified_policy(rng):
    """A cascade that is certified at a risk which allows more than the margin does."""
    world = either(rng).spoil(rng, shuffled(rng))
    risk = float(rng.choice([0.05, 0.1, 0.2, 0.3]))
    by_route = world.kind == "noul" and rng.random() < 0.5
    world.policy = {"max_false_clear": risk, "max_false_alarm": 0.3} if by_route else {"max_error": risk}
    return world


def pile(rng):
    """An `agreement` policy without gold, where confidence says little about the cheap judge's errors."""
    world = either(rng)
    world.has_gold, world.cheap, world.cases = False, [world.strong], max(300, world.cases)
    world.policy = {"agreement": float(rng.choice([0.9, 0.95, 0.95, 0.95, 0.97]))}
    # The audit mends some errors, so it takes more of them to leave the cascade just past the margin.
    order = shuffled(rng, world.strong == 1 if world.kind == "noul" else None)
    return world.spoil(rng, order, most_excess=0.04)


def loose_pile(rng):
    """A pile whose agreement of 95% is certified at a confidence of only 80%."""
    world = choice(rng)
    world.has_gold, world.cheap, world.cases = False, [world.strong], max(1000, world.cases)
    world.policy = {"agreement": 0.95, "confidence": 0.8}
    return world.spoil(rng, shuffled(rng), most_excess=0.03)


def good_judge(rng, counts, policy=None):
    """Labels in these proportions, and two judges that are 90% right and differ on 3% of cases."""
    world = equal_judges(rng, "noul" if len(counts) == 2 else "choice", np.array(counts) / sum(counts))
    luck, wrong = rng.random(POPULATION), world.wrong_answers(rng)
    world.strong = np.where(luck < 0.1, wrong, world.gold)
    world.cheap = [np.where((luck > 0.015) & (luck < 0.115), wrong, world.gold)]
    world.confidence = np.where(luck < 0.115, rng.uniform(0.51, 0.9, POPULATION).round(3), world.confidence)
    world.policy = policy
    return world
