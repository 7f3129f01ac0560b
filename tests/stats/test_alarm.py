"""The alarm: its wealth against SciPy's likelihoods, its validity, and long streams."""

import itertools

import numpy as np
import pytest
from scipy.stats import bernoulli

from judgetrial.stats import alarm
from judgetrial.stats.alarm import watch


def test_the_wealth_is_a_mixture_of_likelihood_ratios_over_every_start():
    errors, bound, half = np.random.default_rng(0).random(200) < 0.08, 0.05, alarm.HALF_STAKED_AFTER
    wealth = half / (half + len(errors))
    for odds_ratio, share in alarm.BETS.items():
        odds = odds_ratio * bound / (1 - bound)
        ratios = bernoulli.pmf(errors, odds / (1 + odds)) / bernoulli.pmf(errors, bound)
        for start in range(len(errors)):
            wealth += share * half / ((half + start) * (half + start + 1)) * ratios[start:].prod()
    assert watch(errors, bound, 0.001).level == pytest.approx(wealth * 0.001)


@pytest.mark.parametrize("bound", [0.05, 0.5, 0.9])
def test_the_wealth_is_one_on_average_at_the_bound(bound):
    alpha = 1e-9
    mean = sum(
        bernoulli.pmf(errors, bound).prod() * watch(errors, bound, alpha).level / alpha
        for errors in itertools.product([False, True], repeat=6)
    )
    assert mean == pytest.approx(1)


def test_later_cases_never_move_or_silence_the_alarm():
    drift = [False] * 100 + [True] * 30
    sounded_at = watch(drift, 0.05, 0.05).sounded_at
    assert 100 < sounded_at < 115
    assert watch(drift + [False] * 1000, 0.05, 0.05).sounded_at == sounded_at
    assert not watch(drift[: sounded_at - 1], 0.05, 0.05).sounded


def test_it_still_sounds_after_a_long_good_spell():
    assert 100_000 < watch([False] * 100_000 + [True] * 100_000, 0.05, 0.05).sounded_at < 100_020


def test_an_empty_stream_is_quiet():
    assert not watch([], 0.05, 0.05).sounded


@pytest.mark.parametrize(("bound", "alpha"), [(-0.1, 0.05), (5, 0.05), (0.05, 0), (0.05, 1)])
def test_a_bound_or_alpha_that_is_no_share_is_refused(bound, alpha):
    with pytest.raises(ValueError, match="must be"):
        watch([], bound, alpha)
