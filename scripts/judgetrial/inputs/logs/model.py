"""What the logs of all evaluation tools have in common."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from judgetrial.inputs.values import as_count, as_number, as_text, as_yes_no

# The label of a verdict that the grader failed to give. No question has it as an option.
ERROR = "(error)"
Record = dict[str, Any]


@dataclass
class Verdict:
    """What one assertion, scorer or metric said about one output, and what that took."""

    name: str
    label: str
    """`yes` for a pass, `no` for a fail, `ERROR`, or the grader's own label or number."""
    by_model: bool
    """Whether a model gave it, and not a rule such as an exact match."""
    rubric: str = ""
    score: float | None = None
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    latency_s: float | None = None

    def __post_init__(self) -> None:
        # A log's values come untyped, and these are added up or used as keys later.
        self.name = as_text(self.name)
        if not self.name:
            raise ValueError("a verdict has no name")
        self.input_tokens, self.output_tokens = as_count(self.input_tokens), as_count(self.output_tokens)
        self.score, self.cost_usd = as_number(self.score), as_number(self.cost_usd)


@dataclass
class GradedOutput:
    """One output of the model under test, with the verdicts on it."""

    id: str
    family: str
    """What outputs for the same input share."""
    state: Record
    """What a grader may see. It never holds a verdict, a reason or a score."""
    verdicts: list[Verdict]
    repeat: int = 0
    facts: Record = field(default_factory=dict)
    """Further columns, such as the provider."""
    human_labels: dict[str, str] = field(default_factory=dict)
    """People's labels, by the name of the verdict."""


@dataclass(frozen=True)
class LogFormat:
    """How to recognise and read one tool's logs."""

    name: str
    marker: str
    """Text that every such log holds. It spares other files from being parsed twice."""
    records: Callable[[list[Record]], list[Record]]
    """From a file's top-level values or rows to its results. Empty if the file is not this tool's."""
    read: Callable[[list[Record]], Iterable[GradedOutput]]


def pass_label(passed: object) -> str:
    """Give the label of a pass or a fail. Where the log states neither, it is `ERROR`."""
    return as_yes_no(passed) or ERROR


def total(amounts: Iterable[Any]) -> Any:
    """Add up tokens, costs or times. None if there are none, or if any is unknown."""
    listed = list(amounts)
    return sum(listed) if listed and None not in listed else None
