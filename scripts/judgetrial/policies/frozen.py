"""A policy as `policy.json` stores it. This module imports no more than msgspec, so that a service can."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import msgspec

from judgetrial.common.answers import Answer
from judgetrial.common.hashing import digest
from judgetrial.common.records import Record, Shape
from judgetrial.policies.signal import Signal, signal
from judgetrial.policies.windows import deciding_window, windows_differ

if TYPE_CHECKING:
    from judgetrial.policies.base import PolicyKind

# The routes on which the strong judge is asked, and its answer is final.
STRONG_ROUTES = ("audit", "escalate")
# The routes on which the cheap judge decides alone.
CHEAP_ROUTES = ("clear", "flag", "accept")
# The latest format of a policy file. Format 1 has no field between `bounds` and `sha256`.
POLICY_FORMAT = 2

# What the cheap judge gives with its answers: a probability, some other number that orders them, or nothing.
Scale = Literal["probability", "number", "label"]


class Route(NamedTuple):
    """Where a policy sends one case."""

    route: str
    """`check`, `clear`, `flag`, `accept`, `audit` or `escalate`."""
    decision: str | None = None
    """`defect` or `clean` for yes/no questions, else the chosen option. None when the case escalates."""
    score: float | None = None
    """The number that was compared with the thresholds."""

    def for_part_of_run(self) -> "Route":
        """This route for an answer that speaks for only a part of a run: it may find a defect, and no more."""
        return self if self.decision in (None, "defect") else Route("escalate", None, self.score)


class Bound(Record):
    """What the development cases certify about one risk."""

    risk: float
    delta: float
    bound: float | None
    """None where nothing is certified."""
    units: int
    """The independent families that it rests on."""
    errors: int
    """The families that err at the threshold or, where nothing is certified, at the strictest one."""
    needed: int
    """The fewest families that could certify the risk."""


class RequestTemplate(Record):
    """Everything but the case that went into the cheap judge's requests."""

    judge: dict[str, Any]
    """The judge's frozen settings."""
    state: list[str]
    """The fields of the state, in order."""
    questions: dict[str, dict[str, Any]]
    """Every question of the request, as it was worded."""
    bound: int | None = None
    """The most characters of an agent run in one request."""
    packet_fields: list[str] = []
    """The fields of the state that show the run."""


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
    scale: Scale = "probability"
    """What the thresholds are compared with. As a label, `defect` scores 1 and `clean` 0."""
    yes_above: float | None = None
    """The recorded number above which the answer is yes."""
    trusted: list[str] | None = None
    """The only decisions that are accepted, where the judge gives labels alone."""
    keeps_label: bool = False
    """Whether only what the judge calls clean is cleared, and only what it calls a defect is flagged."""
    decimals: int | None = None
    """The most decimal places of any development score. A score with fewer may have been rounded."""
    exact_ends: bool = False
    """Whether a development probability was exactly 0 or 1, so that these do not betray rounding."""
    withheld: Literal["chosen_labels"] | None = None
    """Why the development labels were not used."""
    reported_models: list[str] = []
    """The model names in the provider's replies about the development cases."""
    template: RequestTemplate | None = None
    extract: dict[str, Any] = {}
    """The rules by which the cheap judge's replies are read."""
    mended: bool = False
    """Whether those rules were changed after the policy was frozen."""
    recall: float | None = None
    precision: float | None = None
    """With `recall`, the targets of a search for one pile's defects."""
    rounds: int = 0
    """How many rounds of drawn labels it took to certify. 0 for a policy that no draw certified."""
    labels: str = ""
    """The hash of the drawn labels that it was fitted on."""
    cuts_runs: bool = False
    """Whether the cheap judge was shown long runs cut to one packet, and not whole in windows."""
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

    def request(
        self, state: Mapping[str, Any], *, options: Mapping[str, Mapping[str, str]] | None = None
    ) -> bytes:
        """Build the JSON body that the study would have sent to the cheap judge about this state.

        `options` gives each label's text, by question, where the options differ from case to case.
        """
        first, *others = self.requests(state, options=options)
        if others:
            raise ValueError(
                "This run is past the bound. Send each of policy.requests(state), and use route_windows."
            )
        return first

    def requests(
        self, state: Mapping[str, Any], *, options: Mapping[str, Mapping[str, str]] | None = None
    ) -> list[bytes]:
        """Like `request`, for a state that may hold a long agent run: one body for each of its windows."""
        from judgetrial.policies.requests import build_requests

        return build_requests(self, state, options or {})

    def route(
        self,
        reply: bytes | str | float | Mapping[str, Any] | None,
        *,
        check_failed: bool = False,
        options: Sequence[str] | None = None,
        model: str | None = None,
        rounded: bool = False,
        cut: bool | None = None,
    ) -> Route:
        """Route the body of the cheap judge's reply, or plain probabilities or labels by question.

        A missing, invalid or refused answer escalates. A reply from another model raises ValueError.

        `options` are the labels that were offered, where they differ from case to case. `model` is another
        name under which the policy's model replies. `rounded` says that a probability of 0 or 1 may be a
        rounded one. `cut` says that the judge saw only a part of an agent run, which is then never cleared. A
        policy from a study that cuts its runs assumes so, unless it is told `cut=False`.
        """
        return self.route_windows(
            [reply], check_failed=check_failed, options=options, model=model, rounded=rounded, cut=cut
        )

    def route_windows(
        self,
        replies: Sequence[bytes | str | float | Mapping[str, Any] | None],
        *,
        check_failed: bool = False,
        options: Sequence[str] | None = None,
        model: str | None = None,
        rounded: bool = False,
        cut: bool | None = None,
    ) -> Route:
        """Like `route`, for the replies to all of a run's `requests`. Give None for one that failed."""
        from judgetrial.policies.replies import read_answers

        shapes = {name: Shape(s.type, tuple(options or s.labels)) for name, s in self.questions.items()}
        windows = [read_answers(self, reply, shapes, model) for reply in replies or [None]]
        answers, is_partial = {}, self.cuts_runs if cut is None else cut
        for name, shape in shapes.items():
            given = [window.get(name) or Answer("invalid") for window in windows]
            answers[name] = given[deciding_window(given, shape)]
            is_partial = is_partial or windows_differ(given, shape)
        policy = msgspec.structs.replace(self, exact_ends=False) if rounded else self
        route = policy.decide(signal(answers, shapes), check_failed=check_failed)
        return route.for_part_of_run() if is_partial else route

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
    if policy.format > POLICY_FORMAT or policy.hashed().sha256 != policy.sha256:
        raise ValueError(f"{path} does not match its own hash: it was edited, or needs a newer judgetrial.")
    return policy
