import numpy as np
import pytest

from judgetrial.stats.strata import allocate, cut_strata


@pytest.mark.parametrize(
    ("scores", "strata"),
    [
        ([], []),
        ([0.7, 0.7, 0.7], [0, 0, 0]),
        ([np.nan, np.nan], [0, 0]),
        ([1, 0, 0, 1], [1, 0, 0, 1]),
        ([1, 0, np.nan, 0], [2, 0, 1, 0]),
        ([0.5, 0.01, 0.99, 0.02, 0.55, 0.98], [1, 0, 2, 0, 1, 2]),
    ],
)
def test_strata_follow_the_scores(scores, strata):
    assert cut_strata(scores).tolist() == strata


def test_strata_keep_equal_scores_together_in_any_order_of_cases():
    random = np.random.default_rng(0)
    scores = random.beta(0.3, 2, 500).round(1)
    strata, shuffled = cut_strata(scores), random.permutation(500)
    assert scores[strata == 0].max() < scores[strata == 1].min()
    assert scores[strata == 1].max() < scores[strata == 2].min()
    assert cut_strata(scores[shuffled]).tolist() == strata[shuffled].tolist()


def test_equally_certain_strata_get_labels_by_size():
    assert allocate([7000, 3000], [0, 1], 100) == [70, 30]


def test_an_uncertain_stratum_gets_more_than_its_size_alone_would():
    # Spreads of 0.1 and √0.26 give the second stratum (0.5 + 0.836)/2 of the labels.
    assert allocate([1000, 1000], [0, 0.5], 100) == [33, 67]


def test_every_label_is_placed_and_no_stratum_is_left_out_or_overdrawn():
    random = np.random.default_rng(0)
    for _ in range(200):
        sizes, n = random.choice([0, 1, 5, 100, 10**6], 3), random.choice([0, 1, 3, 50, 200])
        labels = np.array(allocate(sizes, random.choice([0, 0.3, 1, np.nan], 3), n))
        assert labels.sum() == min(n, sizes.sum())
        assert (labels <= sizes).all()
        assert np.count_nonzero(labels) == min(n, np.count_nonzero(sizes))
