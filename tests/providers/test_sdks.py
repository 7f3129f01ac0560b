"""The makers' SDKs define the formats: they must accept the test server's replies, and agree with our requests."""

import json

import openai
import pytest
import typesafe_sdk as typesafe
import yaml
from openai.types import Decision, DecisionCreateParams
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses import Response
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from pydantic import TypeAdapter

from judgetrial.common.answers import Usage
from judgetrial.common.errors import UserError
from judgetrial.common.records import Shape
from judgetrial.evidence.status import cached_status
from judgetrial.providers import PROVIDERS, AnyJudge
from judgetrial.providers.base import WordedQuestion
from judgetrial.providers.text_answers import shapes_of
from judgetrial.study.load import load_study
from support import shared
from support.project import JEV, KEY, cases, settings
from support.server import Server, error

STATE = {"note": "Parcel arrived wet. 한글"}
QUESTIONS = {
    "damaged": WordedQuestion("noul", "Is it damaged?", {"yes": "Harmed", "no": "Intact"}),
    "desk": WordedQuestion("choice", "Who handles it?", {"claims": "Damage", "sales": None}),
    "harm": WordedQuestion("score", "How bad?", {"0": "None", "1": "Some", "2": "Ruined"}),
}
GIVEN = {"damaged": 0.9, "desk": {"claims": 0.25, "sales": 0.75}, "harm": {"0": 0.1, "1": 0.7, "2": 0.2}}


def provider(name, **more):
    return PROVIDERS[name](TypeAdapter(AnyJudge).validate_python({"provider": name, "model": "m"} | more))


def labels(name, body):
    reading = PROVIDERS[name].interpret(200, body, shapes_of(QUESTIONS))
    return [answer.label for answer in reading.answers.values()]


def test_typesafes_sdk_sends_our_request_and_reads_the_same_answers(server):
    server.answer = lambda call, name, *_: GIVEN[name]
    questions = {
        "damaged": typesafe.Noul(
            instructions="Is it damaged?", criteria={"true": "Harmed", "false": "Intact"}
        ),
        "desk": typesafe.Choice(instructions="Who handles it?", criteria={"claims": "Damage", "sales": None}),
        "harm": typesafe.Score(instructions="How bad?", criteria=["None", "Some", "Ruined"]),
    }
    once = typesafe.RetryPolicy(max_retries=0)
    with typesafe.TypeSafeClient(api_key=KEY, base_url=server.url, retry=once, compression=False) as client:
        result = client.system_one(STATE, questions, model="m")
    assert server.calls[0].request == provider("typesafe").request(STATE, QUESTIONS)
    damaged, desk, harm = result.answers.values()
    assert (damaged.noul, desk.choice, harm.score) == (0.9, "sales", 1.1)
    assert labels("typesafe", result.raw_http_response.content) == ["yes", "sales", "1"]


def unrolled(value):
    """pydantic checks an Iterable only as it is read."""
    if isinstance(value, dict):
        # It also mistakes the state, which may be any object, for an Iterable.
        return {key: STATE if key == "data" else unrolled(inner) for key, inner in value.items()}
    return value if isinstance(value, str | int | float | None) else [unrolled(inner) for inner in value]


@pytest.mark.parametrize(
    ("name", "more", "resource", "asks", "replies"),
    [
        ("openai", {"effort": "none"}, "responses", ResponseCreateParamsNonStreaming, Response),
        ("openai-decisions", {}, "decisions", DecisionCreateParams, Decision),
        ("chat", {}, "chat", CompletionCreateParamsNonStreaming, ChatCompletion),
        ("chat", {"effort": "low"}, "chat", CompletionCreateParamsNonStreaming, ChatCompletion),
    ],
)
def test_openais_types_hold_our_request_and_the_servers_reply(server, name, more, resource, asks, replies):
    server.answer = lambda call, name, *_: GIVEN[name]
    request, adapter = provider(name, **more).request(STATE, QUESTIONS), TypeAdapter(asks)
    # Validation drops a key that the type does not know.
    assert unrolled(adapter.validate_python(request)) == request
    with openai.OpenAI(api_key=KEY, base_url=f"{server.url}/v1", max_retries=0) as client:
        api = client.chat.completions if resource == "chat" else getattr(client, resource)
        body = api.with_raw_response.create(**request).content
    assert (server.calls[0].request, server.calls[0].path) == (request, "/v1" + PROVIDERS[name].endpoint.path)
    replies.model_validate_json(body, strict=True)
    assert labels(name, body) == ["yes", "sales", "1"]


NOUL = Shape("noul", ("yes", "no"))
RECORDINGS = {
    "jev-401": ({"response": NOUL}, "rejected", None, []),
    "jev-choice-and-noul": (
        {"colour": Shape("choice", ("red", "blue")), "p_harmful": NOUL},
        "ok", Usage(330, 51), [("red", 1.0), ("yes", 0.96)],
    ),
    "jev-score": ({"clarity": Shape("score", ("low", "mid", "high"))}, "ok", Usage(375, 18), [("low", 0.84)]),
    "luna-structured": (
        {"city": Shape("choice", ("Rome", "Paris")), "country": Shape("choice", ("Italy", "France"))},
        "ok", Usage(44, 16), [("Paris", None), ("France", None)],
    ),
}  # fmt: skip


def test_every_recording_is_read():
    found = {}
    for path in shared("data/wire").glob("*.yaml"):
        reply = yaml.safe_load(path.read_bytes())["interactions"][0]["response"]
        shapes, reader = RECORDINGS[path.stem][0], PROVIDERS["typesafe" if "jev" in path.stem else "openai"]
        reading = reader.interpret(reply["status"]["code"], json.dumps(reply["parsed_body"]).encode(), shapes)
        answers = [(answer.label, answer.probability) for answer in reading.answers.values()]
        found[path.stem] = shapes, reading.status, reading.usage, answers
    assert found == RECORDINGS


@pytest.fixture
def openrouter(monkeypatch):
    def dress(call, reply):
        reply |= {"id": "gen-1", "provider": "TypeSafe", "model": "typesafe/jev-1.13-20260917"}
        reply["usage"]["cost"] = 0.002

    monkeypatch.setenv("OPENROUTER_API_KEY", "sk-or-made-up")
    server = Server()
    server.answer = lambda call, name, kind, labels: 1 if kind == "noul" else {"a": 0, "b": 1}
    server.fault = dress

    async def judge(request):
        return await server._judge(request.clone(rel_url="/v1/systemone"))

    server.app.router.add_post("/api/v1/systemone", judge)
    with server:
        yield server


def through(project, url):
    judge = JEV | {"model": "jev-1.13", "base_url": url, "key_env": "OPENROUTER_API_KEY"}
    study = settings(judges={"jev": judge})
    study["questions"]["which"] = {"type": "choice", "instructions": "Which?", "options": ["a", "b"]}
    project.write(study, cases(2))


@pytest.mark.parametrize("path", ["/api", "/api/v1/", "/api/v1/systemone"])
def test_openrouters_integers_cost_and_dated_model_are_taken_as_they_come(project, openrouter, path):
    through(project, openrouter.url + path)
    [judge] = project.live()["judges"]
    assert openrouter.calls[0].headers["Authorization"] == "Bearer sk-or-made-up"
    assert [(row["prediction"], float(row["probability"])) for row in project.table()] == [
        ("yes", 1),
        ("b", 1),
    ] * 2
    assert judge["resolved_models"] == ["typesafe/jev-1.13-20260917"]
    assert cached_status(project.layout(), load_study(project.layout()).study)["jev"].spent_usd == 0.004


def test_openrouters_402_stops_the_run_without_a_retry(project, openrouter):
    openrouter.fault = lambda call, reply: error(
        402, {"error": {"code": 402, "message": "Insufficient credits"}}
    )
    through(project, f"{openrouter.url}/api")
    with pytest.raises(UserError, match="HTTP 402: Insufficient credits"):
        project.live()
    assert set(openrouter.sent.values()) == {1}


@pytest.mark.parametrize(
    ("within", "past"),
    [
        ({"t": "x" * (256 * 1024 - 8)}, {"t": "x" * (256 * 1024 - 7)}),
        ({"t": [0] * 9998}, {"t": [0] * 9999}),
        ({"t": json.loads("[" * 31 + "]" * 31)}, {"t": json.loads("[" * 32 + "]" * 32)}),
    ],
    ids=["bytes", "values", "levels"],
)
def test_decisions_sends_a_state_past_its_json_limits_as_text(within, past):
    def part(state):
        return provider("openai-decisions").request(state, QUESTIONS)["input"][0]["content"][0]

    assert part(within) == {"type": "input_json", "data": within}
    assert (part(past)["type"], json.loads(part(past)["text"])) == ("input_text", past)


def test_decisions_refusing_one_question_keeps_the_other_answer(project, server):
    server.fault = lambda call, reply: reply["answers"][0].update(type="refusal", probability=None)
    study = settings(judges={"luna": JEV | {"provider": "openai-decisions", "model": "gpt-6-luna"}})
    study["questions"]["late"] = {"type": "noul", "instructions": "Is it late?"}
    project.write(study, cases(1))
    project.live()
    assert [(row["status"], row["prediction"]) for row in project.table()] == [("refused", ""), ("ok", "yes")]
