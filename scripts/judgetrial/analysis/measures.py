"""The small measures that every part of the article is made of."""

import math
from collections import Counter

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from judgetrial.analysis.article.measures import Counts, Interval, Latency, Paired, Rate
from judgetrial.common.answers import OPEN
from judgetrial.stats.bootstrap import bootstrap
from judgetrial.stats.intervals import by_cluster, design_effect, mcnemar, wilson


def tidy(number: float) -> float:
    """Round to twelve decimals: more than anyone reads, and fewer than those that differ between machines."""
    return round(float(number), 12) + 0.0


def tidy_interval(interval: tuple[float, float]) -> Interval:
    return tidy(interval[0]), tidy(interval[1])


def known(values: ArrayLike) -> list[float]:
    """The numbers among these that are not missing."""
    numbers = np.asarray(values, dtype=float)
    present: list[float] = numbers[~np.isnan(numbers)].tolist()
    return present


def mean(values: ArrayLike) -> float | None:
    """The mean of the values that are known. None if none is."""
    numbers = known(values)
    return tidy(math.fsum(numbers) / len(numbers)) if numbers else None


def mean_of_all(values: ArrayLike) -> float | None:
    """The mean, or None if any value is missing, since the mean of the others could mislead."""
    return None if np.isnan(np.asarray(values, dtype=float)).any() else mean(values)


def total_of_all(values: ArrayLike) -> float | None:
    """The sum, or None if any value is missing, since a part would pass for the whole."""
    numbers = np.asarray(values, dtype=float)
    return None if np.isnan(numbers).any() else tidy(math.fsum(numbers.tolist()))


def rate(hits: ArrayLike, families: ArrayLike, among: ArrayLike | None = None) -> Rate:
    """The share of trials that are hits, with its intervals. `among` selects the trials that count."""
    outcomes, groups = np.asarray(hits, dtype=bool), np.asarray(families)
    if among is not None:
        chosen = np.asarray(among, dtype=bool)
        outcomes, groups = outcomes[chosen], groups[chosen]
    count, size = int(outcomes.sum()), len(outcomes)
    if not size:
        return Rate(0, 0, None, None)
    result = Rate(count, size, tidy(count / size), tidy_interval(wilson(count, size)))
    if len(pd.unique(groups)) < size:
        effect = design_effect(outcomes, groups)
        result.family_interval = tidy_interval(wilson(count / effect, size / effect))
    return result


def paired(pairs: pd.DataFrame, seed: int) -> Paired | None:
    """Compare two yes/no outcomes of the same cases, from the columns `id`, `left`, `right` and `family_code`.

    The ids fix the order in which the bootstrap draws.
    """
    if pairs.empty:
        return None
    ordered = pairs.sort_values("id", kind="stable")
    left, right = ordered["left"].to_numpy(bool), ordered["right"].to_numpy(bool)
    sums, sizes = by_cluster(right.astype(int) - left, ordered["family_code"])
    lost, gained = int((left & ~right).sum()), int((right & ~left).sum())
    return Paired(
        cases=len(pairs),
        both=int((left & right).sum()),
        left_only=lost,
        right_only=gained,
        neither=int((~left & ~right).sum()),
        difference=tidy((gained - lost) / len(pairs)),
        interval=tidy_interval(bootstrap([(sums, sizes, 1.0)], seed)),
        mcnemar_p=tidy(mcnemar(lost, gained)),
    )


def sureness(scores: pd.DataFrame) -> "pd.Series[float]":
    """How sure each answer is: P(yes)'s distance from a half, else the vendor's confidence, else its probability."""
    # Rounded, so that 0.3 and 0.7 tie.
    from_half = (scores["p_yes"] - 0.5).abs().round(12)
    return from_half.fillna(scores["confidence"]).fillna(scores["probability"])


def tally(values: "pd.Series[str] | np.ndarray") -> dict[str, int]:
    """How often each text occurs, in alphabetical order. Missing and empty ones are left out."""
    seen = Counter(values.tolist())
    return {text: seen[text] for text in sorted(text for text in seen if text and isinstance(text, str))}


def counts(statuses: "pd.Series[str] | np.ndarray") -> Counts:
    """How many evaluations were answered, failed or still wait."""
    seen = tally(statuses)
    failures = {status: n for status, n in seen.items() if status != "ok" and status not in OPEN}
    pending = sum(seen.get(status, 0) for status in OPEN)
    return Counts(len(statuses), seen.get("ok", 0), sum(failures.values()), pending, failures)


def latency(milliseconds: ArrayLike) -> Latency | None:
    """The median and 95th percentile of the times that are known."""
    times = known(milliseconds)
    if not times:
        return None
    median, slow = np.quantile(times, [0.5, 0.95])
    return Latency(round(float(median), 3), round(float(slow), 3))


def directions(before: "pd.Series[str]", after: "pd.Series[str]") -> dict[str, int]:
    """How often each change occurs, such as `yes → no`."""
    return tally((before + " → " + after)[before != after])
