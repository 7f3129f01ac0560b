"""One copy in memory of what many replies have in common."""

from functools import lru_cache

from judgetrial.common.answers import Answer, ParsedReply
from judgetrial.common.hashing import encode

REMEMBERED = 1024


def share_equal_parts(reply: ParsedReply) -> None:
    """Make a parsed reply use the same objects as recent ones with equal texts and answers.

    Its answers may be replaced afterwards, but must not be changed in place.
    """
    reply.status = _first_copy(reply.status)
    reply.model = reply.model and _first_copy(reply.model)
    reply.written = reply.written and _first_copy(reply.written)
    shared = _answers_encoded_as(encode(reply.answers))
    if not shared:
        shared.update(reply.answers)
    reply.answers = shared


@lru_cache(maxsize=REMEMBERED)
def _first_copy(text: str) -> str:
    """Return the string that was first seen with this text, among recent ones."""
    return text


@lru_cache(maxsize=REMEMBERED)
def _answers_encoded_as(encoded: bytes) -> dict[str, Answer]:
    """The one mapping for the answers that have this JSON. The first reply that has them fills it."""
    return {}
