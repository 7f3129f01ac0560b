"""Upstream's five file layouts, each with the files that it needs and the function that reads them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from judgetrial.common.errors import UserError, brief, refuse, suggest
from judgetrial.common.hashing import sha256
from judgetrial.importers.korean.files import FETCH_AGAIN, FetchedFile, FilesByRole, upstream_json
from judgetrial.importers.korean.records import (
    Adjudication,
    ExcludedRow,
    Experiment,
    IndexEntry,
    InputReview,
    UpstreamAttempt,
    UpstreamManifest,
)
from judgetrial.providers.json_values import dig
from judgetrial.settings.restore import Restore

# `index` lists the evaluations, and `source` those of the earlier experiment that they were made from.
FILE_ROLES = ("index", "attempts", "source", "lock", "amended", "adjudications", "review", "exclusions")


@dataclass(frozen=True)
class UpstreamLayout:
    """One of the ways in which upstream arranged an experiment's files."""

    required_roles: tuple[str, ...]
    read_plan: Callable[[FilesByRole], Experiment]
    """Reads everything but the attempts, which all layouts store alike."""


@dataclass(frozen=True)
class SourceLink:
    """An entry's claim about the entry of an earlier experiment that it was made from."""

    entry: IndexEntry
    source_id: str
    source_request_hash: str | None
    """None where the entry does not say."""


def check_layout(restore: Restore, study_file: str) -> None:
    """Refuse a `restore` section whose layout or file roles are unknown, or that lacks a file."""
    if restore.layout not in LAYOUTS:
        raise UserError(
            f"{study_file}, restore.layout: no layout is named {brief(restore.layout)}. "
            + suggest(restore.layout, LAYOUTS)
        )
    for role in restore.files:
        if role not in FILE_ROLES:
            raise UserError(
                f"{study_file}, restore.files: unknown role {brief(role)}. {suggest(role, FILE_ROLES)}"
            )
    if lacking := [role for role in LAYOUTS[restore.layout].required_roles if role not in restore.files]:
        raise UserError(f"{study_file}, restore.files: this layout needs these too: {', '.join(lacking)}.")


def read_experiment(layout: str, files: FilesByRole) -> Experiment:
    """Read an experiment's plan, attempts and exclusions from files in the named layout."""
    experiment = LAYOUTS[layout].read_plan(files)
    experiment.attempts = files["attempts"].read_lines(UpstreamAttempt)
    if "exclusions" in files:
        experiment.exclusions += files["exclusions"].read_json(list[ExcludedRow])
    return experiment


def _read_pilot(files: FilesByRole) -> Experiment:
    """Read the first experiment. Its index names no judge, because Jev alone was asked."""
    manifest_hash = files["lock"].read_json(UpstreamManifest).manifest_hash
    adjudications = files["adjudications"].read_json(list[Adjudication])
    _check_same_replies(files["attempts"], files["amended"])
    _check_adjudicated_hashes(files["attempts"], adjudications)
    entries = [replace(entry, judge="jev") for entry in files["index"].read_json(list[IndexEntry])]
    review = _read_review(files, manifest_hash)
    return Experiment(manifest_hash, entries, adjudications=adjudications, review=review)


def _read_luna(files: FilesByRole) -> Experiment:
    """Read Luna's pass over the pilot's evaluations, whose details are in the pilot's index."""
    index = files["index"].read_json(UpstreamManifest)
    links = [SourceLink(entry, entry.eval_id, entry.source_request_hash) for entry in index.evaluation_index]
    entries = [
        replace(source, judge="luna", request_hash=entry.request_hash)
        for entry, source in _follow_links(files, links, files["source"].read_json(list[IndexEntry]))
    ]
    return Experiment(index.sha256, entries)


def _read_medqa(files: FilesByRole) -> Experiment:
    """Read the MedQA experiment. Its source plans each case once, for Jev, and its index once per judge."""
    index, source = _read_index_and_source(files)
    links = [
        SourceLink(
            entry,
            source_id=entry.eval_id.removeprefix(f"{entry.provider}__"),
            source_request_hash=entry.request_hash if entry.provider == "jev" else None,
        )
        for entry in index.requests
    ]
    entries = [
        replace(planned, eval_id=entry.eval_id, judge=entry.provider, request_hash=entry.request_hash)
        for entry, planned in _follow_links(files, links, source.evaluations)
    ]
    review = _read_review(files, source.sha256)
    return Experiment(index.sha256, entries, exclusions=source.exclusions, review=review)


def _read_order(files: FilesByRole) -> Experiment:
    """Read the experiment that asked about each pair of sentences in both orders."""
    index = files["index"].read_json(UpstreamManifest)
    return Experiment(index.sha256, [_with_variant_and_instructions(entry) for entry in index.evaluations])


def _read_repeat(files: FilesByRole) -> Experiment:
    """Read the control that sent some requests of the experiment on sentence order again."""
    index, source = _read_index_and_source(files)
    links = [SourceLink(entry, entry.source_eval_id, entry.request_hash) for entry in index.evaluations]
    pairs = _follow_links(files, links, source.evaluations)
    return Experiment(index.sha256, [_with_variant_and_instructions(entry) for entry, _ in pairs])


LAYOUTS = {
    "pilot": UpstreamLayout(("index", "attempts", "lock", "amended", "adjudications"), _read_pilot),
    "luna": UpstreamLayout(("index", "attempts", "source"), _read_luna),
    "medqa": UpstreamLayout(("index", "attempts", "source"), _read_medqa),
    "order": UpstreamLayout(("index", "attempts"), _read_order),
    "repeat": UpstreamLayout(("index", "attempts", "source"), _read_repeat),
}


def _check_same_replies(original: FetchedFile, amended: FetchedFile) -> None:
    """Refuse the pilot's attempts unless both published copies agree. They have no checksum."""
    before, after = _attempts_without_charges(original), _attempts_without_charges(amended)
    problems = []
    for key in before | after:
        eval_id, number = key
        if key not in before or key not in after:
            problems.append(f"attempt {number} of {brief(eval_id)} is in only one of them")
        elif before[key] != after[key]:
            problems.append(f"attempt {number} of {brief(eval_id)} differs")
    refuse(f"{original.name} and {amended.name} must hold the same replies:", problems, FETCH_AGAIN)


def _attempts_without_charges(file: FetchedFile) -> dict[tuple[str, int], UpstreamAttempt]:
    """Key a file's attempts by evaluation and number, without the charge, which an adjudication changes."""
    rows = file.read_lines(UpstreamAttempt)
    return {(row.eval_id, row.attempt): replace(row, budget_charge_usd=0.0) for row in rows}


def _check_adjudicated_hashes(attempts: FetchedFile, adjudications: list[Adjudication]) -> None:
    """Refuse the attempts if an adjudicated one lacks the hash that its adjudication gives."""
    attempt_by_hash = {
        sha256(upstream_json(row).encode()): (row["eval_id"], row.get("attempt"))
        for row in attempts.read_lines(dict[str, Any])
    }
    changed = [
        ruling.eval_id
        for ruling in adjudications
        if attempt_by_hash.get(ruling.original_record_hash) != (ruling.eval_id, ruling.attempt)
    ]
    heading = f"{attempts.name}: these attempts lack the hash that their adjudication gives:"
    refuse(heading, changed, FETCH_AGAIN)


def _read_review(files: FilesByRole, manifest_hash: str) -> InputReview | None:
    """Read the review of the inputs, if there is one. It must approve the manifest with this hash."""
    if "review" not in files:
        return None
    review = files["review"].read_json(InputReview)
    if review.manifest_hash != manifest_hash or not review.all_selected_text_complete:
        raise UserError(
            f"{files['review'].name} does not approve the manifest {manifest_hash}. {FETCH_AGAIN}"
        )
    return review


def _with_variant_and_instructions(entry: IndexEntry) -> IndexEntry:
    """Complete an entry that holds its whole request. Only Jev's name the instructions, which Luna's share."""
    return replace(
        entry,
        variant="" if entry.orientation == "original" else entry.orientation,
        instructions=dig(entry.request, "questions", "answer", "instructions") or "",
    )


def _read_index_and_source(files: FilesByRole) -> tuple[UpstreamManifest, UpstreamManifest]:
    """Read an experiment's manifest and the earlier one that it follows, whose hash it must state."""
    index, source = files["index"].read_json(UpstreamManifest), files["source"].read_json(UpstreamManifest)
    if index.source_manifest_hash != source.sha256:
        raise UserError(
            f"{files['index'].name} follows the manifest {index.source_manifest_hash}, "
            f"but its source's hash is {source.sha256}. {FETCH_AGAIN}"
        )
    return index, source


def _follow_links(
    files: FilesByRole, links: Sequence[SourceLink], sources: list[IndexEntry]
) -> list[tuple[IndexEntry, IndexEntry]]:
    """Pair each entry with the one that it was made from, and refuse any whose case, label or request differs."""
    source_by_id = {source.eval_id: source for source in sources}
    broken = [
        brief(link.entry.eval_id) for link in links if not _holds(link, source_by_id.get(link.source_id))
    ]
    heading = (
        f"{files['index'].name}: these differ in label or request hash from {files['source'].record.url}:"
    )
    refuse(heading, broken, FETCH_AGAIN)
    return [(link.entry, source_by_id[link.source_id]) for link in links]


def _holds(link: SourceLink, source: IndexEntry | None) -> bool:
    """Say whether the source entry exists and is what the link claims."""
    return (
        source is not None
        and source.case_id == link.entry.case_id
        and source.gold == link.entry.gold
        and link.source_request_hash in (None, source.request_hash)
    )
