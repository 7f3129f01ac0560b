"""Reading what a judge function returns: labels, probabilities and a cost, in Python's or NumPy's types."""

from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from decimal import Decimal
from enum import Enum
from typing import Any

from pydantic import BaseModel

from judgetrial.common.answers import Answer, ParsedReply
from judgetrial.common.records import Shape
from judgetrial.providers import contract
from judgetrial.providers.base import Shapes
from judgetrial.providers.json_values import is_number, text
from judgetrial.providers.labels import label_meant

COST = "cost_usd"
# How scikit-learn numbers the two classes of a yes-or-no question.
NUMBERED_SIDES = {"0": "no", "1": "yes", "0.0": "no", "1.0": "yes"}


def as_json(value: Any) -> Any:
    """Turn a returned value into JSON's types. Any other object becomes the name of its type, for the error."""
    if isinstance(value, Enum):
        return as_json(value.value)
    if isinstance(value, str):
        return text(value)
    if isinstance(value, BaseModel):
        return as_json(value.model_dump())
    if is_dataclass(value) and not isinstance(value, type):
        return as_json(asdict(value))
    # A pandas Series has `items` too.
    if isinstance(value, Mapping) or hasattr(value, "to_dict"):
        return {str(as_json(key)): as_json(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return as_json(value.tolist())
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, Decimal | float):
        return float(value)
    return value if value is None or isinstance(value, int) else f"<{type(value).__name__}>"


def read_returned(returned: Any, shapes: Shapes) -> ParsedReply:
    """Read each question's answer, and any cost, from a returned value in JSON's types."""
    parsed, returned = ParsedReply("ok"), _unwrapped(returned)
    cost = None
    if isinstance(returned, dict) and COST not in shapes:
        cost = returned.get(COST)
        returned = {key: value for key, value in returned.items() if key != COST}
    if is_number(cost, 1e6):
        parsed.cost_usd = float(cost or 0)

    def answer(name: str, shape: Shape) -> Answer:
        given = _given_for(name, returned, shapes)
        try:
            return _answer(_unwrapped(given), shape)
        except contract.InvalidAnswer as problem:
            raise contract.InvalidAnswer(f"{problem}. Return {_expected(shape)}") from None

    contract.answered(parsed, shapes, answer)
    if cost is not None and parsed.cost_usd is None:
        contract.ended(parsed, "invalid", f"{COST} is {cost!r:.40}. Return a number of dollars, from zero up")
    return parsed


def _unwrapped(value: Any) -> Any:
    """Take a value out of lists of one, since a model answers a batch of one case with such a list."""
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return value


def _given_for(name: str, returned: Any, shapes: Shapes) -> Any:
    """The part of a returned value that answers one question. A lone question's answer may come bare."""
    if len(shapes) > 1:
        if not (isinstance(returned, dict) and name in returned):
            raise contract.InvalidAnswer(
                f"the answer is missing. Return a dict with the keys {', '.join(shapes)}"
            )
        return returned[name]
    if not (isinstance(returned, dict) and name in returned):
        return returned
    # A question may be named like one of its labels, as `spam` with the options spam and ham.
    are_labels = len(returned) > 1 and returned.keys() <= set(shapes[name].labels)
    return returned if are_labels else returned[name]


def _expected(shape: Shape) -> str:
    if shape.type == "noul":
        return "True, False, or the probability of yes"
    return f"one of {', '.join(shape.labels):.100}, or a dict of their probabilities"


def _answer(given: Any, shape: Shape) -> Answer:
    """Read one question's label, its probability of yes, or its probabilities."""
    if given is None:
        raise contract.InvalidAnswer("the answer is None or NaN")
    if isinstance(given, list):
        given = _by_label(given, shape)
    if isinstance(given, dict):
        return _from_probabilities(given, shape)
    if shape.type == "noul" and isinstance(given, float):
        return contract.noul(given)
    return Answer(label=_label(given, shape))


def _label(given: Any, shape: Shape) -> str:
    """The label that a value or a key means."""
    word = str(given)
    if shape.type == "noul":
        word = NUMBERED_SIDES.get(word, word)
    if label := label_meant(word, shape) or label_meant(word.removesuffix(".0"), shape):
        return label
    raise contract.InvalidAnswer(f"{given!r:.40} is not a label")


def _by_label(row: list[Any], shape: Shape) -> dict[str, Any]:
    """Name a row of probabilities, if scikit-learn's order of classes and the question's own are the same."""
    labels = ["no", "yes"] if shape.type == "noul" else list(shape.labels)
    order: list[Any] = shape.numbered_levels or labels
    if len(row) != len(labels) or order != sorted(order):
        raise contract.InvalidAnswer(
            "the list does not say which label each number is for; dict(zip(model.classes_, row)) would"
        )
    return dict(zip(labels, row, strict=True))


def _from_probabilities(given: dict[str, Any], shape: Shape) -> Answer:
    """Answer with the most probable label."""
    named = {_label(key, shape): probability for key, probability in given.items()}
    if len(named) < len(given):
        raise contract.InvalidAnswer("two keys mean the same label")
    if shape.type == "noul" and named.keys() == {"yes"}:
        return contract.noul(named["yes"])
    if shape.type == "noul" and named.keys() == {"no"} and is_number(named["no"], 1):
        return contract.noul(1 - named["no"])
    probabilities = contract.distribution(named, shape)
    if shape.type == "noul":
        return contract.noul(min(probabilities["yes"], 1.0))
    return Answer(label=max(probabilities, key=probabilities.__getitem__), probabilities=probabilities)
