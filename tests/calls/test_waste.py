"""A judge that buys no answers stops within a few calls, and nothing that was bought is thrown away."""

import asyncio
import json
import signal
import sys
import time

import pytest

from judgetrial.common.errors import UserError
from judgetrial.providers.transports import TIMED_OUT, RawReply, Transport
from support.calls import Socketless, entries, number, send, statuses, study, tally
from support.failing import serve_failing
from support.kills import Run, until
from support.project import LUNA, cases, settings

FAILURES = {
    "truncated": lambda reply: reply.update(
        status="incomplete", incomplete_details={"reason": "max_output_tokens"}, output=[]
    ),
    "unparsed": lambda reply: reply["output"][0]["content"][0].update(text="Hard to say."),
    "refused": lambda reply: reply["output"][0].update(content=[{"type": "refusal", "refusal": "No."}]),
}


@pytest.mark.parametrize(
    ("kind", "setting"), [("truncated", "max_output_tokens"), ("unparsed", "model"), ("refused", "model")]
)
def test_it_stops_after_five_calls_and_a_rerun_pays_only_by_decision(project, server, kind, setting):
    project.write(settings(judges={"luna": LUNA | {"concurrency": 64, "shards": 2}}), cases(80))
    server.fault = lambda call, reply: FAILURES[kind](reply)
    for _ in range(2):
        with pytest.raises(UserError, match=f"(?s){kind}.*`{setting}`.*--unfreeze luna.*--go-on luna"):
            send(project)
        assert len(server.calls) == 5
    project.judgetrial("resolve", "s", "--go-on", "luna", "--reason", "it is the finding")
    send(project)
    assert statuses(project, judge="luna") == {kind: 80}
    assert [entry["reason"] for entry in entries(project, "allowed")] == ["it is the finding"]


def test_the_command_in_the_message_frees_the_setting_that_it_names(project, server):
    project.write(settings(judges={"luna": LUNA | {"max_output_tokens": 16}}), cases(20))
    server.fault = lambda call, reply: (
        FAILURES["truncated"](reply) if call.request["max_output_tokens"] < 99 else None
    )
    with pytest.raises(UserError, match="--unfreeze luna"):
        project.live()
    project.judgetrial("resolve", "s", "--unfreeze", "luna", "--reason", "the cap was too low")
    project.write(settings(judges={"luna": LUNA | {"max_output_tokens": 99}}))
    project.live()
    assert (len(server.calls), statuses(project, judge="luna")) == (25, {"ok": 20})


def test_a_judge_that_stops_answering_midway_is_stopped_too(project, server):
    project.write(settings(judges={"luna": LUNA | {"concurrency": 1}}), cases(100))
    server.fault = lambda call, reply: FAILURES["unparsed"](reply) if call.number > 30 else None
    with pytest.raises(UserError, match=r"(?s)22 of 25 paid calls gave no answer.*`extends: s`"):
        send(project)
    assert len(server.calls) == 52


def test_a_judge_that_refuses_a_third_of_the_cases_goes_on(project, server):
    project.write(settings(judges={"luna": LUNA}), cases(90))
    server.fault = lambda call, reply: None if number(call) % 3 else FAILURES["refused"](reply)
    send(project)
    assert statuses(project, judge="luna") == {"ok": 60, "refused": 30}


def test_a_model_that_thinks_past_its_cap_is_stopped(project, server):
    serve_failing(project, server, "thinks-past-cap")
    with pytest.raises(UserError, match=r"`max_output_tokens`.*`effort`"):
        send(project)
    assert len(server.calls) == 5


def test_the_first_answer_opens_the_whole_concurrency(project, server, clock):
    study(project, 69, concurrency=64)
    send(project)
    assert [sum(call.at < moment for call in server.calls) for moment in (0.1, 0.3)] == [5, 69]


@pytest.mark.parametrize(("every", "most_timeouts"), [(1, 5), (3, 24)])
def test_cases_that_always_time_out_stop_the_run_early(
    project, server, clock, monkeypatch, every, most_timeouts
):
    class Slow(Socketless):
        async def send(self, request):
            reply = await super().send(request)
            if int(json.loads(request)["state"]["text"].split()[1]) % every:
                return reply
            await asyncio.sleep(30)
            return RawReply(error=TIMED_OUT)

    monkeypatch.setattr("judgetrial.providers.base.Provider.open_transport", lambda *_: Slow(server, clock))
    study(project, 600, backoff=0.5, timeout=30)
    with pytest.raises(UserError, match="Raise `timeout`"):
        send(project)
    assert sum("error" in outcome for outcome in entries(project, "outcome")) <= most_timeouts


def test_codex_passes_the_ceiling_by_one_call_at_most(project, monkeypatch):
    class Talkative(Transport):
        async def send(self, request):
            await asyncio.sleep(0.01)
            events = [
                {"type": "item.completed", "item": {"type": "agent_message", "text": '{"bad": true}'}},
                {"type": "turn.completed", "usage": {"input_tokens": 100, "output_tokens": 100_000}},
            ]
            return RawReply(200, "\n".join(map(json.dumps, events)).encode())

        async def close(self):
            pass

    monkeypatch.setattr("judgetrial.providers.codex.Codex.open_transport", lambda *_: Talkative())
    judge = LUNA | {"provider": "codex", "effort": "low"}
    project.write(settings(judges={"codex": judge}, budget_usd=0.40), cases(20))
    with pytest.raises(UserError, match=r"budget of \$0\.40 is reached"):
        send(project)
    assert tally(project, judge="codex").spent_usd == pytest.approx(3 * 0.12002)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
def test_replies_that_came_while_the_run_was_suspended_are_read(project, server):
    study(project, 20, timeout=3, concurrency=16)
    server.latency = 1
    with Run(project) as run:
        until(lambda: len(server.calls) == 20 or run.ended())
        run.send("group", signal.SIGSTOP)
        time.sleep(4)
        run.send("group", signal.SIGCONT)
        run.finish()
    assert (len(server.calls), statuses(project)) == (20, {"ok": 20})
