import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from judgetrial.stats.pile import PileStep, _Walk, allowed_disagreements, next_step
from judgetrial.stats.pile_schedule import AuditStage, overrun_chance, schedule

VALIDITY = Path(__file__).parents[2] / "benchmarks" / "validity.py"
FALLING = np.linspace(1, 0.5, 2000)
ONE_LABEL = np.zeros(2000, dtype=int)


def rounds(confidence, predicted, wrong, target, delta=0.1, seed=0):
    """Every step of a run, the finished one last."""
    agrees, steps = {}, []
    while not steps or steps[-1].ask:
        steps.append(next_step(confidence, predicted, agrees, target, delta, seed))
        agrees |= {case: not wrong[case] for case in steps[-1].ask}
    return steps


def calls(steps):
    return sum(len(step.ask) for step in steps)


@st.composite
def runs(draw):
    cases = draw(st.integers(0, 600))
    random = np.random.RandomState(draw(st.integers(0, 1000)))
    confidence = np.round(random.rand(cases), draw(st.sampled_from([0, 1, 6])))
    confidence[random.rand(cases) < draw(st.sampled_from([0, 0.2, 1]))] = math.nan
    wrong = random.rand(cases) < draw(st.floats(0, 1))
    target, delta = draw(st.floats(0.3, 1)), draw(st.floats(0.001, 0.9))
    return confidence, random.randint(-1, 3, cases), wrong, target, delta, draw(st.integers(-5, 2**64))


@pytest.mark.parametrize(
    ("cases", "target", "allowed"), [(100, 0.9, 10), (10, 0.8, 2), (1816, 0.95, 90), (19, 0.95, 0), (5, 1, 0)]
)
def test_allowed_disagreements_are_free_of_float_error(cases, target, allowed):
    assert allowed_disagreements(cases, target) == allowed


@pytest.mark.parametrize(("target", "delta"), [(0, 0.1), (95, 0.1), (0.9, 0), (0.9, 1)])
def test_a_target_or_delta_out_of_range_is_refused(target, delta):
    with pytest.raises(ValueError, match="must lie in"):
        next_step([0.9], [0], {}, target, delta, 0)


def test_overrun_at_one_rate_is_scipys_negative_binomial_tail():
    assert overrun_chance([AuditStage(0.2, 3), AuditStage(0.2, 4)], 40) == pytest.approx(
        stats.nbinom.sf(40, 7, 0.2)
    )


def test_overrun_at_two_rates_matches_a_sum_by_hand():
    # No miss, one in the first stage, or one in the second.
    safe = 0.5 * 0.8 * (1 + 0.5 + 0.2)
    assert overrun_chance([AuditStage(0.5, 1), AuditStage(0.8, 1)], 1) == pytest.approx(1 - safe)


@pytest.mark.parametrize("allowed", [1, 2, 7, 55, 200, 3000])
@pytest.mark.parametrize("delta", [0.001, 0.05, 0.2])
def test_a_schedule_rises_and_spends_nearly_all_of_delta_and_no_more(allowed, delta):
    looks, stages = schedule(allowed, delta)
    misses = np.ones(1)
    for rate, catches in stages:
        misses = np.convolve(misses, stats.nbinom.pmf(range(allowed + 1), catches, rate))[: allowed + 1]
    spent = 1 - misses.sum() + sum(stats.nbinom.sf(allowed, catches, rate) for rate, catches in looks)
    assert 0.98 * delta < spent <= delta
    rates = [rate for rate, _ in looks + stages]
    assert rates == sorted(rates)


def test_with_no_disagreement_allowed_everything_escalates():
    assert next_step([0.9, 0.8], [0, 0], {}, 0.95, 0.1, 0) == PileStep([0, 1], [], [0, 1], 0)


def test_answers_that_cannot_break_the_target_are_accepted_unasked():
    assert next_step([0.9, math.nan, 0.1, math.nan], [0] * 4, {}, 0.5, 0.1, 0) == PileStep(
        [1, 3], [], [1, 3], 2
    )


def test_the_first_audit_is_the_seeds_own_draw():
    random = np.random.RandomState(7)
    random.permutation(2000)
    drawn = np.flatnonzero(random.random_sample(2000) < schedule(20, 0.1).stages[0].rate)
    assert next_step(FALLING, ONE_LABEL, {}, 0.99, 0.1, 7).ask == drawn.tolist()


def test_the_audit_of_a_faultless_judge_does_not_grow_with_the_pile():
    steps = rounds(
        np.linspace(1, 0.5, 50_000), np.zeros(50_000, dtype=int), np.zeros(50_000, dtype=bool), 0.9
    )
    assert len(steps) == 2
    assert calls(steps) < 120


def test_the_least_confident_cases_are_the_ones_escalated():
    last = rounds(FALLING, ONE_LABEL, np.arange(2000) >= 1500, 0.95)[-1]
    assert min(last.escalated) > 1500
    assert set(range(min(last.escalated), 2000)) <= {*last.audited, *last.escalated}


def test_learning_which_label_errs_saves_calls():
    labels = np.arange(2000) % 2
    wrong = np.arange(2000) % 4 == 1
    blind, informed = (
        sum(calls(rounds(FALLING, predicted, wrong, 0.9, seed=seed)) for seed in range(5))
        for predicted in (ONE_LABEL, labels)
    )
    assert informed < 0.8 * blind


def test_the_order_learns_nothing_from_draws_or_answers_that_lie_ahead():
    place = np.arange(2000)
    orders = []
    for label_that_errs_later in (0, 1):
        walk = _Walk(FALLING, place % 2, seed=0)
        walk.draws[1000:] = place[1000:] % 2 != label_that_errs_later
        wrong = np.where(place < 1000, place % 4 == 0, place % 2 == label_that_errs_later)
        walk.advance(0.2, 5, wrong & (walk.draws < 0.2))
        orders.append(walk.ahead.tolist())
    assert orders[0] == orders[1] != sorted(orders[0])


@settings(deadline=None, derandomize=True, max_examples=60)
@given(runs())
def test_a_run_asks_each_case_at_most_once_in_few_rounds_and_escalates_failures(run):
    steps = rounds(*run)
    last = steps[-1]
    asked = [case for step in steps for case in step.ask]
    assert sorted(asked) == sorted({*last.audited, *last.escalated}) == sorted(last.audited + last.escalated)
    assert set(np.flatnonzero(np.isnan(run[0]))) <= set(last.escalated)
    assert len(steps) <= 18


@settings(deadline=None, derandomize=True, max_examples=30)
@given(runs())
def test_a_run_killed_in_any_round_asks_the_rest_of_that_round(run):
    confidence, predicted, wrong, *options = run
    agrees = {}
    for step in rounds(*run):
        agrees |= {case: not wrong[case] for case in step.ask[1::2]}
        resumed = next_step(confidence, predicted, agrees, *options)
        assert resumed == PileStep(step.ask[::2], step.audited, step.escalated, step.allowed)
        agrees |= {case: not wrong[case] for case in step.ask}


@settings(deadline=None, derandomize=True, max_examples=30)
@given(runs())
def test_answers_that_were_not_asked_for_change_nothing(run):
    confidence, predicted, wrong, *options = run
    assert next_step(confidence, predicted, dict(enumerate(~wrong)), *options) == rounds(*run)[-1]


def test_the_target_is_missed_no_more_often_than_delta_allows():
    options = ["--only", "pile", "--synthetic", "--trials", "150"]
    run = subprocess.run([sys.executable, VALIDITY, *options], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
