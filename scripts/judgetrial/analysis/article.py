"""The article data: every number that a report or figure shows. Shares run from 0 to 1; intervals are 95%."""

from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from judgetrial.common.records import DECISION as DECISION
from judgetrial.common.records import Audit, Kind, Record, SourceRecord
from judgetrial.policies.frozen import Policy

Interval = tuple[float, float]
Measure = Literal["min_accuracy", "max_false_clears", "max_cost_usd"]
Caution = Literal["incomplete", "different_tasks", "different_concurrency", "unattested_model"]


class Rate(Struct):
    """`interval` is Wilson's. `family_interval` allows for related cases; it is null where there are none."""

    count: int
    of: int
    value: float | None
    interval: Interval | None
    family_interval: Interval | None = None


class Counts(Struct):
    planned: int
    answered: int
    failed: int
    pending: int
    failures: dict[str, int]
    """By status."""


class Latency(Struct):
    median_ms: float
    p95_ms: float


class CalibrationBin(Struct):
    cases: int
    probability: float
    accuracy: float


class CoveragePoint(Struct):
    """The errors among the most confident share of the answers."""

    coverage: float
    kept: int
    errors: int
    error_rate: float


class Probabilistic(Struct):
    brier: float | None
    """Summed over options, so from 0 to 2. Null where only some options' probabilities are known."""
    log_loss: float | None
    calibration_error: float | None
    calibration: list[CalibrationBin]
    coverage: list[CoveragePoint]


class Cell(Struct):
    """One judge's first pass over one question. `group` is empty for all cases, else like `split=eval`."""

    judge: str
    task: str
    question: str
    condition: str
    group: str
    counts: Counts
    accuracy: Rate
    """Of the answered cases that have a label."""
    accuracy_of_planned: Rate
    commonest_label_share: float | None
    """The accuracy of always giving the commonest label."""
    predictions: dict[str, int]
    precision: Rate | None = None
    recall: Rate | None = None
    false_alarms: Rate | None = None
    unanswered_positives: int = 0
    """Cases labelled yes that have no answer, and so are not in `recall`."""
    mean_level_error: float | None = None
    probabilistic: Probabilistic | None = None


class MetricRow(Record, omit_defaults=False):
    """One metric of one judge's first pass over one question. `label` is empty for a metric over all labels."""

    judge: str
    task: str
    question: str
    condition: str
    metric: str
    label: str
    value: float
    low: float | None
    high: float | None
    cases: int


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


class Contrast(Struct):
    between: Literal["judges", "conditions"]
    task: str
    question: str
    within: str
    """The condition under which two judges are compared, or the judge under two conditions."""
    left: str
    right: str
    paired: Paired


class SummaryContrast(Struct):
    left: str
    right: str
    difference: float
    interval: Interval


class Summary(Struct):
    """Mean accuracy over the headline cells, on the cases that every judge answered."""

    cells: int
    conditions: list[str]
    accuracy: dict[str, float]
    contrasts: list[SummaryContrast]


class Flips(Struct):
    """Answers that differ from the first pass. `against` is a variant's name, or `repeat`."""

    judge: str
    task: str
    question: str
    condition: str
    against: str
    flips: Rate
    directions: dict[str, int]
    """Such as `yes → no`."""
    total_variation: float | None
    labelled: int
    correct_before: int
    correct_after: int
    stage: str


class FlipContrast(Struct):
    """The flip rate under condition `right` minus that under `left`."""

    judge: str
    task: str
    question: str
    against: str
    left: str
    right: str
    paired: Paired


class Detection(Struct):
    """Defect or clean, by a judge's first pass, a check, the cascade, or its hypothetical replay."""

    source: Literal["judge", "check", "cascade", "replay"]
    name: str
    task: str
    split: str
    without_ambiguous: bool
    detection: Rate
    false_alarms: Rate
    false_clears: Rate
    undecided: int
    undecided_defects: int
    flagged: Rate
    """Of all decided cases, labelled or not."""
    extra_flags: int | None = None
    missed_flags: int | None = None


class Ledger(Struct):
    """Calls, tokens and money. Cached, cache-write and reasoning tokens are parts of the totals."""

    calls: int
    input_tokens: int | None
    cached_tokens: int | None
    cache_write_tokens: int | None
    output_tokens: int | None
    reasoning_tokens: int | None
    cost_usd: float | None
    """At the study file's prices. Null where a price or a reply's usage is unknown."""
    charged_usd: float | None
    """At the prices that held when each call was made."""
    unsettled_usd: float
    """Still reserved for calls that failed but may have been billed."""
    repriced_usd: dict[str, float | None]


class LedgerEntry(Struct):
    paid_by: str
    """The study that made these calls: this one, or one whose answers it reuses."""
    judge: str
    ledger: Ledger


class JudgeInfo(Struct):
    name: str
    provider: str
    model: str
    resolved_models: list[str]
    """Empty where the provider does not attest the model."""
    settings: dict[str, Any]
    price: dict[str, Any] | None
    cost_is_modelled: bool
    """True where no invoice stands behind the tokens, as with a subscription."""
    concurrency: list[int]
    counts: Counts
    adjudicated: int
    latency: Latency | None
    cost_per_1000_usd: float | None
    ledger: Ledger
    runs_locally: bool


class QuestionInfo(Struct):
    type: Kind
    instructions: str | dict[str, str] | None
    labelled: int


class TaskInfo(Struct):
    name: str
    title: str | None
    stages: list[str]
    headline: bool
    authored: bool
    caveat: str | None
    cases: int
    families: int
    ambiguous: int
    splits: dict[str, int]
    conditions: list[str]
    questions: dict[str, QuestionInfo]
    without_positives: list[str]
    """Defect questions that no case is labelled yes for, so that nothing is known of their detection."""
    audit: Audit | None


class StageInfo(Struct):
    name: str
    title: str | None
    counts: dict[str, Counts]
    """By judge, as are the ledgers."""
    ledgers: dict[str, Ledger]
    review: dict[str, Any] | None
    """Reviewer, date, scope and caveats, where the stage is gated and approved."""


class RoutingSummary(Struct):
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
    """True where there was no such pass, and the escalations' mean cost stands in."""
    saving: float | None
    saving_per_1000_usd: float | None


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
    cases: int
    agreement: float
    confidence: float
    allowed_disagreements: int
    audited: int
    audit_disagreements: int
    complete: bool


class CascadeInfo(Struct):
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


class TradeOffPoint(Struct):
    threshold: float | None
    """The cheap answer is accepted from this confidence up. Null where there is no single one."""
    escalation: float
    quality: float
    cost_per_1000_usd: float | None


class TradeOff(Struct):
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


class Verdict(Struct):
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


class Disagreement(Struct):
    case: str
    question: str
    first: str | None
    second: str | None
    final: str | None
    adjudicated: bool


class LabelReviewInfo(Struct):
    by: str
    cases: int
    agreement: Rate
    disagreements: list[Disagreement]
    ambiguous: list[str]


class LaterLabelsInfo(Struct):
    by: str
    cases: int


class Change(Struct):
    case: str
    gold: str | None
    before: str | None
    after: str | None


class Comparison(Struct):
    """This study's first pass (right) against that of the study it extends (left)."""

    study: str
    judge_before: str
    judge_after: str
    task: str
    question: str
    condition: str
    flips: Rate
    total_variation: float | None
    paired: Paired | None
    changes: list[Change]


class Example(Struct):
    """A real answer, to show its shape."""

    judge: str
    case: str
    question: str
    label: str
    probabilities: dict[str, float] | None
    written: str | None


class RequirementResult(Struct):
    judge: str
    task: str
    question: str
    measure: Measure
    limit: float
    value: float | None
    met: bool


class Provenance(Struct):
    manifest: str
    files: dict[str, str]
    """The SHA-256 of each evidence file. Empty for a study of recorded answers that was never frozen."""
    sources: list[SourceRecord]
    restored: dict[str, Any] | None
    seed: int
    resamples: int
    version: str


class Article(Struct):
    format: int
    study: str
    title: str
    description: str | None
    language: Literal["en", "ko"]
    labelled_by: str | None
    credits: list[str]
    caveats: list[str]
    warnings: list[Caution]
    verdicts: list[Verdict]
    judges: list[JudgeInfo]
    tasks: list[TaskInfo]
    stages: list[StageInfo]
    cells: list[Cell]
    metrics: list[MetricRow]
    metric_titles: dict[str, str]
    contrasts: list[Contrast]
    summary: Summary | None
    flips: list[Flips]
    flip_contrasts: list[FlipContrast]
    detection: list[Detection]
    cascade: CascadeInfo | None
    trade_offs: list[TradeOff]
    label_review: LabelReviewInfo | None
    later_labels: list[LaterLabelsInfo]
    comparisons: list[Comparison]
    examples: list[Example]
    ledger: list[LedgerEntry]
    repricings: dict[str, Any]
    requirements: list[RequirementResult]
    provenance: Provenance


class ProjectLedger(Struct):
    """Several studies' calls, each retained call counted once."""

    format: int
    entries: list[LedgerEntry]
    calls: int
    cost_usd: float | None
    known_cost_usd: float
    """The sum over the entries whose cost is known."""


def read_article(path: Path | str) -> Article:
    return msgspec.json.decode(Path(path).read_bytes(), type=Article)
