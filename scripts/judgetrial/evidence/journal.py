"""Append-only files of entries. Each has one writer, once; every line carries a hash of all before it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from hashlib import sha256
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import msgspec

from judgetrial.common.errors import RESTORE, UserError
from judgetrial.common.files import sync_folder
from judgetrial.common.hashing import encode
from judgetrial.common.layout import Layout
from judgetrial.evidence.amendments import changes_of, given_up
from judgetrial.evidence.entries import JOURNAL_FORMAT, AnyEntry, Opened, Outcome
from judgetrial.evidence.marker import afresh_hint, marker_heads, noted_length

_decode = msgspec.json.Decoder(AnyEntry).decode
_TAIL = len(b',"chain":"0123456789abcdef"}\n')


class Place(msgspec.Struct, frozen=True, gc=False):
    """Where one line lies in a journal file."""

    path: Path
    offset: int
    length: int


class LineReader:
    """Reads single lines of journal files. The latest file stays open, since the next line is likely in it."""

    def __init__(self) -> None:
        self.path: Path | None = None
        self.file: BinaryIO = BytesIO()

    def line(self, place: Place) -> bytes:
        """Read the line at a place, without its line break."""
        if place.path is not self.path:
            self.file.close()
            self.path, self.file = place.path, place.path.open("rb")
        self.file.seek(place.offset)
        return self.file.read(place.length - 1)

    def close(self) -> None:
        """Close the open file."""
        self.file.close()


def outcome_at(place: Place) -> Outcome:
    """Read the outcome that lies at a place."""
    with closing(LineReader()) as journal:
        return msgspec.json.decode(journal.line(place), type=Outcome)


def _line(previous: bytes, payload: bytes) -> tuple[bytes, bytes]:
    """Chain an encoded entry, which lacks its closing brace, to the line before. Returns its hash and its line."""
    chain = sha256(previous + payload).hexdigest()[:16].encode()
    return chain, b'%b,"chain":"%b"}\n' % (payload, chain)


def _name(path: Path) -> str:
    """A file's name with its judge. It starts the hash chain, so that a renamed or copied file is noticed."""
    return f"{path.parent.name}/{path.name}"


def _segment(layout: Layout, judge: str, series: str, number: int) -> Path:
    """The path of the file with this number in a series. A series is a stage, `model` or `batches`."""
    return layout.journals / judge / f"{series}.{number:04d}.jsonl"


def _head(layout: Layout, path: Path) -> Path:
    """The side file that holds a journal file's durable length. A chain alone cannot show that its end was cut."""
    return layout.heads / _name(path)


class Writer:
    """Appends entries to a new journal file, the next in its series.

    A later run never reopens the file, so a torn line needs no repair.
    """

    def __init__(self, layout: Layout, judge: str, series: str) -> None:
        folder = layout.journals / judge
        folder.mkdir(parents=True, exist_ok=True)
        number = len(segments(layout, judge, series))
        while True:
            number += 1
            self.path = _segment(layout, judge, series, number)
            try:
                self.file = self.path.open("xb", buffering=0)
                break
            except FileExistsError:
                continue
        for created in (folder, layout.journals, layout.evidence, layout.folder):
            sync_folder(created)
        self.heads = []
        for heads in filter(None, (layout.heads, marker_heads(layout))):
            (heads / judge).mkdir(parents=True, exist_ok=True)
            self.heads.append((heads / _name(self.path)).open("wb", buffering=0))
        self.shown, self.chain, self.size = layout.shown(self.path), _name(self.path).encode(), 0
        self.unwritten, self.queued = b"", 0

    def queue(self, entries: Sequence[AnyEntry]) -> list[Place]:
        """Add entries for the next `flush` to write, and return where each will lie."""
        places, lines = [], [self.unwritten]
        for entry in entries:
            self.chain, line = _line(self.chain, encode(entry)[:-1])
            places.append(Place(self.path, self.queued, len(line)))
            lines.append(line)
            self.queued += len(line)
        self.unwritten = b"".join(lines)
        return places

    def flush(self) -> None:
        """Make all that is queued durable, with one sync. After an OSError it goes on where it stopped."""
        while self.unwritten:
            self.unwritten = self.unwritten[self.file.write(self.unwritten) :]
        if self.size < self.queued:
            getattr(os, "fdatasync", os.fsync)(self.file.fileno())
            self.size = self.queued
            for head in self.heads:
                head.seek(0)
                head.write(b"%020d" % self.size)

    def close(self) -> None:
        """Close the file. Entries that were not flushed are dropped."""
        self.file.close()
        for head in self.heads:
            head.close()


def write_file(layout: Layout, judge: str, series: str, entries: Sequence[AnyEntry]) -> None:
    """Write these entries durably, as a new journal file of their own."""
    with closing(Writer(layout, judge, series)) as writer:
        writer.queue(entries)
        writer.flush()


def segments(layout: Layout, judge: str, series: str) -> list[Path]:
    """List the journal files of one judge's series, in order.

    Files that should exist but are gone are listed too, so that reading them fails: those in a gap of the
    numbers, and those whose length was noted. Those from before the judge's settings changed are left out.
    """
    folders = [layout.journals, layout.heads] if layout.lock.exists() else [layout.journals]
    names = {path.name for folder in folders for path in (folder / judge).glob(f"{series}.*.jsonl")}
    numbers = (name.removeprefix(f"{series}.").removesuffix(".jsonl") for name in names)
    last = max((int(number) for number in numbers if number.isdecimal() and len(number) < 7), default=0)
    earlier = (_segment(layout, judge, series, number) for number in range(1, last))
    lost = given_up(layout)
    names |= {path.name for path in earlier if _name(path) not in lost}
    names -= {name for change in changes_of(layout, judge) for name in change.journals}
    return [layout.journals / judge / name for name in sorted(names, key=lambda name: (len(name), name))]


def gaps(layout: Layout) -> set[str]:
    """The names of the journal files that are missing from a series of which others remain."""
    series = {(path.parent.name, path.name.partition(".")[0]) for path in layout.journal_files()}
    return {
        _name(path) for judge, own in series for path in segments(layout, judge, own) if not path.exists()
    }


def read(layout: Layout, path: Path) -> Iterator[tuple[AnyEntry, Place]]:
    """Read the entries of a journal file, refusing one that was edited, cut short or deleted.

    A torn last line was never acknowledged, so it counts as unwritten.
    """
    shown, durable = layout.shown(path), noted_length(_head(layout, path))
    if not path.exists():
        raise UserError(f"{shown} is missing, so its calls would be paid for again. {_remedy(layout)}")
    chain, offset = _name(path).encode(), 0
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if not line.endswith(b"\n"):
                break
            chain, expected = _line(chain, line[:-_TAIL])
            if line != expected:
                how = (
                    "its line endings were converted"
                    if line.endswith(b"\r\n")
                    else "it was edited or damaged"
                )
                raise UserError(f"{shown}, line {number}: the hash chain breaks here: {how}. {RESTORE}")
            try:
                entry = _decode(line)
            except msgspec.DecodeError:
                entry = None
            if entry is None or entry.format > JOURNAL_FORMAT:
                raise UserError(f"{shown}, line {number}: written by a later release. Upgrade judgetrial.")
            yield entry, Place(path, offset, len(line))
            offset += len(line)
    if offset < durable:
        raise UserError(
            f"{shown} was truncated from {durable:,} to {offset:,} bytes, so calls would be paid for again. "
            f"{_remedy(layout)}"
        )


def hosts(layout: Layout, judge: str) -> set[str]:
    """The hosts that a judge's journal files were opened for."""
    firsts = (entry for path in layout.journal_files(judge) for entry, _ in islice(read(layout, path), 1))
    return {entry.host for entry in firsts if isinstance(entry, Opened) and entry.host}


def _remedy(layout: Layout) -> str:
    """What the user can do about journal lines that are gone."""
    return RESTORE if layout.seal.exists() else f"{RESTORE}\n{afresh_hint(layout)}"


def is_torn(path: Path) -> bool:
    """Whether a journal file ends in the middle of a line."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 1))
        return file.read(1) not in (b"", b"\n")
