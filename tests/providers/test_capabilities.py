"""What a provider says about itself is what the rest of the package acts on."""

import subprocess
import sys

import pytest
from pydantic import TypeAdapter

from judgetrial.common.errors import UserError
from judgetrial.providers import PROVIDERS, AnyJudge
from judgetrial.providers.typesafe import Typesafe
from support.calls import study
from support.project import JEV, KEY, LUNA, cases, settings

CHAT = {"provider": "chat", "model": "small", "price": {"input": 0}}


def write_cascade(project, first):
    cascade = {"first": "cheap", "then": "luna", "policy": {"clear": 0.2, "flag": 0.8}}
    project.write(settings(judges={"cheap": first, "luna": LUNA}, baselines=[], cascade=cascade), cases(6))


@pytest.mark.parametrize("first", [CHAT | {"logprobs": False}, LUNA, LUNA | {"provider": "codex"}])
def test_a_judge_without_probabilities_cannot_front_a_cascade(project, server, first):
    write_cascade(project, first)
    with pytest.raises(UserError, match="'cheap' gives no probabilities"):
        project.live()
    assert not server.calls


def test_chat_with_logprobs_fronts_a_cascade_and_spares_the_strong_judge(project, server):
    write_cascade(project, CHAT)
    project.live()
    assert [call.model for call in server.calls] == ["small"] * 6


def test_a_providers_own_headers_replace_the_bearer_key(project, server, monkeypatch):
    monkeypatch.setattr(Typesafe, "headers", lambda self, key: {"x-api-key": key})
    study(project, 1)
    project.live()
    headers = {name.lower(): value for name, value in server.calls[0].headers.items()}
    assert headers["x-api-key"] == KEY and "authorization" not in headers


REVISION = "0" * 40
# The settings as a user might give them, and the part that is frozen, in its stored order.
FROZEN = {
    "typesafe": ({"price": JEV["price"], "shards": 2}, {}),
    "openai": ({"batch": True}, {"effort": "low", "max_output_tokens": 9}),
    "openai-decisions": ({"timeout": 5}, {}),
    "chat": (
        {"key_env": "K"},
        {"effort": "low", "logprobs": False, "temperature": 1.0, "structured": False, "dialect": "common"},
    ),
    "codex": ({"command": "other"}, {"effort": "low"}),
    "local": ({"concurrency": 2}, {"revision": REVISION, "kind": "nli", "dtype": "bfloat16"}),
    "python": ({"function": "a.py:f", "files": ["m.joblib"], "max_cost_usd": 1}, {"probabilities": False}),
    "recorded": ({"file": "a.csv", "delimiter": ";"}, {"id": "key", "answers": {"q": "column"}}),
}


@pytest.mark.parametrize("name", FROZEN)
def test_only_settings_that_decide_an_answer_are_frozen(name):
    free, frozen = FROZEN[name]
    named = {"provider": name, "model": "m"}
    judge = TypeAdapter(AnyJudge).validate_python(free | frozen | named)
    assert type(judge) is PROVIDERS[name].settings
    assert list(judge.frozen().items()) == list((named | frozen).items())


def test_reading_a_judge_imports_only_its_own_provider():
    code = (
        "import sys, pydantic, judgetrial.providers as providers;"
        "pydantic.TypeAdapter(providers.AnyJudge).validate_python({'provider': 'gemini', 'model': 'm'});"
        "print(*sys.modules)"
    )
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    modules = {provider.__module__ for provider in PROVIDERS.values()}
    assert modules.intersection(imported.stdout.split()) == {"judgetrial.providers.gemini"}
