"""The betting bound and the audit's bound, against direct computation and simulation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, nbinom

from judgetrial.stats.betting import FIRST_WEALTH, STAKES, shows_below, upper_bound
from judgetrial.stats.pile import most_unseen
from judgetrial.stats.pile_schedule import most_unaudited, schedule

LOSSES = np.array([1.0, -1.0, 0.0])
COUNTS = st.tuples(*[st.integers(0, 500)] * 3).filter(any).map(np.array)


def test_the_bettors_start_with_one_in_all():
    assert FIRST_WEALTH.sum() == pytest.approx(1)


def test_the_bound_is_where_the_wealth_reaches_one_over_alpha():
    losses = [1] * 3 + [-1] * 2 + [0] * 95
    bound = upper_bound(LOSSES, np.array([3, 2, 95]), 0.05)
    wealth = sum(
        start * np.prod([1 + stake * (bound - loss) / (1 - bound) for loss in losses])
        for start, stake in zip(FIRST_WEALTH, STAKES, strict=True)
    )
    assert wealth == pytest.approx(20, rel=1e-3)


@given(COUNTS)
def test_the_bound_lies_above_the_mean_and_grows_with_a_loss_or_a_smaller_alpha(counts):
    bound = upper_bound(LOSSES, counts, 0.05)
    assert bound >= (LOSSES * counts).sum() / counts.sum()
    assert upper_bound(LOSSES, counts + np.array([1, 0, 0]), 0.05) >= bound
    assert upper_bound(LOSSES, counts, 0.005) >= bound


@pytest.mark.parametrize("cases", [60, 200, 1000])
def test_a_loss_at_the_margin_passes_rarely_by_exact_enumeration(cases):
    passing = [k for k in range(cases // 10) if shows_below(LOSSES, np.array([k, 0, cases - k]), 0.05, 0.05)]
    assert binom.pmf(passing, cases, 0.05).sum() <= 0.025


def test_ten_looks_at_a_growing_study_pass_a_loss_at_the_margin_in_under_one_trial_of_forty():
    random = np.random.default_rng(0)
    studies = np.cumsum(random.multinomial(100, [0.07, 0.02, 0.91], (1000, 10)), axis=1)
    assert (
        np.mean([any(shows_below(LOSSES, look, 0.05, 0.05) for look in looks) for looks in studies]) <= 0.025
    )


@pytest.mark.parametrize(("catches", "rate"), [(0, 0.1), (3, 0.1), (12, 0.5)])
def test_the_most_unseen_disagreements_are_a_negative_binomial_quantile(catches, rate):
    assert most_unseen(catches, rate, 0.025) == nbinom.ppf(0.975, catches + 1, rate)


def test_a_certificate_at_a_lower_confidence_allows_more_at_95_percent():
    stages, limit = schedule(50, 0.2).stages, most_unaudited(50, 0.2, 0.05)
    random = np.random.default_rng(0)
    missed = sum(random.negative_binomial(catches, rate, 20_000) for rate, catches in stages)
    assert (missed > limit).mean() <= 0.05 < (missed > 50).mean()
    assert most_unaudited(50, 0.05, 0.05) == 50
