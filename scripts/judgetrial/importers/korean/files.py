"""Upstream's published files, downloaded or taken from a mirror, and checked against their pins."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec

from judgetrial.common.errors import UserError
from judgetrial.common.hashing import sha256
from judgetrial.common.records import SourceRecord
from judgetrial.inputs.pins import download, mirror_files, not_pinned
from judgetrial.study.schema import UpstreamFile

T = TypeVar("T")


@dataclass(frozen=True)
class File:
    record: SourceRecord
    data: bytes

    @property
    def name(self) -> str:
        return self.record.name

    def whole(self, kind: type[T]) -> T:
        return _decoded(self.data, kind, self.name)

    def lines(self, kind: type[T]) -> list[T]:
        numbered = enumerate(self.data.splitlines(), 1)
        return [_decoded(line, kind, f"{self.name}, line {number}") for number, line in numbered]


def _decoded(data: bytes, kind: type[T], place: str) -> T:
    try:
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{place} is not in upstream's layout ({error}). Fetch it again.") from None


def compact(value: Any) -> str:
    """JSON as upstream writes and hashes it. The standard library spells small numbers as it does."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def fetch(file: UpstreamFile, mirror: Path | None) -> File:
    """Some pins were taken on Windows, of files that git then stored with LF. Either ending passes."""
    wanted, pin = PurePosixPath(urlsplit(file.url).path), file.sha256
    name, wrong = wanted.name, None
    for place, data in _copies(wanted, mirror) if mirror else [(file.url, download(file.url, name))]:
        plain, namesake = data.replace(b"\r\n", b"\n"), not mirror or Path(place).name == name
        if pin in (sha256(plain), sha256(plain.replace(b"\n", b"\r\n"))) or (namesake and not pin):
            return File(SourceRecord(name, pin or sha256(plain), file.url), plain)
        if namesake and pin:
            wrong = wrong or not_pinned(place, sha256(data), pin)
    raise wrong or UserError(f"{name}: not found under mirror={mirror}. Put a copy of {file.url} there.")


def _copies(wanted: PurePosixPath, mirror: Path) -> Iterator[tuple[str, bytes]]:
    """Experiments share file names, so the namesake whose folder is most like upstream's comes first."""

    def unlike(path: Path) -> tuple[bool, bool, int, Path]:
        return path.name != wanted.name, path.parent.name != wanted.parent.name, len(path.parts), path

    for path in sorted(mirror_files(mirror), key=unlike):
        yield str(path), path.read_bytes()
