"""Checks without a model that a study declares for its agent runs. inputs/runs computes them."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from judgetrial.settings.base import Settings

# The check that every packet has: the pass/fail results which the run itself recorded.
RECORDED = "recorded"


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(
            f"not a regular expression ({error}). Put \\ before a literal ( [ * + or ?"
        ) from None
    return pattern


Text = Annotated[str, StringConstraints(min_length=1)]
Pattern = Annotated[Text, AfterValidator(_compiles)]


class Inventory(Settings):
    """Every artifact that is required, requested or claimed was really produced."""

    type: Literal["inventory"]
    produced: Pattern
    """Finds an artifact in a tool call that did not fail, or in its result. The first group is its name."""
    required: list[Text] = Field(default_factory=list)
    """Artifacts that every run must produce."""
    requested: Pattern | None = None
    """Finds the artifacts that the user's messages ask for."""
    claimed: Pattern | None = None
    """Finds the artifacts that the agent's last message claims."""
    unless: Pattern | None = None
    """A sentence that matches this neither requests nor claims, such as 'not written|later'."""

    @model_validator(mode="after")
    def _expects_something(self) -> Self:
        if not (self.required or self.requested or self.claimed):
            raise ValueError("an inventory needs at least one of required, requested and claimed")
        return self


class CodeIdentity(Settings):
    """Every code that the agent wrote came from a source that it had seen, or is declared here."""

    type: Literal["code_identity"]
    pattern: Pattern
    """Finds a code. With a group, the first group is the code."""
    written: Pattern | None = None
    """Chooses the tool calls that write. Default: all tool calls, and the agent's messages."""
    sources: Pattern | None = None
    """Chooses the tool calls whose results are sources. Default: all. Prompts always are."""
    allowed: list[Text] = Field(default_factory=list)
    """Codes that need no source."""


class ApprovalOrder(Settings):
    """No action comes before its approval. Where both patterns have a group, the two must be equal."""

    type: Literal["approval_order"]
    action: Pattern
    """Finds an action in a tool call, which reads as the tool's name and then its arguments."""
    approval: Pattern
    """Finds an approval."""
    by: Literal["user", "tool", "either"] = "either"
    """Where an approval counts: in the user's messages, in tool results or in both. Never the agent's own."""
    lasts: Literal["run", "turn", "action"] = "run"
    """An approval holds for the rest of the run, until the user's next message, or for one action."""


Check = Annotated[Inventory | CodeIdentity | ApprovalOrder, Field(discriminator="type")]
