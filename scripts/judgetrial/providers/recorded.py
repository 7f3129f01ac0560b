"""Answers that the user already has in a table. No request is built or sent for them."""

from collections.abc import Collection
from typing import Annotated, Literal, Self

import msgspec
from pydantic import Field, model_validator

from judgetrial.common.answers import ParsedReply
from judgetrial.providers.base import Provider, Shapes
from judgetrial.settings.base import Settings
from judgetrial.settings.cases import Source
from judgetrial.settings.judges import Judge


class RecordedAnswer(Settings):
    """The columns that hold one question's recorded answer."""

    prediction: str | None = None
    probability: str | None = None
    """For a yes_no question, P(yes). Otherwise the probability of the prediction."""
    probabilities: dict[str, str] = {}
    """Label to column."""
    gold_probability: str | None = None
    confidence: str | None = None
    """The vendor's own figure, which is kept apart from probabilities."""
    score: str | None = None
    """Any number that orders the answers. For a yes_no question, higher means yes; otherwise, higher means surer."""
    yes_above: float | None = None
    """For a yes_no question without a `prediction`: the answer is yes where `score` is above this value."""
    scores: dict[str, str] = {}
    """Label to column, for a judge that gives each option a number. The highest wins."""
    swapped: "str | RecordedAnswer | None" = None
    """For a pair: the answer in the swapped order. It names positions, as the judge gave it."""

    @model_validator(mode="after")
    def _has_an_answer(self) -> Self:
        stated = self.prediction or self.probability or self.probabilities
        if self.yes_above is not None and (stated or not self.score):
            raise ValueError("`yes_above` makes the answer from `score`, so give these two alone.")
        if self.scores and (stated or self.score or len(self.scores) < 2):
            raise ValueError("`scores` makes the answer from two or more options' columns, so give it alone.")
        if not (stated or self.scores) and self.yes_above is None:
            raise ValueError(
                "give `prediction`, `probabilities`, `scores` or, for a yes_no question, `probability` or "
                "`score` with `yes_above`."
            )
        return self


class RecordedJudge(Judge, Source):
    """Answers that you already have, in a table or in an evaluation tool's log."""

    makes_calls = False
    unfrozen_settings = frozenset(Source.model_fields)

    provider: Literal["recorded"]
    model: str = "recorded"
    concurrency: Annotated[int, Field(ge=1, le=1024)] = 1024
    id: str = "id"
    """The column, or template, that gives the case's id."""
    condition: str | None = None
    variant: str | None = None
    repeat: str | None = None
    """A column of repeat numbers, counted from zero."""
    answers: dict[str, str | RecordedAnswer] = {}
    """Question to column. Default: the column named like the question."""
    input_tokens: str | None = None
    output_tokens: str | None = None
    cost_usd: str | None = None
    latency_ms: str | None = None
    latency_s: str | None = None

    @property
    def paid(self) -> bool:
        """No: whatever the answers cost was paid before."""
        return False

    def questions_named(self) -> dict[str, Collection[str]]:
        """The questions that `answers` gives columns for."""
        return {"answers": self.answers}

    @property
    def swapped_questions(self) -> list[str]:
        """The questions that have a column for the swapped order."""
        return [name for name, given in self.answers.items() if not isinstance(given, str) and given.swapped]


class Recorded(Provider[RecordedJudge]):
    """The provider of recorded answers. Its table is read when the study is planned."""

    settings = RecordedJudge

    @classmethod
    def interpret(cls, status: int, body: bytes, shapes: Shapes) -> ParsedReply:
        """Read one line of `recorded-answers.jsonl`, so that a policy fitted on such answers can route one."""
        try:
            return msgspec.json.decode(body, type=ParsedReply)
        except (ValueError, RecursionError):
            return ParsedReply("invalid", "this is not a recorded answer")
