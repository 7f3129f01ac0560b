"""The `labelling` of a study file: which cases to label, and where their labels are."""

from pydantic import Field, PositiveInt

from judgetrial.common.draws import Goal
from judgetrial.settings.base import Name
from judgetrial.settings.cases import Source


class Labelling(Source):
    """Draws the cases that are worth labelling. `file` is the sheet, once it is filled in."""

    goal: Goal = Field(alias="for")
    """`rate` for the true share of each label, `comparison` for two judges, or `policy` to certify a cascade."""
    n: PositiveInt
    """How many cases to label. Raise it for a second round."""
    question: Name | None = None
    """The question that the draw serves. Default: the cascade's, or else the first."""
    judge: Name | None = None
    """The cheap judge. Default: the cascade's `first`, or else the first judge that is not the reference."""

    def _origins(self) -> list[object]:
        # A sheet that is not filled in yet has no origin, and that is no mistake.
        return super()._origins() if self.is_filled else [True]

    @property
    def is_filled(self) -> bool:
        """Whether the study names a filled sheet."""
        return bool(self.file or self.url)
