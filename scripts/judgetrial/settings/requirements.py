"""The `require` thresholds of a study file."""

import re
from typing import Any

from pydantic import ConfigDict, Field, FiniteFloat, NonNegativeFloat, model_validator

from judgetrial.common.errors import suggest
from judgetrial.settings.base import Name, Settings, Share

_REQUIRE_KEY = r"^(judge|question|label|interval|(min|max)_\w+)$"


class Requirement(Settings):
    """Thresholds that fail the run under `profiles/ci`. Any metric takes one, as `min_NAME` or `max_NAME`."""

    model_config = ConfigDict(extra="allow", json_schema_extra={"propertyNames": {"pattern": _REQUIRE_KEY}})
    __pydantic_extra__: dict[str, FiniteFloat] = Field(init=False)

    judge: Name | None = None
    """A judge, or `cascade`. Default: every judge, and the cascade."""
    question: Name | None = None
    min_accuracy: Share | None = None
    """Of planned evaluations, so that failures count against it."""
    max_false_clears: Share | None = None
    max_cost_usd: NonNegativeFloat | None = None
    label: str | None = None
    """For a metric that each label has, such as recall. Default: every label."""
    interval: bool = False
    """Requires each threshold of the less favourable end of the 95% interval."""

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        """Let `min_` and `max_` keys through. Their names are checked where the metrics are known."""
        if not isinstance(given, dict):
            return given
        if unknown := [key for key in given if not re.match(_REQUIRE_KEY, str(key))]:
            raise ValueError(
                " ".join(f"unknown key {key!r}. {suggest(str(key), cls.model_fields)}" for key in unknown)
            )
        return {key: value for key, value in given.items() if value is not None}

    @property
    def metric_limits(self) -> dict[str, float]:
        """The thresholds on metrics of `metrics.csv`, by key, such as `min_kappa`."""
        return self.__pydantic_extra__

    @property
    def limits(self) -> dict[str, float]:
        """Every threshold that is given, by key."""
        return self.model_dump(exclude={"judge", "question", "label", "interval"}, exclude_none=True)
