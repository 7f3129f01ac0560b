"""Upstream's five file layouts, read into one form. Its scores are never read."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from judgetrial.common.errors import UserError, brief, refuse
from judgetrial.common.hashing import sha256
from judgetrial.common.records import Kind
from judgetrial.importers.korean.files import File, compact
from judgetrial.providers.base import dig

Files = Mapping[str, File]
AGAIN = "Fetch upstream's files again."


class Entry(Struct):
    """A planned evaluation. Each index gives some of these fields, and its reader fills in the rest."""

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
    role: str = ""
    """The judge, which one index calls `provider`."""
    provider: str = ""
    instructions: str = ""
    option_ids: tuple[str, ...] = ()
    category: str | None = None
    pair_id: str | None = None
    source_eval_id: str = ""
    source_request_hash: str = ""
    request: dict[str, Any] = {}


class Attempt(Struct):
    eval_id: str
    request_hash: str
    manifest_hash: str
    latency_ms: float
    attempt: int = 1
    started_at: str = ""
    finished_at: str = ""
    recorded_at: str = ""
    raw_response: dict[str, Any] | None = None
    http_status: int | None = None
    error_type: str | None = None
    error: str | None = None
    budget_charge_usd: float = 0.0


class Adjudication(Struct):
    eval_id: str
    attempt: int
    original_record_hash: str
    created_at: str
    reason: str


class Review(Struct):
    manifest_hash: str
    all_selected_text_complete: bool
    reviewer: str
    reviewed_at: str


class Excluded(Struct):
    reason: str
    case_id: str = ""
    task: str = "medqa"
    id: str = ""


class Index(Struct):
    """A manifest, or the part of one that was published. Each names its list of evaluations differently."""

    sha256: str = ""
    manifest_hash: str = ""
    source_manifest_hash: str = ""
    evaluations: list[Entry] = []
    evaluation_index: list[Entry] = []
    requests: list[Entry] = []
    exclusions: list[Excluded] = []


@dataclass
class Experiment:
    manifest_hash: str
    entries: list[Entry]
    exclusions: list[Excluded] = field(default_factory=list)
    adjudications: list[Adjudication] = field(default_factory=list)
    review: Review | None = None
    attempts: list[Attempt] = field(default_factory=list)

    def excluded(self, task: str) -> dict[str, list[str]]:
        """Case ids by reason, without the detail that follows a colon."""
        found = defaultdict(list)
        for row in self.exclusions:
            if row.task == task:
                found[row.reason.partition(":")[0].replace("_", " ")].append(
                    row.case_id or f"{task}-{row.id}"
                )
        return found


def read_experiment(layout: str, files: Files) -> Experiment:
    experiment = READERS[layout](files)
    experiment.attempts = files["attempts"].lines(Attempt)
    if "exclusions" in files:
        experiment.exclusions += files["exclusions"].whole(list[Excluded])
    return experiment


def _pilot(files: Files) -> Experiment:
    stated = files["lock"].whole(Index).manifest_hash
    adjudications = files["adjudications"].whole(list[Adjudication])
    _check_amendment(files["attempts"], files["amended"], adjudications)
    entries = [replace(entry, role="jev") for entry in files["index"].whole(list[Entry])]
    return Experiment(stated, entries, adjudications=adjudications, review=_review(files, stated))


def _check_amendment(original: File, amended: File, adjudications: list[Adjudication]) -> None:
    """The pilot's attempts have no checksum, but were published twice: before and after the adjudications."""
    one, other = ({(row.eval_id, row.attempt): row for row in f.lines(Attempt)} for f in (original, amended))
    problems = [
        f"attempt {key[1]} of {brief(key[0])} "
        + ("differs" if key in one and key in other else "is in only one of them")
        for key in one | other
        if _as_received(one.get(key)) != _as_received(other.get(key))
    ]
    refuse(f"{original.name} and {amended.name} must hold the same replies:", problems, AGAIN)
    records = {
        sha256(compact(row).encode()): (row["eval_id"], row.get("attempt"))
        for row in original.lines(dict[str, Any])
    }
    changed = [
        a.eval_id for a in adjudications if records.get(a.original_record_hash) != (a.eval_id, a.attempt)
    ]
    refuse(f"{original.name}: these attempts lack the hash that their adjudication gives:", changed, AGAIN)


def _as_received(row: Attempt | None) -> Attempt | None:
    # An adjudication turns a reservation into a charge.
    return row and replace(row, budget_charge_usd=0.0)


def _review(files: Files, manifest_hash: str) -> Review | None:
    if "review" not in files:
        return None
    review = files["review"].whole(Review)
    if review.manifest_hash != manifest_hash or not review.all_selected_text_complete:
        raise UserError(f"{files['review'].name} does not approve the manifest {manifest_hash}. {AGAIN}")
    return review


def _luna(files: Files) -> Experiment:
    index = files["index"].whole(Index)
    links = [(entry, entry.eval_id, entry.source_request_hash) for entry in index.evaluation_index]
    entries = [
        replace(source, role="luna", request_hash=entry.request_hash)
        for entry, source in _linked(files, links, files["source"].whole(list[Entry]))
    ]
    return Experiment(index.sha256, entries)


def _medqa(files: Files) -> Experiment:
    index, source = _with_source(files)
    # The source plans each case once, for Jev.
    links = [
        (e, e.eval_id.removeprefix(f"{e.provider}__"), e.request_hash if e.provider == "jev" else None)
        for e in index.requests
    ]
    entries = [
        replace(planned, eval_id=entry.eval_id, role=entry.provider, request_hash=entry.request_hash)
        for entry, planned in _linked(files, links, source.evaluations)
    ]
    return Experiment(index.sha256, entries, source.exclusions, review=_review(files, source.sha256))


def _order(files: Files) -> Experiment:
    index = files["index"].whole(Index)
    return Experiment(index.sha256, [_from_request(entry) for entry in index.evaluations])


def _repeat(files: Files) -> Experiment:
    index, source = _with_source(files)
    links = [(entry, entry.source_eval_id, entry.request_hash) for entry in index.evaluations]
    return Experiment(index.sha256, [_from_request(e) for e, _ in _linked(files, links, source.evaluations)])


def _from_request(entry: Entry) -> Entry:
    """These manifests hold whole requests. Jev's give the instructions, which Luna's share."""
    return replace(
        entry,
        variant="" if entry.orientation == "original" else entry.orientation,
        instructions=dig(entry.request, "questions", "answer", "instructions") or "",
    )


def _with_source(files: Files) -> tuple[Index, Index]:
    index, source = files["index"].whole(Index), files["source"].whole(Index)
    if index.source_manifest_hash != source.sha256:
        raise UserError(
            f"{files['index'].name} follows the manifest {index.source_manifest_hash}, "
            f"but its source's hash is {source.sha256}. {AGAIN}"
        )
    return index, source


def _linked(
    files: Files, links: Sequence[tuple[Entry, str, str | None]], sources: list[Entry]
) -> list[tuple[Entry, Entry]]:
    """Each entry with the one that it was made from. A link gives that one's id and, if known, its request hash."""
    known = {source.eval_id: source for source in sources}
    problems = [
        brief(entry.eval_id)
        for entry, key, request in links
        if not (source := known.get(key))
        or (source.case_id, source.gold) != (entry.case_id, entry.gold)
        or request not in (None, source.request_hash)
    ]
    heading = (
        f"{files['index'].name}: these differ in label or request hash from {files['source'].record.url}:"
    )
    refuse(heading, problems, AGAIN)
    return [(entry, known[key]) for entry, key, _ in links]


READERS: dict[str, Callable[[Files], Experiment]] = {
    "pilot": _pilot,
    "luna": _luna,
    "medqa": _medqa,
    "order": _order,
    "repeat": _repeat,
}
