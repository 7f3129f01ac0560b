"""The checksums that close a finished study."""

from pathlib import Path

import msgspec

from judgetrial.common.errors import RESTORE, UserError, refuse
from judgetrial.common.files import write_json
from judgetrial.common.hashing import file_sha256
from judgetrial.common.layout import Layout
from judgetrial.common.records import FORMAT, Record
from judgetrial.evidence.amendments import LabelsCorrected, read_amendments


class Seal(Record):
    """The content of `seal.json`: the SHA-256 of each evidence file."""

    format: int
    files: dict[str, str]


def evidence_files(layout: Layout) -> list[Path]:
    """List the files that a seal covers. Stray files that a file manager drops into the folder are left out."""
    paths = [
        layout.lock,
        layout.policy,
        layout.frozen_recorded_answers,
        *layout.journal_files(),
        *layout.amendment_files(),
    ]
    return sorted((path for path in paths if path.is_file()), key=Path.as_posix)


def checksums(layout: Layout) -> dict[str, str]:
    """The SHA-256 of each evidence file as it is now, by its path in the evidence folder."""
    return {
        path.relative_to(layout.evidence).as_posix(): file_sha256(path) for path in evidence_files(layout)
    }


def seal(layout: Layout) -> None:
    """Mark a study as finished by writing the checksums of its evidence, unless it has a seal already."""
    if not layout.seal.exists():
        write_json(layout.seal, Seal(FORMAT, checksums(layout)), durable=True)


def check_seal(layout: Layout) -> None:
    """Refuse sealed evidence in which a file was added, removed or edited. An unsealed study passes.

    Only corrections of labels may follow the seal.
    """
    if not layout.seal.exists():
        return
    try:
        sealed = msgspec.json.decode(layout.seal.read_bytes(), type=Seal).files
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise UserError(f"{layout.shown(layout.seal)} is damaged. {RESTORE}") from None
    current = checksums(layout)
    for path, amendment in zip(layout.amendment_files(), read_amendments(layout), strict=True):
        name = path.relative_to(layout.evidence).as_posix()
        if isinstance(amendment, LabelsCorrected) and name not in sealed:
            del current[name]
    problems = []
    for name in sealed | current:
        if name not in sealed:
            problems.append(f"{name} was added")
        elif name not in current:
            problems.append(f"{name} is missing")
        elif sealed[name] != current[name]:
            problems.append(f"{name} was edited")
    refuse(f"{layout.shown(layout.evidence)} has changed since it was sealed:", problems, RESTORE)
