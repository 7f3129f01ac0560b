"""A key is found however it is written, and is kept nowhere."""

import html
import json
from urllib.parse import quote

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from judgetrial.common.errors import UserError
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
