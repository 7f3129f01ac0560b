"""What the article says about questions with several labellers, and about swaps that were not mapped back."""

from msgspec import Struct


class Raters(Struct):
    """The people whose majority, or mean rating, is one question's gold label."""

    task: str
    question: str
    raters: list[str]
    cases: int
    """With at least one person's label."""
    no_majority: int
    """Cases that have people's labels and no gold label."""


class UndeclaredSwap(Struct):
    """A choice in a frozen study that was asked under a swap, and does not say whether it is a pair."""

    task: str
    question: str
    fields: list[str]
