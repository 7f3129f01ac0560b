"""Signals, kills and rival runs. Most of these run the real command."""

import os
import shutil
import signal
import sys
import threading
from random import Random

import pytest

from judgetrial.calls.job import Job, respond
from judgetrial.calls.preflight import open_run
from judgetrial.calls.run_locks import RunLocks
from judgetrial.common.errors import UserError
from judgetrial.evidence.manifests import read_manifest
from judgetrial.plan.manifest import write_plan
from judgetrial.study.load import load_study
from support.calls import decide, entries, failing, heal, holding, statuses, study
from support.kills import Run, audit, kill_round, until, varied_answer
from support.project import KEY, Project

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and ps")


def hold_calls(server, after):
    """The server stands still, from one call on, until the second event is set."""
    reached, released = threading.Event(), threading.Event()

    def stall(call, reply):
        if call.number > after:
            reached.set()
            released.wait(240)

    server.fault = stall
    return reached, released


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "name"),
    [
        ("group", "SIGINT"),
        ("snakemake", "SIGINT"),
        ("snakemake", "SIGTERM"),
        ("snakemake", "SIGKILL"),
        ("job", "SIGTERM"),
    ],
)
def test_a_signal_lets_the_calls_in_flight_finish_and_starts_no_more(project, server, target, name):
    study(project, 50, concurrency=4)
    reached, released = hold_calls(server, 0)
    log = project.root / "logs" / "s" / "respond" / "jev.0-0.log"
    with Run(project) as run:
        until(lambda: reached.is_set() or run.ended())
        try:
            assert run.send(target, getattr(signal, name))
            until(lambda: "stopping once the 4 calls in flight" in log.read_text(), 60)
        finally:
            released.set()
        printed = run.finish()
    assert "Interrupted" in printed and "Traceback" not in printed and run.process.returncode
    assert (len(server.calls), statuses(project)) == (4, {"ok": 4, "pending": 46})


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_to_one_job_stops_all_shards_and_leaves_nothing_uncertain(project, server, name):
    study(project, 40, concurrency=8, shards=2)
    if signal.getsignal(getattr(signal, name)) == signal.SIG_IGN and name == "SIGHUP":
        pytest.skip("under nohup a run outlives its terminal")
    server.fault = lambda call, _: os.kill(os.getpid(), getattr(signal, name)) if call.number == 1 else None
    with pytest.raises(UserError, match="Interrupted"):
        project.live()
    assert statuses(project) == {"ok": len(server.calls), "pending": 40 - len(server.calls)}
    project.live()
    assert len(server.calls) == 40


@pytest.mark.slow
def test_a_rival_run_is_refused_and_a_killed_job_leaves_its_calls_uncertain(project, server):
    study(project, 8, concurrency=4)
    reached, released = hold_calls(server, 0)
    with Run(project) as run:
        until(lambda: reached.is_set() or run.ended())
        try:
            with Run(project) as rival:
                assert "Another run of s is under way" in rival.finish()
            assert run.send("job", signal.SIGKILL)
        finally:
            released.set()
        run.finish()
    with pytest.raises(UserError, match="wait for your decision"):
        project.live()
    assert decide(project, "resend") == 4


@pytest.mark.slow
def test_seeded_kills_repeat_nothing_undecided_and_change_no_score(project, server, tmp_path):
    server.answer, server.latency, random = varied_answer, 0.05, Random(1)
    study(project, 400, shards=2)
    landed, uncertain = kill_round(project, server, random, ["job", "group"])
    server.latency = 0
    project.live()
    found = audit(project, server)
    assert landed and found["repeated with a decision"] <= uncertain
    assert found["repeated without a decision"] == found["journaled replies bought again"] == 0
    study(calm := Project(tmp_path / "calm"), 400)
    calm.live()
    assert project.table() == calm.table()


@pytest.mark.slow
def test_a_failed_job_keeps_its_replies_no_rerun_pays_and_no_file_holds_the_key(project, server):
    def live():
        with Run(project, "--forceall") as run:
            return run.finish()

    study(project, 100, concurrency=1)
    server.fault = failing(lambda call: call.number == 100, 401, {"detail": f"Wrong key {KEY}"})
    assert "Wrong key [key]" in live()
    heal(server)
    assert "finished and sealed" in live()
    assert len(server.calls) == 101 and not holding(project, KEY)
    scores = project.table()
    shutil.rmtree(project.root / ".snakemake")
    assert "finished and sealed" in live()
    assert (len(server.calls), project.table()) == (101, scores)


@pytest.mark.slow
def test_shards_that_run_at_once_share_the_ceiling_and_the_places_in_flight(project, server):
    study(project, 300, shards=3, concurrency=4, price={"input": 1}, study={"budget_usd": 0.2})
    server.latency, server.tokens = 0.05, lambda call: 2000
    with Run(project) as run:
        during, ending = run.finish().split("Why the run failed:")
    assert [part.count("The budget of $0.20 is reached") for part in (during, ending)] == [1, 1]
    # $0.002 a call, and the last would have needed its worst case.
    assert (len(server.calls), server.most_in_flight <= 4) == (99, True)


@pytest.fixture
def opened(project, server):
    """A run that has begun, and a function that runs one of its jobs."""
    study(project, 6, shards=2)
    layout = project.layout()
    write_plan(load_study(layout), None)
    token = open_run(load_study(layout), read_manifest(layout.manifest, layout), None)

    def job(shard):
        planned = Job(load_study(layout), read_manifest(layout.manifest, layout), "jev", "0", shard)
        respond(planned, layout.responses("jev", "0", shard), token)

    return token, job


def test_nothing_else_can_send_or_decide_while_a_job_sends(project, server, opened, monkeypatch):
    token, job = opened
    job(1)
    monkeypatch.setattr("judgetrial.calls.preflight.GRACE_SECONDS", 0)
    with RunLocks(project.layout()).job("jev.0-0", token):
        for rival in (project.live, lambda: job(0), lambda: decide(project, "resend")):
            with pytest.raises(UserError, match="Another run of s is sending"):
                rival()
    assert len(server.calls) == 3


def test_a_queued_job_of_an_earlier_run_sends_nothing(project, server, opened):
    project.live(limit=0)
    with pytest.raises(UserError, match="Another run"):
        opened[1](0)
    assert not server.calls


def test_a_job_that_would_split_the_calls_differently_sends_nothing(project, server, opened):
    study(project, 6, shards=3)
    with pytest.raises(UserError, match="edited during this run"):
        opened[1](0)
    assert not server.calls


def test_an_edited_request_file_is_not_sent(project, server, opened):
    next(project.layout().requests.rglob("c0-*.json")).write_text('{"model": "other"}')
    with pytest.raises(UserError, match="is missing or was edited"):
        opened[1](0)
    assert not server.calls


def test_what_a_dead_job_had_in_flight_counts_against_the_ceiling(project, server, opened):
    with RunLocks(project.layout()).totals() as totals:
        totals.reserve("jev.0-1", "jev", 5.0)
    with pytest.raises(UserError, match=r"\$5\.00 is spent"):
        opened[1](0)
    assert not server.calls


def test_a_job_that_loses_its_shared_files_still_journals_its_calls_in_flight(project, server):
    study(project, 20, concurrency=4)
    server.latency = 0.3
    server.tokens = lambda call: (project.layout().scratch / "totals").unlink(missing_ok=True) or 10
    with pytest.raises(FileNotFoundError):
        project.live()
    assert len(entries(project, "outcome")) == len(entries(project, "intent")) == len(server.calls)
