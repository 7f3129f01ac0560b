"""Codex: the real CLI against the loopback server, and the reading of what it prints."""

import asyncio
import base64
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
from aiohttp import web

from judgetrial.common.answers import Usage
from judgetrial.common.errors import UserError
from judgetrial.common.hashing import encode
from judgetrial.common.records import Shape
from judgetrial.providers.base import WordedQuestion
from judgetrial.providers.codex import Codex, CodexJudge
from support import CHECKOUT
from support.project import KEY, LUNA, cases, settings
from support.server import Server, error

JUDGE = LUNA | {"provider": "codex", "effort": "low"}
SHAPES = {"bad": Shape("noul", ("yes", "no"))}
USAGE = {
    "input_tokens": 1000, "input_tokens_details": {"cached_tokens": 800, "cache_write_tokens": 100},
    "output_tokens": 100, "output_tokens_details": {"reasoning_tokens": 60}, "total_tokens": 1100,
}  # fmt: skip
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs process groups and shell scripts")


def item(**fields):
    return {"type": "response.output_item.done", "item": {"id": "i", **fields}}


def message(text='{"bad":true}'):
    return item(type="message", role="assistant", content=[{"type": "output_text", "text": text}])


def end(how="completed", **fields):
    return {"type": f"response.{how}", "response": {"id": "r", **fields}}


DONE = end(usage=USAGE)


class Streams(Server):
    """Answers with `script`: a list of events, or an `error(...)`."""

    script = (message(), DONE)

    async def _judge(self, request):
        self.calls.append((await request.json(), request.headers))
        await asyncio.sleep(self.latency)
        if isinstance(self.script, web.Response):
            return self.script
        events = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in (end("created"), *self.script))
        return web.Response(text="".join(events), content_type="text/event-stream")


@pytest.fixture
def server(monkeypatch, tmp_path):
    """With it comes a user who has customised Codex, and whose proxy lets nothing off this machine."""
    if not shutil.which("codex"):
        pytest.skip("the Codex CLI is not on PATH: npm install -g @openai/codex")
    home = tmp_path / "user"
    for folder, name in ((".codex", "own"), (".agents", "common")):
        (skill := home / folder / "skills" / name).mkdir(parents=True)
        (skill / "SKILL.md").write_text(f"---\nname: {name}\ndescription: PRIVATE\n---\nPRIVATE\n")
    (home / ".codex" / "config.toml").write_text('developer_instructions = "PRIVATE"')
    with Streams() as running:
        for variable, value in {"HOME": home, "USERPROFILE": home, "CODEX_HOME": home / ".codex"}.items():
            monkeypatch.setenv(variable, str(value))
        for variable, value in {"HTTPS_PROXY": running.url, "NO_PROXY": "127.0.0.1"}.items():
            monkeypatch.setenv(variable, value)
            monkeypatch.setenv(variable.lower(), value)
        running.home = home / ".codex"
        yield running


def write(project, count=1, **judge):
    rows = [row | {"text": f"{row['text']} $own $common 한글"} for row in cases(count)]
    project.write(settings(judges={"codex": JUDGE | judge}), rows)


def call(server, text="case", **changes):
    judge = CodexJudge.model_validate(JUDGE | {"base_url": f"{server.url}/v1"} | changes)
    request = Codex(judge).request(
        {"text": text}, {"bad": WordedQuestion("noul", "Bad?", {"yes": None, "no": None})}
    )
    return asyncio.run(Codex(judge).open_transport(server.home, "codex").send(encode(request)))


def read(outcome):
    return Codex.interpret(outcome.status, outcome.body, SHAPES)


def assert_bare(request):
    """The model saw our instructions and our prompt, and nothing else."""
    assert not request.get("tools")
    assert not any(part.get("tools") for part in request["input"])
    [prompt] = [part["content"][0]["text"] for part in request["input"] if part["role"] == "user"]
    assert prompt.startswith("Is it bad?") and "$own $common 한글" in prompt
    assert "PRIVATE" not in json.dumps(request)
    assert len(json.dumps(request["input"])) < 1000


@pytest.mark.slow
def test_a_study_makes_one_bare_request_per_call_and_models_its_cost(project, server):
    (server.home / "AGENTS.md").write_text("PRIVATE")
    thought = item(type="reasoning", summary=[{"type": "summary_text", "text": "It says case 0."}])
    server.script = thought, message(), DONE
    write(project, 2, base_url=f"{server.url}/v1")
    [judge] = project.live()["judges"]
    assert len(server.calls) == 2
    request, headers = server.calls[0]
    assert_bare(request)
    assert (request["model"], request["reasoning"]["effort"]) == ("gpt-5.6-luna", "low")
    assert request["text"]["format"]["schema"]["properties"] == {"bad": {"type": "boolean"}}
    assert headers["Authorization"] == f"Bearer {KEY}"
    assert [row["prediction"] for row in project.table()] == ["yes", "yes"]
    assert (judge["cost_is_modelled"], judge["resolved_models"]) == (True, [])
    journal = json.dumps(project.journal())
    assert "turn.completed" in journal and "case 0" not in journal


@pytest.mark.slow
def test_a_judges_own_prompt_reaches_the_model_as_written(project, server):
    server.script = message("It is broken. => FAIL"), DONE
    prompt = [
        {"role": "system", "content": "Be strict."},
        {"role": "user", "content": "Grade:\n{{ text }}\n"},
    ]
    extract = {"bad": {"pattern": "=> (.+)", "labels": {"FAIL": "yes"}}}
    write(project, base_url=f"{server.url}/v1", prompt=prompt, extract=extract)
    project.live()
    [(request, _)] = server.calls
    [sent] = [part["content"][0]["text"] for part in request["input"] if part["role"] == "user"]
    assert sent == "Grade:\ncase 0 $own $common 한글\n"
    assert "Be strict." in json.dumps(request)
    assert "format" not in request.get("text", {})
    assert project.table()[0]["prediction"] == "yes"


@posix
@pytest.mark.slow
def test_the_users_own_sign_in_is_used_where_it_lies(project, server, monkeypatch, tmp_path):
    claims = {"exp": 4_000_000_000, "https://api.openai.com/auth": {"chatgpt_plan_type": "plus"}}
    token = f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.made-up"
    tokens = {"id_token": token, "access_token": token, "refresh_token": "r", "account_id": "a"}
    signed_in = {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": "2099-01-01T00:00:00Z"}
    (server.home / "auth.json").write_text(json.dumps(signed_in))
    monkeypatch.setenv("CODEX_API_KEY", KEY)
    # The real CLI, with this server in the place of the subscription's.
    (wrapper := tmp_path / "codex-here").write_text(
        f'#!/bin/sh\n[ "$1" = exec ] || exec codex "$@"\nexec codex "$@" -c chatgpt_base_url={server.url}/ '
        f"-c model_providers.judgetrial.base_url={server.url}/v1\n"
    )
    wrapper.chmod(0o755)
    monkeypatch.setenv("JUDGETRIAL_CODEX_COMMAND", str(wrapper))
    write(project, command=str(wrapper))
    project.live()
    [(request, headers)] = server.calls
    assert_bare(request)
    assert headers["Authorization"] == f"Bearer {token}"
    holders = [p for p in tmp_path.rglob("*") if p.is_file() and token.encode() in p.read_bytes()]
    assert holders == [server.home / "auth.json"]


@pytest.mark.parametrize(("file", "problem"), [("AGENTS.md", "every prompt"), ("auth.json", "not signed in")])
@pytest.mark.slow
def test_a_home_that_cannot_serve_is_refused_before_any_call(project, server, file, problem):
    (server.home / file).write_text("Neither empty nor a sign-in.")
    write(project)
    with pytest.raises(UserError, match=f"(?s)no call was made.*{problem}"):
        project.live()


def test_a_missing_cli_is_refused_before_any_call(project, monkeypatch):
    monkeypatch.setenv("JUDGETRIAL_CODEX_COMMAND", "no-such-codex")
    write(project, command="no-such-codex")
    with pytest.raises(UserError, match=r"(?s)no call was made.*npm install"):
        project.live()
    assert not project.layout().lock.exists()


def failure(status, **fields):
    return error(status, {"error": {"message": f"No, {KEY}."} | fields})


REFUSAL = item(type="message", role="assistant", content=[{"type": "refusal", "refusal": "No."}])
FLAGGED = {"code": "invalid_prompt", "message": "Invalid prompt: your prompt was flagged."}
SCRIPTS = {
    "prose": ([message("I cannot assess this."), DONE], "unparsed", True),
    "outside the schema": ([message('{"bad":"maybe"}'), DONE], "invalid", True),
    "refusal": ([REFUSAL, DONE], "refused", True),
    "cut stream": ([message()], "transient", True),
    "output limit": (
        [end("incomplete", incomplete_details={"reason": "max_output_tokens"})],
        "truncated",
        True,
    ),
    "filter": ([end("incomplete", incomplete_details={"reason": "content_filter"})], "refused", True),
    "flagged": ([end("failed", error=FLAGGED)], "refused", True),
    "too long": (failure(400, code="context_length_exceeded"), "too_long", False),
    "401": (failure(401), "rejected", False),
    "429": (failure(429, code="rate_limit_exceeded"), "rate_limited", False),
    "quota": (failure(429, type="insufficient_quota"), "rejected", False),
    "plan used up": (failure(429, type="usage_limit_reached"), "rejected", False),
    "500": (failure(500), "transient", True),
}


@pytest.mark.parametrize("name", SCRIPTS)
@pytest.mark.slow
def test_each_failure_gets_its_status_from_one_request(server, name):
    server.script, status, billable = SCRIPTS[name]
    outcome = call(server)
    assert (read(outcome).status, read(outcome).billable, len(server.calls)) == (status, billable, 1)
    assert KEY.encode() not in outcome.body


@pytest.mark.parametrize(("last", "usage"), [(DONE, Usage(1000, 100, 800, 100, 60)), (end(), None)])
@pytest.mark.slow
def test_usage_is_read_and_zeros_mean_unknown(server, last, usage):
    server.script = message(), last
    reading = read(call(server))
    assert (reading.status, reading.usage) == ("ok", usage)


@pytest.mark.slow
def test_a_closed_port_is_not_retried_and_counts_as_unsent(server):
    with Server() as gone:
        pass
    assert read(call(server, base_url=gone.url)).status == "unsent"


@pytest.mark.slow
def test_a_prompt_that_the_cli_will_not_take_is_too_long(server):
    assert (read(call(server, "x" * (1 << 21))).status, server.calls) == ("too_long", [])


@pytest.mark.slow
def test_a_time_out_ends_the_cli_and_may_have_been_billed(server):
    server.latency = 60
    outcome = call(server, timeout=0.5)
    assert (outcome.status, outcome.error, outcome.sent) == (None, "TimeoutError", True)


@posix
@pytest.mark.slow
def test_ctrl_c_lets_the_call_in_flight_finish(project, server):
    server.latency = 1
    write(project, 3, base_url=f"{server.url}/v1", concurrency=1)
    run = subprocess.Popen(
        [sys.executable, "-c", f"from support.project import Project; Project({str(project.root)!r}).live()"],
        env=os.environ | {"PYTHONPATH": str(CHECKOUT / "tests")},
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    while not server.calls and run.poll() is None:
        time.sleep(0.01)
    os.killpg(run.pid, signal.SIGINT)
    assert b"Interrupted" in run.communicate(timeout=60)[1]
    [outcome] = [entry for entry in project.journal() if entry["type"] == "outcome"]
    assert "turn.completed" in outcome["body"] and len(server.calls) == 1


@pytest.mark.parametrize(
    ("events", "status"),
    [
        ([{"type": "turn.started"}], "transient"),
        ([{"type": "turn.failed", "error": {"message": "Something new."}}], "rejected"),
        ([{"type": "item.completed", "item": {"type": "web_search"}}, {"type": "turn.completed"}], "invalid"),
    ],
)
def test_a_dead_cli_unknown_words_and_tool_use_give_no_answer(events, status):
    assert Codex.interpret(200, b"\n".join(map(encode, events)), SHAPES).status == status


def test_the_reservation_covers_the_stock_prompt_of_34_kb():
    assert Codex(CodexJudge.model_validate(JUDGE)).worst_usage(12, SHAPES).input > 34 * 1024
