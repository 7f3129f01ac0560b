"""The `cascade` of a study file: a cheap judge in front of a strong one."""

from collections.abc import Iterable
from typing import Self

from pydantic import model_validator

from judgetrial.policies.frozen import Scale
from judgetrial.policies.kinds import AnyPolicy
from judgetrial.providers.recorded import RecordedAnswer, RecordedJudge
from judgetrial.settings.base import Name, Settings
from judgetrial.settings.cases import Names
from judgetrial.settings.judges import Judge


class Cascade(Settings):
    """Asks `first` about every case, and `then` only where the policy says so."""

    first: Name
    then: Name | None = None
    questions: Names = []
    """Any number of yes_no questions, each asking for a defect, or one choice or score. Default: all."""
    policy: AnyPolicy
    checks: Names | None = None
    """The deterministic checks whose failure decides a case. Default: all."""
    condition: Name | None = None
    """Default: the first."""
    shadow: bool = False
    """Routes nothing and makes no calls of its own: the report shows what would have happened."""

    @property
    def given_thresholds(self) -> dict[str, float]:
        """The thresholds that the study file states, by route."""
        return self.policy.model_dump(include={"clear", "flag", "accept"}, exclude_none=True)

    @model_validator(mode="after")
    def _has_a_fallback(self) -> Self:
        if self.first == self.then or (self.then is None and not self.shadow):
            raise ValueError("`then` must name a second judge, unless `shadow: true`.")
        if self.shadow and self.policy.audits:
            raise ValueError("this policy audits with real calls, so it cannot be a shadow.")
        return self


def scale_of(judge: Judge, questions: Iterable[str]) -> Scale:
    """What a judge's settings say that it gives with its answers to these questions."""
    if not isinstance(judge, RecordedJudge):
        return "probability" if judge.gives_probabilities else "label"
    columns = _recorded_columns(judge, questions)
    if all(each.probability or each.probabilities or each.gold_probability for each in columns):
        return "probability"
    return "number" if all(each.score or each.scores for each in columns) else "label"


def yes_above_of(judge: Judge, questions: Iterable[str]) -> float | None:
    """The recorded number above which a judge answers yes, if it is the same for all these questions."""
    if not isinstance(judge, RecordedJudge):
        return None
    cuts = {each.yes_above for each in _recorded_columns(judge, questions)}
    return cuts.pop() if len(cuts) == 1 else None


def _recorded_columns(judge: RecordedJudge, questions: Iterable[str]) -> list[RecordedAnswer]:
    given = [judge.answers.get(name, name) for name in questions]
    return [RecordedAnswer(prediction=each) if isinstance(each, str) else each for each in given]
