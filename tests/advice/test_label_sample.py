"""Labels that were chosen are told from a random sample."""

import numpy as np
import pandas as pd
import pytest

from judgetrial.scoring.label_sample import labels_look_chosen


def pile(rng, size=600, family_size=1, digits=6):
    """Cases with 10% defects, whose relatives are much alike."""
    family = np.arange(size) // family_size
    defect = (rng.random(size) < 0.1)[family]
    score = 1 / (1 + np.exp(3 - 5 * defect - rng.normal(size=size)[family] - 0.3 * rng.normal(size=size)))
    score = score.round(digits)
    truth = np.where(defect, "defect", "clean")
    return pd.DataFrame(
        {
            "gold": truth,
            "family": family.astype(str),
            "score": score,
            "confidence": np.maximum(score, 1 - score),
            "first_decision": np.where(score > 0.5, "defect", "clean"),
            "then_decision": truth,
        }
    )


def labelling(cases, kept):
    return cases.assign(gold=cases["gold"].where(kept))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family_size", "by_family", "share", "digits"),
    [(1, False, 0.05, 6), (1, False, 0.9, 1), (1, False, 0.05, 0), (10, False, 0.25, 6), (10, True, 0.25, 6)],
)
def test_a_random_sample_passes(family_size, by_family, share, digits):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(300):
        cases = pile(rng, family_size=family_size, digits=digits)
        drawn = rng.random(len(cases)) < share
        kept = drawn[cases["family"].astype(int)] if by_family else drawn
        alarms += labels_look_chosen(labelling(cases, kept))
    assert alarms <= 6


@pytest.mark.parametrize("family_size", [1, 3])
@pytest.mark.parametrize("labelled", [30, 150])
def test_the_highest_scores_are_chosen(labelled, family_size):
    rng = np.random.default_rng(0)
    for _ in range(10):
        cases = pile(rng, family_size=family_size)
        assert labels_look_chosen(labelling(cases, cases["score"].rank(ascending=False) <= labelled))


def test_disagreements_are_chosen_though_no_judge_gives_a_score():
    cases = pile(np.random.default_rng(0)).assign(score=np.nan, confidence=np.nan)
    assert labels_look_chosen(labelling(cases, cases["first_decision"] != cases["then_decision"]))


def test_all_labels_or_none_are_not_chosen():
    cases = pile(np.random.default_rng(0))
    assert not labels_look_chosen(cases)
    assert not labels_look_chosen(cases.assign(gold=None))
