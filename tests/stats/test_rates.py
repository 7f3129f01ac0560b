from functools import reduce

import numpy as np
import pytest
from scipy.stats import binom, binomtest, hypergeom

from judgetrial.stats.buehler import Stratum, order, upper_limits
from judgetrial.stats.rates import (
    Sample,
    difference_interval,
    expected_width,
    future_rate_interval,
    rate_interval,
)


def chances(sizes, labelled):
    """For each stratum, SciPy's chance of each count drawn (columns) at each true count (rows)."""
    return [
        hypergeom.pmf(np.arange(drawn + 1), size, np.arange(size + 1)[:, None], drawn)
        for size, drawn in zip(sizes, labelled, strict=True)
    ]


def results(labelled):
    return list(np.ndindex(*np.add(labelled, 1)))


def totals(sizes):
    return np.indices(np.add(sizes, 1)).sum(axis=0)


def least_coverage(tables, truth, intervals):
    """The lowest chance over all true states that the low limit holds, and that the high limit does."""
    _, low, high = np.array(intervals).T
    joint, truth = reduce(np.kron, tables), truth.reshape(-1, 1)
    return min((joint * holds).sum(axis=1).min() for holds in (low <= truth + 1e-12, truth - 1e-12 <= high))


def limit_by_brute_force(sizes, labelled, positives, risk):
    """Buehler's upper limit from every possible truth, with no grid."""
    strata = [Stratum(*row) for row in zip(sizes, labelled, positives, strict=True)]
    tail = order(strata, np.indices(np.add(labelled, 1))) <= order(strata, positives) * (1 + 1e-12)
    for table in chances(sizes, labelled):
        tail = np.tensordot(tail, table, axes=(0, 1))
    return min(totals(sizes)[tail > risk].max(), sum(sizes) - sum(labelled) + sum(positives))


@pytest.mark.parametrize(("size", "drawn", "positives"), [(100, 10, 3), (2001, 50, 0), (2001, 50, 50)])
def test_one_stratum_gives_the_hypergeometric_interval(size, drawn, positives):
    truths = np.arange(size + 1)
    low = truths[hypergeom.sf(positives - 1, size, truths, drawn) > 0.025].min()
    high = truths[hypergeom.cdf(positives, size, truths, drawn) > 0.025].max()
    assert rate_interval([size], [drawn], [positives]) == (positives / drawn, low / size, high / size)


def test_a_huge_stratum_gives_the_clopper_pearson_interval():
    interval = rate_interval([10**7], [400], [30])
    assert (interval.low, interval.high) == pytest.approx(binomtest(30, 400).proportion_ci(), abs=1e-5)


@pytest.mark.parametrize("confidence", [0.8, 0.95])
@pytest.mark.parametrize(
    ("sizes", "labelled"),
    [([12, 9, 7], [4, 3, 3]), ([90, 10, 5], [5, 2, 4]), ([150, 60], [8, 6]), ([20, 4, 30], [6, 4, 5])],
)
def test_each_limit_holds_for_every_possible_pile(sizes, labelled, confidence):
    intervals = [rate_interval(sizes, labelled, each, confidence=confidence) for each in results(labelled)]
    coverage = least_coverage(chances(sizes, labelled), totals(sizes) / sum(sizes), intervals)
    assert (1 + confidence) / 2 <= coverage < (1 + confidence) / 2 + 0.01


@pytest.mark.parametrize("seed", range(20))
def test_the_grid_never_lowers_a_limit_and_barely_raises_it(seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(2, 150, 3) if seed % 2 else random.integers(2, 700, 2)
    labelled = random.integers(1, np.minimum(sizes, 90))
    positives = random.binomial(labelled, random.beta(0.4, 0.4, len(sizes)))
    strata = [Stratum(*row) for row in zip(sizes, labelled, positives, strict=True)]
    risks = [0.005, 0.025, 0.3]
    for risk, limit in zip(risks, upper_limits(strata, risks), strict=True):
        exact = limit_by_brute_force(sizes, labelled, positives, risk)
        assert exact <= limit <= exact + 1 + sizes.sum() / 400


def test_one_more_positive_never_lowers_a_limit():
    sizes, labelled = [5000, 800, 300], [6, 4, 3]
    intervals = np.reshape([rate_interval(sizes, labelled, each) for each in results(labelled)], (7, 5, 4, 3))
    assert all((np.diff(intervals, axis=axis) >= 0).all() for axis in range(3))


def test_a_fully_labelled_stratum_is_known_exactly():
    assert rate_interval([10, 30], [10, 30], [1, 9]) == (0.25, 0.25, 0.25)
    alone = np.array(rate_interval([100], [10], [3]))
    assert rate_interval([100, 100], [10, 100], [3, 40]) == pytest.approx((alone + 0.4) / 2)


def test_an_empty_stratum_changes_nothing():
    assert rate_interval([500, 0, 90], [20, 0, 9], [3, 0, 7]) == rate_interval([500, 90], [20, 9], [3, 7])


def test_a_stratum_without_labels_may_hold_anything():
    assert rate_interval([10, 10], [10, 0], [2, 0]) == (0.2, 0.1, 0.6)
    assert rate_interval([10, 10], [0, 0], [0, 0]) == (0.5, 0, 1)


def test_a_skipped_case_counts_against_each_limit():
    interval = rate_interval([500, 90], [18, 8], [3, 5], unknown=[2, 1])
    assert interval.estimate == pytest.approx((500 * 3 / 18 + 90 * 5 / 8) / 590)
    assert interval.low == rate_interval([500, 90], [20, 9], [3, 5]).low
    assert interval.high == rate_interval([500, 90], [20, 9], [5, 6]).high


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        (([9], [10], [1]), "labelled ≤ size"),
        (([9], [2], [3]), "positives ≤ labelled"),
        (([9, 9], [2], [1]), "one count of each kind"),
        (([9, 9, 9, 9], [2, 2, 2, 2], [1, 1, 1, 1]), "at most 3"),
        (([0], [0], [0]), "at least one case"),
    ],
)
def test_impossible_counts_are_refused(counts, message):
    with pytest.raises(ValueError, match=message):
        rate_interval(*counts)


def test_a_confidence_given_as_a_percentage_is_refused():
    with pytest.raises(ValueError, match="between 0 and 1"):
        rate_interval([9], [2], [1], confidence=95)


def test_the_expected_width_is_that_of_labels_which_bear_out_the_scores():
    interval = rate_interval([900, 100], [40, 10], [4, 8])
    assert expected_width([900, 100], [40, 10], [0.1, 0.8]) == interval.high - interval.low


@pytest.mark.slow
def test_each_limit_of_a_difference_holds_for_every_possible_pair_of_groups():
    sizes, labelled = [25, 12, 30], [4, 3, 6]
    intervals = [
        difference_interval(Sample([25, 12], [4, 3], [low, high]), Sample([30], [6], [other]), confidence=0.8)
        for low, high, other in results(labelled)
    ]
    truth = np.subtract.outer(totals([25, 12]) / 37, np.arange(31) / 30)
    assert least_coverage(chances(sizes, labelled), truth, intervals) >= 0.9


def test_swapping_the_groups_mirrors_their_difference():
    first, second = Sample([900, 200], [40, 20], [3, 15]), Sample([500], [12], [4])
    estimate, low, high = difference_interval(first, second)
    assert difference_interval(second, first) == pytest.approx((-estimate, -high, -low))


def test_a_difference_is_narrower_than_its_two_intervals_end_to_end():
    first, second = ([3000, 2000], [60, 40], [12, 30]), ([4000, 1000], [70, 30], [14, 20])
    one, other = rate_interval(*first), rate_interval(*second)
    difference = difference_interval(Sample(*first), Sample(*second))
    assert difference.estimate == pytest.approx(0.42 - (0.16 + 0.2 * 2 / 3))
    assert difference.high - difference.low < 0.9 * (one.high - one.low + other.high - other.low)


@pytest.mark.parametrize("drawn", [8, 25])
def test_each_limit_for_future_cases_holds_at_every_rate(drawn):
    rates = np.linspace(0, 1, 401)
    intervals = [future_rate_interval([25], [drawn], each) for each in results([drawn])]
    assert least_coverage([binom.pmf(np.arange(drawn + 1), drawn, rates[:, None])], rates, intervals) >= 0.975


def test_a_fully_labelled_pile_leaves_future_cases_uncertain():
    interval, known = future_rate_interval([60, 40], [60, 40], [0, 40]), binomtest(40, 100).proportion_ci()
    assert known.low - 0.02 < interval.low <= known.low
    assert known.high <= interval.high < known.high + 0.02
