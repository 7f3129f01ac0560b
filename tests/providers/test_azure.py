"""Azure OpenAI at its older and newer addresses, and the docs' recipes for other services."""

import re

import openai
import pytest
import yaml

from judgetrial.common.errors import UserError
from judgetrial.providers import provider_of
from judgetrial.study.load import load_study
from support import CHECKOUT
from support.calls import holding, send, statuses, study
from support.project import KEY, cases, settings

AZURE = {"model": "mine", "key_env": "AZURE_OPENAI_API_KEY", "price": {"input": 1, "output": 4}}
VERSION = "2025-04-01-preview"
QUERY = f"?api-version={VERSION}"


def loaded(project, **judge):
    study(project, 1, **AZURE | judge)
    return provider_of(load_study(project.layout()).study.judges["jev"])


def credentials(call):
    return {name.lower(): value for name, value in call.headers.items() if KEY in value}


@pytest.mark.parametrize(
    ("provider", "path"),
    [
        ("chat", "/"),
        ("chat", "/openai/deployments/mine"),
        ("chat", "/openai/deployments/mine/chat/completions"),
        ("openai", "/openai"),
        ("openai", "/openai/deployments/mine"),
        ("openai", "/openai/responses"),
    ],
)
def test_the_older_address_is_called_as_the_sdk_calls_it(project, server, provider, path):
    study(project, 1, **AZURE, provider=provider, base_url=server.url + path + QUERY)
    send(project)
    [ours] = server.calls
    with openai.AzureOpenAI(
        api_key=KEY, azure_endpoint=server.url, api_version=VERSION, max_retries=0
    ) as client:
        (client.chat.completions if provider == "chat" else client.responses).create(**ours.request)
    theirs = server.calls[1]
    assert (ours.path, ours.query, ours.request) == (theirs.path, theirs.query, theirs.request)
    assert credentials(ours) == credentials(theirs) == {"api-key": KEY}
    assert statuses(project) == {"ok": 1}
    assert not holding(project, KEY)


@pytest.mark.parametrize(("provider", "path"), [("chat", "/chat/completions"), ("openai", "/responses")])
def test_the_newer_address_takes_a_bearer_key(project, server, provider, path):
    study(project, 1, **AZURE, provider=provider, base_url=f"{server.url}/openai/v1/")
    send(project)
    [call] = server.calls
    assert (call.path, call.query, statuses(project)) == (f"/openai/v1{path}", {}, {"ok": 1})
    assert credentials(call) == {"authorization": f"Bearer {KEY}"}


@pytest.mark.parametrize(
    ("provider", "query"),
    [
        ("chat", "?api-key=made-up"),
        ("chat", f"{QUERY}&api-key=made-up"),
        ("openai", "?api-version=made-up"),
        ("typesafe", QUERY),
    ],
)
def test_any_other_query_is_refused_without_being_quoted(project, provider, query):
    with pytest.raises(UserError, match="no key in it") as refusal:
        loaded(project, provider=provider, base_url=f"http://127.0.0.1:9/openai{query}")
    assert "made-up" not in str(refusal.value)


def test_the_key_goes_only_to_the_users_own_resource(project, monkeypatch):
    provider = loaded(
        project, provider="chat", base_url=f"https://mine.invalid/openai/deployments/mine{QUERY}"
    )
    with pytest.raises(UserError, match="would send AZURE_OPENAI_API_KEY to"):
        provider.access(project.root, "jev")
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", "https://mine.invalid/")
    assert provider.access(project.root, "jev").headers == {"api-key": KEY}


@pytest.mark.parametrize(
    ("more", "problem"),
    [({"batch": True}, "`batch` needs Azure's newer"), ({"model": "other"}, "names mine")],
)
def test_what_the_older_address_cannot_do_is_refused_before_any_call(project, server, more, problem):
    loaded(project, provider="openai", base_url=f"{server.url}/openai/deployments/mine{QUERY}", **more)
    with pytest.raises(UserError, match=problem):
        send(project)
    assert not server.calls


def test_a_gateways_own_authorization_goes_beside_the_key(project, monkeypatch):
    monkeypatch.setenv("GATEWAY_TOKEN", "made-up-token")
    headers = {"Authorization": {"env": "GATEWAY_TOKEN"}}
    provider = loaded(project, provider="chat", base_url=f"http://127.0.0.1:9{QUERY}", headers=headers)
    assert provider.access(project.root, "jev").headers == {"api-key": KEY, "authorization": "made-up-token"}


def test_an_answer_is_reused_only_for_the_same_deployment(project, server):
    for name, deployment in (("s", "small"), ("other", "large"), ("same", "small")):
        judge = AZURE | {
            "provider": "chat",
            "base_url": f"{server.url}/openai/deployments/{deployment}{QUERY}",
        }
        project.write(settings(judges={"azure": judge}, reuse=True), cases(1), name)
        project.live(name)
    assert [call.path.split("/")[3] for call in server.calls] == ["small", "large"]


def test_the_recipes_in_the_docs_load_and_lead_where_they_should(project, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", "https://my-resource.openai.azure.com")
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    monkeypatch.delenv("GOOGLE_GEMINI_BASE_URL")
    page = (CHECKOUT / "docs" / "providers.md").read_text(encoding="utf-8")
    azure = "https://my-resource.openai.azure.com/openai"
    expected = {
        "claude": "https://api.anthropic.com/v1/messages",
        "flash": "https://generativelanguage.googleapis.com/v1beta/models/gemini-2.5-flash:generateContent",
        "azure": f"{azure}/v1/responses",
        "azure-older": f"{azure}/deployments/my-deployment/chat/completions?api-version=2024-10-21",
        "openrouter": "https://openrouter.ai/api/v1/chat/completions",
        "ollama": "http://localhost:11434/v1/chat/completions",
        "vllm": "http://localhost:8000/v1/chat/completions",
    }
    recipes = {}
    for block in re.findall(r"```yaml\n(judges:\n.*?)```", page, re.DOTALL):
        recipes |= yaml.safe_load(block)["judges"]
    project.write(settings(judges={name: recipes[name] for name in expected}), cases(1))
    judges = load_study(project.layout()).study.judges
    # This works out addresses, and opens no transport.
    assert {
        name: provider_of(judge).access(project.root, name).url for name, judge in judges.items()
    } == expected
