"""The small measures that every part of the article is made of."""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from judgetrial.analysis.article.measures import Counts, Interval, Latency, Paired, Rate
from judgetrial.analysis.columns import Texts, ascending, tally
from judgetrial.common.answers import OPEN
from judgetrial.stats.bootstrap import bootstrap
from judgetrial.stats.intervals import Floats, by_family, design_effect, mcnemar, wilson


def tidy(number: float) -> float:
    """Round to twelve decimals: more than anyone reads, and fewer than those that differ between machines."""
    return round(float(number), 12) + 0.0


def tidy_interval(interval: tuple[float, float]) -> Interval:
    """Round both ends of an interval, as `tidy` does."""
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


def side_costs(cases: pd.DataFrame, side: str) -> "pd.Series[float]":
    """What the `first` or the `then` judge cost on each case. A failure whose cost is unknown adds nothing.

    One call that timed out would otherwise leave a whole cascade without a cost.
    """
    costs = cases[f"{side}_cost_usd"]
    return costs.mask(costs.isna() & cases[f"{side}_settled"] & ~cases[f"{side}_answered"], 0.0)


def rate(hits: ArrayLike, families: ArrayLike, among: ArrayLike | None = None) -> Rate:
    """The share of trials that are hits, with its intervals.

    `families` numbers each trial's family, as `family_code` does. `among` selects the trials that count.
    """
    outcomes, codes = np.asarray(hits, dtype=bool), np.asarray(families, dtype=np.intp)
    if among is not None:
        chosen = np.flatnonzero(np.asarray(among, dtype=bool))
        outcomes, codes = outcomes[chosen], codes[chosen]
    count, size = int(outcomes.sum()), len(outcomes)
    if not size:
        return Rate(0, 0, None, None)
    result = Rate(count, size, tidy(count / size), tidy_interval(wilson(count, size)))
    if np.bincount(codes).max() > 1:
        effect = design_effect(outcomes, codes)
        result.family_interval = tidy_interval(wilson(count / effect, size / effect))
    return result


def paired(left: ArrayLike, right: ArrayLike, *, ids: Texts, families: ArrayLike, seed: int) -> Paired | None:
    """Compare two yes/no outcomes of the same cases. None if there is no case.

    The bootstrap draws the families in the order of their first `ids`.
    """
    if not len(ids):
        return None
    order = ascending(ids)
    first, second = np.asarray(left, dtype=bool)[order], np.asarray(right, dtype=bool)[order]
    sums, sizes = by_family(second.astype(int) - first, pd.factorize(np.asarray(families)[order])[0])
    lost, gained = int((first & ~second).sum()), int((second & ~first).sum())
    return Paired(
        cases=len(order),
        both=int((first & second).sum()),
        left_only=lost,
        right_only=gained,
        neither=int((~first & ~second).sum()),
        difference=tidy((gained - lost) / len(order)),
        interval=tidy_interval(bootstrap([(sums, sizes, 1.0)], seed)),
        mcnemar_p=tidy(mcnemar(lost, gained)),
    )


def sureness(scores: pd.DataFrame) -> Floats:
    """How sure each answer is: P(yes)'s distance from a half, else the vendor's confidence, else its probability."""
    # Rounded, so that 0.3 and 0.7 tie.
    sure: Floats = np.abs(scores["p_yes"].to_numpy(float) - 0.5).round(12)
    for column in ("confidence", "probability"):
        sure = np.where(np.isnan(sure), scores[column], sure)
    return sure


def counts(statuses: Texts) -> Counts:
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
