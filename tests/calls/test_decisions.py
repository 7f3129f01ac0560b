"""Uncertain calls, held replies, a changed model, and the decisions that settle them."""

import pytest

from judgetrial.common.errors import UserError
from support.calls import decide, entries, evidence, heal, lose_outcomes, number, send, statuses, study, tally


@pytest.fixture
def killed(project, server):
    """Five cases: two answered, one sent with no outcome, two not sent."""
    study(project, 5, concurrency=1)
    project.live(limit=3)
    lose_outcomes(project, 1)
    return project


def impossible(*numbers):
    return lambda call, *_: 1.7 if number(call) in numbers else 0.9


def new_model_from(first):
    return lambda call, reply: reply.update(model="jev-2") if call.number >= first else None


def test_an_intent_is_in_the_journal_before_its_request_arrives(project, server):
    study(project, 12, concurrency=4)
    journaled = []
    server.fault = lambda call, _: journaled.append(len(entries(project, "intent")) >= call.number)
    send(project)
    assert journaled == [True] * 12


def test_an_uncertain_call_stops_the_next_run_before_any_call(killed, server):
    with pytest.raises(UserError, match=r"(?s)uncertain: jev c2-.*judgetrial resolve s --resend"):
        killed.live()
    assert len(server.calls) == 3


def test_an_uncertain_call_keeps_its_reservation_even_after_a_resend(killed, server):
    reserved, before = entries(killed, "intent")[-1]["reserved_usd"], tally(killed)
    assert before.spent_usd == pytest.approx(before.input_tokens * 0.042e-6 + reserved)
    decide(killed, "resend")
    assert tally(killed).spent_usd == before.spent_usd


def test_resend_repeats_that_call_alone_and_edits_nothing(killed, server):
    before = evidence(killed)
    assert decide(killed, "resend", "the dashboard shows no charge") == 1
    killed.live()
    assert list(map(number, server.calls)) == [0, 1, 2, 2, 3, 4]
    assert before.items() <= evidence(killed).items()
    [decision] = entries(killed, "decision")
    assert (decision["reason"], decision["by"]) == ("the dashboard shows no charge", "user")


def test_failed_settles_a_call_without_another(killed, server):
    decide(killed, "failed")
    killed.live()
    assert list(map(number, server.calls)) == [0, 1, 2, 3, 4]
    assert [row["status"] for row in killed.table()] == ["ok", "ok", "failed", "ok", "ok"]


@pytest.mark.parametrize(
    ("action", "given", "message"),
    [
        ("resend", {"reason": " "}, "Give a reason"),
        ("accept", {}, "no reply to accept"),
        ("resend", {"evaluations": ["nobody"]}, "do not wait for a decision"),
    ],
)
def test_a_mistaken_decision_appends_nothing(killed, action, given, message):
    before = evidence(killed)
    with pytest.raises(UserError, match=message):
        decide(killed, action, **given)
    assert evidence(killed) == before


def test_an_answered_evaluation_cannot_be_resent(killed):
    with pytest.raises(UserError, match="do not wait for a decision"):
        decide(killed, "resend", evaluations=[entries(killed, "intent")[0]["id"]])


def test_the_commands_show_and_resolve_an_uncertain_call(killed):
    shown = killed.judgetrial("status")
    assert "2 of 5 answered" in shown and "uncertain: jev c2-" in shown and "spent $" in shown
    killed.judgetrial("resolve", "s", "--failed", "--reason", "not worth it")
    assert statuses(killed) == {"ok": 2, "failed": 1, "pending": 2}


def test_a_reply_that_breaks_the_contract_is_held_and_never_sent_again(project, server):
    study(project, 9, concurrency=1, shards=3)
    server.answer = impossible(3)
    for _ in range(2):
        with pytest.raises(UserError, match=r"1 held: bad: 1\.7 is not a probability"):
            project.live()
    assert sorted(map(number, server.calls)) == list(range(9))
    assert "held: jev c3-" in project.judgetrial("status")


@pytest.mark.parametrize(
    ("action", "answers", "status", "prediction", "calls"),
    [
        ("accept", {"bad": "No"}, "ok", "no", 3),
        ("accept", {}, "invalid", "", 3),
        ("failed", {}, "failed", "", 3),
        ("resend", {}, "ok", "yes", 4),
    ],
)
def test_each_decision_settles_a_held_reply(project, server, action, answers, status, prediction, calls):
    study(project, 3)
    server.answer = impossible(1)
    with pytest.raises(UserError, match="waits for your decision"):
        project.live()
    decide(project, action, answers=answers)
    server.answer = impossible()
    project.live()
    row = project.table()[1]
    assert (row["status"], row["prediction"], len(server.calls)) == (status, prediction, calls)


@pytest.mark.parametrize(
    ("held", "answers", "message"),
    [
        ((1,), {"bat": "no"}, "Did you mean 'bad'"),
        ((1,), {"bad": "maybe"}, "maybe"),
        ((0, 1), {"bad": "no"}, "2 replies"),
    ],
)
def test_an_adjudicated_answer_is_checked(project, server, held, answers, message):
    study(project, 3)
    server.answer = impossible(*held)
    send(project)
    with pytest.raises(UserError, match=message):
        decide(project, "accept", answers=answers)


def test_the_resolved_model_is_recorded(project, server):
    study(project, 2, model="jev-latest")
    assert project.live()["judges"][0]["resolved_models"] == ["jev-1.13.0"]


def test_a_provider_that_names_no_model_is_recorded_as_not_attesting_it(project, server):
    study(project, 2)
    server.fault = lambda call, reply: reply.update(model=None)
    assert project.live()["judges"][0]["resolved_models"] == []


def test_a_model_that_changed_for_good_stops_this_run_and_the_next(project, server):
    study(project, 60, concurrency=1)
    server.fault = new_model_from(4)
    for _ in range(2):
        with pytest.raises(UserError, match=r"the model changed from jev-1\.13\.0 to jev-2"):
            send(project)
        assert statuses(project) == {"ok": 3, "held": 20, "pending": 37}
    assert decide(project, "accept") == 20
    send(project)
    assert (len(server.calls), statuses(project)) == (60, {"ok": 60})


def test_names_that_vary_stop_nothing_and_one_decision_accepts_them(project, server):
    study(project, 100)
    server.fault = lambda call, reply: reply.update(model=f"jev-{call.number % 3}")
    with pytest.raises(UserError, match="resolve s --accept"):
        project.live()
    assert len(server.calls) == 100 and not project.layout().seal.exists()
    decide(project, "accept")
    assert sorted(project.live()["judges"][0]["resolved_models"]) == ["jev-0", "jev-1", "jev-2"]
    assert len(server.calls) == 100 and project.layout().seal.exists()


def test_giving_up_a_bad_case_keeps_the_replies_under_a_new_name(project, server):
    study(project, 6, concurrency=1)
    server.answer, server.fault = impossible(1), new_model_from(4)
    send(project)
    assert (decide(project, "failed"), decide(project, "accept")) == (1, 3)
    assert statuses(project) == {"ok": 5, "failed": 1}


def test_a_study_goes_on_once_its_model_is_back(project, server):
    study(project, 4, concurrency=1)
    server.fault = new_model_from(3)
    with pytest.raises(UserError, match="model changed"):
        project.live()
    heal(server)
    decide(project, "resend")
    assert project.live()["judges"][0]["resolved_models"] == ["jev-1.13.0"]


def test_accepting_one_named_reply_of_a_new_model_lets_no_other_through(project, server):
    study(project, 5, concurrency=1)
    server.fault = new_model_from(2)
    send(project, limit=2)
    decide(project, "accept", evaluations=[entries(project, "intent")[1]["id"]])
    send(project)
    assert statuses(project) == {"ok": 2, "held": 3}


def test_a_kill_before_the_model_was_noted_does_not_hide_a_change(project, server, monkeypatch):
    study(project, 3, concurrency=1)
    server.fault = new_model_from(2)
    with monkeypatch.context() as killed:
        killed.setattr("judgetrial.calls.recorder.CallRecorder.pin_model", lambda *_: None)
        send(project, limit=1)
    send(project)
    assert statuses(project) == {"ok": 1, "held": 2}
