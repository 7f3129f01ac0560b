"""The lines of a journal."""

import base64
from datetime import UTC, datetime
from typing import Any, Literal, Self

from msgspec import Struct

from judgetrial.common.records import FORMAT
from judgetrial.providers.transports import RawReply


class Entry(Struct, tag_field="type", tag=str.lower, omit_defaults=True, gc=False):
    format: int
    at: str


def stamp() -> tuple[int, str]:
    """How every new entry starts: `Intent(*stamp(), ...)`."""
    return FORMAT, datetime.now(UTC).isoformat(timespec="milliseconds")


class Opened(Entry):
    """The first line of a file: what held while it was written."""

    manifest: str
    price: dict[str, Any] | None = None
    concurrency: int | None = None
    reviews: dict[str, str] = {}
    """The SHA-256 of each review that opened this stage."""
    reused_from: str | None = None
    """The study that paid for the calls in this file, if it is another."""


class Intent(Entry):
    id: str
    attempt: int
    request: str
    reserved_usd: float = 0.0
    batch: str | None = None


class Outcome(Entry):
    """A reply as it came, or the reason why none did."""

    id: str
    attempt: int
    ms: float | None = None
    status: int | None = None
    headers: dict[str, str] = {}
    body: str | None = None
    body_base64: str | None = None
    """For bytes that are not UTF-8."""
    error: str | None = None
    sent: bool = True
    """False where the request certainly never reached the provider."""

    @classmethod
    def of(cls, evaluation_id: str, attempt: int, reply: RawReply) -> Self:
        """The journal's entry for what a transport returned."""
        outcome = cls(
            *stamp(),
            id=evaluation_id,
            attempt=attempt,
            ms=reply.ms,
            status=reply.status,
            headers=reply.headers,
            error=reply.error,
            sent=reply.sent,
        )
        if reply.body is not None:
            outcome.keep(reply.body)
        return outcome

    def content(self) -> bytes:
        return base64.b64decode(self.body_base64) if self.body_base64 else (self.body or "").encode()

    def keep(self, content: bytes) -> None:
        try:
            self.body = content.decode()
        except UnicodeDecodeError:
            self.body_base64 = base64.b64encode(content).decode()


class Decision(Entry):
    """Settles one attempt. It is appended; the attempt stays as it was."""

    id: str
    attempt: int
    action: Literal["resend", "failed", "accept"]
    reason: str
    by: str
    answers: dict[str, str] = {}


class Resolved(Entry):
    """The model that the provider first said it used. Any other stops the run."""

    model: str


class Batched(Entry):
    """How far a batch has got: its file is uploaded and, with `remote`, the provider has named it."""

    batch: str
    file: str
    remote: str | None = None


AnyEntry = Opened | Intent | Outcome | Decision | Resolved | Batched
