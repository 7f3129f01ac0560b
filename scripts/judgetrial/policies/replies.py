"""What a service hands to a policy, read into answers: a provider's reply, or plain probabilities or labels."""

import math
import re
from collections.abc import Mapping
from typing import Any

from judgetrial.common.answers import Answer
from judgetrial.common.hashing import encode
from judgetrial.policies.frozen import Policy
from judgetrial.policies.signal import signal
from judgetrial.providers import PROVIDERS, contract
from judgetrial.providers.base import Shapes
from judgetrial.providers.functions.returns import as_json, read_returned
from judgetrial.providers.json_values import is_number, loads
from judgetrial.providers.text_provider import TextProvider
from judgetrial.providers.text_reader import TextReader
from judgetrial.settings.prompts import Extract

# What a provider adds to the name that was asked for: a date, a snapshot's number or a commit.
SNAPSHOT = r"(-\d{4}-\d\d-\d\d|-\d{3,8}|@.+|:latest)?"
# How far past one the sum of rounded probabilities may go, for each of them.
ROUNDING = 0.005


def read_answers(policy: Policy, reply: Any, shapes: Shapes, model: str | None) -> dict[str, Answer]:
    """Read the cheap judge's answers by question. Raises ValueError for a reply from another model.

    `model` is a further name under which the policy's model may reply.
    """
    if policy.provider == "python":
        returned = loads(reply) if isinstance(reply, bytes) else as_json(reply)
        return read_returned(returned, shapes).answers
    if isinstance(reply, str):
        reply = reply.encode()
    body = reply if isinstance(reply, bytes) else encode(reply)
    own = PROVIDERS[policy.provider]
    # Recorded answers may have come from any provider.
    for provider in [own] if own.settings.makes_calls else PROVIDERS.values():
        if policy.extract and issubclass(provider, TextProvider):
            rules = {name: Extract.model_validate(rule) for name, rule in policy.extract.items()}
            parsed = provider.parse_with(200, body, TextReader(shapes, rules, recheck=True))
        else:
            parsed = provider.interpret(200, body, shapes)
        if signal(parsed.answers, shapes).decision is not None:
            if parsed.model and parsed.model != model:
                _check_model(policy, parsed.model)
            return parsed.answers
    plain = loads(body)
    if len(shapes) == 1 and not (isinstance(plain, dict) and plain.keys() >= shapes.keys()):
        [(name, shape)] = shapes.items()
        text = body.decode(errors="replace")
        plain = {name: text if text in shape.labels else plain}
    if not isinstance(plain, dict):
        return {}
    return {name: _plain_answer(policy, plain.get(name), shapes, name) for name in shapes}


def _check_model(policy: Policy, reported: str) -> None:
    """Raise ValueError unless a reply's model is the one that the policy was made for."""
    # Format 1 did not record the name, and a recorded judge need not have one.
    if policy.format == 1 or policy.model == "recorded":
        return
    if policy.reported_models:
        same = reported in policy.reported_models
    else:
        asked = policy.model.rpartition("/")[2]
        ending = ".*" if asked.endswith("latest") else SNAPSHOT
        same = bool(re.fullmatch(f"(.*/)?{re.escape(asked.removesuffix('latest'))}{ending}", reported))
    if not same:
        expected = " or ".join(policy.reported_models or [policy.model])
        raise ValueError(
            f"This reply is from {reported!r}, and the policy is for {expected}. Pin that model, or make a "
            f"policy for the new one. If they are the same model, pass model={reported!r}."
        )


def _plain_answer(policy: Policy, given: Any, shapes: Shapes, name: str) -> Answer:
    """Read one question's label, number or probabilities by label. Anything else is an invalid answer."""
    shape, invalid = shapes[name], Answer("invalid")
    is_noul = shape.type == "noul"
    if is_noul and isinstance(given, bool):
        return Answer(label="yes" if given else "no")
    if isinstance(given, str):
        return Answer(label=given) if given in shape.labels else invalid
    if isinstance(given, dict):
        if policy.scale == "number" and given.get("label") in shape.labels and _is_finite(given.get("score")):
            return Answer(label=given["label"], score=given["score"])
        if not _are_probabilities(given, shape.labels):
            return invalid
        if is_noul:
            return contract.noul(given["yes"] if "yes" in given else 1 - given["no"])
        return Answer(label=max(given, key=given.__getitem__), probabilities=given)
    if not (is_noul and _is_finite(given)):
        return invalid
    if policy.yes_above is not None:
        return Answer(label="yes" if given > policy.yes_above else "no", score=given)
    return contract.noul(given) if policy.scale != "number" and is_number(given, 1) else invalid


def _is_finite(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < math.inf


def _are_probabilities(given: Mapping[str, Any], labels: tuple[str, ...]) -> bool:
    """Whether a mapping gives probabilities for some of these labels, and for nothing else."""
    if not (given and given.keys() <= set(labels) and all(is_number(p, 1) for p in given.values())):
        return False
    return bool(sum(given.values()) <= 1 + ROUNDING * len(given))
