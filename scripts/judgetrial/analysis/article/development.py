"""How several wordings of one judge did on the development cases."""

from msgspec import Struct

from judgetrial.analysis.article.measures import Counts, Paired, Rate


class WordingResult(Struct):
    """One wording's first pass over the development cases, and how it differs from the first wording's."""

    judge: str
    dev_only: bool
    """Whether it is kept off the evaluation cases."""
    counts: Counts
    right: Rate
    """Of the answered cases that have an expected answer."""
    fixed: list[str]
    """The ids of the cases that it gets right and the first wording gets wrong."""
    broke: list[str]
    """The ids of the cases that it gets wrong and the first wording gets right."""
    paired: Paired | None
    """Against the first wording, on the cases that both answered. Null for the first wording itself."""


class MissedCase(Struct):
    """A development case that at least one wording gets wrong."""

    case: str
    expected: str
    answers: dict[str, str]
    """By judge. One that gave no answer is left out."""
    wrong: list[str]
    """The judges whose answer is wrong."""


class WordingComparison(Struct):
    """Judges that differ only in their wording, on one question's development cases."""

    task: str
    question: str
    condition: str
    against: str | None
    """The judge whose answers are the expected ones. Null where the gold labels are."""
    wordings: list[WordingResult]
    """In the order of the study file. The others are compared with the first."""
    missed: list[MissedCase]
    """The cases on which the wordings differ come first."""
