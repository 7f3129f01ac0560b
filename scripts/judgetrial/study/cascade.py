"""A cheap judge in front of a strong one."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from judgetrial.settings.base import Name, Settings
from judgetrial.settings.cases import Names

Share = Annotated[float, Field(ge=0, le=1)]
Risk = Annotated[float, Field(ge=1e-6, le=1 - 1e-6)]

FORMS: dict[frozenset[str], Literal["given", "certified", "pile", "reused"]] = {
    frozenset({"clear", "flag"}): "given",
    frozenset({"accept"}): "given",
    frozenset({"max_false_clear", "max_false_alarm"}): "certified",
    frozenset({"max_false_clear"}): "certified",
    frozenset({"max_false_alarm"}): "certified",
    frozenset({"max_error"}): "certified",
    frozenset({"agreement"}): "pile",
    frozenset({"study"}): "reused",
}


class PolicySettings(Settings):
    """Thresholds, or the risk from which they are certified, or the study whose policy is reused."""

    clear: Share | None = None
    flag: Share | None = None
    accept: Share | None = None
    max_false_clear: Risk | None = None
    max_false_alarm: Risk | None = None
    max_error: Risk | None = None
    agreement: Risk | None = None
    confidence: Risk = 0.95
    study: Name | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if frozenset(self.model_fields_set - {"confidence"}) not in FORMS:
            raise ValueError(
                "give `clear` and `flag`; or `accept`; or `max_false_clear` and `max_false_alarm`; "
                "or `max_error`; or `agreement`; or `study`."
            )
        if self.clear is not None and self.flag is not None and self.clear >= self.flag:
            raise ValueError("`clear` must be below `flag`.")
        return self

    @property
    def form(self) -> Literal["given", "certified", "pile", "reused"]:
        return FORMS[frozenset(self.model_fields_set - {"confidence"})]

    @property
    def audits(self) -> bool:
        return self.form == "pile"

    @property
    def needs_dev_answers(self) -> bool:
        return self.form == "certified"

    @property
    def triages(self) -> bool:
        """Whether it clears and flags defects, as opposed to accepting confident answers."""
        return self.clear is not None or bool(self.max_false_clear or self.max_false_alarm)


class Cascade(Settings):
    first: Name
    then: Name | None = None
    questions: Names = []
    """Any number of nouls, each asking for a defect, or one choice or score. Default: all."""
    policy: PolicySettings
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
            raise ValueError("an `agreement` policy audits with real calls, so it cannot be a shadow.")
        return self
