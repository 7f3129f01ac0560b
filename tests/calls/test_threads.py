"""A calling job runs wherever a program starts it, and can be stopped from outside."""

import asyncio
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import judgetrial
from judgetrial.calls.job import Job, respond
from judgetrial.calls.preflight import open_run
from judgetrial.calls.run_locks import RunLocks
from judgetrial.common.errors import UserError
from judgetrial.plan.manifest import check_plan, write_plan
from judgetrial.study.load import load_study
from support.calls import lose_outcomes, statuses, study


@pytest.fixture
def send(project, server):
    """Runs the one job of a study of twenty cases, two calls at a time."""
    study(project, 20, concurrency=2)
    loaded = load_study(project.layout())
    write_plan(loaded, None)
    job = Job(loaded, check_plan(loaded, None), "jev", "0", 0)
    token = open_run(loaded, job.manifest, None)
    return lambda: respond(job, project.root / "responses.jsonl", token)


def test_a_job_sends_from_another_thread(project, send):
    with ThreadPoolExecutor(1) as thread:
        thread.submit(send).result()
    assert statuses(project) == {"ok": 20}


def test_a_job_leaves_the_signals_as_they_were(project, send):
    before = signal.getsignal(signal.SIGINT)
    send()
    assert signal.getsignal(signal.SIGINT) == before
    assert statuses(project) == {"ok": 20}


def test_a_run_sends_inside_a_running_event_loop(project, server):
    async def notebook_cell():
        judgetrial.run(project.layout().folder, live=True)

    study(project, 4)
    asyncio.run(notebook_cell())
    assert statuses(project) == {"ok": 4}


def test_the_command_that_settles_an_uncertain_call_names_the_folder_of_a_run_from_python(project, server):
    study(project, 2)
    judgetrial.run(project.layout().folder, live=True, limit=1)
    lose_outcomes(project, 1)
    with pytest.raises(UserError, match=r"judgetrial resolve s -d \S+ --resend"):
        judgetrial.run(project.layout().folder, live=True)


def test_an_interrupted_run_keeps_its_calls_in_flight_and_makes_no_more(project, server, send):
    server.fault = lambda call, reply: RunLocks(project.layout()).interrupt()
    with pytest.raises(UserError, match="Interrupted"):
        send()
    assert statuses(project) == {"ok": 2, "pending": 18}
    assert len(server.calls) == 2


def test_interrupting_a_study_that_never_ran_does_not_stop_its_first_run(project, server):
    study(project, 2)
    RunLocks(project.layout()).interrupt()
    project.live()
    assert statuses(project) == {"ok": 2}


def test_a_job_that_only_replays_imports_nothing_that_sends():
    code = "import sys, judgetrial.calls.job, judgetrial.calls.preflight; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"asyncio", "httpx", "aiohttp", "judgetrial.calls.sending"} & set(imported.stdout.split())
