"""The small measures that the other parts share."""

from msgspec import Struct

Interval = tuple[float, float]


class Rate(Struct):
    """`interval` is Wilson's. `family_interval` allows for related cases; it is null where there are none."""

    count: int
    of: int
    value: float | None
    interval: Interval | None
    family_interval: Interval | None = None

    @property
    def best_interval(self) -> Interval | None:
        """The interval to rely on: the one that allows for related cases, where there are any."""
        return self.family_interval or self.interval


class Counts(Struct):
    """How many evaluations were planned, and how they stand."""

    planned: int
    answered: int
    failed: int
    pending: int
    failures: dict[str, int]
    """By status."""


class Latency(Struct):
    """How long calls took."""

    median_ms: float
    p95_ms: float


class Paired(Struct):
    """Right minus left, on the cases that both answered."""

    cases: int
    both: int
    left_only: int
    right_only: int
    neither: int
    difference: float
    interval: Interval
    """From a seeded bootstrap over families. It collapses to a point where the two never differ."""
    mcnemar_p: float
