"""The list of policy kinds, and how a study file's `policy` chooses one."""

from functools import reduce
from operator import or_
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny

from judgetrial.common.errors import suggest
from judgetrial.policies.accept import Accept
from judgetrial.policies.agreement import Agreement
from judgetrial.policies.base import PolicyKind, PolicySettings, ReusedPolicy
from judgetrial.policies.recall import Recall
from judgetrial.policies.triage import Triage
from judgetrial.policies.trust import Trust

POLICY_KINDS: list[type[PolicyKind]] = [
    Triage,
    Accept,
    Agreement,
    Recall,
]
KINDS = {kind.name: kind for kind in POLICY_KINDS}
_CHOICES: list[type[PolicySettings]] = [*POLICY_KINDS, Trust, ReusedPolicy]


def _choose(given: Any) -> Any:
    """Validate a study file's `policy` as the kind whose keys it has."""
    if not isinstance(given, dict):
        return given
    known = [key for choice in _CHOICES for key in choice.model_fields]
    if unknown := [key for key in given if key not in known]:
        raise ValueError(f"unknown key {unknown[0]!r}. {suggest(unknown[0], known)}")
    values = {key: value for key, value in given.items() if value is not None}
    for choice in _CHOICES:
        if any(values.keys() - {"confidence"} == set(keys) for keys in choice.key_sets):
            return choice.model_validate(values)
    ways = (" and ".join(f"`{key}`" for key in keys) for choice in _CHOICES for keys in choice.key_sets)
    raise ValueError(f"give {'; or '.join(ways)}.")


AnyPolicy = Annotated[
    SerializeAsAny[PolicySettings], BeforeValidator(_choose, json_schema_input_type=reduce(or_, _CHOICES))
]
