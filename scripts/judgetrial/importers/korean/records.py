"""The records in upstream's files, cut to the fields that an import needs. Its scores are never read."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec import Struct

from judgetrial.common.records import Kind


class IndexEntry(Struct):
    """One evaluation that upstream planned. Each layout gives some fields, and its reader fills in the rest."""

    eval_id: str
    case_id: str
    kind: Kind
    gold: str
    request_hash: str
    task: str = ""
    stage: int = 0
    condition: str = ""
    variant: str = ""
    """A variant's name, or `repeat` and its number."""
    orientation: str = "original"
    """The variant, in the experiments on sentence order."""
    judge: str = msgspec.field(name="role", default="")
    provider: str = ""
    """The judge, in the MedQA index."""
    instructions: str = ""
    option_ids: tuple[str, ...] = ()
    category: str | None = None
    pair_id: str | None = None
    source_eval_id: str = ""
    source_request_hash: str = ""
    request: dict[str, Any] = {}


class UpstreamAttempt(Struct):
    """One call that upstream made, with the raw reply or the error."""

    eval_id: str
    request_hash: str
    manifest_hash: str
    latency_ms: float
    attempt: int = 1
    started_at: str = ""
    finished_at: str = ""
    recorded_at: str = ""
    """The one time that some layouts give in place of the two above."""
    raw_response: dict[str, Any] | None = None
    http_status: int | None = None
    error_type: str | None = None
    error: str | None = None
    budget_charge_usd: float = 0.0


class Adjudication(Struct):
    """Upstream's decision to accept a reply that its own checks had rejected."""

    eval_id: str
    attempt: int
    original_record_hash: str
    created_at: str
    reason: str


class InputReview(Struct):
    """A reviewer's approval of the text that an experiment sent."""

    manifest_hash: str
    all_selected_text_complete: bool
    reviewer: str
    reviewed_at: str


class ExcludedRow(Struct):
    """A row of a data set that upstream kept out of its draw."""

    reason: str
    case_id: str = ""
    task: str = "medqa"
    """MedQA's exclusions alone name no task."""
    id: str = ""


class UpstreamManifest(Struct):
    """Upstream's plan, or the part that it published. Each layout names its list of evaluations differently."""

    sha256: str = ""
    manifest_hash: str = ""
    source_manifest_hash: str = ""
    evaluations: list[IndexEntry] = []
    evaluation_index: list[IndexEntry] = []
    requests: list[IndexEntry] = []
    exclusions: list[ExcludedRow] = []


@dataclass
class Experiment:
    """All that is imported of one experiment, in the same form whichever layout it came in."""

    manifest_hash: str
    entries: list[IndexEntry]
    exclusions: list[ExcludedRow] = field(default_factory=list)
    adjudications: list[Adjudication] = field(default_factory=list)
    review: InputReview | None = None
    attempts: list[UpstreamAttempt] = field(default_factory=list)

    def excluded_cases(self, task: str) -> dict[str, list[str]]:
        """Group the ids of a task's excluded cases by reason, without the detail that follows a colon."""
        by_reason = defaultdict(list)
        for row in self.exclusions:
            if row.task == task:
                reason, _, _ = row.reason.partition(":")
                by_reason[reason.replace("_", " ")].append(row.case_id or f"{task}-{row.id}")
        return by_reason
