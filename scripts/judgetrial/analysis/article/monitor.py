"""The series of a study that `follows` another, and its alarm."""

from typing import Literal

from msgspec import Struct

from judgetrial.analysis.article.measures import Interval, Rate

RiskName = Literal["error", "false_clear", "false_alarm"]
BoundSource = Literal["alarm", "policy", "implied", "margin"]


class Estimate(Struct):
    """A share among all of a period's cases, estimated from those that were checked."""

    value: float
    interval: Interval


class Period(Struct):
    """One study of a series."""

    study: str
    watched: bool
    """False for the first study, whose cases may have chosen the policy."""
    cases: int
    repeated: int
    """The cases that were left out, because the series had them already."""
    routes: dict[str, int]
    """The policy's routes. An audited case counts under the route that was checked."""
    pending: int
    """The cases that wait for a call."""
    unchecked: int
    """The sampled cases that either judge has yet to answer, or that the strong judge failed on."""
    defect_rate: Estimate | None
    """The share that fail a check or that the strong judge would call defects. Null without defect questions."""
    agreement: Rate
    """Of the cheap judge's own decisions that the strong judge checked, those that it confirmed."""
    risks: dict[RiskName, Rate]
    """How often each watched risk came true in the sample. Empty for the first study."""
    cost_usd: float | None
    """What this study paid for."""

    @property
    def escalated(self) -> float | None:
        """The share of cases that the policy left to the strong judge."""
        return self.routes.get("escalate", 0) / self.cases if self.cases else None


class Watch(Struct):
    """One bound that the alarm watches over the whole series, against the strong judge's answers."""

    risk: RiskName
    bound: float
    source: BoundSource
    """The study's `alarm`, the policy's stated risk, the larger of its two stated risks, or the `margin`."""
    alpha: float
    """Its share of the chance of a false alarm."""
    observed: Rate
    alarm: bool
    period: str | None
    """The study in which it sounded."""
    sample: int | None
    """The sampled case at which it sounded, counted from 1 over the series."""


class Monitor(Struct):
    """Whether the frozen policy has stopped holding, and the periods that show it, oldest first."""

    alarm: bool
    alpha: float
    """The most that the chance can be of ever sounding while every bound holds."""
    audit: float
    first: str
    then: str
    watches: list[Watch]
    periods: list[Period]
