"""One copy in memory of what many replies have in common."""

from functools import lru_cache
from typing import Protocol

from judgetrial.common.answers import Answer
from judgetrial.common.hashing import encode

REMEMBERED = 1024


class _Reply(Protocol):
    status: str
    answers: dict[str, Answer]
    written: str | None
    model: str | None


def share_equal_parts(reply: _Reply) -> None:
    """Make a parsed reply or a response use the same objects as recent ones with equal texts and answers.

    Its answers may be replaced afterwards, but must not be changed in place.
    """
    reply.status = first_copy(reply.status)
    reply.model = reply.model and first_copy(reply.model)
    reply.written = reply.written and first_copy(reply.written)
    shared = _answers_encoded_as(encode(reply.answers))
    if not shared:
        shared.update(reply.answers)
    reply.answers = shared


@lru_cache(maxsize=REMEMBERED)
def first_copy(text: str) -> str:
    """Return the string that was first seen with this text, among recent ones."""
    return text


@lru_cache(maxsize=REMEMBERED)
def _answers_encoded_as(encoded: bytes) -> dict[str, Answer]:
    """The one mapping for the answers that have this JSON. The first reply that has them fills it."""
    return {}
