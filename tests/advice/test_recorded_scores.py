"""A recorded answer may be any number that orders the answers."""

import json

import pytest

from judgetrial.common.errors import UserError
from support.project import settings

ROWS = [
    {"id": f"c{i}", "text": "", "bad": "yes", "flags": flags, "said": "no"}
    for i, flags in enumerate(["0", "3", "-1.5", ""])
]


def recorded(project, answer, **changes):
    judge = {"provider": "recorded", "file": "cases.csv", "answers": {"bad": answer}}
    project.write(settings(cases={"file": "cases.csv"}, judges={"old": judge}, **changes), ROWS)
    project.build()
    lines = project.layout().recorded_answers.read_text().splitlines()[1:]
    return [json.loads(line)["answers"]["bad"] for line in lines]


def test_the_answer_is_yes_above_the_value(project):
    assert recorded(project, {"score": "flags", "yes_above": 0}) == [
        {"label": "no", "score": 0},
        {"label": "yes", "score": 3},
        {"label": "no", "score": -1.5},
        {"status": "missing"},
    ]


def test_a_score_beside_a_prediction_leaves_the_answer_alone(project):
    answers = recorded(project, {"score": "flags", "prediction": "said"})
    assert (answers[1], answers[3]) == ({"label": "no", "score": 3}, {"label": "no"})


def test_a_score_alone_is_no_answer(project):
    with pytest.raises(UserError, match="`score` with `yes_above`"):
        recorded(project, {"score": "flags"})


def test_a_choice_has_no_yes(project):
    choice = {"bad": {"type": "choice", "instructions": "Which?", "options": ["x", "y"]}}
    with pytest.raises(UserError, match="`yes_above` is for a yes-or-no question"):
        recorded(project, {"score": "flags", "yes_above": 0}, questions=choice)
