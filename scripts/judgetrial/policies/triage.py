"""Clear the cases with a low defect score, flag those with a high one, and escalate the rest."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Self

from pydantic import model_validator

from judgetrial.policies.base import DEFAULT_CONFIDENCE, PolicyKind, Risk, record_bound
from judgetrial.policies.frozen import POLICY_FORMAT, Policy, Route
from judgetrial.policies.scales import defect_score, record_scale, rounding_error, signals
from judgetrial.policies.signal import Signal

if TYPE_CHECKING:
    import pandas as pd

# The probability of a defect at which a judge's answer turns from clean to defect.
EVEN = 0.5


class Triage(PolicyKind):
    """Two thresholds on the defect score: given, or certified from the risks that you accept."""

    name = "triage"
    key_sets = [
        ("clear", "flag"),
        ("max_false_clear", "max_false_alarm"),
        ("max_false_clear",),
        ("max_false_alarm",),
    ]
    needs_defect_questions = True
    description = {
        "en": ["First {first} scores each case by its highest probability of a defect."],
        "ko": ["먼저 {first} 모델이 가장 높은 결함 확률로 각 사례에 점수를 매깁니다."],
    }

    clear: float | None = None
    flag: float | None = None
    max_false_clear: Risk | None = None
    max_false_alarm: Risk | None = None
    confidence: Risk = DEFAULT_CONFIDENCE

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.clear is not None and self.flag is not None and self.clear >= self.flag:
            raise ValueError("`clear` must be below `flag`.")
        return self

    @property
    def needs_dev_answers(self) -> bool:
        return self.clear is None

    def fit(self, policy: Policy, dev: pd.DataFrame) -> None:
        """Set the policy's thresholds: as given, or certified on the development cases."""
        if not self.needs_dev_answers:
            policy.clear, policy.flag = self.clear, self.flag
            return
        import numpy as np

        from judgetrial.stats.thresholds import ANY_NUMBER, certify_clear, certify_flag

        policy.format, policy.confidence, policy.keeps_label = POLICY_FORMAT, self.confidence, True
        # Two bounds share the chance of failure.
        bounds = 2 if self.max_false_clear and self.max_false_alarm else 1
        delta = round((1 - self.confidence) / bounds, 12)
        record_scale(policy, dev)
        cases = dev.assign(
            score=np.array([defect_score(policy, first) for first in signals(dev)], dtype=float)
        )
        cases = cases[cases["score"].notna()]
        scores, families = cases["score"], cases["family"]
        # A case that a check decides is neither cleared nor flagged, whatever the judge says.
        said = cases["first_decision"].mask(cases["check_failed"])
        if risk := self.max_false_clear:
            defects, clearable = cases["gold"] == "defect", scores.where(said == "clean", math.inf)
            span = ANY_NUMBER if policy.scale == "number" else (0.0, EVEN)
            certified = certify_clear(
                clearable[defects], families[defects], risk, delta, useful=clearable[~defects], span=span
            )
            policy.clear = record_bound(policy, "false_clear", risk, delta, certified)
        if risk := self.max_false_alarm:
            clean, flaggable = cases["gold"] == "clean", scores.where(said == "defect", -math.inf)
            span = ANY_NUMBER if policy.scale == "number" else (EVEN, 1.0)
            certified = certify_flag(
                flaggable[clean], families[clean], risk, delta, useful=flaggable[~clean], span=span
            )
            policy.flag = record_bound(policy, "false_alarm", risk, delta, certified)

    @classmethod
    def decide(cls, policy: Policy, first: Signal) -> Route:
        score = defect_score(policy, first)
        if score is None:
            return Route("escalate")
        error = rounding_error(policy, score)
        may_flag = first.decision == "defect" or not policy.keeps_label
        may_clear = first.decision == "clean" or not policy.keeps_label
        # Thresholds of format 1 can overlap. Flagging is then the safer of two allowed routes.
        if may_flag and policy.flag is not None and score - error >= policy.flag:
            return Route("flag", "defect", score)
        if may_clear and policy.clear is not None and score + error <= policy.clear:
            return Route("clear", "clean", score)
        return Route("escalate", None, score)

    @classmethod
    def check(cls, routed: pd.DataFrame) -> dict[str, pd.Series[bool]]:
        routes, gold = routed["route"], routed["gold"]
        return {
            "false_clear": routes[gold == "defect"] == "clear",
            "false_alarm": routes[gold == "clean"] == "flag",
        }

    @classmethod
    def thresholds(cls, policy: Policy) -> dict[str, float | None]:
        return {"clear": policy.clear, "flag": policy.flag}
