"""Accept the cheap judge's confident answers, and escalate the rest."""

from __future__ import annotations

from typing import TYPE_CHECKING

from judgetrial.policies.base import DEFAULT_CONFIDENCE, PolicyKind, Risk, Share, record_bound
from judgetrial.policies.frozen import Policy, Route
from judgetrial.policies.signal import Signal

if TYPE_CHECKING:
    import pandas as pd


class Accept(PolicyKind):
    """One threshold on the answer's probability: given, or certified from the error that you accept."""

    name = "accept"
    key_sets = [("accept",), ("max_error",)]
    description = {
        "en": ["First {first} answers each case, with a probability."],
        "ko": ["먼저 {first} 모델이 각 사례에 확률과 함께 답합니다."],
    }

    accept: Share | None = None
    max_error: Risk | None = None
    confidence: Risk = DEFAULT_CONFIDENCE

    @property
    def needs_dev_answers(self) -> bool:
        return self.max_error is not None

    def fit(self, policy: Policy, dev: pd.DataFrame) -> None:
        """Set the policy's thresholds: as given, or certified on the development cases."""
        if self.max_error is None:
            policy.accept = self.accept
            return
        from judgetrial.stats.thresholds import certify_accept

        policy.confidence, delta = self.confidence, round(1 - self.confidence, 12)
        labelled = dev[dev["gold"].notna()]
        # A case that a check decides is never accepted, whatever its confidence.
        confidences = labelled["confidence"].mask(labelled["check_failed"])
        wrong = labelled["first_decision"] != labelled["gold"]
        certified = certify_accept(confidences, wrong, labelled["family"], self.max_error, delta)
        policy.accept = record_bound(policy, "error", self.max_error, delta, certified)

    @classmethod
    def decide(cls, policy: Policy, first: Signal) -> Route:
        if first.confidence is not None and policy.accept is not None and first.confidence >= policy.accept:
            return Route("accept", first.decision, first.confidence)
        return Route("escalate", None, first.confidence)

    @classmethod
    def thresholds(cls, policy: Policy) -> dict[str, float | None]:
        return {"accept": policy.accept}
