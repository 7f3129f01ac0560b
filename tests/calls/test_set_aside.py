"""One case's trouble is that case's: the run finishes the rest, and asks once."""

import pytest
from aiohttp import web

import judgetrial
from judgetrial.common.errors import UserError
from judgetrial.policies.frozen import load_policy
from support.bad_night import run_bad_night
from support.calls import decide, failing, heal, number, send, statuses, study
from support.failing import serve_failing
from support.project import JEV, LUNA, cases, settings
from support.server import error

ASKS = "waits for your decision"
TROUBLES = {
    "off contract": lambda reply: reply.update(answers={}),
    "new words": lambda _: error(400, {"error": {"message": "The gnomes object."}}),
    "firewall": lambda _: web.Response(status=403, text="<html>Blocked</html>", content_type="text/html"),
    "always 500": lambda _: error(500),
}


def troubled(trouble, *numbers):
    def fault(call, reply):
        return TROUBLES[trouble](reply) if call.model == JEV["model"] and number(call) in numbers else None

    return fault


@pytest.mark.parametrize("trouble", TROUBLES)
def test_the_rest_is_finished_and_one_decision_seals_the_study(project, server, trouble):
    project.write(settings(judges={"jev": JEV, "luna": LUNA}), cases(30))
    server.fault = troubled(trouble, 0, 14, 29)
    with pytest.raises(UserError, match=r"(?s)without an answer: 3\n.*resolve s --failed") as asked:
        project.live()
    assert str(asked.value).count("judgetrial resolve") == 1
    assert [row["status"] for row in project.table()].count("ok") == 57
    calls = len(server.calls)
    with pytest.raises(UserError, match=ASKS):
        project.live()
    assert not project.layout().seal.exists()
    assert decide(project, "failed") == 3
    project.live()
    assert project.layout().seal.exists() and len(server.calls) == calls


@pytest.mark.parametrize("concurrency", [1, 8, 64])
@pytest.mark.parametrize("blocked", [range(20), range(40, 70), range(0, 100, 4)], ids=str)
def test_many_blocked_cases_are_not_taken_for_a_wrong_key(project, server, clock, blocked, concurrency):
    study(project, 100, concurrency=concurrency)
    server.fault = troubled("firewall", *blocked)
    send(project)
    assert statuses(project) == {"ok": 100 - len(blocked), "unanswered": len(blocked)}
    assert len(server.calls) == 100


@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_cascade_escalates_it_and_a_later_answer_changes_no_route(project, server, trouble):
    cascade = {"first": "jev", "then": "luna", "policy": {"clear": 0.25, "flag": 0.75}}
    project.write(settings(judges={"jev": JEV, "luna": LUNA}, baselines=[], cascade=cascade), cases(8))
    server.fault = troubled(trouble, 2)
    with pytest.raises(UserError, match=ASKS):
        project.live()
    routes = project.table("routing.csv")
    assert [row["case"] for row in routes if row["route"] == "escalate"] == ["c2"]
    assert [number(call) for call in server.calls if call.model == LUNA["model"]] == [2]
    heal(server)
    decide(project, "resend")
    project.live()
    assert statuses(project) == {"ok": 8} and project.table("routing.csv") == routes


def test_a_policy_is_fitted_on_the_answered_development_cases(project, server):
    rows = [row | {"split": "dev" if i < 40 else "eval"} for i, row in enumerate(cases(50))]
    cascade = {"first": "jev", "then": "luna", "policy": {"max_error": 0.2}}
    given = settings(judges={"jev": JEV, "luna": LUNA}, baselines=[], cascade=cascade)
    project.write(given | {"cases": given["cases"] | {"split": "split"}}, rows)
    server.answer = lambda call, *_: 0.01 if number(call) % 2 else 0.99
    server.fault = troubled("firewall", 3)
    with pytest.raises(UserError, match=ASKS):
        project.live()
    assert load_policy(project.layout().policy).bounds["error"].units == 39
    assert [row["route"] for row in project.table("routing.csv")] == ["accept"] * 10


@pytest.mark.parametrize("trouble", TROUBLES)
def test_cases_that_fail_again_after_a_resend_are_set_aside_again(project, server, clock, trouble):
    study(project, 60)
    server.fault = troubled(trouble, *range(0, 60, 5))
    send(project)
    before = statuses(project)
    assert decide(project, "resend") == 12
    send(project)
    assert statuses(project) == before


def test_a_cascade_routes_on_new_model_names_only_once_they_are_accepted(project, server):
    cascade = {"first": "jev", "then": "luna", "policy": {"clear": 0.25, "flag": 0.75}}
    project.write(settings(judges={"jev": JEV, "luna": LUNA}, baselines=[], cascade=cascade), cases(8))
    server.fault = lambda call, reply: reply.update(model=f"jev-{call.number % 2}")
    with pytest.raises(UserError, match="resolve s --accept"):
        project.live()
    decide(project, "accept")
    project.live()
    assert ([row["route"] for row in project.table("routing.csv")], len(server.calls)) == (["flag"] * 8, 8)


def test_run_raises_the_question_after_writing_the_tables(project, server):
    study(project, 6)
    server.fault = failing(lambda call: number(call) == 2, 422)
    with pytest.raises(UserError, match=ASKS):
        judgetrial.run(project.layout().folder, live=True)
    assert [row["status"] for row in project.table()] == ["ok", "ok", "unanswered", "ok", "ok", "ok"]


def test_a_400_about_one_output_fails_that_case_alone(project, server):
    serve_failing(project, server, "schema-failure-400")
    send(project)
    assert (statuses(project, judge="j"), len(server.calls)) == ({"ok": 2, "unanswered": 1}, 3)


def test_a_reply_without_choices_does_not_keep_the_next_case_from_being_sent(project, server):
    serve_failing(project, server, "empty-choices")
    send(project)
    assert statuses(project, judge="j") in ({"ok": 3}, {"ok": 2, "held": 1})


@pytest.mark.slow
def test_a_bad_night_ends_with_a_report_and_two_decisions(project, server):
    server.latency = 0.02
    counts = run_bad_night(project, server, 300, seconds=1, backoff=0.02)
    assert counts["decisions"] == ["--accept", "--failed"]
    assert counts["wrote a report"] and counts["sealed"] and not counts["sealed unasked"]
    assert counts["at the end"] == {"jev": {"ok": 291, "failed": 9}, "chat": {"ok": 294, "failed": 6}}
    assert max(counts["evaluations by times sent"]) <= 3 and counts["calls after the decisions"] == 0
