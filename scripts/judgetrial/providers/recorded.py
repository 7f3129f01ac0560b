"""Answers that someone already has. A row of their table stands for both request and reply."""

from typing import TYPE_CHECKING, Any

import msgspec

from judgetrial.common.answers import ParsedReply
from judgetrial.common.hashing import encode
from judgetrial.providers.base import Provider, Shapes

if TYPE_CHECKING:
    from judgetrial.settings.judges import Judge  # noqa: F401


class Recorded(Provider["Judge"]):
    @classmethod
    def read(cls, reply: dict[str, Any], shapes: Shapes) -> ParsedReply:
        try:
            # By way of JSON, which turns away text that could not be written out again.
            return msgspec.json.decode(encode(reply), type=ParsedReply)
        except (ValueError, RecursionError):
            return ParsedReply("invalid", "the reply is not a recorded answer")
