"""The distance between the probabilities of two answers."""

import numpy as np
import pandas as pd
import pytest

from judgetrial.analysis.variation import NO_SCORE_ROW, Distributions, total_variation


def test_only_pairs_with_the_same_labels_in_full_count_whatever_their_order():
    answers = [
        {"a": 0.7, "b": 0.2, "c": 0.1},
        {"c": 0.4, "a": 0.4, "b": 0.2},
        {"a": 0.5, "b": 0.2, "d": 0.3},
        {"a": 0.5, "b": 0.5},
        {"a": 0.1, "b": 0.1, "c": 0.1},
    ]
    rows = [(row, *each, row != 4) for row, answer in enumerate(answers) for each in answer.items()]
    known = Distributions(pd.DataFrame(rows, columns=["score_row", "label", "probability", "complete"]))

    def distance(*new_rows):
        return total_variation(known, np.zeros(len(new_rows), dtype=int), known, np.array(new_rows))

    assert distance(1) == pytest.approx(0.3)
    assert distance(0, 1, 2, 3, 4, NO_SCORE_ROW) == pytest.approx(0.15)
    assert distance(2, 3, 4) is None
