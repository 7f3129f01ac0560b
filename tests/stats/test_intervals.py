"""Intervals and tests, against independent libraries and published figures."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats import contingency_tables, proportion

from judgetrial.stats.bootstrap import bootstrap
from judgetrial.stats.hypergeometric import chance_of_at_most
from judgetrial.stats.intervals import (
    by_family,
    design_effect,
    distinct_rows,
    kolmogorov_smirnov,
    mcnemar,
    tango,
    wilson,
)

counts = st.integers(0, 300)


@given(counts, counts)
def test_wilson_equals_statsmodels(right, wrong):
    expected = proportion.proportion_confint(right, right + wrong + 1, method="wilson")
    assert wilson(right, right + wrong + 1) == pytest.approx(expected, abs=1e-12)


@given(counts, counts)
def test_mcnemar_equals_statsmodels(left, right):
    assert mcnemar(left, right) == pytest.approx(contingency_tables.mcnemar([[0, left], [right, 0]]).pvalue)


def test_the_published_medqa_p_value():
    assert round(mcnemar(7, 2), 4) == 0.1797


@given(st.integers(0, 30), st.integers(0, 30), st.integers(1, 100))
def test_tangos_limits_are_where_a_numerical_score_test_rejects(gains, losses, ties):
    pairs = gains + losses + ties
    for limit in tango(gains, losses, pairs):
        # The restricted likelihood is maximised on a grid, not by the closed form.
        lose = np.linspace(max(0, -limit), (1 - limit) / 2, 200_001)
        cells = np.clip([lose + limit, lose, 1 - 2 * lose - limit], 1e-300, 1)
        best = lose[np.argmax(np.array([gains, losses, ties]) @ np.log(cells))]
        z = (gains - losses - pairs * limit) / np.sqrt(pairs * (2 * best + limit * (1 - limit)))
        assert abs(z) == pytest.approx(1.96, abs=0.005)


@given(st.lists(st.sampled_from([-1, 0, 1]), min_size=1, max_size=12), st.integers(0, 2**32 - 1))
def test_the_bootstrap_draws_as_the_standard_library_does(differences, seed):
    draw, n = random.Random(seed), len(differences)
    means = [sum(draw.choices(differences, k=n)) / n for _ in range(4000)]
    found = bootstrap([(*by_family(differences, range(n)), 1.0)], seed)
    assert found == pytest.approx(np.quantile(means, [0.025, 0.975]))


def test_the_bootstrap_of_many_families_agrees_with_scipy():
    draw = np.random.RandomState(0)
    sizes = draw.randint(1, 5, 800).astype(float)
    sums = draw.binomial(sizes.astype(int), 0.3).astype(float)
    expected = stats.bootstrap(
        (sums, sizes),
        lambda a, b, axis: a.sum(axis) / b.sum(axis),
        paired=True,
        n_resamples=4000,
        method="percentile",
        rng=1,
    )
    assert bootstrap([(sums, sizes, 1.0)], 0) == pytest.approx(tuple(expected.confidence_interval), abs=0.002)


def test_copies_of_a_case_count_as_one():
    assert design_effect([1] * 30 + [0] * 30, [i // 3 for i in range(60)]) == 3
    assert design_effect([1] * 12, [i // 6 for i in range(12)]) == 6
    assert design_effect([1, 0, 1], [4, 0, 7]) == 1


def test_family_intervals_cover_where_plain_ones_do_not():
    draw, families = np.random.RandomState(0), np.repeat(np.arange(15), 8)
    plain = allowed = 0
    for _ in range(400):
        hits = draw.random_sample(120) < draw.beta(0.8, 0.2, 15)[families]
        effect = design_effect(hits, families.tolist())
        (a, b), (c, d) = wilson(hits.sum(), 120), wilson(hits.sum() / effect, 120 / effect)
        plain, allowed = plain + (a <= 0.8 <= b), allowed + (c <= 0.8 <= d)
    assert plain < 0.8 * 400
    assert allowed > 0.92 * 400


def test_the_shift_test_agrees_with_scipy():
    draw = np.random.RandomState(0)
    one, other = draw.random_sample(900).round(2), (draw.random_sample(700) ** 1.2).round(2)
    expected, (distance, p) = stats.ks_2samp(one, other), kolmogorov_smirnov(one, other)
    assert distance == pytest.approx(expected.statistic)
    assert p == pytest.approx(expected.pvalue, rel=0.15)


def test_distinct_rows_are_numpys():
    rows = np.random.default_rng(0).integers(-2, 3, (200, 3)) / 2
    distinct, place = distinct_rows(rows)
    assert distinct.tolist() == np.unique(rows, axis=0).tolist()
    assert distinct[place].tolist() == rows.tolist()


@pytest.mark.parametrize(
    ("count", "drawn", "positives", "size"),
    [(3, 10, 20, 50), (0, 5, 0, 9), (1, 8, 8, 10), (7, 7, 9, 9), (4900, 10_000, 500_000, 1_000_000)],
)
def test_the_hypergeometric_tail_is_scipys(count, drawn, positives, size):
    expected = stats.hypergeom.cdf(count, size, positives, drawn)
    assert chance_of_at_most(count, drawn, positives, size) == pytest.approx(expected)
