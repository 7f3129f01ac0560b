"""Manifests on disk, and the moment at which one becomes a lock."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import msgspec

from judgetrial.common.errors import RESTORE as RESTORE
from judgetrial.common.errors import UserError
from judgetrial.common.files import write_whole
from judgetrial.common.hashing import digest, encode
from judgetrial.common.layout import Layout
from judgetrial.common.records import FORMAT, Manifest
from judgetrial.evidence.amendments import apply_amendments
from judgetrial.policy import Policy, load_policy


def manifest_hash(manifest: Manifest) -> str:
    """The SHA-256 of a manifest's content, apart from its own `sha256`, `earlier_looks` and `builders`."""
    return digest(msgspec.structs.replace(manifest, sha256="", earlier_looks=None, builders=None))


def write_manifest(path: Path, manifest: Manifest, *, durable: bool = False) -> None:
    """Set a manifest's hash and write it as JSON, with one case or evaluation to a line so that it diffs well."""
    manifest.sha256 = manifest_hash(manifest)
    # One buffer, because every copy of a large manifest takes hundreds of megabytes.
    text = bytearray(b"{\n")
    for key, value in msgspec.structs.asdict(manifest).items():
        if key in ("cases", "evaluations"):
            text += b'"%b": [\n' % key.encode()
            for position, record in enumerate(value):
                text += b",\n" + encode(record) if position else encode(record)
            text += b"\n],\n"
        elif value is not None:
            text += b'"%b": %b,\n' % (key.encode(), msgspec.json.format(encode(value), indent=1))
    text[-len(b",\n") :] = b"\n}\n"
    write_whole(path, text, durable=durable)


def read_manifest(path: Path, layout: Layout) -> Manifest:
    """Read a manifest or a lock, with its amendments. One that is damaged, edited or too new is refused."""
    try:
        manifest = msgspec.json.decode(path.read_bytes(), type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{layout.shown(path)} is damaged ({error}). {RESTORE}") from None
    if manifest.format > FORMAT:
        raise UserError(f"{layout.shown(path)} has format {manifest.format}. Upgrade judgetrial to read it.")
    if manifest_hash(manifest) != manifest.sha256:
        raise UserError(f"{layout.shown(path)} was edited: it does not match its own hash. {RESTORE}")
    if layout.lock.exists():
        apply_amendments(layout, manifest)
    return manifest


def read_policy(path: Path) -> Policy:
    """Read a policy file, turning damage into a message for the user."""
    try:
        return load_policy(path)
    except ValueError as error:
        raise UserError(f"{error} {RESTORE}") from None


def policy_in(paths: Sequence[str]) -> Policy | None:
    """Read the policy in a job's list of at most one policy file.

    None for a study without a cascade, and for one whose file says that no policy can be fitted yet.
    """
    return read_policy(Path(paths[0])) if paths and Path(paths[0]).read_bytes().strip() != b"null" else None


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
        write_whole(layout.lock, layout.manifest.read_bytes(), durable=True)
    if policy and not layout.policy.exists():
        write_whole(layout.policy, policy.read_bytes(), durable=True)
