"""A key is found however it is written, goes only where it belongs, and is kept nowhere."""

import html
import json
from urllib.parse import quote

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from judgetrial.common.errors import UserError
from judgetrial.providers import PROVIDERS
from judgetrial.providers.chat import Chat, ChatJudge
from judgetrial.providers.keys import hide
from judgetrial.providers.typesafe import Typesafe, TypesafeJudge
from support.calls import holding, study
from support.project import JEV

SECRET = "sk-Zq81x/Wv+7Lm_0p=="
CORE = "Zq81x"


def key_in(root):
    return Typesafe(TypesafeJudge(**JEV)).access(root, "jev").key


@pytest.fixture
def keyless(monkeypatch):
    monkeypatch.delenv("TYPESAFE_API_KEY")


@pytest.mark.parametrize("variable", ["TYPESAFE_API_KEY", "TYPESAFE_KEY"])
@pytest.mark.parametrize("form", ["{}", " {} ", "{}\r\n", '"{}"', "'{}'", "“{}”", "Bearer {}", "\t{}\xa0"])
def test_a_key_in_the_environment(tmp_path, monkeypatch, keyless, variable, form):
    monkeypatch.setenv(variable, form.format(SECRET))
    assert key_in(tmp_path) == SECRET


LINES = [
    "TYPESAFE_API_KEY={}", 'TYPESAFE_API_KEY="{}"\n', "TYPESAFE_KEY='{}'\n", "export TYPESAFE_API_KEY={}\n",
    "# mine\r\n\r\nOTHER=1\r\nTYPESAFE_API_KEY={}\r\n", "  TYPESAFE_API_KEY = {}  \n", "TYPESAFE_API_KEY={} # work\n",
    "typesafe_api_key={}\r", "TYPESAFE_API_KEY=\nTYPESAFE_KEY= ' {} '\n",
]  # fmt: skip


@pytest.mark.parametrize("file", [".env", "typesafe.env"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_key_in_an_env_file(tmp_path, keyless, file, encoding):
    for line in LINES:
        (tmp_path / file).write_bytes(line.format(SECRET).encode(encoding))
        assert key_in(tmp_path) == SECRET, line


def test_the_environment_wins_over_dot_env_and_that_over_typesafe_env(tmp_path, monkeypatch, keyless):
    (tmp_path / "typesafe.env").write_text("TYPESAFE_API_KEY=third")
    (tmp_path / ".env").write_text("TYPESAFE_KEY=second")
    assert key_in(tmp_path) == "second"
    monkeypatch.setenv("TYPESAFE_KEY", "first")
    assert key_in(tmp_path) == "first"


@pytest.mark.parametrize(
    "line",
    [
        "{}",
        "TYPESAFE_API_KEY: {}",
        'TYPESAFE_API_KEY="{}',
        'TYPESAFE_API_KEY="{}\nmore"',
        "TYPESAFE_API_KEY={}\u200b",
    ],
)
def test_a_key_that_cannot_be_read_is_refused_without_being_quoted(project, server, keyless, caplog, line):
    study(project, 1)
    (project.root / ".env").write_text(line.format(SECRET), encoding="utf-8")
    with pytest.raises(UserError, match="TYPESAFE_API_KEY") as refusal:
        project.live()
    assert CORE not in f"{refusal.value}{caplog.text}" and not server.calls


@pytest.mark.parametrize(
    "url",
    [
        "127.0.0.1",
        "http://",
        "http://[",
        "http://127.0.0.1:port",
        "http://a:{}@127.0.0.1",
        "http://127.0.0.1?k={}",
    ],
)
def test_a_malformed_address_is_refused_without_being_quoted(tmp_path, monkeypatch, url):
    monkeypatch.setenv("TYPESAFE_BASE_URL", url.format(CORE))
    with pytest.raises(
        UserError, match=r"^TYPESAFE_BASE_URL must be an http:// or https:// address with no key in it\.$"
    ):
        key_in(tmp_path)


def test_openais_key_is_not_offered_to_another_chat_server(tmp_path):
    judge = ChatJudge(provider="chat", model="m", base_url="https://other.invalid/v1")
    assert Chat(judge).access(tmp_path, "other").key is None


def provider(kind, **settings):
    """A provider to ask about its address. The tests of the key rule open no transport, so nothing connects."""
    return PROVIDERS[kind](PROVIDERS[kind].settings(provider=kind, model="m", **settings))


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("chat", {"base_url": "https://other.invalid/v1", "key_env": "MADE_UP"}),
        ("chat", {"base_url": "https://api.openai.com/v1", "key_env": "MADE_UP"}),
        ("chat", {"base_url": "http://openrouter.ai/api/v1", "key_env": "OPENROUTER_MADE_UP"}),
        ("chat", {"base_url": "https://openrouter.ai:8443/v1", "key_env": "OPENROUTER_MADE_UP"}),
        ("chat", {"base_url": "https://openrouter.ai.other.invalid", "key_env": "OPENROUTER_MADE_UP"}),
        ("chat", {"base_url": "https://other.invalid/openrouter.ai", "key_env": "OPENROUTER_MADE_UP"}),
        ("chat", {"base_url": "https://openrouter.ai/api/v1", "key_env": "GROQ_MADE_UP"}),
        ("chat", {"base_url": "https://made-up.openai.azure.com", "key_env": "AZURE_OPENAI_MADE_UP"}),
        ("chat", {"base_url": "http://localhost.other.invalid", "key_env": "MADE_UP"}),
        ("typesafe", {"base_url": "https://other.invalid"}),
        ("openai", {"base_url": "https://other.invalid"}),
        ("openai", {"base_url": "https://other.invalid", "batch": True}),
        ("openai-decisions", {"base_url": "https://other.invalid"}),
        ("codex", {"base_url": "https://other.invalid"}),
    ],
)
def test_a_study_file_alone_cannot_choose_where_a_key_goes(tmp_path, kind, settings):
    judge = provider(kind, **settings)
    for ask in (judge.destination, judge.access):
        with pytest.raises(UserError, match=f"JUDGETRIAL_HOSTS_FOR_{judge.key_variables[0]}=http"):
            ask(tmp_path, "j")


@pytest.mark.parametrize(
    ("variable", "origin"),
    [
        ("OPENROUTER_MADE_UP", "https://openrouter.ai"),
        ("DEEPSEEK_MADE_UP", "https://api.deepseek.com"),
        ("GEMINI_MADE_UP", "https://generativelanguage.googleapis.com"),
        ("OPENAI_MADE_UP", "https://api.openai.com"),
        ("MADE_UP", "http://[::1]:8000"),
    ],
)
def test_a_known_pair_needs_no_leave(tmp_path, variable, origin):
    judge = provider("chat", base_url=f"{origin}/v1", key_env=variable)
    assert judge.destination(tmp_path, "j") == f"{origin}, with the key in {variable}"


def test_leave_is_for_one_variable_and_its_hosts(tmp_path):
    (tmp_path / ".env").write_text(
        "JUDGETRIAL_HOSTS_FOR_MADE_UP=one.invalid, http://two.invalid:8000\n"
        "AZURE_OPENAI_ENDPOINT=https://mine.invalid/\n"
    )

    def ask(variable, url):
        return provider("chat", base_url=url, key_env=variable).destination(tmp_path, "j")

    assert ask("MADE_UP", "https://ONE.invalid:443/v1").startswith("https://one.invalid,")
    assert ask("MADE_UP", "http://two.invalid:8000/v1").startswith("http://two.invalid:8000,")
    assert ask("AZURE_OPENAI_MADE_UP", "https://mine.invalid/openai/v1").startswith("https://mine.invalid,")
    for variable, url in [
        ("MADE_UP", "http://one.invalid"),
        ("MADE_UP", "https://mine.invalid"),
        ("MADE_UP_TOO", "https://one.invalid"),
    ]:
        with pytest.raises(UserError, match="cannot allow"):
            ask(variable, url)


def test_an_address_in_the_environment_is_leave_for_the_providers_own_key_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://gateway.invalid/v1")
    assert provider("openai").destination(tmp_path, "j").startswith("https://gateway.invalid,")
    for settings in ({"key_env": "MADE_UP"}, {"base_url": "http://gateway.invalid/v1"}):
        with pytest.raises(UserError, match="cannot allow"):
            provider("chat", **settings).destination(tmp_path, "j")


def test_a_study_file_alone_cannot_choose_a_program(tmp_path, monkeypatch):
    judge = provider("codex", command="./made-up")
    for ask in (judge.destination, judge.check_access):
        with pytest.raises(UserError, match="JUDGETRIAL_CODEX_COMMAND"):
            ask(tmp_path, "j")
    monkeypatch.setenv("JUDGETRIAL_CODEX_COMMAND", "./made-up")
    assert judge.destination(tmp_path, "j").endswith("'./made-up'")


def test_plan_refuses_a_strange_host_and_shows_an_allowed_one(project, monkeypatch, caplog):
    caplog.set_level("INFO")
    monkeypatch.setenv("MADE_UP", SECRET)
    study(project, 2, base_url="https://other.invalid", key_env="MADE_UP")
    project.step("manifest")
    with pytest.raises(UserError, match=r"judges.jev would send MADE_UP to https://other.invalid"):
        project.step("show_plan")
    monkeypatch.setenv("JUDGETRIAL_HOSTS_FOR_MADE_UP", "other.invalid")
    project.step("show_plan")
    assert "jev sends to https://other.invalid, with the key in MADE_UP" in caplog.text
    assert CORE not in caplog.text and not holding(project, CORE)


def test_a_redirect_is_not_followed(project, server):
    study(project, 1)
    server.fault = lambda call, _: web.Response(
        status=307, headers={"location": f"{server.url}/v1/systemone"}
    )
    with pytest.raises(UserError, match="HTTP 307"):
        project.live()
    assert len(server.calls) == 1


SPELLINGS = [
    str,
    lambda key: json.dumps(key)[1:-1].replace("/", "\\/"),
    lambda key: json.dumps(json.dumps(key)[1:-1])[1:-1],
    lambda key: "".join(c if c.isalnum() else f"\\u{ord(c):04X}" for c in key),
    lambda key: quote(key, safe=""),
    html.escape,
]


@given(st.text(st.characters(min_codepoint=33, max_codepoint=126), max_size=12), st.sampled_from(SPELLINGS))
def test_any_key_is_hidden_in_any_spelling(middle, spell):
    key = f"sk-1{middle}2345"
    assert hide(key, f"Wrong key: {spell(key)}.".encode()) == b"Wrong key: [key]."


@pytest.mark.parametrize("status", [200, 401, 429, 500])
def test_a_key_that_the_server_echoes_is_kept_nowhere(project, server, monkeypatch, caplog, status):
    def echo(call, reply):
        key = {name.lower(): value for name, value in call.headers.items()}["authorization"].removeprefix(
            "Bearer "
        )
        assert key == SECRET
        said = " ".join(spell(key) for spell in SPELLINGS)
        headers = dict.fromkeys(["x-request-id", "retry-after", "set-cookie"], said)
        return web.json_response(reply | {"model": key, "detail": said}, status=status, headers=headers)

    study(project, 1)
    monkeypatch.setenv("TYPESAFE_API_KEY", SECRET)
    server.fault = echo
    try:
        said = str(project.live())
    except UserError as refusal:
        said = str(refusal)
    assert holding(project, "[key]") and not holding(project, CORE) and CORE not in said + caplog.text
