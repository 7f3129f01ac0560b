"""The settings with which a judge sends the user's own prompt, and finds the answers in the reply."""

from typing import Literal, Self

from pydantic import model_validator

from judgetrial.settings.base import Pattern, Settings

Role = Literal["system", "developer", "user", "assistant"]


class PromptMessage(Settings):
    """One message of a prompt: a Jinja2 template over the case's state."""

    role: Role
    content: str | None = None
    file: str | None = None
    """A text file that holds the content, as a path from the study's folder."""

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.content is None) == (self.file is None):
            raise ValueError("give either `content` or `file`.")
        return self


class Extract(Settings):
    """Where one question's answer stands in a reply's text."""

    pattern: Pattern | None = None
    """A regular expression. The answer is the group in its last match, or else that whole match."""
    path: str | None = None
    """Keys and list positions in the reply's JSON, as in `scores.0.verdict`. A `pattern` looks in that value."""
    labels: dict[str, str] = {}
    """The question's label for each word that the judge writes in its place."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.pattern or self.path or self.labels):
            raise ValueError("give `pattern`, `path` or `labels`.")
        return self
