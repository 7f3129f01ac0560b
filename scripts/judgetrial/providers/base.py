"""The base class of providers, whose defaults suit a JSON API with a bearer key."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar
from urllib.parse import urlsplit

from judgetrial.common.answers import RATE_LIMITED, REJECTED, TRANSIENT, ParsedReply, Usage
from judgetrial.common.errors import UserError
from judgetrial.common.records import Kind, Shape
from judgetrial.providers.json_values import dig, loads, one_line, text
from judgetrial.providers.key_rule import check_destination, origin_of
from judgetrial.providers.keys import Access, host_of, read_key, read_variable
from judgetrial.providers.transports import Transport
from judgetrial.providers.usage import stated_cost
from judgetrial.settings.addresses import may_hold_key
from judgetrial.settings.judges import Judge

J = TypeVar("J", bound=Judge)
Shapes = Mapping[str, Shape]
State = Mapping[str, Any]

# What a provider may add to a request, in tokens. No token is shorter than a byte.
HIDDEN_TOKENS = 2048


@dataclass(frozen=True, slots=True)
class WordedQuestion:
    """A question as one request puts it: in one language, with this case's options in their order."""

    type: Kind
    instructions: str
    options: dict[str, str | None]
    hypothesis: str | None = None


@dataclass(frozen=True)
class Endpoint:
    """Where a provider's API is, and which environment variables hold its address and key."""

    default_url: str
    path: str
    url_variable: str
    key_variables: tuple[str, ...]
    kept_headers: tuple[str, ...] = ("x-request-id", "retry-after", "retry-after-ms")
    """The headers of a reply that go into the journal, in lower case."""


class Provider(Generic[J]):
    """One kind of judge: how its requests are built and sent, and how its replies are read.

    A subclass for an HTTP API gives `settings`, `endpoint`, `request`, `read_usage` and `read`. Replies are
    read by class methods, because a policy routes them without a judge's settings.
    """

    settings: ClassVar[type[Judge]]
    """The judge's settings and capabilities. Its field `provider` is a Literal of this provider's name."""
    endpoint: ClassVar[Endpoint]
    overhead: ClassVar[int] = 20
    """The tokens that the provider usually adds to a request, for cost estimates."""
    bounds_usage: ClassVar[bool] = True
    """False where `worst_usage` is only an allowance. A run's first call then goes alone, to measure it."""
    checked_on_failure: ClassVar[str] = "the address"
    """What the user is told to check when every call fails."""

    def __init__(self, judge: J) -> None:
        self.judge = judge

    def request(self, state: State, questions: Mapping[str, WordedQuestion]) -> dict[str, Any]:
        """Build the JSON body that asks these questions about one case."""
        raise NotImplementedError

    def worst_usage(self, request_bytes: int, shapes: Shapes) -> Usage:
        """The most tokens that a request of this size can be billed for. The budget reserves their cost."""
        return Usage(request_bytes + HIDDEN_TOKENS, 0)

    def fewest_tokens(self, request: bytes) -> int | None:
        """The fewest input tokens that a whole reading of a request takes, for a server that may cut it."""
        return None

    def notes(self, questions: Iterable[Shapes]) -> list[str]:
        """What the plan should tell the user before this judge is asked each case's `questions`."""
        return []

    def check_access(self, root: Path, name: str) -> None:
        """Raise a UserError if the judge `name`, in the project at `root`, lacks its key or address."""
        self.access(root, name)

    def open_transport(self, root: Path, name: str) -> Transport:
        """Make the transport that carries this judge's requests."""
        from judgetrial.providers.transports.http import Http

        return Http(self.access(root, name), self.judge.timeout, self.endpoint.kept_headers)

    def access(self, root: Path, name: str) -> Access:
        """Work out the address, key and headers of this judge's calls, from its settings and the environment."""
        base_url = self.checked_url(root, name)
        key = self.key(root, name, base_url) if self.sends_key(root, base_url) else None
        return Access(self.url(base_url), key, self.headers(key))

    def destination(self, root: Path, name: str) -> str:
        """Say where this judge's calls go, and with which variable. It applies the key rule and needs no key."""
        base_url = self.checked_url(root, name)
        key = f"the key in {self.key_variables[0]}" if self.sends_key(root, base_url) else "no key"
        return f"{origin_of(base_url)}, with {key}"

    def checked_url(self, root: Path, name: str) -> str:
        """This judge's base address. Raises a UserError if it is malformed, or if its key may not go there."""
        usual_url = self.usual_url(root)
        base_url = (self.judge.base_url or usual_url).rstrip("/")
        if not host_of(base_url) or may_hold_key(base_url, takes_api_version=self.judge.takes_api_version):
            place = f"judges.{name}.base_url" if self.judge.base_url else self.endpoint.url_variable
            raise UserError(f"{place} must be an http:// or https:// address with no key in it.")
        # The study file chose neither the provider's own variables nor its usual address.
        is_usual_key = self.key_variables[0] in self.endpoint.key_variables
        is_usual_pair = is_usual_key and origin_of(base_url) == origin_of(usual_url)
        if self.sends_key(root, base_url) and not is_usual_pair:
            check_destination(root, name, self.key_variables, base_url)
        return base_url

    def sends_key(self, root: Path, base_url: str) -> bool:
        """Whether calls to this address carry a key. By default all do."""
        return True

    def origin(self, root: Path) -> str | None:
        """The scheme, host and port that this judge's calls go to, or None if it has no address."""
        if not hasattr(self, "endpoint"):
            return None
        address = urlsplit(self.judge.base_url or self.usual_url(root))
        return f"{address.scheme}://{address.netloc.rpartition('@')[2]}".lower()

    def usual_url(self, root: Path) -> str:
        """The base address of a judge that has no `base_url`."""
        return read_variable(root, self.endpoint.url_variable) or self.endpoint.default_url

    def url(self, base_url: str) -> str:
        """The address that requests go to, from a base address that may already end in the API's path."""
        return base_url.removesuffix(self.endpoint.path) + self.endpoint.path

    @property
    def key_variables(self) -> tuple[str, ...]:
        """The environment variables that may hold this judge's key, in order of preference."""
        return (self.judge.key_env,) if self.judge.key_env else self.endpoint.key_variables

    def key(self, root: Path, name: str, base_url: str) -> str | None:
        """Read the key for calls to this address. By default it must be set."""
        if key := read_key(root, self.key_variables):
            return key
        variable = self.key_variables[0]
        raise UserError(
            f"The judge {name} needs a key. Set {variable} in the environment, or put "
            f"{variable}=... in the file .env in the project's folder."
        )

    def headers(self, key: str | None) -> dict[str, str]:
        """The provider's own request headers, such as the one that carries the key."""
        return {"authorization": f"Bearer {key}"} if key else {}

    @classmethod
    def interpret(cls, status: int, body: bytes, shapes: Shapes) -> ParsedReply:
        """Turn any raw reply into answers or a failure. It never raises, so no reply can spoil a journal."""
        return cls.parse(status, body, shapes, recheck=True)

    @classmethod
    def parse(cls, status: int, body: bytes, shapes: Shapes, *, recheck: bool) -> ParsedReply:
        """Do the work of `interpret`. With `recheck`, a written answer is checked against the rest of its reply.

        Replies of journal format 1 get no `recheck`, so that their answers stand.
        """
        reply = loads(body)
        return cls.read_failure(status, reply) or cls.read(reply, shapes)

    def read_outcome(self, status: int, body: bytes, shapes: Shapes, *, recheck: bool) -> ParsedReply:
        """Read a reply to this judge: as `parse` does, but with any settings that say how to read it."""
        return self.parse(status, body, shapes, recheck=recheck)

    @classmethod
    def read_failure(cls, status: int, reply: Any) -> ParsedReply | None:
        """The failure that a reply is, or None if it is a JSON object that may hold answers."""
        if status != 200:
            return cls.classify(status, reply)
        if reply is None:
            return ParsedReply(TRANSIENT, "the reply is not whole JSON")
        if not isinstance(reply, dict):
            return ParsedReply("invalid", "the reply is not a JSON object")
        code = dig(reply, "error", "code")
        # Gateways wrap an upstream failure in a 200.
        if isinstance(code, int):
            failure, bill = cls.classify(code, reply), cls.read_bill(reply)
            failure.usage, failure.cost_usd = bill.usage, bill.cost_usd
            return failure
        return None

    @classmethod
    def read(cls, reply: dict[str, Any], shapes: Shapes) -> ParsedReply:
        """Read the answers in a successful reply, adding them to what `read_bill` gives."""
        raise NotImplementedError

    @classmethod
    def read_bill(cls, reply: dict[str, Any]) -> ParsedReply:
        """Read a reply's model, usage and stated cost, which count whatever its answers turn out to be."""
        return ParsedReply(
            "ok",
            usage=cls.read_usage(reply),
            cost_usd=stated_cost(reply),
            model=text(reply.get("model")) or None,
        )

    @classmethod
    def read_usage(cls, reply: dict[str, Any]) -> Usage | None:
        """Read a reply's token counts. None means unknown, and the budget then counts the worst case."""
        return None

    @classmethod
    def wait_hint(cls, body: bytes) -> float | None:
        """The seconds to wait that the body of an error reply asks for. Retry-After headers go first."""
        return None

    @classmethod
    def blames_account(cls, body: bytes) -> bool:
        """Whether an error reply speaks of the key or the credit, although its HTTP status does not."""
        return False

    @classmethod
    def classify(cls, status: int, reply: Any) -> ParsedReply:
        """Say what kind of failure an error reply is, and whether it may have been billed."""
        return by_status(status, None)


def by_status(status: int, message: Any) -> ParsedReply:
    """Classify a failure by its HTTP status alone. `message` only goes into the detail."""
    detail = f"HTTP {status}" + (f": {one_line(message)}" if message else "")
    if status == 429:
        return ParsedReply(RATE_LIMITED, detail, billable=False)
    if status in (408, 409) or status >= 500:
        return ParsedReply(TRANSIENT, detail)
    return ParsedReply("too_long" if status == 413 else REJECTED, detail, billable=False)
