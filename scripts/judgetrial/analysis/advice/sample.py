"""Labels from a recorded draw in which cases had unequal chances, and the weights that make up for that."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from judgetrial.common.draws import Draw
from judgetrial.stats.intervals import Codes, Floats, Mask
from judgetrial.stats.rates import round_confidence

NOT_IN_DRAW = -1


@dataclass
class Sample:
    """Where each of a trial's cases stands in the draw."""

    strata: Codes
    """Each case's stratum. In a comparison, the cases on which the judges agree are NOT_IN_DRAW."""
    labelled: Mask
    skipped: Mask
    confidence: float = 0.95
    """That of an accuracy from these labels. Later rounds have more, to allow for the earlier looks."""

    @property
    def reached(self) -> Mask:
        """The drawn cases that the labeller came to."""
        return self.labelled | self.skipped

    @property
    def unreached(self) -> int:
        """How many more cases could be drawn."""
        return int(((self.strata != NOT_IN_DRAW) & ~self.reached).sum())

    def count(self, which: Mask) -> list[int]:
        """How many of these cases lie in each stratum that has any case."""
        numbers = np.unique(self.strata[self.strata != NOT_IN_DRAW])
        return [int((which & (self.strata == number)).sum()) for number in numbers]

    @cached_property
    def _reached_shares(self) -> Floats:
        """For each case, the share of its stratum that was reached. Cases outside the draw need no label."""
        shares = pd.Series(self.reached).groupby(self.strata).transform("mean").to_numpy(float)
        return np.where(self.strata == NOT_IN_DRAW, 1.0, shares)

    @property
    def share(self) -> float:
        """The share that was reached of the stratum with the thinnest labels."""
        return float(self._reached_shares.min(initial=1))

    @cached_property
    def weights(self) -> Floats:
        """What each case counts for, at most 1, so that together they stand for a random `share` of all cases."""
        known = self.reached | (self.strata == NOT_IN_DRAW)
        return np.divide(self.share, self._reached_shares, out=np.zeros(len(known)), where=known)


def sample_of(draw: Draw, question: str, ids: "pd.Series[str]") -> Sample | None:
    """Place these cases in the draw. None until the labels have reached every stratum."""
    stratum = {case: number for number, cases in enumerate(draw.strata) for case in cases}
    sample = Sample(
        strata=np.array([stratum.get(case, NOT_IN_DRAW) for case in ids], dtype=np.intp),
        labelled=ids.isin(draw.labelled.get(question, [])).to_numpy(),
        skipped=ids.isin(draw.skipped.get(question, [])).to_numpy(),
        confidence=round_confidence(len(draw.rounds)),
    )
    return sample if sample.labelled.any() and sample.share > 0 else None
