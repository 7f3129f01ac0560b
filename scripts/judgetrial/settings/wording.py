"""A judge's own wording of a question. The question's type and labels stay the study's."""

from collections.abc import Iterator
from typing import Literal

from judgetrial.common.errors import suggest
from judgetrial.settings.base import Settings
from judgetrial.settings.questions import OptionColumns, Question, Text


class Wording(Settings):
    """The words in which one judge is asked a question. What is left out stays as the study words it."""

    instructions: Text | None = None
    criteria: dict[Literal["yes", "no"], Text] | None = None
    """For a yes_no question: what counts as yes, and as no."""
    options: dict[str, Text] | None = None
    """For a choice: `label: description`, for any of its labels."""
    levels: dict[str, Text] | list[str] | None = None
    """For a score: `label: description` for any of its levels, or a description for each, lowest first."""
    hypothesis: Text | None = None
    """For a local NLI model: the sentence to test, with {} for an option's text."""

    def descriptions(self, question: Question) -> dict[str, Text]:
        """The new description of each of the question's labels that this wording describes."""
        if isinstance(self.levels, list):
            return dict(zip(question.fixed_options, self.levels, strict=False))
        given = self.criteria or self.options or self.levels or {}
        return {str(label): text for label, text in given.items()}

    def misfits(self, question: Question) -> Iterator[tuple[str, str]]:
        """Yield each setting that does not suit the question's type or labels, with a message for the user."""
        own = {"noul": "criteria", "choice": "options", "score": "levels"}[question.type]
        for key in ("criteria", "options", "levels"):
            if key != own and getattr(self, key) is not None:
                yield key, f"a {question.type_name} takes `{own}`, not `{key}`."
                return
        labels = question.fixed_options
        if self.options and isinstance(question.options, OptionColumns):
            yield own, "each case brings its own options, so they cannot be reworded. Remove this."
        elif isinstance(self.levels, list) and len(self.levels) != len(labels):
            yield own, f"give {len(labels)} descriptions, one for each level, or `label: description`."
        else:
            for label in self.descriptions(question):
                if label not in labels:
                    yield own, f"a wording cannot add the label {label!r}. {suggest(label, labels)}"
