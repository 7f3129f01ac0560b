"""Packets, whose texts wait in a temporary file, so that a study's runs need not fit in memory together."""

import os
import weakref
from collections import Counter
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import Any

IN_MEMORY_BYTES = 16 << 20


class Spool:
    """A store of texts. Its file goes when the last text in it is no longer used."""

    def __init__(self) -> None:
        self.file = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self.file.close)

    def add(self, text: str) -> "SpooledText":
        """Store a text, and return the handle that reads it back."""
        start = self.file.seek(0, os.SEEK_END)
        return SpooledText(self, start, self.file.write(text.encode()))


@dataclass(frozen=True, slots=True)
class SpooledText:
    """The place of one text in a spool."""

    spool: Spool
    start: int
    size: int

    def read(self) -> str:
        """Read the text back."""
        self.spool.file.seek(self.start)
        return self.spool.file.read(self.size).decode()


@dataclass(frozen=True, slots=True)
class Packet:
    """One agent run as a case: the text that judges see, and what is known about it."""

    id: str
    shown: SpooledText
    """The whole run or, where runs are cut, what is kept of it."""
    whole: SpooledText
    fields: dict[str, Any]
    """The record's top-level scalars, which are never in the text."""
    source: dict[str, Any]
    """The file, its hash and the parts kept. It holds no text of the run."""
    checks: dict[str, str]
    """pass, fail or none for the recorded checks and for each declared one, on the whole run."""
    masked: Counter[str]
    """How many different secrets of each kind are masked in the text and the fields."""

    @property
    def text(self) -> str:
        """The packet's text, which is read from disk each time."""
        return self.shown.read()
