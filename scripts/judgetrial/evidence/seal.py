"""The checksums that close a finished study."""

from pathlib import Path

import msgspec

from judgetrial.common.errors import UserError, refuse
from judgetrial.common.files import write_json
from judgetrial.common.hashing import file_sha256
from judgetrial.common.layout import Layout
from judgetrial.common.records import FORMAT, Record
from judgetrial.evidence.lock import RESTORE


class Seal(Record):
    format: int
    files: dict[str, str]


def evidence_files(layout: Layout) -> list[Path]:
    """Everything that the seal covers. What a file manager drops into the folder is no part of it."""
    found = [
        layout.lock,
        layout.policy,
        layout.frozen_recorded_answers,
        *layout.journals.glob("*/[!.]*.jsonl"),
    ]
    return sorted((path for path in found if path.is_file()), key=Path.as_posix)


def checksums(layout: Layout) -> dict[str, str]:
    return {
        path.relative_to(layout.evidence).as_posix(): file_sha256(path) for path in evidence_files(layout)
    }


def seal(layout: Layout) -> None:
    if not layout.seal.exists():
        write_json(layout.seal, Seal(FORMAT, checksums(layout)), durable=True)


def check_seal(layout: Layout) -> None:
    if not layout.seal.exists():
        return
    try:
        sealed = msgspec.json.decode(layout.seal.read_bytes(), type=Seal).files
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise UserError(f"{layout.shown(layout.seal)} is damaged. {RESTORE}") from None
    found = checksums(layout)
    problems = [
        f"{name} {'was added' if name not in sealed else 'is missing' if name not in found else 'was edited'}"
        for name in sealed | found
        if sealed.get(name) != found.get(name)
    ]
    refuse(f"{layout.shown(layout.evidence)} has changed since it was sealed:", problems, RESTORE)
