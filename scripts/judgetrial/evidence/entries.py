"""The lines of a journal."""

import base64
from datetime import UTC, datetime
from typing import Any, Literal, Self

from msgspec import Struct

from judgetrial.providers.transports import RawReply

# The format of new entries. Those of format 1 are still read, by the rules under which they were written.
JOURNAL_FORMAT = 2


class Entry(Struct, tag_field="type", tag=str.lower, omit_defaults=True, gc=False):
    """One line of a journal. The class's name, in lower case, is stored as the line's `type`."""

    format: int
    at: str


def stamp() -> tuple[int, str]:
    """The format version and the current time, which are the first two fields of every new entry."""
    return JOURNAL_FORMAT, datetime.now(UTC).isoformat(timespec="milliseconds")


class Opened(Entry):
    """The first line of a journal file: the plan, price and settings under which its calls were made."""

    manifest: str
    price: dict[str, Any] | None = None
    concurrency: int | None = None
    reviews: dict[str, str] = {}
    """The SHA-256 of each review that opened this stage."""
    reused_from: str | None = None
    """The study that paid for the calls in this file, if it is another."""
    host: str | None = None
    """The scheme, host and port that the calls went to. A model on this machine has none."""
    extract: dict[str, Any] = {}
    """The judge's `extract` when this file's replies came."""


class Intent(Entry):
    """Says that a request is about to be sent, and how much of the budget is reserved for it."""

    id: str
    attempt: int
    request: str
    reserved_usd: float = 0.0
    batch: str | None = None
    fewest_tokens: int | None = None
    """A reply that counts fewer input tokens than this answered a prompt that the server had cut."""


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
        """The reply's body as the bytes that came."""
        return base64.b64decode(self.body_base64) if self.body_base64 else (self.body or "").encode()

    def keep(self, content: bytes) -> None:
        """Store a reply's body: as text, or as base64 if it is not UTF-8."""
        try:
            self.body = content.decode()
        except UnicodeDecodeError:
            self.body_base64 = base64.b64encode(content).decode()


class Decision(Entry):
    """A ruling on one attempt: send it again, give it up, or accept its reply. The attempt's lines stay."""

    id: str
    attempt: int
    action: Literal["resend", "failed", "accept"]
    reason: str
    by: str
    answers: dict[str, str] = {}


class SetAside(Entry):
    """Says that the provider turned a request away by its own fault, since other cases got through."""

    id: str
    attempt: int


class Resolved(Entry):
    """The model that the provider first said it used. A reply under another name is held."""

    model: str


class Allowed(Entry):
    """The user's decision about a whole judge: to accept more model names, or to go on without answers."""

    reason: str
    by: str
    models: list[str] = []
    fruitless_calls: bool = False


class Batched(Entry):
    """How far a batch has got: its file is uploaded and, with `remote`, the provider has named it."""

    batch: str
    file: str
    remote: str | None = None


AnyEntry = Opened | Intent | Outcome | Decision | SetAside | Resolved | Allowed | Batched
