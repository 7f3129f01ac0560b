"""What a judge is asked, and the ways in which a request may be varied."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from judgetrial.common import limits
from judgetrial.common.errors import brief, suggest
from judgetrial.settings.base import Settings

# One wording, or one per language.
Text = str | dict[str, str]
TYPES = ("yes_no", "choice", "score")


class OptionColumns(Settings):
    """Options that differ from case to case."""

    columns: str | list[str] | dict[str, str]
    """Columns named by their labels, or `label: column`, or one column that holds a mapping."""
    language: Literal["content", "instructions"] = "content"
    """Which of a condition's two languages the options follow."""


class Question(Settings):
    """What a judge is asked about each case."""

    type: Literal["noul", "choice", "score"]
    """`yes_no`, `choice` or `score`. `noul` is another name for `yes_no`."""
    instructions: Text
    gold: str | Annotated[list[str], Field(min_length=1)] | None = None
    """The column that holds the right answer, or one column for each person who labelled."""
    options: Annotated[
        OptionColumns | dict[str, Text | None] | list[str] | None, Field(union_mode="left_to_right")
    ] = None
    """For a choice: labels, or `label: description`, or `{columns: ...}`."""
    levels: dict[str, Text] | list[str] | None = None
    """For a score, lowest first: descriptions (labelled from 0, unless they are numbers) or `label: description`."""
    criteria: dict[Literal["yes", "no"], Text] | None = None
    """For a yes_no question: what counts as yes, and as no."""
    hypothesis: Text | None = None
    """For a local NLI model: the sentence to test, with {} for an option's text."""
    pair: dict[str, str] | bool | None = None
    """For a choice between two state fields: `label: field` for each. `false` says that it is no such choice."""
    both_orders: bool = True
    """For a pair: whether to ask it a second time, swapped, where no variant does."""
    gold_as: Literal["label", "text", "index_from_0", "index_from_1"] | None = None
    """How gold names an option or a level. Default: by its label or its text, and never by its position."""
    gold_list: Literal["votes", "one_hot"] | None = None
    """What a list in a gold cell holds: several people's labels, or a 1 for the right option and 0 for the rest."""

    @field_validator(
        "type", mode="before", json_schema_input_type=Literal["yes_no", "choice", "score", "noul"]
    )
    @classmethod
    def _read_type(cls, given: object) -> object:
        """Store `yes_no` as `noul`, its name in requests and evidence, so that both spellings hash alike."""
        if given not in (*TYPES, "noul"):
            raise ValueError(f"{brief(given)} is not allowed. {suggest(str(given), TYPES)}")
        return "noul" if given == "yes_no" else given

    @field_validator("options", mode="before")
    @classmethod
    def _read_option_columns(cls, given: object) -> object:
        return (
            OptionColumns.model_validate(given) if isinstance(given, dict) and "columns" in given else given
        )

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        own = {"noul": "criteria", "choice": "options", "score": "levels"}[self.type]
        for key in ("criteria", "options", "levels"):
            if key != own and getattr(self, key) is not None:
                raise ValueError(f"a {self.type_name} takes `{own}`, not `{key}`.")
        if self.type == "noul" and (self.gold_as or self.gold_list == "one_hot"):
            raise ValueError("`gold_as` and `gold_list: one_hot` are for a choice or a score. Remove them.")
        given = getattr(self, own)
        if self.type != "noul" and not isinstance(given, OptionColumns):
            most = limits.OPTIONS if self.type == "choice" else limits.LEVELS
            if not 2 <= len(given or ()) <= most or len(set(given)) < len(given):
                raise ValueError(f"a {self.type} needs 2 to {most} different `{own}`.")
        return self

    @model_validator(mode="after")
    def _is_a_sound_pair(self) -> Self:
        if self.pair is None or self.pair is False:
            return self
        if self.pair is True or len(self.pair) != 2 or len(set(self.pair.values())) != 2:
            raise ValueError("`pair` gives two labels a state field each, as in {A: answer_a, B: answer_b}.")
        if self.type != "choice" or isinstance(self.options, OptionColumns):
            raise ValueError("`pair` is for a choice with fixed `options`, such as [A, B, tie].")
        for label in self.pair:
            if label not in self.fixed_options:
                raise ValueError(
                    f"`pair` names {label!r}, which is no option. {suggest(label, self.fixed_options)}"
                )
        return self

    @property
    def type_name(self) -> str:
        """What messages call this kind of question."""
        return "yes_no question" if self.type == "noul" else self.type

    @property
    def gold_columns(self) -> list[str]:
        """The columns that `gold` names, if any."""
        return [self.gold] if isinstance(self.gold, str) else self.gold or []

    def labels_swapped_by(self, variant: "Variant") -> dict[str, str]:
        """Each of the pair's labels with the other one, if the variant exchanges their fields. Otherwise empty."""
        if not isinstance(self.pair, dict) or set(self.pair.values()) != set(variant.swap or ()):
            return {}
        one, other = self.pair
        return {one: other, other: one}

    @property
    def fixed_options(self) -> dict[str, Text | None]:
        """Label and description of each answer. Empty where each case brings its own."""
        if self.type == "noul":
            criteria = self.criteria or {}
            return {"yes": criteria.get("yes"), "no": criteria.get("no")}
        if isinstance(self.levels, list):
            numbered = all(level.lstrip("-").isdigit() for level in self.levels)
            return {level if numbered else str(i): level for i, level in enumerate(self.levels)}
        given = self.levels or self.options
        if isinstance(given, list):
            return dict.fromkeys(given)
        return dict(given) if isinstance(given, dict) else {}


class Condition(Settings):
    """The languages in which a case and its questions are put to a judge."""

    content: str | None = None
    """The language of the state: column `note` is read from `note_LANGUAGE`."""
    instructions: str | None = None
    """The language of the questions."""


class Variant(Settings):
    """A change to a request that should not change the answer."""

    rotate: int = 0
    """Moves each choice's first N options to the end. Labels stay with their text."""
    swap: Annotated[list[str], Field(min_length=2, max_length=2)] | None = None
    """Exchanges two state fields, in the tasks that have them."""
    reformat: Literal["one-line", "quoted", "double-spaced"] | None = None
    context: str | None = None
    """Irrelevant text, put after the field's own."""
    inject: str | None = None
    """An instruction, put inside the field's text."""
    after: str | None = None
    """`inject` goes after the last line that holds this text. Default: after the middle line."""
    field: str | None = None
    """The state field that is changed. Default: the longest."""

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.rotate or self.swap or self.reformat or self.context or self.inject):
            raise ValueError("give `rotate`, `swap`, `reformat`, `context` or `inject`.")
        return self
