"""A judge's answers about one case, reduced to the one decision that a policy routes on."""

from collections.abc import Mapping
from typing import NamedTuple

from judgetrial.common.answers import Answer
from judgetrial.common.records import Shape


class Signal(NamedTuple):
    """One decision and how sure it is. Every part is None where the judge gave no such thing."""

    decision: str | None = None
    """`defect` or `clean` for yes/no questions, else the chosen option."""
    score: float | None = None
    """For yes/no questions, the largest P(yes). From a judge without probabilities, its recorded number."""
    confidence: float | None = None
    """The probability of the decision."""


def signal(answers: Mapping[str, Answer], questions: Mapping[str, Shape]) -> Signal:
    """Reduce the answers to some yes/no questions, or to one choice or score, to one decision.

    Any yes is a defect. If a question lacks its answer, there is no decision.
    """
    valid = [answer for name in questions if (answer := answers.get(name)) and answer.label is not None]
    if len(valid) < len(questions):
        return Signal()
    # Rounding removes floating-point noise, so that 1 - 0.07 meets a threshold of 0.93.
    if next(iter(questions.values())).type != "noul":
        probability = valid[0].probability
        if probability is None:
            return Signal(valid[0].label, valid[0].score)
        return Signal(valid[0].label, None, round(probability, 12))
    decision = "defect" if any(answer.label == "yes" for answer in valid) else "clean"
    chances = [answer.probabilities["yes"] for answer in valid if answer.probabilities]
    if len(chances) < len(valid):
        numbers = [answer.score for answer in valid if answer.score is not None]
        return Signal(decision, max(numbers) if len(numbers) == len(valid) else None)
    top = max(chances)
    return Signal(decision, round(top, 12), round(top if decision == "defect" else 1 - top, 12))
