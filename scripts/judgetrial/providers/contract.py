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
# Jev rounds to hundredths, and its choice can lie one of them below the top.
CHOICE_SLACK = 0.01


class InvalidAnswer(Exception):
    """An answer that its question does not allow."""


def ended(parsed: ParsedReply, status: str, detail: str) -> ParsedReply:
    """Mark a parsed reply as failed with this status, keeping its usage and cost, and return it."""
    parsed.status, parsed.detail = status, detail
    return parsed


def answered(parsed: ParsedReply, shapes: Shapes, answer: Callable[[str, Shape], Answer]) -> ParsedReply:
    """Fill in a parsed reply's answers by calling `answer` for each question, and return it.

    If `answer` raises `InvalidAnswer`, that answer and the reply become `invalid`.
    """
    parsed.answers = {}
    for name, shape in shapes.items():
        try:
            parsed.answers[name] = answer(name, shape)
        except InvalidAnswer as problem:
            parsed.answers[name] = Answer("invalid")
            ended(parsed, "invalid", f"{name}: {problem}")
    parsed.rescued = any(given.rescued for given in parsed.answers.values())
    return parsed


def offered(label: Any, shape: Shape) -> str:
    """Turn a label as a reply gives it into one of the question's labels, or raise `InvalidAnswer`."""
    if label is None:
        raise InvalidAnswer("the answer is missing")
    if shape.type == "noul" and isinstance(label, bool):
        return "yes" if label else "no"
    label = str(label) if type(label) is int else label
    if label not in shape.labels:
        raise InvalidAnswer(f"the option {label!r:.40} was not offered")
    return str(label)


def noul(p_yes: Any) -> Answer:
    """Check the probability of yes for a noul (a yes-or-no question), and make an answer from it."""
    if p_yes is None:
        raise InvalidAnswer("the answer is missing")
    if not is_number(p_yes, 1):
        raise InvalidAnswer(f"{p_yes!r:.40} is not a probability")
    return Answer(
        label="yes" if p_yes >= 0.5 else "no", probabilities={"yes": float(p_yes), "no": 1.0 - p_yes}
    )


def distribution(given: Any, shape: Shape) -> dict[str, float]:
    """Check a reply's probabilities by label, and return them in the order of the options.

    A sum that misses one by no more than rounding explains is scaled to one.
    """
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
    """How far rounding can move the sum of these probabilities, judging by their decimals."""
    for places in (2, 3, 4):
        if all(abs(p - round(p, places)) < 1e-9 for p in values):
            return len(values) * 0.5 / 10.0**places
    return max(1e-4, len(values) * NOISE)


def choice(label: Any, given: Any, confidence: Any, shape: Shape) -> Answer:
    """Check a chosen label against its probabilities, and make an answer from them."""
    label = offered(label, shape)
    probabilities = distribution(given, shape)
    if given.get(label, 0) < max(given.values()) - CHOICE_SLACK - NOISE:
        raise InvalidAnswer(f"the choice {label!r} is not the most probable option")
    if confidence is not None and not is_number(confidence, 1 + NOISE):
        raise InvalidAnswer(f"{confidence!r:.40} is not a confidence")
    is_top = probabilities[label] >= max(probabilities.values()) - NOISE
    return Answer(label=label, probabilities=probabilities, confidence=confidence, rescued=not is_top)


def score(stated: Any, given: Any, confidence: Any, shape: Shape) -> Answer:
    """Check a stated mean score against its probabilities, and answer with the most probable level.

    `given` has the probabilities by each level's position, counted from zero.
    """
    count = len(shape.labels)
    positions = Shape("score", tuple(str(position) for position in range(count)))
    by_position = list(distribution(given, positions).values())
    mean = sum(i * p for i, p in enumerate(by_position))
    if not is_number(stated, count) or abs(stated - mean) > 0.01 * count**2:
        raise InvalidAnswer(f"the score {stated!r:.40} contradicts its probabilities")
    label = shape.labels[by_position.index(max(by_position))]
    return choice(label, dict(zip(shape.labels, by_position, strict=True)), confidence, shape)
