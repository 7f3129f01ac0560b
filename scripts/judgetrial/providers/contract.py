"""The checks that every answer passes, whichever provider gave it."""

import math
from collections.abc import Callable
from typing import Any

from judgetrial.common.answers import Answer, ParsedReply
from judgetrial.common.records import Shape
from judgetrial.providers.base import Shapes
from judgetrial.providers.json_values import is_number

# Below any difference that a model means, above floating-point noise.
NOISE = 1e-6


class InvalidAnswer(Exception):
    """An answer that its question does not allow."""


def ended(reading: ParsedReply, status: str, detail: str) -> ParsedReply:
    reading.status, reading.detail = status, detail
    return reading


def answered(reading: ParsedReply, shapes: Shapes, answer: Callable[[str, Shape], Answer]) -> ParsedReply:
    reading.answers = {}
    for name, shape in shapes.items():
        try:
            reading.answers[name] = answer(name, shape)
        except InvalidAnswer as breach:
            reading.answers[name] = Answer("invalid")
            ended(reading, "invalid", f"{name}: {breach}")
    return reading


def offered(label: Any, shape: Shape) -> str:
    if label is None:
        raise InvalidAnswer("the answer is missing")
    if shape.type == "noul" and isinstance(label, bool):
        return "yes" if label else "no"
    label = str(label) if type(label) is int else label
    if label not in shape.labels:
        raise InvalidAnswer(f"the option {label!r:.40} was not offered")
    return str(label)


def noul(p_yes: Any) -> Answer:
    if not is_number(p_yes, 1):
        raise InvalidAnswer(
            "the answer is missing" if p_yes is None else f"{p_yes!r:.40} is not a probability"
        )
    return Answer(
        label="yes" if p_yes >= 0.5 else "no", probabilities={"yes": float(p_yes), "no": 1.0 - p_yes}
    )


def distribution(given: Any, shape: Shape) -> dict[str, float]:
    """Probabilities in the order of the options, scaled to one where rounding explains the gap."""
    if not isinstance(given, dict) or not given:
        raise InvalidAnswer("the probabilities are missing")
    known = set(shape.labels)
    for label, p in given.items():
        if label not in known:
            offered(label, shape)
        if not is_number(p, 1 + NOISE):
            raise InvalidAnswer(f"{p!r:.40} is not a probability")
    total = math.fsum(given.values())
    if abs(total - 1) < 1e-12:
        total = 1.0
    elif total == 0 or abs(total - 1) > _rounding(list(given.values())) + 1e-12:
        raise InvalidAnswer(f"the probabilities sum to {total:.4g}")
    return {label: given.get(label, 0) / total for label in shape.labels}


def _rounding(values: list[float]) -> float:
    for places in (2, 3, 4):
        if all(abs(p - round(p, places)) < 1e-9 for p in values):
            return len(values) * 0.5 / 10.0**places
    return max(1e-4, len(values) * NOISE)


def choice(label: Any, given: Any, confidence: Any, shape: Shape) -> Answer:
    label = offered(label, shape)
    probabilities = distribution(given, shape)
    if probabilities[label] < max(probabilities.values()) - NOISE:
        raise InvalidAnswer(f"the choice {label!r} is not the most probable option")
    if confidence is not None and not is_number(confidence, 1 + NOISE):
        raise InvalidAnswer(f"{confidence!r:.40} is not a confidence")
    return Answer(label=label, probabilities=probabilities, confidence=confidence)


def score(stated: Any, given: Any, confidence: Any, shape: Shape) -> Answer:
    """`given` is keyed by position from zero. The answer is the most probable level."""
    count = len(shape.labels)
    by_position = list(distribution(given, Shape("score", tuple(map(str, range(count))))).values())
    mean = sum(i * p for i, p in enumerate(by_position))
    if not is_number(stated, count) or abs(stated - mean) > 0.01 * count**2:
        raise InvalidAnswer(f"the score {stated!r:.40} contradicts its probabilities")
    label = shape.labels[by_position.index(max(by_position))]
    return choice(label, dict(zip(shape.labels, by_position, strict=True)), confidence, shape)
