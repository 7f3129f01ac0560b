"""Manifests on disk: their hash, and writing and reading them without a second copy in memory."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.structs import asdict, replace

from judgetrial.common.errors import RESTORE, UserError
from judgetrial.common.files import replacing
from judgetrial.common.hashing import encode
from judgetrial.common.layout import Layout
from judgetrial.common.records import FORMAT, CaseRecord, Evaluation, Manifest, Record
from judgetrial.evidence.amendments import apply_amendments

# A large manifest is encoded so many records at a time, because each whole copy takes hundreds of megabytes.
CHUNK_RECORDS = 5_000
M = TypeVar("M", bound=Manifest)


class _UnreadManifest(Manifest):
    """A manifest whose cases and evaluations are still JSON."""

    cases: list[msgspec.Raw]  # type: ignore[assignment]
    evaluations: list[msgspec.Raw]  # type: ignore[assignment]


def manifest_hash(manifest: Manifest) -> str:
    """The SHA-256 of a manifest as compact JSON, without its own `sha256`, `earlier_looks` and `builders`."""
    # JSON never holds this byte, so it marks where the two long lists go.
    gap = msgspec.Raw(b"[\0]")
    rest = replace(manifest, cases=gap, evaluations=gap, sha256="", earlier_looks=None, builders=None)
    start, middle, end = encode(rest).split(b"\0")
    cases, evaluations = _joined(manifest.cases, b","), _joined(manifest.evaluations, b",")
    hashed = hashlib.sha256()
    for piece in chain([start], cases, [middle], evaluations, [end]):
        hashed.update(piece)
    return hashed.hexdigest()


def _joined(records: Sequence[Record], separator: bytes) -> Iterator[bytes]:
    """Yield, in pieces, the records' JSON with a separator between each two."""
    encode_lines = msgspec.json.Encoder().encode_lines
    for start in range(0, len(records), CHUNK_RECORDS):
        if start:
            yield separator
        yield encode_lines(records[start : start + CHUNK_RECORDS])[:-1].replace(b"\n", separator)


def write_manifest(path: Path, manifest: Manifest, *, durable: bool = False) -> None:
    """Set a manifest's hash and write it as JSON, with one case or evaluation to a line so that it diffs well."""
    manifest.sha256 = manifest_hash(manifest)
    fields = {key: value for key, value in asdict(manifest).items() if value is not None}
    with replacing(path, durable=durable) as stream:
        for position, (key, value) in enumerate(fields.items()):
            stream.write(b'%b\n"%b": ' % (b"," if position else b"{", key.encode()))
            if key in ("cases", "evaluations"):
                stream.writelines(chain([b"[\n"], _joined(value, b",\n"), [b"\n]"]))
            else:
                stream.write(msgspec.json.format(encode(value), indent=1))
        stream.write(b"\n}\n")


def _drained(records: list[msgspec.Raw]) -> Iterator[msgspec.Raw]:
    """Take records out of a list in order, so that each is freed once it is decoded."""
    records.reverse()
    while records:
        yield records.pop()


def _decode_manifest(data: bytes) -> Manifest:
    """Decode a manifest so that its records share what they have in common, which halves its memory."""
    unread = msgspec.json.decode(data, type=_UnreadManifest)
    cases, evaluations = [], []
    first_alike: dict[bytes, CaseRecord] = {}
    for case in map(msgspec.json.Decoder(CaseRecord).decode, _drained(unread.cases)):
        facts = replace(case, id="", hash="", family="", packet=None)
        facts = first_alike.setdefault(encode(facts), facts)
        cases.append(replace(facts, id=case.id, hash=case.hash, family=case.family, packet=case.packet))
    # `same(text, text)` gives the first string that had this text.
    same = {case.id: case.id for case in cases}.setdefault
    for each in map(msgspec.json.Decoder(Evaluation).decode, _drained(unread.evaluations)):
        each.judge, each.case = same(each.judge, each.judge), same(each.case, each.case)
        each.stage, each.request = same(each.stage, each.stage), same(each.request, each.request)
        evaluations.append(each)
    fields: dict[str, Any] = asdict(unread)
    fields.update(cases=cases, evaluations=evaluations)
    return Manifest(**fields)


def read_manifest(path: Path, layout: Layout) -> Manifest:
    """Read a manifest or a lock, with its amendments. One that is damaged, edited or too new is refused."""
    manifest = _read_unamended(path, layout, _decode_manifest)
    if layout.lock.exists():
        apply_amendments(layout, manifest)
    return manifest


def _read_unamended(path: Path, layout: Layout, decode: Callable[[bytes], M]) -> M:
    """Read a manifest's file with this decoder, and check it against its format and its hash."""
    try:
        manifest = decode(path.read_bytes())
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{layout.shown(path)} is damaged ({error}). {RESTORE}") from None
    if manifest.format > FORMAT:
        raise UserError(f"{layout.shown(path)} has format {manifest.format}. Upgrade judgetrial to read it.")
    if manifest_hash(manifest) != manifest.sha256:
        raise UserError(f"{layout.shown(path)} was edited: it does not match its own hash. {RESTORE}")
    return manifest


def read_part(path: Path, layout: Layout, judge: str, stage: str) -> Manifest:
    """Read a manifest as `read_manifest` does, but keep only one judge's evaluations in one stage.

    It has no `cases`, though `shapes_of` works for the case of each evaluation.
    """
    whole = _read_unamended(path, layout, _decode_without_records)
    part = Manifest(**asdict(whole))
    part.cases, part.evaluations = [], []
    for evaluation in map(msgspec.json.Decoder(Evaluation).decode, whole.evaluations):
        if evaluation.judge == judge and evaluation.stage == stage:
            # One copy of each name serves all.
            evaluation.judge, evaluation.stage = judge, stage
            part.evaluations.append(evaluation)
    if layout.lock.exists():
        apply_amendments(layout, part)
        # An amendment may add evaluations of any judge and stage.
        part.evaluations = [each for each in part.evaluations if each.judge == judge and each.stage == stage]
    case_ids = {evaluation.case: evaluation.case for evaluation in part.evaluations}
    # Cases that are asked alike share one record, which holds only what `shapes_of` reads.
    alike: dict[tuple[object, ...], CaseRecord] = {}
    for case in map(msgspec.json.Decoder(CaseRecord).decode, whole.cases):
        if case.id in case_ids:
            asked = CaseRecord(id="", task=case.task, hash="", labels=case.labels)
            part.case[case_ids[case.id]] = alike.setdefault((case.task, *case.labels.items()), asked)
    return part


def _decode_without_records(data: bytes) -> _UnreadManifest:
    """Decode a manifest, but leave its cases and evaluations as JSON."""
    # The hash covers compact JSON, so the spaces in these records must go.
    return msgspec.json.decode(msgspec.json.format(data, indent=-1), type=_UnreadManifest)
