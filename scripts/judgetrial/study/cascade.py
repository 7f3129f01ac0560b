"""The `cascade` of a study file: a cheap judge in front of a strong one."""

from typing import Self

from pydantic import model_validator

from judgetrial.policies.kinds import AnyPolicy
from judgetrial.settings.base import Name, Settings
from judgetrial.settings.cases import Names


class Cascade(Settings):
    """Asks `first` about every case, and `then` only where the policy says so."""

    first: Name
    then: Name | None = None
    questions: Names = []
    """Any number of nouls, each asking for a defect, or one choice or score. Default: all."""
    policy: AnyPolicy
    checks: Names | None = None
    """The deterministic checks whose failure decides a case. Default: all."""
    condition: Name | None = None
    """Default: the first."""
    shadow: bool = False
    """Routes nothing and makes no calls of its own: the report shows what would have happened."""

    @model_validator(mode="after")
    def _has_a_fallback(self) -> Self:
        if self.first == self.then or (self.then is None and not self.shadow):
            raise ValueError("`then` must name a second judge, unless `shadow: true`.")
        if self.shadow and self.policy.audits:
            raise ValueError("this policy audits with real calls, so it cannot be a shadow.")
        return self
