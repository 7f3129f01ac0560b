"""Items written into the page in compressed chunks, which chunks.js opens on demand."""

import base64
from typing import BinaryIO

import pyarrow

CHUNK_BYTES = 256 << 10
# Python's zlib is whichever the system has, and zlib-ng writes other bytes. pyarrow's wheel brings its own.
_GZIP = pyarrow.Codec("gzip", compression_level=3)


class ChunkStore:
    """Writes numbered JSON texts into the page, compressed. JSON holds no NUL, which therefore separates them."""

    def __init__(self, page: BinaryIO, name: str) -> None:
        self.page, self.name = page, name.encode()
        self.waiting: list[bytes] = []
        self.count = self.size = 0
        self.letters: set[str] = set()
        """The characters of every chunk that may hold Korean, for the page's font."""

    def add(self, item: bytes) -> int:
        """Store an item, and return the number by which the page's script asks for it."""
        self.waiting.append(item)
        self.count += 1
        self.size += len(item)
        if self.size >= CHUNK_BYTES:
            self.flush()
        return self.count - 1

    def flush(self) -> None:
        """Write the items that wait as one chunk."""
        if self.waiting:
            chunk = b"\0".join(self.waiting)
            # In UTF-8, every Korean letter starts with one of these bytes.
            if any(lead in chunk for lead in b"\xe3\xea\xeb\xec\xed"):
                self.letters.update(chunk.decode(errors="replace"))
            packed = _GZIP.compress(chunk, asbytes=True)
            # Base64 has no character that could end the element, whatever the user's text holds.
            self.page.write(
                b'<script type="text/plain" data-store="%b" data-first="%d">%b</script>\n'
                % (self.name, self.count - len(self.waiting), base64.b64encode(packed))
            )
            self.waiting, self.size = [], 0
