"""The `gemini` provider, against Google's SDK, its recorded replies and a loopback server."""

import json
import math
from datetime import datetime

import pytest
from pydantic import ValidationError

from judgetrial.common.answers import Usage
from judgetrial.common.errors import UserError
from judgetrial.common.records import Shape
from judgetrial.evidence.costs import token_cost
from judgetrial.providers.gemini import Gemini, GeminiJudge
from judgetrial.settings.judges import Price
from support import shared
from support.calls import entries, failing, heal, holding, number, send, statuses, study
from support.project import KEY, cases, settings

PRICE = {"input": 0.3, "cached": 0.03, "output": 2.5}
FLASH = {"provider": "gemini", "model": "gemini-2.5-flash", "price": PRICE}
SHAPES = {"q": Shape("choice", ("Hello", "Bye"))}
PROMPT = [
    {"role": "system", "content": "You grade."},
    {"role": "user", "content": "An example."},
    {"role": "assistant", "content": "[[no]]"},
    {"role": "user", "content": "Grade {{ text }}."},
]
OWN = {"prompt": PROMPT, "extract": {"bad": {"pattern": r"\[\[(\w+)\]\]"}}}
SCHEMA = {
    "response_mime_type": "application/json",
    "response_json_schema": {
        "type": "object",
        "properties": {"bad": {"type": "boolean"}},
        "required": ["bad"],
        "additionalProperties": False,
    },
}


def read(reply, status=200, shapes=SHAPES):
    return Gemini.interpret(status, json.dumps(reply).encode(), shapes)


def recording(name):
    return json.loads((shared("data/wire") / f"gemini-{name}.json").read_bytes())


def exhausted(quota, delay):
    details = [
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota}]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    message = "You exceeded your current quota, please check your plan and billing details."
    return {"error": {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}}


def with_camel_case_thinking(request):
    """The SDK leaves the keys of `thinkingConfig` in snake case. Google's JSON takes either spelling."""
    text = json.dumps(request).replace("thinking_level", "thinkingLevel")
    return json.loads(text.replace("thinking_budget", "thinkingBudget"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("more", "config"),
    [
        ({}, SCHEMA | {"max_output_tokens": 8320}),
        (
            {"effort": "low"},
            SCHEMA | {"max_output_tokens": 8320, "thinking_config": {"thinking_level": "LOW"}},
        ),
        (
            {"effort": "none", "logprobs": True, "temperature": 0},
            SCHEMA
            | {"max_output_tokens": 128, "thinking_config": {"thinking_budget": 0}}
            | {"response_logprobs": True, "logprobs": 5, "temperature": 0},
        ),
        (
            OWN | {"thinking": 500, "max_output_tokens": 900},
            {
                "system_instruction": "You grade.",
                "max_output_tokens": 900,
                "thinking_config": {"thinking_budget": 500},
            },
        ),
    ],
)
@pytest.mark.parametrize(("our_path", "their_version"), [("", "v1beta"), ("/v1", None)])
def test_the_sdk_sends_what_we_send_and_accepts_the_servers_reply(
    project, server, more, config, our_path, their_version
):
    from google import genai

    server.write = lambda call: None if call.schema else "[[yes]]"
    study(project, 1, **FLASH | more, base_url=server.url + our_path)
    send(project)
    [ours] = server.calls
    options = {"base_url": server.url, "api_version": their_version}
    with genai.Client(api_key=KEY, vertexai=False, http_options=options) as client:
        reply = client.models.generate_content(
            model=FLASH["model"], contents=ours.request["contents"], config=config
        )
    theirs = server.calls[1]
    assert (theirs.path, theirs.query, with_camel_case_thinking(theirs.request)) == (
        ours.path,
        {},
        ours.request,
    )
    sent = [{name.lower(): value for name, value in call.headers.items()} for call in (ours, theirs)]
    for name in ("x-goog-api-key", "content-type", "authorization"):
        assert sent[0].get(name) == sent[1].get(name)
    [candidate] = reply.candidates
    assert (candidate.finish_reason, reply.usage_metadata.candidates_token_count) == ("STOP", 12)
    assert reply.text == ("[[yes]]" if "prompt" in more else '{"bad": true}')
    assert bool(candidate.logprobs_result) == ("logprobs" in more)


@pytest.mark.parametrize(("more", "probability"), [({}, None), ({"logprobs": True}, pytest.approx(0.9))])
def test_only_logprobs_give_probabilities(project, server, more, probability):
    server.tokens = lambda call: 100
    study(project, 1, **FLASH | more)
    assert project.live()["judges"][0]["ledger"]["cost_usd"] == pytest.approx((100 * 0.3 + 12 * 2.5) / 1e6)
    [row] = project.table()
    assert (row["prediction"], float(row["probability"]) if row["probability"] else None) == (
        "yes",
        probability,
    )
    assert not holding(project, KEY)


def test_a_users_prompt_keeps_its_system_message_and_turns(project, server):
    server.write = lambda call: "Not [[no]] but [[yes]]"
    study(project, 1, **FLASH | OWN)
    project.live()
    [call] = server.calls
    assert call.messages == [*PROMPT[:3], {"role": "user", "content": "Grade case 0."}]
    assert [turn["role"] for turn in call.request["contents"]] == ["user", "model", "user"]
    assert (call.schema, project.table()[0]["prediction"]) == (None, "yes")


def test_an_answer_is_reused_only_for_the_same_model(project, server):
    for name, model in (("s", "gemini-2.5-flash"), ("other", "gemini-2.5-pro"), ("same", "gemini-2.5-flash")):
        project.write(settings(judges={"g": FLASH | {"model": model}}, reuse=True), cases(1), name)
        project.live(name)
    assert [call.model for call in server.calls] == ["gemini-2.5-flash", "gemini-2.5-pro"]
    assert server.calls[0].body == server.calls[1].body


@pytest.mark.parametrize(
    ("path", "model", "expected"),
    [
        ("", "m", "/v1beta/models/m"),
        ("/v1/", "models/m", "/v1/models/m"),
        ("", "a/b?c", "/v1beta/models/a%2Fb%3Fc"),
    ],
)
def test_the_model_goes_into_the_path_as_one_segment(tmp_path, path, model, expected):
    host = "https://generativelanguage.googleapis.com"
    provider = Gemini(GeminiJudge(provider="gemini", model=model, base_url=host + path))
    assert provider.access(tmp_path, "g").url == f"{host}{expected}:generateContent"


@pytest.mark.parametrize(
    ("more", "problem"),
    [
        ({"effort": "max"}, "no `effort: max`"),
        ({"effort": "low", "thinking": 100}, "not both"),
        ({"thinking": 100, "max_output_tokens": 100}, "must be above `thinking`"),
        ({"base_url": "https://generativelanguage.googleapis.com?key=made-up"}, "no key in it"),
    ],
)
def test_settings_that_cannot_work_are_refused(more, problem):
    with pytest.raises(ValidationError, match=problem):
        GeminiJudge(**FLASH | more)


def test_the_recorded_answer_is_read():
    parsed = read(recording("structured"), shapes={"country": Shape("choice", ("Peru", "Mexico"))})
    assert (parsed.status, parsed.answers["country"].label) == ("ok", "Mexico")
    assert (parsed.model, parsed.usage) == ("gemini-2.0-flash", Usage(8, 20))


def test_the_recorded_thoughts_are_charged_and_the_logprobs_read():
    parsed = read(recording("logprobs-thinking"))
    assert parsed.usage == Usage(6, 1 + 23, reasoning=23)
    assert token_cost(parsed.usage, Price(**PRICE)) == pytest.approx((6 * 0.3 + 24 * 2.5) / 1e6)
    assert parsed.answers["q"].probability == pytest.approx(math.exp(-1.0489701e-05), abs=1e-5)


def test_the_recorded_safety_block_is_a_refusal_whose_prompt_is_charged():
    parsed = read(recording("safety"))
    assert (parsed.status, parsed.detail, parsed.usage) == (
        "refused",
        "the answer was blocked: SAFETY",
        Usage(14, 0),
    )


def test_thoughts_are_no_answer_and_cached_tokens_are_part_of_the_prompt():
    parts = [{"text": '{"q": "Bye"}', "thought": True}, {"text": '{"q": '}, {"text": '"Hello"}'}]
    counts = {
        "promptTokenCount": 90,
        "cachedContentTokenCount": 60,
        "candidatesTokenCount": 9,
        "thoughtsTokenCount": 4,
    }
    parsed = read(
        {"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}], "usageMetadata": counts}
    )
    assert (parsed.answers["q"].label, parsed.usage) == ("Hello", Usage(90, 13, cached=60, reasoning=4))


@pytest.mark.parametrize(
    ("reply", "code", "status"),
    [
        ({"candidates": [{"content": {"role": "model"}, "finishReason": "MAX_TOKENS"}]}, 200, "truncated"),
        ({"candidates": [{"finishReason": "CONTINUATION"}]}, 200, "truncated"),
        ({"candidates": [{"finishReason": "RECITATION"}]}, 200, "refused"),
        ({"candidates": [{"finishReason": "OTHER"}]}, 200, "unparsed"),
        ({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}, 200, "refused"),
        ({"candidates": []}, 200, "transient"),
        (
            {"error": {"message": "The input token count (9) exceeds the maximum number of tokens"}},
            400,
            "too_long",
        ),
        ({"error": {"message": "Your prepayment credits are depleted."}}, 429, "rejected"),
        ({"error": {"message": "The model is overloaded."}}, 503, "transient"),
    ],
)
def test_a_reply_without_an_answer_says_why(reply, code, status):
    assert read(reply, code).status == status


def test_the_wait_in_the_body_is_kept(project, server):
    server.fault = failing(lambda call: call.attempt == 1, 429, exhausted("RequestsPerMinute", "0.3s"))
    study(project, 1, **FLASH)
    send(project)
    first, second = (datetime.fromisoformat(intent["at"]) for intent in entries(project, "intent"))
    assert statuses(project) == {"ok": 1}
    assert (second - first).total_seconds() >= 0.3


@pytest.mark.parametrize(
    ("code", "body", "said"),
    [
        (429, exhausted("GenerateRequestsPerDayPerProjectPerModel", "2s"), "the day's quota is used up"),
        (
            400,
            {"error": {"message": "API key expired.", "details": [{"reason": "API_KEY_INVALID"}]}},
            "expired",
        ),
    ],
)
def test_a_days_quota_or_a_dead_key_stops_the_run_and_blames_no_case(project, server, code, body, said):
    server.fault = failing(lambda call: number(call) == 3, code, body)
    study(project, 4, **FLASH, concurrency=1)
    with pytest.raises(UserError, match=said):
        send(project)
    heal(server)
    send(project)
    assert (statuses(project), len(server.calls)) == ({"ok": 4}, 5)
