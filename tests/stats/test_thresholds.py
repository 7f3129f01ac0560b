import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from judgetrial.stats.thresholds import (
    Certified,
    certify_accept,
    certify_clear,
    certify_flag,
    certify_labels,
    upper_bound,
)

VALIDITY = Path(__file__).parents[2] / "benchmarks" / "validity.py"
HUNDREDTHS = np.arange(1, 101) / 100


@pytest.mark.parametrize(("errors", "needed"), [(0, 59), (1, 93), (2, 124), (3, 153)])
def test_units_needed_are_the_sample_sizes_of_one_sided_95_95_tolerance_limits(errors, needed):
    assert upper_bound(errors, needed, 0.05) <= 0.05 < upper_bound(errors, needed - 1, 0.05)


@pytest.mark.parametrize(("risk", "delta"), [(0, 0.05), (0.05, 0), (1, 0.05), (math.nan, 0.05)])
def test_a_risk_or_delta_outside_the_open_unit_interval_is_refused(risk, delta):
    with pytest.raises(ValueError, match="between 0 and 1"):
        certify_flag([0.5], ["a"], risk, delta)


@pytest.mark.parametrize(("errors", "units"), [(0, 1), (0, 59), (3, 40), (40, 40), (480, 10_000)])
def test_upper_bound_is_scipys_exact_interval(errors, units):
    interval = stats.binomtest(errors, units, alternative="less").proportion_ci(0.95)
    assert upper_bound(errors, units, 0.05) == pytest.approx(interval.high)


@pytest.mark.parametrize("cases", [0, 8, 58])
def test_too_few_cases_certify_nothing_and_say_how_many_are_needed(cases):
    assert certify_clear([0.9] * cases, range(cases), 0.05, 0.05) == Certified(None, None, cases, 0, 59)


def test_59_cases_clear_up_to_midway_between_their_lowest_score_and_the_last_clean_one():
    result = certify_clear([0.3] + [0.9] * 58, range(59), 0.05, 0.05, useful=[0.1, 0.2, 0.4])
    assert result.threshold == 0.25
    assert result.bound == pytest.approx(1 - 0.05 ** (1 / 59))


def test_100_cases_allow_one_error():
    clear = certify_clear(HUNDREDTHS, range(100), 0.05, 0.05, useful=HUNDREDTHS)
    flag = certify_flag(HUNDREDTHS, range(100), 0.05, 0.05, useful=HUNDREDTHS)
    assert (clear.threshold, clear.errors) == (0.015, 1)
    assert (flag.threshold, flag.errors) == (0.995, 1)


def test_an_allowed_error_that_gains_no_case_is_not_made():
    result = certify_flag(HUNDREDTHS / 2, range(100), 0.2, 0.05, useful=[0.7, 0.9])
    assert (result.threshold, result.errors) == (0.6, 0)


def test_a_tied_group_is_left_whole_and_does_not_tighten_the_bound():
    result = certify_clear([0.2, 0.2] + [0.9] * 98, range(100), 0.05, 0.05, useful=[0.1, 0.2])
    assert (result.threshold, result.errors) == (0.15, 0)
    assert result.bound == upper_bound(1, 100, 0.05)


def test_errors_at_the_extreme_score_certify_nothing_and_are_counted():
    assert certify_clear([0.0] * 100, range(100), 0.05, 0.05) == Certified(None, None, 100, 100, 59)
    assert certify_flag([1.0] * 100, range(100), 0.05, 0.05) == Certified(None, None, 100, 100, 59)


def test_a_failed_answer_is_no_evidence():
    scores = [math.nan] * 70 + [0.9] * 47
    assert certify_clear(scores, range(117), 0.05, 0.05) == Certified(None, None, 47, 0, 59)
    assert certify_accept(scores, [False] * 117, range(117), 0.05, 0.05).units == 47


def test_accept_counts_errors_among_all_cases():
    wrong = np.isin(HUNDREDTHS, [0.1, 0.6, 0.95])
    result = certify_accept(HUNDREDTHS, wrong, range(100), 0.05, 0.05)
    assert (result.threshold, result.units, result.errors) == (0.605, 100, 1)


def test_a_judge_that_is_never_wrong_is_always_accepted():
    assert certify_accept(HUNDREDTHS, [False] * 100, range(100), 0.05, 0.05).threshold == 0


@pytest.mark.parametrize("errors", range(4, 14))
def test_a_label_is_trusted_as_far_as_the_binomial_tail_permits_for_one_of_six_sets(errors):
    predicted = ["A"] * 200 + ["B"] * 200
    wrong = [i < errors or i >= 300 for i in range(400)]
    trusted, _ = certify_labels(predicted, wrong, range(400), 0.05, 0.05, "ABC")
    assert trusted == (["A"] if stats.binom.cdf(errors, 400, 0.05) <= 0.025 / 6 else [])


def test_copies_of_a_case_add_no_evidence():
    copies = certify_clear(np.repeat(HUNDREDTHS, 7), np.repeat(np.arange(100), 7), 0.05, 0.05)
    assert copies == certify_clear(HUNDREDTHS, range(100), 0.05, 0.05)


def test_a_family_counts_by_its_worst_case():
    families = [f"f{number // 2}" for number in range(118)]
    result = certify_flag([0.1, 0.7] + [0.1] * 116, families, 0.05, 0.05, useful=[0.6, 0.8])
    assert (result.threshold, result.units) == (0.75, 59)


def test_uneven_families_need_enough_for_the_largest_to_hold_the_errors():
    # Sizes are 3 and 1 in equal numbers. Of 107 families sqrt(ln(200) / 214) = 0.157 are in doubt, so the
    # mean size is at least 1.685, and (1 - 0.045 ** (1 / 107)) * 3 / 1.685 = 0.0508. With 109 it is 0.0498.
    few, enough = (np.repeat(np.arange(2 * pairs), [3, 1] * pairs) for pairs in (54, 55))
    assert certify_clear([0.9] * len(few), few, 0.05, 0.05) == Certified(None, None, 108, 0, 109)
    assert certify_clear([0.9] * len(enough), enough, 0.05, 0.05).bound == 0.05


def test_one_family_with_a_tenth_of_the_cases_blocks_a_bound_of_a_twentieth():
    result = certify_clear([0.9] * 1000, [-1] * 100 + list(range(900)), 0.05, 0.05)
    assert result.threshold is None
    assert result.needed > result.units == 901


@settings(deadline=None, derandomize=True)
@given(st.integers(1, 400), st.floats(0.01, 0.5), st.floats(0.001, 0.6))
def test_the_errors_allowed_are_the_most_that_the_binomial_tail_permits(units, risk, delta):
    scores = np.linspace(0.1, 0.9, units)
    result = certify_flag(scores, range(units), risk, delta, useful=scores)
    allowed = -1 if result.threshold is None else result.errors
    assert stats.binom.cdf(allowed, units, risk) <= delta + 1e-12
    assert stats.binom.cdf(allowed + 1, units, risk) > delta - 1e-12


@settings(deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.sampled_from([0.1, 0.2, 0.5, 0.9, math.nan]), st.integers(0, 60)), min_size=20),
    st.floats(0.1, 0.6),
    st.floats(0.01, 0.6),
)
def test_a_threshold_keeps_its_bound_on_its_own_cases_in_any_order(cases, risk, delta):
    scores, families = map(np.array, zip(*cases, strict=True))
    result = certify_clear(scores, families, risk, delta, useful=scores)
    assert result == certify_clear(scores[::-1], families[::-1], risk, delta, useful=scores)
    assert (result.threshold is None) == (result.units < result.needed)
    if result.threshold is not None:
        cleared = scores <= result.threshold
        assert result.errors == len(set(families[cleared]))
        assert cleared[~np.isnan(scores)].mean() <= result.bound <= risk


@pytest.mark.slow
def test_bounds_fail_no_more_often_than_delta_allows():
    options = ["--only", "thresholds", "--synthetic", "--trials", "400"]
    run = subprocess.run([sys.executable, VALIDITY, *options], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
