"""The cases that were drawn for labelling, and how far the labelling has come."""

from typing import Literal

from msgspec import Struct

Goal = Literal["rate", "comparison", "policy"]


class Draw(Struct, frozen=True, omit_defaults=True):
    """Which cases people were asked to label, and how those were chosen.

    Only the labels of a `policy` draw are a simple random sample of its cases.
    """

    goal: Goal
    task: str
    question: str
    """The question that the draw serves. Several defect questions together are `records.DECISION`."""
    condition: str
    judges: list[str]
    """Whose answers it rests on: the cheap judge for a rate, then the reference too for a comparison."""
    population: int
    """How many cases it speaks of. Only for a comparison are they more than the strata hold."""
    strata: list[list[str]]
    """All case ids of each stratum, in seeded order. The sheet takes each stratum's from the start.

    A rate has up to three, from the lowest scores to the highest. A comparison has one, of the evaluation
    cases that the reference answered and the cheap judge answered otherwise or not at all. A policy has one.
    """
    mean_scores: list[float]
    """For a rate, the cheap judge's mean score in each stratum."""
    sheet: list[str]
    """The drawn ids in the order shown. However many come first, they are near the strata's allocation."""
    rounds: list[int]
    """The length of the sheet in each round so far."""
    labelled: dict[str, list[str]] = {}
    """For each question, and for `question`, the ids that have a label, in the sheet's order."""
    skipped: dict[str, list[str]] = {}
    """Likewise the ids that have none though a later one has. Blanks after the last label were not reached."""
    added: list[str] = []
    """The ids that got a label from the sheet, and did not have it all along."""

    @property
    def is_simple_random(self) -> bool:
        """Whether every case had the same chance of being drawn."""
        return self.goal == "policy"
