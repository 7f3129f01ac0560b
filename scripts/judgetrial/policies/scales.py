"""The numbers that thresholds are compared with, on each scale, and how far rounding may have moved them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from judgetrial.policies.frozen import Policy
from judgetrial.policies.signal import Signal

if TYPE_CHECKING:
    import pandas as pd

# A score such as 0.9 or 1 is taken to have at least this many decimal places.
FEWEST_DECIMALS = 2
MOST_DECIMALS = 12


def defect_score(policy: Policy, first: Signal) -> float | None:
    """How much a case looks like a defect, on the policy's scale. None if the answer is not on that scale."""
    if policy.scale == "label":
        return None if first.decision is None else float(first.decision == "defect")
    if policy.scale == "number" and first.confidence is not None:
        return None
    return first.score


def sureness(policy: Policy, first: Signal) -> float | None:
    """How sure the judge is of its decision, on the policy's scale. None if the answer is not on that scale."""
    if policy.scale == "probability":
        return first.confidence
    if not orders_answers(policy):
        return None if first.decision is None else 1.0
    if first.score is None or first.confidence is not None:
        return None
    if policy.yes_above is None:
        return first.score
    return round(abs(first.score - policy.yes_above), MOST_DECIMALS)


def orders_answers(policy: Policy) -> bool:
    """Whether the policy's scale says which answers are surer. A defect score needs `yes_above` for that."""
    if policy.scale == "number" and asks_for_defects(policy):
        return policy.yes_above is not None
    return policy.scale != "label"


def asks_for_defects(policy: Policy) -> bool:
    """Whether the policy's questions are yes/no questions, whose decision is `defect` or `clean`."""
    return next(iter(policy.questions.values())).type == "noul"


def rounding_error(policy: Policy, score: float) -> float:
    """How far a score may lie from its true value, if it is coarser than the development scores were."""
    places = max(_decimals(score), FEWEST_DECIMALS)
    if policy.decimals is None or places >= policy.decimals or (policy.exact_ends and score in (0, 1)):
        return 0.0
    return 0.5 / 10.0**places


def record_scale(policy: Policy, dev: pd.DataFrame) -> None:
    """Store in the policy what the development answers came with, and how precise their scores were."""
    if dev["confidence"].notna().any():
        policy.scale, scores = "probability", dev["confidence"].dropna()
    elif dev["score"].notna().any():
        policy.scale, scores = "number", dev["score"].dropna()
    else:
        scores = dev["score"].dropna()
        if dev["first_decision"].notna().any():
            policy.scale = "label"
    policy.decimals = max(map(_decimals, scores.unique().tolist()), default=None)
    policy.exact_ends = policy.scale == "probability" and bool((scores == 1).any())


def signals(cases: pd.DataFrame) -> list[Signal]:
    """The cheap judge's signal for each of these cases."""
    from judgetrial.common.frames import plain_rows

    rows = plain_rows(cases[["first_decision", "score", "confidence"]])
    return [Signal(decision, score, confidence) for decision, score, confidence in rows]


def _decimals(score: float) -> int:
    """Count the decimal places of a number's shortest spelling, up to `MOST_DECIMALS`."""
    digits, _, exponent = repr(round(float(score), MOST_DECIMALS)).partition("e")
    return max(len(digits.partition(".")[2].rstrip("0")) - int(exponent or 0), 0)
