"""A policy as `policy.json` stores it. This module imports no more than msgspec, so that a service can."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from judgetrial.common.hashing import digest, encode
from judgetrial.common.records import FORMAT, Record, Shape
from judgetrial.policies.signal import Signal, signal

if TYPE_CHECKING:
    from judgetrial.policies.base import PolicyKind

# The routes on which the strong judge is asked, and its answer is final.
STRONG_ROUTES = ("audit", "escalate")


class Route(NamedTuple):
    """Where a policy sends one case."""

    route: str
    """`check`, `clear`, `flag`, `accept`, `audit` or `escalate`."""
    decision: str | None = None
    """`defect` or `clean` for yes/no questions, else the chosen option. None when the case escalates."""
    score: float | None = None
    """The number that was compared with the thresholds."""


class Bound(Record):
    """What the development cases certify about one risk."""

    risk: float
    delta: float
    bound: float | None
    """None where nothing is certified."""
    units: int
    """The independent families that it rests on."""
    errors: int
    needed: int
    """The fewest families that could certify the risk."""


class Policy(Record):
    """The frozen rule by which a cascade routes a case. Its hash covers these fields in this order."""

    format: int
    kind: str
    provider: str
    model: str
    questions: dict[str, Shape]
    manifest: str
    """The hash of the manifest that the policy was frozen for."""
    clear: float | None = None
    flag: float | None = None
    accept: float | None = None
    agreement: float | None = None
    confidence: float | None = None
    bounds: dict[str, Bound] = {}
    sha256: str = ""

    @property
    def rules(self) -> type["PolicyKind"]:
        """The class that routes, checks and describes policies of this kind."""
        from judgetrial.policies.kinds import KINDS

        if self.kind not in KINDS:
            raise ValueError(f"The policy kind {self.kind!r} needs a newer judgetrial.")
        return KINDS[self.kind]

    @property
    def routes_new_cases(self) -> bool:
        """False for a policy that certifies one pile of cases and no other."""
        return not self.rules.audits

    @property
    def thresholds(self) -> dict[str, float | None]:
        """Each route that the cheap judge can take alone, with its threshold. None means never."""
        return self.rules.thresholds(self)

    def describe(self, language: str, first: str, then: str) -> list[str]:
        """Say in plain sentences how the policy routes between these two judges."""
        return self.rules.describe(language, first, then)

    def hashed(self) -> "Policy":
        """A copy that carries the hash of its own fields."""
        return msgspec.structs.replace(self, sha256=digest(msgspec.structs.replace(self, sha256="")))

    def route(
        self,
        reply: bytes | str | Mapping[str, Any] | None,
        *,
        check_failed: bool = False,
        options: Sequence[str] | None = None,
    ) -> Route:
        """Route the body of the cheap judge's reply. A missing, invalid or refused answer escalates.

        `options` are the labels that were offered, where they differ from case to case.
        """
        from judgetrial.providers import PROVIDERS

        shapes = {name: Shape(s.type, tuple(options or s.labels)) for name, s in self.questions.items()}
        if isinstance(reply, str):
            reply = reply.encode()
        body = reply if isinstance(reply, bytes) else encode(reply)
        parsed = PROVIDERS[self.provider].interpret(200, body, shapes)
        return self.decide(signal(parsed.answers, shapes), check_failed=check_failed)

    def decide(self, first: Signal, *, check_failed: bool = False) -> Route:
        """Route one case from the cheap judge's signal. A failed deterministic check decides it outright."""
        if not self.routes_new_cases:
            raise ValueError("This policy certifies one pile of cases. It cannot route a new case.")
        return Route("check", "defect") if check_failed else self.rules.decide(self, first)


def load_policy(path: str | PathLike[str]) -> Policy:
    """Read a policy file. Raises ValueError if it was edited, or comes from a later release."""
    try:
        policy = msgspec.json.decode(Path(path).read_bytes(), type=Policy)
    except msgspec.DecodeError as error:
        raise ValueError(f"{path} is not a policy file: {error}") from None
    if policy.format > FORMAT or policy.hashed().sha256 != policy.sha256:
        raise ValueError(f"{path} does not match its own hash: it was edited, or needs a newer judgetrial.")
    return policy
