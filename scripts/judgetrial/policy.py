"""A frozen policy, and the routing of one reply. Studies route with this same code.

>>> policy = load_policy("policy.json")   # doctest: +SKIP
>>> policy.route(reply).route             # doctest: +SKIP
'escalate'
"""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from judgetrial.common.answers import Answer
from judgetrial.common.hashing import digest, encode
from judgetrial.common.records import FORMAT, Record, Shape
from judgetrial.providers import PROVIDERS

RouteName = Literal["check", "clear", "flag", "accept", "audit", "escalate"]


class Route(NamedTuple):
    route: RouteName
    decision: str | None = None
    """`defect` or `clean` for nouls, else the chosen option. None when the case escalates."""
    score: float | None = None


class Bound(Record):
    """What the development cases certify about one risk."""

    risk: float
    delta: float
    bound: float | None
    units: int
    errors: int
    needed: int


class Signal(NamedTuple):
    """A judge's answers to the cascade's questions, as one decision."""

    decision: str | None
    score: float | None
    """For nouls, the largest P(yes)."""
    confidence: float | None
    """The probability of the decision."""


def signal(answers: Mapping[str, Answer], questions: Mapping[str, Shape]) -> Signal:
    given = [answers.get(name) for name in questions]
    valid = [answer for answer in given if answer and answer.label is not None]
    if len(valid) < len(given):
        return Signal(None, None, None)
    # Rounding removes floating-point noise, so that 1 - 0.07 meets a threshold of 0.93.
    if next(iter(questions.values())).type != "noul":
        p = valid[0].probability
        return Signal(valid[0].label, None, None if p is None else round(p, 12))
    decision = "defect" if any(answer.label == "yes" for answer in valid) else "clean"
    chances = [answer.probabilities["yes"] for answer in valid if answer.probabilities]
    if len(chances) < len(valid):
        return Signal(decision, None, None)
    top = max(chances)
    return Signal(decision, round(top, 12), round(top if decision == "defect" else 1 - top, 12))


class Policy(Record):
    format: int
    kind: Literal["triage", "accept", "pile"]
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
    def routes_new_cases(self) -> bool:
        return self.kind != "pile"

    def hashed(self) -> "Policy":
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
        shapes = {name: Shape(s.type, tuple(options or s.labels)) for name, s in self.questions.items()}
        body = (
            reply if isinstance(reply, bytes) else reply.encode() if isinstance(reply, str) else encode(reply)
        )
        reading = PROVIDERS[self.provider].interpret(200, body, shapes)
        return self.decide(signal(reading.answers, shapes), check_failed=check_failed)

    def decide(self, first: Signal, *, check_failed: bool = False) -> Route:
        if self.kind == "pile":
            raise ValueError("An agreement policy certifies one pile of cases. It cannot route a new case.")
        if check_failed:
            return Route("check", "defect")
        if self.kind == "accept":
            if first.confidence is not None and self.accept is not None and first.confidence >= self.accept:
                return Route("accept", first.decision, first.confidence)
            return Route("escalate", None, first.confidence)
        # Certified thresholds can overlap. Flagging is then the safer of two allowed routes.
        if first.score is not None and self.flag is not None and first.score >= self.flag:
            return Route("flag", "defect", first.score)
        if first.score is not None and self.clear is not None and first.score <= self.clear:
            return Route("clear", "clean", first.score)
        return Route("escalate", None, first.score)


def load_policy(path: str | PathLike[str]) -> Policy:
    """Read a policy file. Raises ValueError if it was edited, or comes from a later release."""
    try:
        policy = msgspec.json.decode(Path(path).read_bytes(), type=Policy)
    except msgspec.DecodeError as error:
        raise ValueError(f"{path} is not a policy file: {error}") from None
    if policy.format > FORMAT or policy.hashed().sha256 != policy.sha256:
        raise ValueError(f"{path} does not match its own hash: it was edited, or needs a newer judgetrial.")
    return policy
