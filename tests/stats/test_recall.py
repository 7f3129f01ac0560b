"""The search for a pile's defects: its guarantee, its replay, and its edges."""

import numpy as np
import pytest
from scipy.stats import binomtest

from judgetrial.stats.recall import search_pile


def pile(cases=800, rate=0.3, hidden=0.0):
    random = np.random.RandomState(0)
    defects = random.rand(cases) < rate
    looks_bad = defects & (random.rand(cases) >= hidden)
    return 1 / (1 + np.exp(-random.normal(np.where(looks_bad, 2, -2), 1.2))), defects


def search(scores, answers, precision=0.9, seed=0):
    return search_pile(scores, scores >= 0.5, answers, 0.9, precision, 0.1, seed)


def asked(result):
    return [*result.audited, *result.escalated]


@pytest.mark.parametrize("precision", [None, 0.9])
@pytest.mark.parametrize(("rate", "hidden"), [(0.3, 0), (0.3, 0.15), (0.04, 0.15), (0.3, 1)])
def test_the_targets_are_missed_no_more_often_than_delta(precision, rate, hidden):
    scores, defects = pile(rate=rate, hidden=hidden)
    answers, missed = dict(enumerate(defects.tolist())), 0
    for seed in range(150):
        result = search(scores, answers, precision, seed)
        flagged = result.flagged + [case for case in asked(result) if defects[case]]
        right = defects[flagged].sum()
        missed += 10 * right < 9 * defects.sum() or right < (precision or 1) * len(flagged)
    assert binomtest(int(missed), 150, 0.1, alternative="greater").pvalue > 0.05


@pytest.mark.parametrize("seed", range(5))
def test_round_by_round_it_asks_each_case_once_and_ends_as_a_replay_does(seed):
    scores, defects = pile(hidden=0.15)
    answers = {}
    while (result := search(scores, answers, seed=seed)).ask:
        assert not answers.keys() & set(result.ask)
        assert answers.keys() <= set(asked(result))
        answers |= {case: bool(defects[case]) for case in result.ask[:40]}
    assert result == search(scores, dict(enumerate(defects.tolist())), seed=seed)
    assert sorted(asked(result)) == sorted(answers)


def test_an_empty_pile_is_finished_at_once():
    result = search(np.array([]), {})
    assert (result.ask, result.flagged, result.most_missed) == ([], [], 0)


def test_every_failed_cheap_answer_escalates():
    scores, defects = pile()
    scores[::3] = np.nan
    assert set(range(0, 800, 3)) <= set(search(scores, dict(enumerate(defects.tolist()))).escalated)


def test_a_strong_judge_that_always_fails_clears_nothing():
    scores, _ = pile(rate=0.02)
    result = search(scores, dict.fromkeys(range(800)))
    assert sorted(asked(result)) == list(range(800))
