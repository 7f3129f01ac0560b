"""Accept the cheap judge's answer where it gives a trusted label, and escalate the rest."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from judgetrial.policies.accept import Accept
from judgetrial.policies.base import DEFAULT_CONFIDENCE, PolicyKind, Risk
from judgetrial.policies.frozen import Policy
from judgetrial.policies.scales import asks_for_defects
from judgetrial.settings.cases import Names

if TYPE_CHECKING:
    import pandas as pd

# The decision that each way of naming a yes/no answer stands for.
DECISIONS = {"yes": "defect", "no": "clean", "defect": "defect", "clean": "clean"}


class Trust(PolicyKind):
    """The labels that are taken without asking the strong judge. It needs no probabilities."""

    # Frozen, it is a policy that accepts by label, like one that was certified from labels.
    name = Accept.name
    key_sets = [("trust",)]

    trust: Annotated[Names, Field(min_length=1)]
    confidence: Risk = DEFAULT_CONFIDENCE

    def fit(self, policy: Policy, dev: pd.DataFrame) -> None:
        """Copy the trusted labels into the policy."""
        labels = [DECISIONS[label] for label in self.trust] if asks_for_defects(policy) else self.trust
        policy.scale, policy.accept, policy.trusted = "label", 1.0, sorted(set(labels))
