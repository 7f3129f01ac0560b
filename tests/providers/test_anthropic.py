"""The `anthropic` provider, against Anthropic's SDK, its recorded replies and a loopback server."""

import json

import pytest
from pydantic import ValidationError

from judgetrial.common.answers import Usage
from judgetrial.common.errors import UserError
from judgetrial.common.records import Shape
from judgetrial.evidence.costs import token_cost
from judgetrial.providers.anthropic import Anthropic, AnthropicJudge
from judgetrial.settings.judges import Price
from support import shared
from support.calls import entries, failing, heal, holding, number, send, statuses, study
from support.project import KEY
from support.server import error

PRICE = {"input": 3, "cached": 0.3, "cache_write": 3.75, "output": 15}
CLAUDE = {"provider": "anthropic", "model": "claude-haiku-4-5", "price": PRICE}
SHAPES = {"q": Shape("choice", ("Good", "Bad"))}
PROMPT = [
    {"role": "system", "content": "You grade."},
    {"role": "user", "content": "An example."},
    {"role": "assistant", "content": "[[no]]"},
    {"role": "user", "content": "Grade {{ text }}."},
]
OWN = {"prompt": PROMPT, "extract": {"bad": {"pattern": r"\[\[(\w+)\]\]"}}}
CACHED = {"cache_control": {"type": "ephemeral"}}


def read(reply, status=200, shapes=SHAPES):
    return Anthropic.interpret(status, json.dumps(reply).encode(), shapes)


def recording(name):
    return json.loads((shared("data/wire") / f"anthropic-{name}.json").read_bytes())


def failure(kind, message):
    return {"type": "error", "error": {"type": kind, "message": message}}


@pytest.mark.slow
@pytest.mark.parametrize(
    "more",
    [
        {},
        {"effort": "none"},
        {"effort": "low", "thinking": "adaptive"},
        OWN | {"cache": True, "thinking": 1024},
    ],
)
def test_the_sdk_sends_what_we_send_and_accepts_the_servers_reply(project, server, more):
    import anthropic

    study(project, 1, **CLAUDE | more)
    send(project)
    [ours] = server.calls
    with anthropic.Anthropic(api_key=KEY, base_url=server.url, max_retries=0) as client:
        reply = client.messages.with_raw_response.create(**ours.request).http_response.read()
    theirs = server.calls[1]
    assert (theirs.path, theirs.request) == (ours.path, ours.request)
    sent = [{name.lower(): value for name, value in call.headers.items()} for call in (ours, theirs)]
    for name in ("anthropic-version", "content-type", "authorization"):
        assert sent[0][name] == sent[1][name]
    assert sent[0]["x-api-key"] == KEY
    assert anthropic.types.Message.model_validate_json(reply, strict=True).stop_reason == "end_turn"


@pytest.mark.slow
@pytest.mark.parametrize(
    "more", [{"effort": "none"}, {"effort": "max", "thinking": "adaptive"}, {"thinking": 2000}]
)
def test_the_sdks_types_know_our_nested_fields(project, server, more):
    from anthropic.types import OutputConfigParam, ThinkingConfigParam
    from pydantic import TypeAdapter

    study(project, 1, **CLAUDE | more)
    send(project)
    for key, kind in (("thinking", ThinkingConfigParam), ("output_config", OutputConfigParam)):
        # Validation drops a key that the type does not know.
        assert TypeAdapter(kind).validate_python(server.calls[0].request[key]) == server.calls[0].request[key]


def test_a_study_is_answered_and_charged_and_stores_no_key(project, server):
    server.tokens = lambda call: 100
    study(project, 2, **CLAUDE)
    assert project.live()["judges"][0]["ledger"]["cost_usd"] == pytest.approx(2 * (100 * 3 + 12 * 15) / 1e6)
    assert [(row["prediction"], row["probability"]) for row in project.table()] == [("yes", "")] * 2
    assert not holding(project, KEY)


@pytest.mark.parametrize(
    ("more", "thinking", "cap"),
    [
        ({}, None, 128 + 8192),
        ({"effort": "none"}, {"type": "disabled"}, 128),
        ({"thinking": 20000}, {"type": "enabled", "budget_tokens": 20000}, 20128),
        ({"max_output_tokens": 500}, None, 500),
    ],
)
def test_the_cap_leaves_room_for_thinking(project, server, more, thinking, cap):
    study(project, 1, **CLAUDE | more)
    send(project)
    request = server.calls[0].request
    assert (request.get("thinking"), request["max_tokens"]) == (thinking, cap)
    assert entries(project, "intent")[0]["reserved_usd"] > cap * 15 / 1e6


def test_a_users_prompt_keeps_its_system_message_and_turns(project, server):
    server.write = lambda call: "Not [[no]] but [[yes]]"
    study(project, 1, **CLAUDE | OWN)
    project.live()
    request = server.calls[0].request
    assert request["system"] == "You grade."
    assert request["messages"] == [*PROMPT[1:3], {"role": "user", "content": "Grade case 0."}]
    assert "output_config" not in request
    assert project.table()[0]["prediction"] == "yes"


def test_the_cache_ends_before_the_case():
    def request(prompt):
        return Anthropic(AnthropicJudge(**CLAUDE, prompt=prompt, cache=True)).request({"text": "it"}, {})

    assert request(PROMPT)["messages"][1]["content"] == [{"type": "text", "text": "[[no]]"} | CACHED]
    assert request([PROMPT[0], PROMPT[3]])["system"] == [{"type": "text", "text": "You grade."} | CACHED]


@pytest.mark.parametrize(
    ("more", "problem"),
    [
        ({"effort": "minimal"}, "no `effort: minimal`"),
        ({"effort": "none", "thinking": "adaptive"}, "turns thinking off"),
        ({"thinking": 2000, "max_output_tokens": 2000}, "must be above `thinking`"),
        ({"cache": True}, "`cache` needs a `prompt`"),
        (OWN | {"cache": True, "price": {"input": 3, "output": 15}}, "needs `cache_write`"),
        ({"extra_body": CACHED, "price": {"input": 3, "output": 15}}, "needs `cache_write`"),
    ],
)
def test_settings_that_cannot_work_are_refused(more, problem):
    with pytest.raises(ValidationError, match=problem):
        AnthropicJudge(**CLAUDE | more)


@pytest.mark.parametrize("path", ["", "/v1", "/v1/messages"])
def test_the_address_may_hold_part_of_the_path(tmp_path, path):
    provider = Anthropic(AnthropicJudge(**CLAUDE, base_url=f"https://api.anthropic.com{path}"))
    assert provider.access(tmp_path, "claude").url == "https://api.anthropic.com/v1/messages"


def test_the_recorded_answer_is_read():
    parsed = read(recording("structured"), shapes={"city": Shape("choice", ("Paris", "London"))})
    assert (parsed.status, parsed.answers["city"].label) == ("ok", "London")
    assert (parsed.model, parsed.usage) == ("claude-sonnet-4-5-20250929", Usage(196, 19))


def test_the_recorded_cache_reads_and_writes_have_their_own_prices():
    usage = read(recording("cache")).usage
    assert usage == Usage(3 + 1111 + 418, 33, cached=1111, cache_write=418)
    assert token_cost(usage, Price(**PRICE)) == pytest.approx(
        (3 * 3 + 1111 * 0.3 + 418 * 3.75 + 33 * 15) / 1e6
    )


def test_the_recorded_error_is_free_and_quoted():
    parsed = read(recording("error-400"), 400)
    assert (parsed.status, parsed.billable) == ("rejected", False)
    assert "effort level 'xhigh'" in parsed.detail


def test_a_cache_that_is_smaller_than_the_rest_is_added_too_and_thinking_is_not():
    counts = {"input_tokens": 900, "cache_read_input_tokens": 100, "output_tokens": 50, "speed": "fast"}
    parsed = read({"usage": counts | {"output_tokens_details": {"thinking_tokens": 40}}})
    assert parsed.usage == Usage(1000, 50, cached=100, reasoning=40, tier="fast")


@pytest.mark.parametrize(
    ("stop", "status"),
    [
        ("end_turn", "ok"),
        ("stop_sequence", "ok"),
        ("max_tokens", "truncated"),
        ("refusal", "refused"),
        ("model_context_window_exceeded", "too_long"),
        ("schema_enforcement_failed", "unparsed"),
        (None, "invalid"),
    ],
)
def test_only_a_finished_text_is_an_answer_and_every_reply_is_charged(stop, status):
    content = [{"type": "thinking", "thinking": '{"q": "Bad"}'}, {"type": "text", "text": '{"q": "good"}'}]
    parsed = read({"content": content, "stop_reason": stop, "usage": {"input_tokens": 9, "output_tokens": 5}})
    assert (parsed.status, parsed.usage) == (status, Usage(9, 5))
    assert [answer.label for answer in parsed.answers.values()] == (["Good"] if status == "ok" else [])


def test_an_overloaded_service_is_retried_and_a_long_prompt_is_final(project, server):
    def fault(call, reply):
        if number(call) == 1:
            return error(
                400, failure("invalid_request_error", "prompt is too long: 210000 tokens > 200000 maximum")
            )
        return error(529, failure("overloaded_error", "Overloaded")) if call.attempt == 1 else None

    server.fault = fault
    study(project, 3, **CLAUDE)
    send(project)
    assert (statuses(project), len(server.calls)) == ({"ok": 2, "too_long": 1}, 5)


def test_credit_that_runs_out_at_the_last_case_stops_the_run_and_blames_no_case(project, server):
    empty = failure("invalid_request_error", "Your credit balance is too low to access the Anthropic API.")
    server.fault = failing(lambda call: number(call) == 3, 400, empty)
    study(project, 4, **CLAUDE, concurrency=1)
    with pytest.raises(UserError, match="credit balance is too low"):
        send(project)
    heal(server)
    send(project)
    assert (statuses(project), len(server.calls)) == ({"ok": 4}, 5)
