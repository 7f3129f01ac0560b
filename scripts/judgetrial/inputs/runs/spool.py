"""Texts that wait in a temporary file, so that a study's runs need not fit in memory together."""

import os
import weakref
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile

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
