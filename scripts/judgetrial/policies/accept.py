"""Accept the cheap judge's confident answers, and escalate the rest."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from judgetrial.policies.base import DEFAULT_CONFIDENCE, PolicyKind, Risk, record_bound
from judgetrial.policies.frozen import POLICY_FORMAT, Policy, Route
from judgetrial.policies.scales import (
    asks_for_defects,
    orders_answers,
    record_scale,
    rounding_error,
    signals,
    sureness,
)
from judgetrial.policies.signal import Signal

if TYPE_CHECKING:
    import pandas as pd


class Accept(PolicyKind):
    """One threshold on how sure the answer is: given, or certified from the error that you accept."""

    name = "accept"
    key_sets = [("accept",), ("max_error",)]
    description = {
        "en": ["First {first} answers each case."],
        "ko": ["먼저 {first} 모델이 각 사례에 답합니다."],
    }

    accept: float | None = None
    max_error: Risk | None = None
    confidence: Risk = DEFAULT_CONFIDENCE

    @property
    def needs_dev_answers(self) -> bool:
        return self.max_error is not None

    def fit(self, policy: Policy, dev: pd.DataFrame) -> None:
        """Set the policy's threshold or trusted labels: as given, or certified on the development cases."""
        if self.max_error is None:
            policy.accept = self.accept
            return
        import numpy as np

        from judgetrial.common.frames import right_answers
        from judgetrial.stats.thresholds import ANY_NUMBER, PROBABILITIES, certify_accept, certify_labels

        policy.format, policy.trusted = POLICY_FORMAT, None
        policy.confidence, delta = self.confidence, round(1 - self.confidence, 12)
        record_scale(policy, dev)
        if not orders_answers(policy):
            policy.scale, policy.decimals = "label", None
        cases = dev.assign(
            sureness=np.array([sureness(policy, first) for first in signals(dev)], dtype=float)
        )
        cases = cases[cases["gold"].notna() & cases["sureness"].notna()]
        shape = next(iter(policy.questions.values()))
        wrong, families = ~right_answers(cases["first_decision"], cases["gold"], shape), cases["family"]
        # A case that a check decides is never accepted, whatever the judge says.
        checked = cases["check_failed"]
        if policy.scale == "label":
            predicted = cases["first_decision"].mask(checked)
            policy.trusted, certified = certify_labels(
                predicted, wrong, families, self.max_error, delta, possible_decisions(policy)
            )
        else:
            scores = cases["sureness"].mask(checked, -math.inf)
            span = PROBABILITIES if policy.scale == "probability" else ANY_NUMBER
            certified = certify_accept(scores, wrong, families, self.max_error, delta, span)
        policy.accept = record_bound(policy, "error", self.max_error, delta, certified)

    @classmethod
    def decide(cls, policy: Policy, first: Signal) -> Route:
        score = sureness(policy, first)
        if score is None or policy.accept is None:
            return Route("escalate", None, score)
        if policy.trusted is not None:
            # So that a change in the share of trusted labels shows as a shift in scores.
            score = float(first.decision in policy.trusted)
        if score - rounding_error(policy, score) >= policy.accept:
            return Route("accept", first.decision, score)
        return Route("escalate", None, score)

    @classmethod
    def thresholds(cls, policy: Policy) -> dict[str, float | None]:
        return {"accept": policy.accept}


def possible_decisions(policy: Policy) -> tuple[str, ...]:
    """Every decision that the cheap judge could give about the policy's questions."""
    return ("clean", "defect") if asks_for_defects(policy) else next(iter(policy.questions.values())).labels
