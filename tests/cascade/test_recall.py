"""A recall target on an unlabelled pile, from the study file to the verdict."""

import numpy as np
import pandas as pd
import pytest

import judgetrial
from judgetrial.common.errors import UserError
from support.project import JEV, LUNA, settings

TARGETS = {"recall": 0.9, "precision": 0.9, "confidence": 0.9}
QUESTIONS = {"bad": {"type": "noul", "instructions": "Is it bad?"}}
RANDOM = np.random.RandomState(0)
DEFECTS = RANDOM.rand(500) < 0.3
SCORES = (1 / (1 + np.exp(-RANDOM.normal(np.where(DEFECTS, 2, -2), 1.5)))).round(3)


def replay(folder, policy=TARGETS, scores=SCORES, strong=None, question=QUESTIONS["bad"], **more):
    strong = np.where(DEFECTS, "yes", "no") if strong is None else strong
    study = {
        "cases": {},
        "questions": {"bad": question},
        "judges": {
            "cheap": {"provider": "recorded", "answers": {"bad": {"probability": "p"}}},
            "strong": {"provider": "recorded", "answers": {"bad": "strong"}},
        },
        "cascade": {"first": "cheap", "then": "strong", "policy": policy},
    }
    return judgetrial.run(study | more, cases=pd.DataFrame({"p": scores, "strong": strong}), folder=folder)


def test_a_live_search_resumes_without_paying_twice_and_is_recommended(project, server):
    def answer(call, *_):
        case = int(call.state["text"])
        return float(SCORES[case] if call.model.startswith("jev") else DEFECTS[case])

    server.answer = answer
    cascade = {"first": "jev", "then": "luna", "policy": TARGETS}
    study = settings(judges={"jev": JEV, "luna": LUNA}, questions=QUESTIONS, cascade=cascade)
    rows = [{"id": f"c{i}", "text": str(i)} for i in range(500)]
    project.write(study, rows, "whole")
    article = project.live("whole")
    whole, strong = project.table("routing.csv", "whole"), len(server.calls) - 500
    assert strong == sum(row["route"] in ("audit", "escalate") for row in whole) < 350
    flagged = np.array([row["decision"] == "defect" for row in whole])
    assert DEFECTS[flagged].sum() >= 0.9 * max(DEFECTS.sum(), flagged.sum())
    [verdict] = article["verdicts"]
    assert (verdict["use"], verdict["basis"], verdict["margin"]) == ("cascade", "audit", 0.1)

    project.write(study, rows, "parts")
    project.live("parts", limit=499)
    while not project.layout("parts").seal.exists():
        project.live("parts", limit=70)
    assert project.table("routing.csv", "parts") == whole
    assert len(server.calls) == 2 * (500 + strong)


@pytest.mark.parametrize("policy", [TARGETS, {"recall": 0.9, "confidence": 0.9}])
def test_the_verdict_states_the_defects_that_may_be_missed(tmp_path, policy):
    result = replay(tmp_path, policy)
    assert result.article["verdicts"][0]["use"] == "cascade"
    assert "With 90% confidence, it misses at most" in str(result.verdict)
    assert bool(result.article["cascade"]["recall_certificate"]["flagged_unasked"]) == ("precision" in policy)


def test_a_stated_margin_holds_for_the_cascade_too(tmp_path):
    [verdict] = replay(tmp_path, margin=0.05).article["verdicts"]
    assert (verdict["use"], verdict["margin"]) == ("undecided", 0.05)


def test_a_pile_without_defects_recommends_nothing(tmp_path):
    result = replay(tmp_path, scores=SCORES / 3, strong="no")
    assert result.article["verdicts"][0]["use"] == "undecided"


def test_failed_strong_answers_stay_undecided_and_are_named(tmp_path):
    strong = np.where(np.arange(500) % 50 == 0, "", np.where(DEFECTS, "yes", "no"))
    result = replay(tmp_path, strong=strong)
    cascade = result.article["cascade"]
    assert cascade["recall_certificate"]["unanswered"] == cascade["live"]["undecided"] > 0
    assert "strong gave no answer" in str(result.verdict)


def test_precision_alone_is_refused(tmp_path):
    with pytest.raises(UserError, match="`recall` and `precision`"):
        replay(tmp_path, {"precision": 0.9})


def test_a_cheap_judge_that_flags_too_much_is_not_credited_with_the_cascades_clears(project, server):
    def answer(call, *_):
        case = int(call.state["text"])
        if call.model.startswith("jev"):
            return 0.99 if case < 100 else 0.6
        return float(case < 100)

    server.answer = answer
    cascade = {"first": "jev", "then": "luna", "policy": {"recall": 0.9}}
    study = settings(judges={"jev": JEV, "luna": LUNA}, questions=QUESTIONS, cascade=cascade)
    project.write(study, [{"id": f"c{i}", "text": str(i)} for i in range(400)])
    [verdict] = project.live()["verdicts"]
    losses = {option["name"]: option["loss"]["value"] for option in verdict["options"] if option["loss"]}
    assert (verdict["use"], losses) == ("cascade", {"cascade": 0, "jev": 0.75})
