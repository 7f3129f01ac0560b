"""A study's responses in memory, in a fraction of the room that they would take as objects."""

from collections.abc import Iterable, Iterator, MutableMapping
from functools import lru_cache

import msgspec

from judgetrial.common.hashing import encode
from judgetrial.evidence.responses import Response

# How many decoded responses are kept for the evaluations that have an equal one.
REMEMBERED = 4096


class ResponseStore(MutableMapping[str, Response]):
    """Responses by evaluation id, kept as JSON.

    A response comes back without its `id` and `request`, which its evaluation has. Equal ones may then be
    one object, so a response is replaced, and never changed in place.
    """

    def __init__(self) -> None:
        self._encoded: dict[str, bytes] = {}
        self._decode = lru_cache(REMEMBERED)(msgspec.json.Decoder(Response).decode)

    def share(self, evaluation_ids: Iterable[str], response: Response) -> None:
        """Give all these evaluations the same response."""
        self._encoded.update(dict.fromkeys(evaluation_ids, _nameless(response)))

    def __setitem__(self, evaluation_id: str, response: Response) -> None:
        self._encoded[evaluation_id] = _nameless(response)

    def __getitem__(self, evaluation_id: str) -> Response:
        return self._decode(self._encoded[evaluation_id])

    def __contains__(self, evaluation_id: object) -> bool:
        return evaluation_id in self._encoded

    def __delitem__(self, evaluation_id: str) -> None:
        del self._encoded[evaluation_id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._encoded)

    def __len__(self) -> int:
        return len(self._encoded)


def _nameless(response: Response) -> bytes:
    return encode(msgspec.structs.replace(response, id="", request=""))
