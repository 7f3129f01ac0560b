"""Clear the cases with a low defect score, flag those with a high one, and escalate the rest."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from pydantic import model_validator

from judgetrial.policies.base import DEFAULT_CONFIDENCE, PolicyKind, Risk, Share, record_bound
from judgetrial.policies.frozen import Policy, Route
from judgetrial.policies.signal import Signal

if TYPE_CHECKING:
    import pandas as pd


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

    clear: Share | None = None
    flag: Share | None = None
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
        from judgetrial.stats.thresholds import certify_clear, certify_flag

        policy.confidence = self.confidence
        # Two bounds share the chance of failure.
        bounds = 2 if self.max_false_clear and self.max_false_alarm else 1
        delta = round((1 - self.confidence) / bounds, 12)
        # A case that a check decides is neither cleared nor flagged, whatever its score.
        scores = dev["score"].mask(dev["check_failed"])
        if risk := self.max_false_clear:
            defects = dev["gold"] == "defect"
            certified = certify_clear(scores[defects], dev["family"][defects], risk, delta)
            policy.clear = record_bound(policy, "false_clear", risk, delta, certified)
        if risk := self.max_false_alarm:
            clean = dev["gold"] == "clean"
            certified = certify_flag(scores[clean], dev["family"][clean], risk, delta)
            policy.flag = record_bound(policy, "false_alarm", risk, delta, certified)

    @classmethod
    def decide(cls, policy: Policy, first: Signal) -> Route:
        if first.score is None:
            return Route("escalate")
        # Certified thresholds can overlap. Flagging is then the safer of two allowed routes.
        if policy.flag is not None and first.score >= policy.flag:
            return Route("flag", "defect", first.score)
        if policy.clear is not None and first.score <= policy.clear:
            return Route("clear", "clean", first.score)
        return Route("escalate", None, first.score)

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
