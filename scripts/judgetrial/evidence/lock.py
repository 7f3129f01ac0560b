"""Manifests on disk, and the moment at which one becomes a lock."""

import hashlib
import shutil
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.structs import asdict, replace

from judgetrial.common.errors import RESTORE as RESTORE
from judgetrial.common.errors import UserError
from judgetrial.common.files import copy_whole, replacing, write_whole
from judgetrial.common.hashing import encode
from judgetrial.common.layout import Layout
from judgetrial.common.records import FORMAT, CaseRecord, Evaluation, Manifest, Record
from judgetrial.evidence.amendments import apply_amendments
from judgetrial.policy import Policy, load_policy

# A large manifest is encoded so many records at a time, because each whole copy takes hundreds of megabytes.
CHUNK_RECORDS = 5_000
M = TypeVar("M", bound=Manifest)


class UnreadManifest(Manifest):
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


def _decode_manifest(data: bytes) -> Manifest:
    """Decode a manifest so that its records share what they have in common, which halves its memory."""
    unread = msgspec.json.decode(data, type=UnreadManifest)
    cases, evaluations = [], []
    first_alike: dict[bytes, CaseRecord] = {}
    for case in map(msgspec.json.Decoder(CaseRecord).decode, unread.cases):
        facts = replace(case, id="", hash="", family="", packet=None)
        facts = first_alike.setdefault(encode(facts), facts)
        cases.append(replace(facts, id=case.id, hash=case.hash, family=case.family, packet=case.packet))
    same = {case.id: case.id for case in cases}.setdefault
    for each in map(msgspec.json.Decoder(Evaluation).decode, unread.evaluations):
        each.judge, each.case = same(each.judge, each.judge), same(each.case, each.case)
        each.stage, each.request = same(each.stage, each.stage), same(each.request, each.request)
        evaluations.append(each)
    fields: dict[str, Any] = asdict(unread)
    fields.update(cases=cases, evaluations=evaluations)
    return Manifest(**fields)


def read_manifest(path: Path, layout: Layout) -> Manifest:
    """Read a manifest or a lock, with its amendments. One that is damaged, edited or too new is refused."""
    manifest = read_unamended(path, layout, _decode_manifest)
    if layout.lock.exists():
        apply_amendments(layout, manifest)
    return manifest


def read_unamended(path: Path, layout: Layout, decode: Callable[[bytes], M]) -> M:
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


def read_policy(path: Path) -> Policy:
    """Read a policy file, turning damage into a message for the user."""
    try:
        return load_policy(path)
    except ValueError as error:
        raise UserError(f"{error} {RESTORE}") from None


def read_fitted_policy(layout: Layout) -> Policy | None:
    """Read the policy in a study's results. None where its file says that none can be fitted yet."""
    path = layout.fitted_policy
    return None if path.read_bytes().strip() == b"null" else read_policy(path)


def start_evidence(layout: Layout) -> None:
    """Create a study's evidence folder, and forget the journal lengths of evidence that was moved away."""
    if not layout.journals.exists():
        shutil.rmtree(layout.heads, ignore_errors=True)
    # With the folder, so that it holds in whichever repository the study is committed to.
    write_whole(layout.evidence / ".gitattributes", b"* -text\n")


def freeze_recorded_answers(layout: Layout) -> None:
    """Copy the recorded judges' answers into the evidence, so that reports rebuild without their tables."""
    if answers := layout.recorded_answers.read_bytes():
        write_whole(layout.frozen_recorded_answers, answers, durable=True)
    else:
        layout.frozen_recorded_answers.unlink(missing_ok=True)


def freeze(layout: Layout, policy: Path | None) -> None:
    """Make the plan, and a policy that the next calls depend on, permanent. Doing it again changes nothing."""
    if not layout.lock.exists():
        start_evidence(layout)
        freeze_recorded_answers(layout)
        copy_whole(layout.manifest, layout.lock, durable=True)
    if policy and not layout.policy.exists():
        copy_whole(policy, layout.policy, durable=True)
