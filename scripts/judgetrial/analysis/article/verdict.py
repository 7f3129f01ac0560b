"""The advice."""

from typing import Literal

from msgspec import Struct

from judgetrial.analysis.article.measures import Interval


class Verdict(Struct):
    """What to use for one topic, and why."""

    task: str
    question: str
    condition: str
    use: Literal["cheap", "cascade", "strong", "undecided"]
    reason: Literal[
        "within_margin",
        "certified",
        "certified_pile",
        "worse",
        "different_errors",
        "nothing_certified",
        "no_saving",
        "bound_exceeded",
        "too_few_to_certify",
        "too_few_cases",
        "no_better_than_guessing",
        "strong_fails",
        "strong_no_better",
        "costs_more",
        "no_cases",
        "no_labels",
        "one_judge",
        "incomplete",
    ]
    cheap: str
    strong: str | None
    margin: float
    about: Literal["cheap", "cascade"] = "cheap"
    """Whose loss and saving follow."""
    cases: int = 0
    loss: float | None = None
    """The strong judge's accuracy minus that of the cheap judge or cascade. Their failures count as not right."""
    loss_interval: Interval | None = None
    loss_among: str | None = None
    """Where there are two answers, the gold label whose cases fare worst. The loss is among those."""
    saving_per_1000_usd: float | None = None
    more_cases: int | None = None
    """Further labelled, independent cases needed: to show the margin if the rates hold, or to certify."""
