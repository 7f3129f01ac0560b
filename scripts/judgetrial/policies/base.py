"""What every kind of policy has: its settings in a study file, and how it fits, routes, checks and describes.

The methods take a DataFrame with a row for each case, as `scoring.cascade.cascade_cases` makes it:

    gold, family                 the right decision, if known, and the unit of independent evidence
    check_failed                 whether a deterministic check decides the case
    first_settled, then_settled  whether the cheap and the strong judge have answered or finally failed
    first_decision, then_decision, score, confidence   the two decisions, and the cheap judge's `Signal`
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, ClassVar, NamedTuple

from pydantic import Field

from judgetrial.policies.frozen import Bound, Policy, Route
from judgetrial.policies.signal import Signal
from judgetrial.settings.base import Name, Settings

if TYPE_CHECKING:
    import pandas as pd

    from judgetrial.stats.thresholds import Certified

Risk = Annotated[float, Field(ge=1e-6, le=1 - 1e-6)]
DEFAULT_CONFIDENCE = 0.95


class AuditTrail(NamedTuple):
    """How a pile's cases came to the strong judge, and what the others were taken to be."""

    rates: list[float]
    """Each case's chance of being put to it."""
    presumed: list[str]
    """The decision that each case gets if it is not."""
    allowed: int
    """The most of those decisions that may differ from the strong judge's unseen."""


class PolicySettings(Settings):
    """The `policy` of a cascade in a study file."""

    # The combinations of keys, apart from `confidence`, that choose this class.
    key_sets: ClassVar[list[tuple[str, ...]]]
    # Whether it audits this pile with the strong judge in rounds, and so bounds no other cases.
    audits: ClassVar[bool] = False
    # Whether it works only on yes/no questions that each ask for a defect.
    needs_defect_questions: ClassVar[bool] = False

    @property
    def needs_dev_answers(self) -> bool:
        """Whether it is fitted on the cheap judge's answers to labelled development cases."""
        return False

    @property
    def reused_study(self) -> str | None:
        """The study whose frozen policy is taken, if any."""
        return None

    @property
    def origin(self) -> str:
        """Where the thresholds come from: `given`, `certified`, `pile` or `reused`."""
        if self.audits:
            return "pile"
        if self.reused_study:
            return "reused"
        return "certified" if self.needs_dev_answers else "given"


class ReusedPolicy(PolicySettings):
    """Takes another study's frozen policy, unchanged."""

    key_sets = [("study",)]

    confidence: Risk = DEFAULT_CONFIDENCE
    study: Name

    @property
    def reused_study(self) -> str:
        return self.study


class PolicyKind(PolicySettings):
    """One way of routing. An instance holds the settings and fits; the class applies a frozen policy."""

    # The `kind` in policy.json.
    name: ClassVar[str]
    # By language, how it routes. {first} and {then} stand for the judges.
    description: ClassVar[dict[str, list[str]]]

    def fit(self, policy: Policy, dev: pd.DataFrame) -> None:
        """Fill in a blank policy from these settings and, if it needs them, the development cases."""
        raise NotImplementedError

    @classmethod
    def decide(cls, policy: Policy, first: Signal) -> Route:
        """Route one case from the cheap judge's signal."""
        raise NotImplementedError

    @classmethod
    def route(cls, policy: Policy, cases: pd.DataFrame, seed: int) -> list[Route | None]:
        """Route cases that no check has decided. A route is None until the answers that it needs are in."""
        from judgetrial.common.frames import plain_rows

        rows = plain_rows(cases[["first_settled", "first_decision", "score", "confidence"]])
        return [cls.decide(policy, Signal(*parts)) if settled else None for settled, *parts in rows]

    @classmethod
    def audit(cls, policy: Policy, cases: pd.DataFrame, seed: int) -> AuditTrail | None:
        """For a kind that audits: how these cases came to the strong judge."""
        return None

    @classmethod
    def check(cls, routed: pd.DataFrame) -> dict[str, pd.Series[bool]]:
        """For each risk that this kind can bound, whether it came true in each labelled case that runs it."""
        labelled = routed[routed["gold"].notna()]
        return {"error": (labelled["route"] == "accept") & ~labelled["right"]}

    @classmethod
    def thresholds(cls, policy: Policy) -> dict[str, float | None]:
        """Each route that the cheap judge can take alone, with its threshold."""
        return {}

    @classmethod
    def describe(cls, language: str, first: str, then: str) -> list[str]:
        """Say how this kind routes, in English where it has no wording in the language."""
        sentences = cls.description.get(language, cls.description["en"])
        return [sentence.format(first=first, then=then) for sentence in sentences]


def record_bound(policy: Policy, name: str, risk: float, delta: float, certified: Certified) -> float | None:
    """Store in the policy what was certified about one risk, and return the threshold."""
    bound = certified.bound and round(certified.bound, 12)
    policy.bounds[name] = Bound(risk, delta, bound, certified.units, certified.errors, certified.needed)
    return certified.threshold
