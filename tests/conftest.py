import os

import pytest
from hypothesis import settings

from support.project import JEV, KEY, Project
from support.server import Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

# How the names start under which judgetrial and the makers' SDKs look for keys, tokens and addresses.
VENDORS_VARIABLES = ("TYPESAFE_", "OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_", "AZURE_", "OPENROUTER_")


@pytest.fixture(autouse=True, scope="session")
def own_state_folder(tmp_path_factory):
    """Live runs leave their markers here, and not in the developer's home."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True)
def no_real_provider(monkeypatch):
    """Whatever the developer's shell holds, no test can reach a provider or use a real key."""
    for variable in list(os.environ):
        if variable.startswith(VENDORS_VARIABLES):
            monkeypatch.delenv(variable)
    for provider in ("TYPESAFE", "OPENAI", "ANTHROPIC", "GEMINI", "AZURE_OPENAI"):
        monkeypatch.setenv(f"{provider}_API_KEY", KEY)
    for provider in ("TYPESAFE", "OPENAI", "ANTHROPIC", "GOOGLE_GEMINI"):
        monkeypatch.setenv(f"{provider}_BASE_URL", "http://127.0.0.1:9")


@pytest.fixture
def server(monkeypatch, no_real_provider):
    with Server() as running:
        for provider in ("TYPESAFE", "ANTHROPIC", "GOOGLE_GEMINI"):
            monkeypatch.setenv(f"{provider}_BASE_URL", running.url)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{running.url}/v1")
        yield running


@pytest.fixture(params=["typesafe", "anthropic", "gemini"])
def each_provider(request, monkeypatch):
    """Runs a test once for each of these providers, which in turn serve the judge that tests call jev."""
    if request.param != "typesafe":
        monkeypatch.setitem(JEV, "provider", request.param)
        monkeypatch.setitem(JEV, "price", JEV["price"] | {"output": 0.2})
        monkeypatch.setitem(JEV, "effort", "none")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
