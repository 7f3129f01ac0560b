"""What each kind of policy certifies from development cases, on every scale."""

import numpy as np
import pandas as pd
import pytest

from judgetrial.common.records import Shape
from judgetrial.policies.accept import Accept
from judgetrial.policies.triage import Triage
from judgetrial.policy import Policy
from judgetrial.scoring.fitting import fit_on

NOUL = Shape("noul", ("yes", "no"))
BOTH = Triage(max_false_clear=0.05, max_false_alarm=0.10)


def fitted(settings, gold, decisions, score=np.nan, confidence=np.nan, shape=NOUL, **fields):
    dev = pd.DataFrame({"gold": gold, "first_decision": decisions, "score": score, "confidence": confidence})
    dev = dev.assign(family=dev.index, check_failed=False, then_decision=None)
    policy = Policy(2, settings.name, "recorded", "recorded", {"q": shape}, "", **fields)
    fit_on(settings, policy, dev)
    return policy


def named(defects):
    return np.where(defects, "defect", "clean")


def from_probabilities(settings, gold, chances):
    chances = np.asarray(chances)
    decisions = pd.Series(named(chances >= 0.5)).mask(np.isnan(chances))
    return fitted(settings, gold, decisions, chances, np.maximum(chances, 1 - chances).round(12))


def test_a_perfect_judge_gets_no_false_alarms_and_escalates_nothing():
    random = np.random.RandomState(0)
    defects = random.rand(3000) < 0.3
    chances = np.where(defects, 0.8, 0) + random.rand(3000) / 5
    policy = from_probabilities(BOTH, named(defects[:1000]), chances[:1000])
    routes = [policy.route(chance).route for chance in chances[1000:].tolist()]
    assert routes == np.where(defects[1000:], "flag", "clear").tolist()


def test_what_the_judge_calls_clean_is_never_flagged():
    policy = from_probabilities(BOTH, named([True] * 100 + [False] * 100), [0.4] * 100 + [0.01] * 100)
    assert [policy.route(chance).route for chance in (0.01, 0.4)] == ["clear", "escalate"]


def test_47_answers_certify_nothing_however_many_calls_failed():
    policy = from_probabilities(Triage(max_false_clear=0.05), ["defect"] * 117, [0.9] * 47 + [np.nan] * 70)
    bound = policy.bounds["false_clear"]
    assert (policy.clear, bound.bound, bound.units, bound.needed) == (None, None, 47, 59)


def test_a_judge_that_never_answered_is_never_accepted():
    assert from_probabilities(Accept(max_error=0.05), ["clean"] * 200, [np.nan] * 200).accept is None


def test_float32_does_not_let_a_tied_group_in():
    gold = named([True] * 100 + [True, False] * 50)
    policy = from_probabilities(Accept(max_error=0.05), gold, [0.9] * 100 + [0.8] * 100)
    assert policy.accept == 0.85
    assert [policy.route(float(np.float32(p))).route for p in (0.8, 0.9)] == ["escalate", "accept"]


def test_a_score_that_is_coarser_than_the_certified_ones_must_pass_however_it_was_rounded():
    gold = named([True] * 100 + [False] * 100)
    policy = from_probabilities(Accept(max_error=0.05), gold, [0.999912] * 100 + [0.999634] * 100)
    assert policy.decimals == 6
    assert [policy.route(p).route for p in (0.999912, round(0.999634, 3))] == ["accept", "escalate"]


def test_certainty_counts_where_the_development_cases_had_it_unless_it_is_said_to_be_rounded():
    gold = named([True] * 100 + [False] * 100)
    policy = from_probabilities(Accept(max_error=0.05), gold, [1.0] * 100 + [0.999634] * 100)
    assert (policy.route(1.0).route, policy.route(1.0, rounded=True).route) == ("accept", "escalate")


def test_labels_on_the_most_suspicious_cases_alone_certify_nothing():
    chances = np.linspace(0, 1, 1000).round(3)
    policy = from_probabilities(BOTH, [None] * 850 + ["defect"] * 150, chances)
    assert (policy.withheld, policy.clear, policy.flag) == ("chosen_labels", None, None)
    assert [bound.bound for bound in policy.bounds.values()] == [None, None]


def test_labels_alone_can_certify_the_flags_and_not_the_clears():
    policy = fitted(BOTH, named([True] * 200 + [False] * 200), named([True] * 120 + [False] * 280))
    assert [policy.route(label).route for label in ("yes", "no")] == ["flag", "escalate"]
    assert (policy.scale, policy.bounds["false_clear"].errors) == ("label", 80)


def test_a_choice_trusts_the_labels_that_are_seldom_wrong():
    said = ["A"] * 200 + ["B"] * 200 + ["C"] * 200
    gold = ["A"] * 198 + ["B"] * 302 + ["C"] * 100
    policy = fitted(Accept(max_error=0.05), gold, said, shape=Shape("choice", ("A", "B", "C")))
    assert policy.trusted == ["A", "B"]
    assert [policy.route(label).route for label in "ABC"] == ["accept", "accept", "escalate"]


@pytest.mark.parametrize(
    ("settings", "routes"),
    [(BOTH, ["clear", "escalate", "flag"]), (Accept(max_error=0.05), ["accept", "escalate", "accept"])],
)
def test_any_number_that_orders_the_answers_will_do(settings, routes):
    scores = np.repeat([-30.0, 2.0, 2.0, 40.0], 100)
    policy = fitted(settings, named([False] * 200 + [True] * 200), named(scores > 0), scores, yes_above=0)
    assert [policy.route(score).route for score in (-30, 2, 40)] == routes
