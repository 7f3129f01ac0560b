"""Upstream's published files, downloaded or taken from a mirror, and checked against their pins."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec

from judgetrial.common.errors import UserError
from judgetrial.common.hashing import sha256
from judgetrial.common.records import SourceRecord
from judgetrial.inputs.pins import fetch
from judgetrial.settings.restore import UpstreamFile

T = TypeVar("T")

# The remedy for most faults in upstream's files.
FETCH_AGAIN = "Fetch upstream's files again."


@dataclass(frozen=True)
class FetchedFile:
    """One of upstream's files in memory, with LF line endings."""

    record: SourceRecord
    data: bytes

    @property
    def name(self) -> str:
        """The file's name, as messages give it."""
        return self.record.name

    def read_json(self, kind: type[T]) -> T:
        """Decode the whole file as one JSON value of this type."""
        return _decode(self.data, kind, self.name)

    def read_lines(self, kind: type[T]) -> list[T]:
        """Decode each line of the file as a JSON value of this type."""
        numbered = enumerate(self.data.splitlines(), 1)
        return [_decode(line, kind, f"{self.name}, line {number}") for number, line in numbered]


FilesByRole = Mapping[str, FetchedFile]


def _decode(data: bytes, kind: type[T], place: str) -> T:
    try:
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{place} is not in upstream's layout ({error}). Fetch it again.") from None


def upstream_json(value: Any) -> str:
    """Write a value as JSON in the form that upstream writes and hashes.

    This takes the standard library, because msgspec spells small numbers otherwise.
    """
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def fetch_upstream(file: UpstreamFile, mirror: Path | None) -> FetchedFile:
    """Get one of upstream's files from the mirror or its URL, and check it against its pin if it has one."""
    data = _with_lf(fetch(file.url, file.sha256, mirror, _hashes_with_either_ending))
    name = PurePosixPath(urlsplit(file.url).path).name
    return FetchedFile(SourceRecord(name=name, sha256=file.sha256 or sha256(data), url=file.url), data)


def _with_lf(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n")


def _hashes_with_either_ending(data: bytes) -> list[str]:
    """Hash a file with LF and with CRLF endings. Upstream hashed some on Windows that git stored with LF."""
    plain = _with_lf(data)
    return [sha256(plain), sha256(plain.replace(b"\n", b"\r\n"))]
