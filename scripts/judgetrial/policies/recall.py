"""Find the defects in an unlabelled pile, with recall and precision certified against the strong judge."""

from __future__ import annotations

from typing import TYPE_CHECKING

from judgetrial.policies.base import DEFAULT_CONFIDENCE, AuditTrail, PolicyKind, Risk
from judgetrial.policies.frozen import POLICY_FORMAT, Policy, Route
from judgetrial.policies.scales import defect_score, signals
from judgetrial.policies.triage import Triage

if TYPE_CHECKING:
    import pandas as pd

    from judgetrial.stats.recall import Search


class Recall(PolicyKind):
    """The share of this pile's defects that must be found, and of its flags that must be right. It needs no labels."""

    name = "recall"
    key_sets = [("recall",), ("recall", "precision")]
    audits = True
    needs_defect_questions = True
    description = {
        "en": [
            "First {first} scores every case.",
            "Then {then} answers the cases most likely to be defects, and a random audit of the others.",
        ],
        "ko": [
            "먼저 {first} 모델이 모든 사례에 점수를 매깁니다.",
            "이어서 {then} 모델이 결함 가능성이 높은 사례와, 나머지 중 무작위 점검 대상에 답합니다.",
        ],
    }

    recall: Risk
    precision: Risk | None = None
    """Without it, a case is flagged only if the strong judge confirms it."""
    confidence: Risk = DEFAULT_CONFIDENCE

    def fit(self, policy: Policy, dev: pd.DataFrame) -> None:
        """Copy the targets into the policy. There is nothing to fit before the search."""
        policy.format, policy.confidence = POLICY_FORMAT, self.confidence
        policy.recall, policy.precision = self.recall, self.precision

    @classmethod
    def route(cls, policy: Policy, cases: pd.DataFrame, seed: int) -> list[Route | None]:
        """Replay the search from its seed and the answers so far, so that a resumed run never redraws it."""
        if not cases["first_settled"].all():
            return [None] * len(cases)
        search = search_so_far(policy, cases, seed)
        asked = dict.fromkeys(search.escalated, "escalate") | dict.fromkeys(search.audited, "audit")
        flagged = set(search.flagged)
        routes: list[Route | None] = []
        for i, first in enumerate(signals(cases)):
            score = defect_score(policy, first)
            if i in asked:
                routes.append(Route(asked[i], None, score))
            elif search.ask:
                routes.append(None)
            elif i in flagged:
                routes.append(Route("flag", "defect", score))
            else:
                routes.append(Route("clear", "clean", score))
        return routes

    @classmethod
    def audit(cls, policy: Policy, cases: pd.DataFrame, seed: int) -> AuditTrail:
        """Describe the finished search as one audit, whose two walks share the chance of leaving more unseen."""
        from judgetrial.stats.pile_schedule import most_unaudited

        search = search_so_far(policy, cases, seed)
        alpha = (1 - DEFAULT_CONFIDENCE) / max(1, len(search.walks))
        allowed = sum(most_unaudited(walk.allowed, walk.delta, alpha) for walk in search.walks)
        trusted = set(search.trusted_flags)
        presumed = ["defect" if i in trusted else "clean" for i in range(len(cases))]
        return AuditTrail(search.rates, presumed, allowed)

    @classmethod
    def check(cls, routed: pd.DataFrame) -> dict[str, pd.Series[bool]]:
        """The same two risks as under thresholds: false clears and false alarms."""
        return Triage.check(routed)


def search_so_far(policy: Policy, cases: pd.DataFrame, seed: int) -> Search:
    """Where the search for defects stands, given the strong judge's answers in these cases."""
    import numpy as np

    from judgetrial.stats.recall import search_pile

    assert policy.recall and policy.confidence
    is_defect = {"defect": True, "clean": False}
    decisions = cases["then_decision"].tolist()
    answers = {
        i: is_defect.get(decisions[i]) for i, settled in enumerate(cases["then_settled"].tolist()) if settled
    }
    scores = np.array([defect_score(policy, first) for first in signals(cases)], dtype=float)
    flags = cases["first_decision"] == "defect"
    return search_pile(scores, flags, answers, policy.recall, policy.precision, 1 - policy.confidence, seed)
