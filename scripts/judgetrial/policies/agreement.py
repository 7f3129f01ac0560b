"""Audit an unlabelled pile against the strong judge, and escalate no more than the target needs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from judgetrial.policies.base import DEFAULT_CONFIDENCE, AuditTrail, PolicyKind, Risk
from judgetrial.policies.frozen import Policy, Route
from judgetrial.policies.scales import signals, sureness

if TYPE_CHECKING:
    import pandas as pd

    from judgetrial.stats.pile import PileStep


class Agreement(PolicyKind):
    """The share of this pile's final answers that must be the strong judge's. It needs no labels."""

    name = "pile"
    key_sets = [("agreement",)]
    audits = True
    description = {
        "en": [
            "First {first} answers every case.",
            "Then {then} answers a random audit and the least certain cases.",
        ],
        "ko": [
            "먼저 {first} 모델이 모든 사례에 답합니다.",
            "이어서 {then} 모델이 무작위 점검 대상과 가장 불확실한 사례에 답합니다.",
        ],
    }

    agreement: Risk
    confidence: Risk = DEFAULT_CONFIDENCE

    def fit(self, policy: Policy, dev: pd.DataFrame) -> None:
        """Copy the target into the policy. There is nothing to fit before the audit."""
        policy.agreement, policy.confidence = self.agreement, self.confidence

    @classmethod
    def route(cls, policy: Policy, cases: pd.DataFrame, seed: int) -> list[Route | None]:
        """Replay the audit from its seed and the answers so far, so that a resumed run never redraws it."""
        if cases.empty or not cases["first_settled"].all():
            return [None] * len(cases)
        step = _audit_so_far(policy, cases, seed)
        asked = dict.fromkeys(step.escalated, "escalate") | dict.fromkeys(step.audited, "audit")
        routes: list[Route | None] = []
        for i, first in enumerate(signals(cases)):
            score = sureness(policy, first)
            if i in asked:
                routes.append(Route(asked[i], None, score))
            else:
                routes.append(None if step.ask else Route("accept", first.decision, score))
        return routes

    @classmethod
    def audit(cls, policy: Policy, cases: pd.DataFrame, seed: int) -> AuditTrail:
        from judgetrial.stats.pile_schedule import most_unaudited

        step = _audit_so_far(policy, cases, seed)
        assert policy.confidence
        delta, alpha = 1 - policy.confidence, 1 - DEFAULT_CONFIDENCE
        presumed = cases["first_decision"].tolist()
        return AuditTrail(step.rates, presumed, most_unaudited(step.allowed, delta, alpha))


def _audit_so_far(policy: Policy, cases: pd.DataFrame, seed: int) -> PileStep:
    """Where the audit stands, given the strong judge's answers in these cases."""
    import numpy as np

    from judgetrial.stats.pile import next_step

    assert policy.agreement and policy.confidence
    # A strong call that failed cannot confirm the cheap answer, so it counts against it.
    confirmed = (cases["then_decision"] == cases["first_decision"]).tolist()
    agrees = {i: confirmed[i] for i, settled in enumerate(cases["then_settled"].tolist()) if settled}
    predicted, _ = cases["first_decision"].fillna("").factorize(sort=True)
    delta = 1 - policy.confidence
    scores = [sureness(policy, first) for first in signals(cases)]
    return next_step(np.array(scores, dtype=float), predicted, agrees, policy.agreement, delta, seed)
