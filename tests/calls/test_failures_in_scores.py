"""What a failed or odd call does to the scores."""

import json

import pytest

from judgetrial.common.errors import UserError
from support.calls import decide, failing, number, study
from support.project import JEV, LUNA, cases, settings


def right_except(*wrong):
    return lambda call, *_: 0.9 if (number(call) % 2 == 0) != (number(call) in wrong) else 0.1


def says(text, when=lambda call: True):
    return lambda call, reply: reply["output"][0]["content"][0].update(text=text) if when(call) else None


def test_a_failed_case_stays_in_the_denominator_and_judges_are_compared_on_shared_cases(project, server):
    project.write(settings(judges={"jev": JEV, "luna": LUNA}), cases(5))
    server.answer = right_except(3)
    server.fault = failing(lambda call: number(call) == 4 and call.model == JEV["model"])
    with pytest.raises(UserError, match="1 unanswered: HTTP 500"):
        project.live()
    decide(project, "failed")
    article = project.live()
    cell = article["cells"][0]
    shares = [(cell[name]["count"], cell[name]["of"]) for name in ("accuracy_of_planned", "accuracy")]
    assert (shares, cell["counts"]["failures"]) == ([(3, 5), (3, 4)], {"failed": 1})
    assert article["contrasts"][0]["paired"]["cases"] == 4


def test_an_unreadable_reply_gets_no_verdict_and_no_credit(project, server):
    project.write(settings(judges={"luna": LUNA}), cases(2)[1:])
    server.fault = says("I cannot assess this.")
    project.live()
    [row] = project.table()
    assert (row["gold"], row["status"], row["prediction"], row["correct"]) == ("no", "unparsed", "", "")


def test_a_cascade_escalates_an_unreadable_reply(project, server):
    cascade = {"first": "jev", "then": "luna", "policy": {"clear": 0.25, "flag": 0.75}}
    project.write(
        settings(
            judges={"jev": JEV | {"provider": "chat", "price": LUNA["price"]}, "luna": LUNA}, cascade=cascade
        ),
        cases(2),
    )
    server.fault = lambda call, reply: (
        reply["choices"][0]["message"].update(content="I cannot assess this.")
        if "choices" in reply and number(call) == 1
        else None
    )
    project.live()
    assert [row["route"] for row in project.table("routing.csv")] == ["flag", "escalate"]


def test_a_gold_index_outside_the_options_is_refused_before_any_call(project, server):
    question = {"type": "choice", "instructions": "Which?", "options": ["red", "blue"], "gold": "bad"}
    project.write(settings(questions={"colour": question}), [cases(1)[0] | {"bad": "2"}])
    with pytest.raises(UserError, match="'2'"):
        project.live()
    assert not server.calls


def test_twelve_right_of_twelve_has_an_interval(project, server):
    study(project, 12)
    server.answer = right_except()
    assert project.live()["cells"][0]["accuracy"]["interval"] == pytest.approx([0.7575, 1], abs=1e-4)


def test_a_nan_is_invalid_and_a_slice_with_no_answer_is_null_in_strict_json(project, server):
    question = {"type": "choice", "instructions": "Which?", "options": ["yes", "no"], "gold": "bad"}
    project.write(settings(questions={"bad": question}), cases(1))
    server.fault = lambda call, reply: reply["answers"]["bad"].update(confidence=float("nan"))
    with pytest.raises(UserError, match="nan is not a confidence"):
        project.live()
    decide(project, "accept")
    project.live()
    article = json.loads((project.layout().results / "article.json").read_bytes(), parse_constant=pytest.fail)
    assert (project.table()[0]["status"], article["cells"][0]["accuracy"]["value"]) == ("invalid", None)


def test_probabilities_rounded_to_hundredths_stop_nothing(project, server):
    question = {"type": "choice", "instructions": "Which?", "options": ["a", "b", "c"]}
    project.write(settings(questions={"pick": question}), cases(1))
    server.answer = lambda *_: {"a": 0.33, "b": 0.33, "c": 0.33}
    project.live()
    assert project.table()[0]["status"] == "ok"
