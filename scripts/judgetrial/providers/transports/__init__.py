"""How a request's bytes reach a judge. A transport never retries, parses an answer or writes evidence."""

from dataclasses import dataclass, field

# The `error` of a call that got no reply within the judge's `timeout`.
TIMED_OUT = "TimeoutError"


@dataclass(slots=True)
class RawReply:
    """What came of one call: a status and a body, or else an error. It holds no key."""

    status: int | None = None
    """An HTTP status, also from a transport that is not HTTP. None where no reply came."""
    body: bytes | None = None
    headers: dict[str, str] = field(default_factory=dict)
    error: str | None = None
    sent: bool = True
    """False where the request certainly never reached the provider."""
    ms: float | None = None
    """The call's duration, where it is not simply the time that `send` took."""


class Transport:
    """Carries requests to one judge. Many calls of `send` may be under way at once."""

    async def send(self, request: bytes) -> RawReply:
        """Make one call. A failure of the service or the network is returned, not raised."""
        raise NotImplementedError

    async def close(self) -> None:
        """Free the connections, after the last call."""
