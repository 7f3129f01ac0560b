"""What a cascade did, and what other thresholds would have done."""

from typing import Literal

from msgspec import Struct

from judgetrial.analysis.article.measures import Latency, Rate
from judgetrial.policies.frozen import Policy

Withdrawal = Literal[
    "corrected_label",
    "mended_extract",
    "chosen_labels",
    "not_certified_today",
    "withdrawn_at_source",
    "agreement_fell",
    "scores_shifted",
]
# The rest of the sheet, or another round because the sheet's labels certified too little.
Awaited = Literal["awaits_labels", "awaits_round"]


class RoutingSummary(Struct):
    """What a cascade did with its cases: routes, quality, time and cost."""

    cases: int
    pending: int
    undecided: int
    """Escalated, and the strong judge failed."""
    routes: dict[str, int]
    calls: dict[str, int]
    """Evaluations by judge. Retries are in the ledgers."""
    total_calls: int
    fewer_strong_calls: float | None
    accuracy: Rate
    automatic_accuracy: Rate
    """Of the cases that the strong judge did not see."""
    realised: dict[str, Rate]
    """The cheap judge's `false_clear`, `false_alarm` or `error`, as the policy's bounds define them."""
    agreement: Rate
    """With the strong judge's own first pass, where there is one."""
    latency: Latency | None
    strong_latency: Latency | None
    cost_usd: float | None
    strong_cost_usd: float | None
    """One strong call per case, from repeat zero."""
    strong_cost_is_estimated: bool
    """True where the escalations' mean cost stands in for the cases that the strong judge did not answer."""
    saving: float | None
    saving_per_1000_usd: float | None
    labelled: dict[str, int] = {}
    """How many cases of each route have a label."""
    labels_chosen: bool = False
    """Whether labelled and unlabelled cases differ. Then `realised` and both accuracies count no case."""


class RouteChanges(Struct):
    """The cheap judge's hypothetical routes under a variant, or a `repeat`, against its first pass."""

    against: str
    changed_routes: Rate
    directions: dict[str, int]
    defects_cleared: Rate
    """Defective cases that were not cleared at first and are now. Without labels, flagged cases."""


class Shift(Struct):
    """Kolmogorov-Smirnov test between the scores of development and evaluation cases."""

    distance: float
    p: float
    shifted: bool


class Certificate(Struct):
    """What the audit of a pile certifies, and what it found."""

    cases: int
    agreement: float
    confidence: float
    allowed_disagreements: int
    audited: int
    audit_disagreements: int
    complete: bool


class RecallCertificate(Struct):
    """What the search for a pile's defects certifies. The counts are final once it is complete."""

    cases: int
    recall: float
    precision: float | None
    confidence: float
    confirmed: int
    """The defects that the strong judge found."""
    flagged_unasked: int
    most_false_flags: int
    cleared_unasked: int
    most_missed: int
    unanswered: int
    """The cases on which the strong judge failed. They are neither flagged nor cleared."""
    complete: bool

    @property
    def flagged(self) -> int:
        """All the cases whose final decision is a defect."""
        return self.confirmed + self.flagged_unasked

    @property
    def most_missed_share(self) -> float:
        """The largest share of the defects that can have been cleared, at the certificate's confidence."""
        return self.most_missed / max(1, self.flagged - self.most_false_flags + self.most_missed)


class CascadeInfo(Struct):
    """A study's cascade: its policy, and how it did."""

    first: str
    then: str | None
    shadow: bool
    origin: str
    """Where the thresholds come from: `given`, `certified`, `pile` or `reused`."""
    policy: Policy | None
    """Null until the development cases are answered."""
    fresh_calls: bool
    """False where a recorded judge takes part, whose answers can only be replayed."""
    live: RoutingSummary | None
    replayed: RoutingSummary | None
    """Hypothetical: routed from the baselines' answers."""
    route_changes: list[RouteChanges]
    shift: Shift | None
    certificate: Certificate | None
    withdrawn: Withdrawal | None = None
    """Why the frozen policy's bounds no longer stand. Null where they do, or where it has none.

    Withdrawn bounds are left out of `policy` here. policy.json keeps them.
    """
    unchecked: Literal["source_missing", "no_strong_answers"] | None = None
    """Why a reused policy's bounds could not be checked on these cases."""
    recall_certificate: RecallCertificate | None = None
    awaits: Awaited | None = None
    """Which drawn labels the policy waits for."""


class TradeOffPoint(Struct):
    """The quality and cost of escalating some share of the cases."""

    threshold: float | None
    """The cheap answer is accepted from this confidence up. Null where there is no single one."""
    escalation: float
    quality: float
    cost_per_1000_usd: float | None


class TradeOff(Struct):
    """Quality against escalation, with one judge in front of another."""

    first: str
    then: str
    task: str
    question: str
    condition: str
    cases: int
    quality: Literal["accuracy", "agreement"]
    hindsight: list[TradeOffPoint]
    """From the cheap judge alone to the strong one for every case."""
    hindsight_best: TradeOffPoint
    """The least escalation that is as good as the strong judge; without labels, within the margin of it."""
    cross_validated: TradeOffPoint | None
    cross_validated_quality: Rate | None
    fitted_by: Literal["matching", "certifying"]
