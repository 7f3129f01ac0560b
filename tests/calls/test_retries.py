"""Retries, rate limits and outages. Tests that take `clock` run in simulated time, at the default `backoff`."""

import json
import math
import socket
from collections import Counter
from contextlib import suppress
from email.utils import formatdate
from itertools import pairwise
from random import Random

import pytest

from judgetrial.common.errors import UserError
from judgetrial.providers.typesafe import Typesafe
from support.calls import (
    Bucket,
    decide,
    entries,
    failing,
    heal,
    mixed_faults,
    number,
    send,
    statuses,
    study,
    unlogged_repeats,
)
from support.project import LUNA, cases, settings
from support.server import error

USUAL = {"backoff": 0.5}


@pytest.mark.parametrize("fault", [408, 429, 500, 529, "drop", "half"])
@pytest.mark.usefixtures("each_provider")
def test_a_transient_failure_is_retried_and_both_tries_are_journaled(project, server, fault):
    study(project, 1)
    server.fault = lambda call, _: call.attempt == 1 and (error(fault) if isinstance(fault, int) else fault)
    send(project)
    assert statuses(project) == {"ok": 1}
    assert [intent["attempt"] for intent in entries(project, "intent")] == [1, 2]
    assert len(server.calls) == len(entries(project, "outcome")) == 2


@pytest.mark.usefixtures("each_provider")
def test_a_call_that_hangs_times_out_and_counts_as_sent(project, server):
    study(project, 1, timeout=0.5)
    server.fault = lambda call, _: "hang"
    send(project, limit=1)
    assert [outcome.get("status") for outcome in entries(project, "outcome")] == [None]
    assert statuses(project) == {"pending": 1}


@pytest.mark.usefixtures("each_provider")
def test_a_case_that_always_fails_is_sent_three_times_and_never_again(project, server):
    study(project, 10)
    server.fault = failing(lambda call: number(call) == 4)
    send(project)
    send(project)
    assert statuses(project) == {"ok": 9, "unanswered": 1}
    assert len(server.calls) == 12


@pytest.mark.parametrize(
    "broken", [range(20), range(20, 35), range(0, 60, 3)], ids=["first", "middle", "spread"]
)
def test_many_cases_that_always_fail_are_no_outage(project, server, clock, broken):
    study(project, 60, **USUAL)
    server.fault = failing(lambda call: number(call) in broken)
    send(project)
    assert statuses(project) == {"ok": 60 - len(broken), "unanswered": len(broken)}
    assert max(server.sent.values()) == 3


@pytest.mark.parametrize("count", [2, 7, 120])
@pytest.mark.parametrize("failures", [1, 2])
def test_a_study_whose_every_case_fails_at_first_still_finishes(project, server, clock, count, failures):
    study(project, count, **USUAL)
    server.fault = failing(lambda call: call.attempt <= failures)
    send(project)
    assert statuses(project) == {"ok": count}
    assert set(server.sent.values()) == {failures + 1}


@pytest.mark.usefixtures("each_provider")
def test_retries_left_do_not_grow_back_on_a_resume(project, server):
    study(project, 1)
    server.fault = failing(lambda call: True)
    for _ in range(5):
        send(project, limit=1)
    assert (len(server.calls), statuses(project)) == (3, {"unanswered": 1})


def test_mixed_faults_lose_no_case_and_no_evaluation_is_sent_four_times(project, server):
    study(project, 300, concurrency=16)
    strike = mixed_faults(0.05)
    server.fault = lambda call, reply: "drop" if (fault := strike(call, reply)) == "hang" else fault
    send(project)
    assert statuses(project) == {"ok": 300}
    assert 1 < max(server.sent.values()) <= 3
    assert unlogged_repeats(project, server) == 0


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("form", ["seconds", "milliseconds", "date", "both"])
def test_retry_after_is_honoured(project, server, clock, form, status):
    headers = {
        "seconds": {"retry_after": 7},
        "milliseconds": {"retry_after_ms": 7000},
        "date": {"retry_after": formatdate(clock.START + 7, usegmt=True)},
        "both": {"retry_after": 100, "retry_after_ms": 7000},
    }[form]
    study(project, 1, **USUAL)
    server.fault = failing(lambda call: call.attempt == 1, status, **headers)
    send(project)
    assert 7 <= server.calls[1].at < 8


@pytest.mark.parametrize("wait", ["soon", "-1", "nan", ""])
def test_an_unreadable_retry_after_falls_back_to_the_backoff(project, server, clock, wait):
    study(project, 1, **USUAL)
    server.fault = failing(lambda call: call.attempt == 1, 429, retry_after=wait)
    send(project)
    assert 0.5 <= server.calls[1].at < 1


@pytest.mark.parametrize("wait", ["3600", "1e300", "inf"])
@pytest.mark.usefixtures("each_provider")
def test_a_very_long_retry_after_stops_the_run_and_costs_no_try(project, server, wait):
    study(project, 3, concurrency=1)
    server.fault = failing(lambda call: True, 429, retry_after=wait)
    for _ in range(3):
        with pytest.raises(UserError, match="asks for a wait"):
            send(project)
    assert (len(server.calls), statuses(project)) == (3, {"pending": 3})


def test_a_rate_limit_holds_back_every_call_of_the_judge(project, server, clock):
    study(project, 30, concurrency=4, **USUAL)
    server.fault = failing(lambda call: call.number == 1, 429, retry_after=5)
    send(project)
    assert sum(call.at < 5 for call in server.calls) == 4


HINTS = {
    "none": lambda wait: {},
    "seconds": lambda wait: {"retry_after": math.ceil(wait)},
    "milliseconds": lambda wait: {"retry_after_ms": math.ceil(wait * 1000)},
}


@pytest.mark.parametrize("hint", HINTS)
@pytest.mark.parametrize(("rate", "burst", "concurrency", "count"), [(20, 20, 64, 200), (1, 3, 8, 40)])
def test_a_token_bucket_fails_no_case_and_is_mostly_used(
    project, server, clock, hint, rate, burst, concurrency, count
):
    study(project, count, concurrency=concurrency, **USUAL)
    server.fault = bucket = Bucket(clock.time, rate, burst, HINTS[hint])
    send(project)
    assert statuses(project) == {"ok": count}
    assert max(server.sent.values()) <= 3
    assert bucket.share > 0.7


def test_rate_limits_that_strike_at_any_pace_do_not_bring_the_run_to_a_crawl(project, server, clock):
    study(project, 200, **USUAL)
    random = Random(0)
    server.fault = failing(lambda call: call.attempt == 1 and random.random() < 0.1, 429, retry_after=1)
    send(project)
    assert clock.now < 200


def test_a_case_that_meets_three_rate_limits_gets_a_fourth_try_only_by_decision(project, server, clock):
    study(project, 10, **USUAL)
    server.fault = failing(lambda call: number(call) == 0, 429)
    send(project)
    heal(server)
    send(project)
    assert (len(server.calls), statuses(project)) == (12, {"ok": 9, "unanswered": 1})
    decide(project, "resend")
    send(project)
    assert (len(server.calls), statuses(project)) == (13, {"ok": 10})


def test_requests_per_minute_spaces_the_calls_of_all_shards(project, server, clock):
    study(project, 12, shards=3, requests_per_minute=120)
    send(project)
    gaps = [later.at - earlier.at for earlier, later in pairwise(server.calls)]
    assert gaps == pytest.approx([0.5] * 11, abs=0.01)


@pytest.mark.parametrize("status", [401, 402, 403, 404])
@pytest.mark.usefixtures("each_provider")
def test_a_wrong_key_stops_within_a_few_calls_and_the_study_resumes(project, server, status):
    study(project, 40, concurrency=64)
    server.fault = failing(lambda call: True, status)
    for run in range(1, 5):
        with pytest.raises(UserError, match=f"turned jev away: HTTP {status}"):
            send(project)
        assert len(server.calls) <= 9 * run
    heal(server)
    send(project)
    assert statuses(project) == {"ok": 40}


def test_after_a_billing_error_only_those_calls_are_resent_and_their_history_stays(project, server):
    project.write(settings(judges={"luna": LUNA}), cases(4))
    quota = {"error": {"message": "No credit.", "type": "insufficient_quota"}}
    server.fault = failing(lambda call: number(call) >= 2, 429, quota, retry_after=1)
    with pytest.raises(UserError, match="No credit"):
        send(project)
    assert len(server.calls) == 4
    heal(server)
    send(project)
    assert sorted(map(number, server.calls[4:])) == [2, 3]
    assert Counter(outcome["status"] for outcome in entries(project, "outcome")) == {200: 4, 429: 2}


@pytest.mark.parametrize("status", [400, 402])
def test_credit_that_runs_out_midway_stops_the_run_and_loses_no_case(project, server, clock, status):
    study(project, 200, concurrency=16, **USUAL)
    server.fault = failing(lambda call: call.number > 50, status)
    with pytest.raises(UserError, match="turned jev away"):
        send(project)
    assert len(server.calls) < 90
    heal(server)
    send(project)
    assert statuses(project) == {"ok": 200}


@pytest.mark.usefixtures("each_provider")
def test_refused_connections_cost_nothing_and_use_no_try(project, server):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        study(project, 3, base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}", timeout=1)
        with pytest.raises(UserError, match="looks down"):
            project.live()
    assert {outcome["sent"] for outcome in entries(project, "outcome")} == {False}
    study(project, 3)
    ledger = project.live()["judges"][0]["ledger"]
    assert (len(server.calls), ledger["unsettled_usd"]) == (3, 0)


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("answered", [0, 30, 54], ids=["start", "middle", "end"])
def test_an_outage_stops_the_run_and_gives_up_no_case(project, server, clock, answered, status):
    study(project, 60, **USUAL)
    server.fault = failing(lambda call: call.number > answered, status)
    with pytest.raises(UserError, match="looks down"):
        send(project)
    assert len(server.calls) - answered <= 32
    # Where no first try is left or was ever answered, the final probe is one case's last try.
    spent = statuses(project).get("unanswered", 0)
    assert spent <= (answered != 30) and statuses(project)["pending"] == 60 - answered - spent
    heal(server)
    assert decide(project, "resend") == spent
    send(project)
    assert statuses(project) == {"ok": 60}


def test_however_often_an_outage_is_met_nothing_is_sent_four_times_or_given_up(project, server, clock):
    study(project, 6, **USUAL)
    server.fault = failing(lambda call: True)
    for _ in range(8):
        with suppress(UserError):
            send(project, limit=8)
    assert (set(server.sent.values()), statuses(project)) == ({3}, {"unanswered": 6})
    assert not entries(project, "decision")


@pytest.mark.parametrize("seconds", [20, 60])
@pytest.mark.parametrize("begins", [0, 5, 14], ids=["start", "middle", "end"])
def test_a_spell_in_which_half_the_calls_fail_is_ridden_out(project, server, clock, begins, seconds):
    study(project, 600, **USUAL)
    random = Random(begins)
    server.fault = failing(lambda call: begins <= call.at < begins + seconds and random.random() < 0.5, 503)
    send(project)
    assert statuses(project) == {"ok": 600}
    assert max(server.sent.values()) == 3


@pytest.mark.parametrize("last", [1, 3, 6])
def test_a_short_outage_at_the_end_of_a_shard_is_ridden_out(project, server, clock, last):
    study(project, 40, **USUAL)
    server.fault = failing(lambda call: call.number > 40 - last and call.at < server.calls[40 - last].at + 4)
    send(project)
    assert statuses(project) == {"ok": 40}


def test_a_provider_may_read_the_wait_from_the_body(project, server, clock, monkeypatch):
    monkeypatch.setattr(Typesafe, "wait_hint", lambda _, body: json.loads(body)["wait"])
    study(project, 1, **USUAL)
    server.fault = failing(lambda call: call.attempt == 1, 429, {"wait": 7})
    send(project)
    assert 7 <= server.calls[1].at < 8


@pytest.mark.parametrize("fault", [503, "refuse"])
@pytest.mark.parametrize("begins", [0, 0.7, 1.3], ids=["start", "middle", "end"])
def test_a_short_blip_is_ridden_out(project, server, clock, begins, fault):
    study(project, 64, **USUAL)
    server.fault = lambda call, _: begins <= call.at < begins + 6 and (error(503) if fault == 503 else fault)
    send(project)
    assert statuses(project) == {"ok": 64}
    assert len(server.calls) > 64 and not entries(project, "decision")


def test_cases_that_only_look_like_an_outage_can_be_counted_as_failed(project, server, clock):
    study(project, 22, **USUAL)
    server.fault = failing(lambda call: number(call) >= 16)
    with pytest.raises(UserError, match="--stalled --failed"):
        send(project)
    assert decide(project, "failed", stalled=True) == 6
    calls = len(server.calls)
    send(project)
    assert (len(server.calls), statuses(project)) == (calls, {"ok": 16, "failed": 6})
