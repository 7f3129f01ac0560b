"""The true share of each label among a study's cases."""

from typing import Literal

from msgspec import Struct

Sampling = Literal["all", "stratified", "random", "assumed_random"]
"""Which cases have labels: all, a `rate` draw, a `policy` draw, or some that could be a random sample."""

NoRate = Literal["chosen", "by_family", "disagreements", "not_labelled"]
"""Why the labels give no rate."""


class TrueRate(Struct):
    """The share of some cases whose right answer is one label."""

    label: str
    group: str
    """`COLUMN=VALUE`, or empty for all cases."""
    estimate: float | None
    """Null where none of the cases has a label."""
    low: float
    high: float
    judge_share: float | None
    """The share of its answers to these cases in which the judge gave this label."""
    cases: int
    labelled: int
    positives: int
    """How many of the labelled cases have this label."""
    skipped: int
    """Cases that a labeller saw and left without a label. The interval allows for either answer to each."""
    halfway: int = 0
    """Mean ratings halfway between this level and the next. Each counts half, and the interval allows for either."""
    future_low: float | None = None
    future_high: float | None = None
    """The interval for future cases, if these are a random sample of them. Null for groups and related cases."""


class RateDifference(Struct):
    """A label's true share in one group, minus its share in another group of the same column."""

    label: str
    group: str
    minus: str
    estimate: float
    low: float
    high: float
    judge_difference: float | None


class QuestionRates(Struct):
    """The true rates of one question's labels."""

    task: str
    question: str
    sampling: Sampling | NoRate
    """How the labelled cases were chosen or, where there are no rates, why there are none."""
    judge: str | None = None
    """The judge whose raw shares stand beside the rates."""
    rounds: int = 1
    confidence: float = 0.95
    """Of each interval. It is higher after the first round of labelling, to allow for having looked."""
    drawn: int = 0
    """How many cases `labelling` has asked for. 0 where the labels come from no draw."""
    is_goal: bool = False
    """Whether the cases were drawn in order to learn these rates."""
    rates: list[TrueRate] = []
    differences: list[RateDifference] = []
