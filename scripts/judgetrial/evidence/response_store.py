"""A study's responses by evaluation, kept in a temporary file so that they need not fit in memory together."""

import os
import weakref
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache, partial
from tempfile import SpooledTemporaryFile
from typing import IO

import msgspec

from judgetrial.common.hashing import encode
from judgetrial.evidence.responses import Response

# Past this size the responses go to disk.
IN_MEMORY_BYTES = 4 << 20
# How many decoded responses are kept for the evaluations that share them.
REMEMBERED = 1024

_decode = msgspec.json.Decoder(Response).decode


class ResponseStore(Mapping[str, Response]):
    """Responses by evaluation id.

    A response comes back without its `id` and `request`, which its evaluation has. It may be the object that
    other evaluations get too, so it is never changed in place.
    """

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._offsets: dict[str, int] = {}
        self._read = lru_cache(REMEMBERED)(partial(_response_at, self._file))

    def put(self, evaluation_ids: Iterable[str], response: Response) -> None:
        """Give these evaluations this response, in place of any that they had."""
        offset = self._file.seek(0, os.SEEK_END)
        self._file.write(encode(msgspec.structs.replace(response, id="", request="")) + b"\n")
        for evaluation_id in evaluation_ids:
            self._offsets[evaluation_id] = offset

    def __getitem__(self, evaluation_id: str) -> Response:
        return self._read(self._offsets[evaluation_id])

    def __contains__(self, evaluation_id: object) -> bool:
        return evaluation_id in self._offsets

    def __iter__(self) -> Iterator[str]:
        return iter(self._offsets)

    def __len__(self) -> int:
        return len(self._offsets)


def _response_at(file: IO[bytes], offset: int) -> Response:
    file.seek(offset)
    return _decode(file.readline())
