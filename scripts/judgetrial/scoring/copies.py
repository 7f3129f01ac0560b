"""A published copy: a study's parsed answers and labels without its text, and how they are scored again."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import msgspec

from judgetrial.common.errors import UserError, refuse
from judgetrial.common.files import write_json, write_whole
from judgetrial.common.frames import to_frame
from judgetrial.common.hashing import digest, encode, file_sha256
from judgetrial.common.layout import Layout
from judgetrial.common.records import Manifest, Record
from judgetrial.evidence.lock import read_policy
from judgetrial.evidence.manifests import read_manifest, write_manifest
from judgetrial.evidence.response_store import ResponseStore
from judgetrial.evidence.responses import Response, read_responses
from judgetrial.inputs.sources import Sources
from judgetrial.plan.freeze_check import refuse_changed_design
from judgetrial.policies.frozen import Policy
from judgetrial.scoring.cases import cases_frame
from judgetrial.scoring.labels import LabelRow
from judgetrial.scoring.results import Results
from judgetrial.scoring.score import score_study
from judgetrial.scoring.tables import ScoredTables, StudyFacts
from judgetrial.study.load import LoadedStudy

COPY_FORMAT = 1
PLAN, ANSWERS, POLICY, RECORD = "plan.json", "answers.jsonl", "policy.json", "record.json"
_REMEDY = "Restore it, or publish the original again."


class CopyRecord(Record):
    """What a copy keeps of its original beside the plan, the answers and the policy."""

    format: int
    original: StudyFacts
    """With the hashes of the original's manifest, sources and evidence files."""
    labels: list[LabelRow]
    doubted: list[str]
    """The cases that the label review marked as ambiguous."""
    units: list[str]
    """For each case in order, a name for its unit of independent evidence."""
    files: dict[str, str] = {}
    """The SHA-256 of the copy's other files."""
    sha256: str = ""


@dataclass
class Copy:
    """All that a published study is scored from. Later labels are in the manifest, and swaps are mapped back."""

    record: CopyRecord
    manifest: Manifest
    responses: Iterable[Response]
    policy: Policy | None


def _checksums(layout: Layout) -> dict[str, str]:
    paths = (layout.copy / name for name in (PLAN, ANSWERS, POLICY))
    return {path.name: file_sha256(path) for path in paths if path.exists()}


def _own_hash(record: CopyRecord) -> str:
    return digest(msgspec.structs.replace(record, sha256=""))


def write_copy(layout: Layout, copy: Copy) -> None:
    """Write a copy's files into its study's folder."""
    write_manifest(layout.copy / PLAN, copy.manifest)
    write_whole(layout.copy / ANSWERS, b"".join(encode(response) + b"\n" for response in copy.responses))
    if copy.policy:
        write_json(layout.copy / POLICY, copy.policy)
    copy.record.files = _checksums(layout)
    copy.record.sha256 = _own_hash(copy.record)
    write_json(layout.copy / RECORD, copy.record)
    write_whole(layout.copy / ".gitattributes", b"* -text\n")


def read_record(layout: Layout) -> CopyRecord:
    """Read a copy's record, and refuse the copy if any of its files was edited or removed."""
    path = layout.copy / RECORD
    try:
        record = msgspec.json.decode(path.read_bytes(), type=CopyRecord)
    except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
        raise UserError(f"{layout.shown(path)} is missing or damaged. {_REMEDY}") from None
    if record.format > COPY_FORMAT:
        raise UserError(f"{layout.shown(path)} has format {record.format}. Upgrade judgetrial to read it.")
    current = _checksums(layout)
    changed = [name for name in record.files | current if record.files.get(name) != current.get(name)]
    if record.sha256 != _own_hash(record):
        changed.append(RECORD)
    refuse(f"{layout.shown(layout.copy)} has changed since it was published:", changed, _REMEDY)
    return record


def copied_policy(layout: Layout) -> Policy | None:
    """The policy under which the original was scored, if it had one yet."""
    return read_policy(layout.copy / POLICY) if POLICY in read_record(layout).files else None


def score_copy(loaded: LoadedStudy, policy: Policy | None) -> ScoredTables:
    """Score a copy's answers as any study's are. What came from review files comes from its record."""
    layout, study = loaded.layout, loaded.study
    record, manifest = read_record(layout), read_manifest(layout.copy / PLAN, layout)
    refuse_changed_design(layout, manifest, study)
    if len(study.later_labels) != len(record.original.later_labelled):
        raise UserError(f"{layout.name} is a published copy, so `later_labels` cannot change. Undo the edit.")
    responses = ResponseStore()
    for response in read_responses([layout.copy / ANSWERS]):
        responses.put([response.id], response)
    unreviewed = replace(loaded, study=study.model_copy(update={"label_review": None}))
    results = Results(unreviewed, manifest, responses, Sources(layout, None), record.original.later_labelled)
    results.draw = record.original.draw
    return replace(
        score_study(results, policy),
        facts=record.original,
        labels=to_frame(LabelRow, record.labels),
        cases=cases_frame(study, manifest, set(record.doubted)).assign(family=record.units),
    )
