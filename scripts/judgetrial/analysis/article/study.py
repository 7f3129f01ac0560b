"""What was run, who labelled it, and what it cost."""

from typing import Any, Literal

from msgspec import Struct

from judgetrial.analysis.article.measures import Counts, Latency, Rate
from judgetrial.common.records import Audit, Kind, SourceRecord
from judgetrial.scoring.amendments import Change

Caution = Literal[
    "incomplete",
    "different_tasks",
    "different_concurrency",
    "unattested_model",
    "chosen_labels",
    "drawn_labels",
    "repeated_states",
    "both_splits",
]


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
    """One judge's calls that one study paid for."""

    paid_by: str
    """The study that made these calls: this one, or one whose answers it reuses."""
    judge: str
    ledger: Ledger


class ProjectLedger(Struct):
    """Several studies' calls, each retained call counted once."""

    format: int
    entries: list[LedgerEntry]
    calls: int
    cost_usd: float | None
    known_cost_usd: float
    """The sum over the entries whose cost is known."""


class JudgeInfo(Struct):
    """A judge's settings, counts, speed and cost."""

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
    """A question, and how many cases have a label for it."""

    type: Kind
    instructions: str | dict[str, str] | None
    labelled: int


class TaskInfo(Struct):
    """A task's cases and questions."""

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
    repeated: int = 0
    """Cases whose state an earlier case has too."""
    in_both_splits: int = 0
    """Development cases that certify nothing, because their family has evaluation cases too."""
    labels_chosen: bool = False
    """Whether the labelled cases differ from the unlabelled ones."""
    labels_drawn_unevenly: bool = False
    """Whether the labels come from a `rate` or `comparison` draw, so that plain measures leave them out."""


class StageInfo(Struct):
    """What one stage asked and cost."""

    name: str
    title: str | None
    counts: dict[str, Counts]
    """By judge, as are the ledgers."""
    ledgers: dict[str, Ledger]
    review: dict[str, Any] | None
    """Reviewer, date, scope and caveats, where the stage is gated and approved."""


class Disagreement(Struct):
    """A label on which the labellers differed, or that an adjudication replaced."""

    case: str
    question: str
    first: str | None
    second: str | None
    final: str | None
    adjudicated: bool


class LabelReviewInfo(Struct):
    """How far a second labeller agreed with the first."""

    by: str
    cases: int
    agreement: Rate
    disagreements: list[Disagreement]
    ambiguous: list[str]


class LaterLabelsInfo(Struct):
    """Labels that arrived after the calls."""

    by: str
    cases: int


class Example(Struct):
    """A real answer, to show its shape."""

    judge: str
    case: str
    question: str
    label: str
    probabilities: dict[str, float] | None
    written: str | None


class Provenance(Struct):
    """The hashes and settings from which the article can be rebuilt."""

    manifest: str
    files: dict[str, str]
    """The SHA-256 of each evidence file. Empty for a study of recorded answers that was never frozen."""
    sources: list[SourceRecord]
    restored: dict[str, Any] | None
    seed: int
    resamples: int
    version: str
    changes: list[Change] = []
    """What was changed after the study froze."""
    outdated: list[str] = []
    """The judges whose requests this version words otherwise, and `(packets)` if it cuts those otherwise."""
