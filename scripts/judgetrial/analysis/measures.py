"""The small measures that every part of the article is made of."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

import numpy as np

from judgetrial.analysis.article import Counts, Interval, Latency, Paired, Rate
from judgetrial.common.answers import OPEN
from judgetrial.stats.bootstrap import bootstrap
from judgetrial.stats.intervals import by_cluster, design_effect, mcnemar, wilson

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


def tidy(number: float) -> float:
    """Twelve decimals: more than anyone reads, and fewer than those that differ between machines."""
    return round(float(number), 12) + 0.0


def tidy_interval(interval: tuple[float, float]) -> Interval:
    return tidy(interval[0]), tidy(interval[1])


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return tidy(math.fsum(known) / len(known)) if known else None


def grouped(things: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for thing in things:
        groups[key(thing)].append(thing)
    return dict(groups)


def rate(trials: Iterable[tuple[object, str]]) -> Rate:
    """From each trial's outcome and its case's cluster."""
    listed = list(trials)
    if not listed:
        return Rate(0, 0, None, None)
    hits, clusters = [bool(hit) for hit, _ in listed], [cluster for _, cluster in listed]
    count, size = sum(hits), len(hits)
    found = Rate(count, size, tidy(count / size), tidy_interval(wilson(count, size)))
    if len(set(clusters)) < size:
        effect = design_effect(hits, clusters)
        found.family_interval = tidy_interval(wilson(count / effect, size / effect))
    return found


def paired(pairs: Iterable[tuple[str, object, object, str]], seed: int) -> Paired | None:
    """From each pair's id, left and right outcome, and cluster. Ids fix the order in which the bootstrap draws."""
    listed = sorted((key, bool(left), bool(right), cluster) for key, left, right, cluster in pairs)
    if not listed:
        return None
    table = Counter((left, right) for _, left, right, _ in listed)
    sums, sizes = by_cluster([right - left for _, left, right, _ in listed], [pair[3] for pair in listed])
    lost, gained = table[True, False], table[False, True]
    return Paired(
        *(len(listed), table[True, True], lost, gained, table[False, False]),
        tidy((gained - lost) / len(listed)),
        tidy_interval(bootstrap([(sums, sizes, 1.0)], seed)),
        tidy(mcnemar(lost, gained)),
    )


def counts(statuses: Iterable[str]) -> Counts:
    seen = Counter(statuses)
    failures = {status: n for status, n in sorted(seen.items()) if status != "ok" and status not in OPEN}
    return Counts(
        seen.total(), seen["ok"], sum(failures.values()), sum(seen[status] for status in OPEN), failures
    )


def latency(milliseconds: Iterable[float | None]) -> Latency | None:
    known = [ms for ms in milliseconds if ms is not None]
    return Latency(*(round(float(ms), 3) for ms in np.quantile(known, [0.5, 0.95]))) if known else None


def directions(changes: Iterable[tuple[str | None, str | None]]) -> dict[str, int]:
    return dict(
        sorted(Counter(f"{before} → {after}" for before, after in changes if before != after).items())
    )
