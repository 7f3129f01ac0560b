"""Answers that change between passes, and between studies."""

from msgspec import Struct

from judgetrial.analysis.article.measures import Paired, Rate

# What a pass that sends the same request again is called.
REPEAT = "repeat"


class Flips(Struct):
    """Answers that differ from the first pass. `against` is a variant's name, or `repeat`."""

    judge: str
    task: str
    question: str
    condition: str
    against: str
    flips: Rate
    directions: dict[str, int]
    """Such as `yes → no`."""
    total_variation: float | None
    labelled: int
    correct_before: int
    correct_after: int
    stage: str


class FlipContrast(Struct):
    """The flip rate under condition `right` minus that under `left`."""

    judge: str
    task: str
    question: str
    against: str
    left: str
    right: str
    paired: Paired


class Change(Struct):
    """A case whose answer differs from that in the extended study."""

    case: str
    gold: str | None
    before: str | None
    after: str | None


class Comparison(Struct):
    """This study's first pass (right) against that of the study it extends (left)."""

    study: str
    judge_before: str
    judge_after: str
    task: str
    question: str
    condition: str
    flips: Rate
    total_variation: float | None
    paired: Paired | None
    changes: list[Change]
