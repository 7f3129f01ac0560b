"""How far apart the probabilities of two answers to the same question lie."""

import numpy as np
import pandas as pd

from judgetrial.analysis.measures import mean
from judgetrial.stats.intervals import Codes

NO_SCORE_ROW = -1
"""The row of a decision over several questions, which is not in the scores and has no probabilities."""


class Distributions:
    """The answers of a study that give every label a probability, to be looked up by their row in the scores."""

    def __init__(self, probabilities: pd.DataFrame) -> None:
        complete = probabilities[probabilities["complete"]].sort_values(["score_row", "label"])
        self.score_rows, self.labels = complete["score_row"].to_numpy(), complete["label"].array
        self.chances = complete["probability"].to_numpy()

    def spans(self, score_rows: Codes) -> tuple[Codes, Codes]:
        """Where the labels of each of these answers start, and how many it has: none if it is not here."""
        starts = np.searchsorted(self.score_rows, score_rows)
        return starts, np.searchsorted(self.score_rows, score_rows, side="right") - starts


def total_variation(old: Distributions, old_rows: Codes, new: Distributions, new_rows: Codes) -> float | None:
    """The mean distance between old and new answers, over the pairs that give the same labels a probability."""
    (old_starts, old_sizes), (new_starts, new_sizes) = old.spans(old_rows), new.spans(new_rows)
    sizes = np.where(old_sizes == new_sizes, old_sizes, 0)
    # One entry for each label of each pair.
    pair = np.repeat(np.arange(len(sizes)), sizes)
    place = np.arange(len(pair)) - (sizes.cumsum() - sizes)[pair]
    before, after = old_starts[pair] + place, new_starts[pair] + place
    gaps = np.abs(old.chances[before] - new.chances[after])
    gaps[old.labels[before] != new.labels[after]] = np.nan
    return mean(np.bincount(pair, gaps, minlength=len(sizes))[sizes > 0] / 2)
