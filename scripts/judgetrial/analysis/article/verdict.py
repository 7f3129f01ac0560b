"""The advice."""

from typing import Literal

from msgspec import Struct

from judgetrial.analysis.article.measures import Interval, Rate

Basis = Literal["accuracy", "agreement", "audit", "ratings", "disagreements", "strata"]
"""What options are compared by: gold labels, the reference's answers, an audit of them, gold ratings, or the
labels of a `comparison` draw (disagreements) or of a `rate` draw (strata)."""

Standing = Literal[
    "within_margin",
    "too_few_cases",
    "sparse_audit",
    "worse",
    "label_loses",
    "no_labels",
    "no_better_than_guessing",
    "bound_exceeded",
    "costs_more",
    "no_saving",
]
"""How one option fares against the reference. Only the first lets it be recommended."""

Reason = Literal[
    Standing,
    "too_few_to_certify",
    "awaits_labels",
    "awaits_round",
    "only_certified",
    "withdrawn",
    "chosen_labels",
    "strong_fails",
    "no_cases",
    "all_failed_checks",
    "one_judge",
    "incomplete",
]


class Loss(Struct):
    """How much worse an option is than the reference, on all cases or on those of one label."""

    label: str | None
    cases: int
    value: float
    bound: float
    """The most that it can be, at 95% confidence, allowing for every option tried and any number of looks."""


class OptionResult(Struct):
    """One judge alone, or the cascade, on the cases that all options share."""

    name: str
    """A judge's name, or `cascade`."""
    quality: float | None
    """Accuracy or agreement, with a failure counted as not right. For ratings, Spearman's correlation.

    Labels on disagreements give no accuracy, so there it is the agreement with the reference.
    """
    quality_interval: Interval | None
    weighted_kappa: float | None
    failures: int
    recalls: dict[str, Rate]
    """For each label, the share of its cases that get it. The worst come first, and at most five are listed."""
    cost_per_1000_usd: float | None
    strong_calls: float
    """The share of cases that go to the reference judge."""
    standing: Standing | None = None
    """Null for the reference, and for a judge that is alone in its study."""
    loss: Loss | None = None
    label_losses: list[Loss] = []
    """On the labels where the margin must hold, and on any other that is shown to lose."""
    unchecked_labels: list[str] = []
    """Labels with too few cases to show a loss of 25 points or more."""
    more_cases: int | None = None
    margin: float | None = None
    """For a cascade held to its own `recall`: the share of defects that it may miss, in place of the study's margin.

    Its bound among the defects is then at the policy's confidence.
    """


class DrawnLabels(Struct):
    """What a verdict made of the labels of a `rate` or `comparison` draw."""

    labelled: int
    """How many labels it rests on. Zero where they could not be weighted for this topic."""
    skipped: int
    drawn_from: int
    """How many cases could have been drawn: for a comparison, the disagreements."""
    unranked: list[str]
    """The judges, or the cascade, about which labels on two judges' disagreements say nothing."""
    confidence: float = 0.95
    """That of each `quality_interval` from a `rate` draw. It is higher after the first round, as for the rates."""


class Verdict(Struct):
    """What to use for one topic, and why."""

    task: str
    question: str
    condition: str
    use: Literal["cheap", "cascade", "strong", "undecided"]
    reason: Reason
    cheap: str
    """The judge that is recommended, or came closest. For a cascade, its first judge."""
    strong: str | None
    """The reference judge."""
    margin: float
    about: Literal["cheap", "cascade"] = "cheap"
    """Whose loss and saving follow."""
    cases: int = 0
    loss: float | None = None
    """The reference's quality minus that of the cheap judge or cascade, on all the cases compared."""
    loss_interval: Interval | None = None
    """Its plain 95% interval, as in `contrasts`. The verdict rests on the bounds in `options`, which are stricter."""
    loss_among: str | None = None
    """The label on which the option loses, or is not shown to hold, if that decides the verdict."""
    saving_per_1000_usd: float | None = None
    more_cases: int | None = None
    """Further labelled, independent cases needed: to show the margin if the rates hold, or to certify."""
    basis: Basis | None = None
    options: list[OptionResult] = []
    """Every option, the best first."""
    options_tried: int = 0
    """The options that share the chance of a wrong recommendation: this study's, times its looks."""
    costs_known: bool = True
    """False where some option's cost is unknown, so that the study file's order stands for the order of cost."""
    strong_failures: dict[str, int] = {}
    """The cases left out because the reference gave no answer, by label. Unlabelled ones are under an empty name."""
    strong_assumed_right: int = 0
    """The cases that the reference was never asked about. It counts as right on them."""
    decided_by_checks: int = 0
    """The cases that the cascade called defects because they failed a check."""
    beats_guessing: bool | None = None
    """For a judge that is alone in its study: whether it is shown to do better than a constant answer."""
    failed_checks: dict[str, int] = {}
    """Where failed checks settled every case: how many cases failed each check."""
    drawn: DrawnLabels | None = None
