"""A drafted question, and the one that a column of labels implies."""

import math
from dataclasses import dataclass, field
from typing import Any

from judgetrial.cli.drafting.columns import Column
from judgetrial.cli.drafting.names import RATING, as_setting_name
from judgetrial.common.limits import LEVELS
from judgetrial.inputs.values import as_label, as_yes_no, fold


@dataclass
class Question:
    """A question of the draft."""

    name: str
    type: str
    instructions: str
    golds: list[Column] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    """The options of a choice, or the levels of a score."""
    settings: dict[str, Any] = field(default_factory=dict)
    """Further keys of the question in the study file, such as `pair`."""
    option_columns: list[Column] = field(default_factory=list)
    options: list[dict[str, str]] = field(default_factory=list)
    """Where cases bring their own options: the text of each label, for each row."""
    pair: list[Column] = field(default_factory=list)
    doubt: str = ""
    """What the user is asked to confirm."""

    @property
    def has_votes(self) -> bool:
        """Whether a gold cell lists several people's labels."""
        return any(gold.has_votes for gold in self.golds)

    def takes(self, column: Column) -> bool:
        """Whether nearly all of a column's values answer this question. A judge's may hold a few failures."""
        if not column.values or column.has_fractions:
            return False
        failures_left = len(column.values) / 4
        for value, count in column.counts.items():
            if not self._is_answer(value):
                failures_left -= count
            if failures_left < 0:
                return False
        return True

    def _is_answer(self, value: str) -> bool:
        """Whether a run would read this value as an answer to the question."""
        try:
            return bool(as_yes_no(value) if self.type == "yes_no" else as_label(value, self.labels))
        except ValueError:
            return False


def yes_or_no(text: str) -> str | None:
    """Read a text as "yes" or "no". None if it is neither."""
    try:
        return as_yes_no(text)
    except ValueError:
        return None


def label_question(title: str, columns: list[Column]) -> Question:
    """Draft the question that these columns answer, with the type that their values show."""
    name = as_setting_name(title)
    if all(column.is_yes_no for column in columns):
        return Question(name, "yes_no", f"Does the label '{title}' apply to this case?", columns)
    if levels := rating_levels(columns):
        return Question(name, "score", f"What '{title}' does this case deserve?", columns, levels)
    labels = sorted({fold(label): label for column in reversed(columns) for label in column.labels}.values())
    doubt = 'if -1 means "no label", empty those cells and remove the option.' if "-1" in labels else ""
    return Question(name, "choice", f"Which '{title}' fits this case?", columns, labels, doubt=doubt)


def rating_levels(columns: list[Column]) -> list[str]:
    """List the steps of a rating, with any that no case has. Empty for other labels."""
    if not all(column.numbers for column in columns):
        return []
    numbers = [number for column in columns for number in column.numbers]
    lowest, highest = math.floor(min(numbers)), math.ceil(max(numbers))
    is_rating = columns[0].named(RATING) or len(columns) > 1
    if not is_rating or lowest < 0 or highest < 2 or not 0 < highest - lowest < LEVELS:
        return []
    return [str(level) for level in range(lowest, highest + 1)]
