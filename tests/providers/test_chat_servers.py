"""Whole studies on `chat`, against servers that behave as real ones do."""

import pytest

from judgetrial.common.errors import UserError
from judgetrial.providers.chat import Chat, ChatJudge
from support.failing import serve_failing
from support.project import cases, settings
from support.server import error

CHAT = {"provider": "chat", "model": "m", "price": {"input": 1, "output": 10}, "backoff": 0.01}


@pytest.mark.parametrize(
    ("name", "calls", "expected"),
    [
        ("think-block", 3, {"prediction": ["yes"] * 3}),
        ("content-parts", 2, {"prediction": ["yes"] * 2}),
        ("answer-in-reasoning-field", 2, {"prediction": ["yes"] * 2}),
        ("boolean-as-string", 3, {"prediction": ["yes", "no", "yes"]}),
        ("error-on-choice", 3, {"prediction": ["yes"] * 2}),
        ("prompt-cut-silently", 2, {"status": ["ok", "too_long"]}),
        ("logprobs-repeated-top", 1, {"prediction": ["yes"], "probability": [""]}),
        ("cache-hit-field", 1, {"cost_usd": ["0.00029"]}),
        ("reasoning-tokens-apart", 2, {"output_tokens": ["910"] * 2, "cost_usd": ["0.0092"] * 2}),
    ],
)
def test_a_study_that_once_failed_gives_what_is_expected(project, server, name, calls, expected):
    serve_failing(project, server, name)
    project.live()
    rows = project.table("usage.csv" if "cost_usd" in expected else "scores.csv")
    assert {column: [row[column] for row in rows] for column in expected} == expected
    assert len(server.calls) == calls


@pytest.mark.parametrize(
    ("text", "usage"),
    [
        ("word " * 4000, None),
        ("word " * 4000, {"prompt_tokens": 0}),
        ("word " * 4000, {"prompt_tokens": 12}),
        ("word " * 4000, {"prompt_tokens": 600, "cache_read_input_tokens": 3500}),
        ("택배가 파손되었습니다 " * 1000, {"prompt_tokens": 2100}),
        ("包裹已经损坏了" * 1000, {"prompt_tokens": 3000}),
        (("=" * 79 + "\n") * 600, {"prompt_tokens": 700}),
    ],
    ids=["no usage", "zero", "hidden cache", "cache apart", "Korean", "Chinese", "repetitive"],
)
def test_a_whole_prompt_is_not_taken_for_cut(project, server, text, usage):
    server.fault = lambda call, reply: reply.update(usage=usage and usage | {"completion_tokens": 6})
    project.write(settings(judges={"chat": CHAT}), [{"id": "a", "text": text, "bad": "yes"}])
    project.live()
    assert [row["status"] for row in project.table()] == ["ok"]


def as_gpt_5(call, reply):
    request = call.request
    reasons = request.get("reasoning_effort") != "none"
    refused = "max_tokens" in request or "temperature" in request or request.get("top_logprobs", 0) > 5
    return error(400) if refused or (reasons and request.get("logprobs")) else None


@pytest.mark.parametrize(
    ("judge", "probability"),
    [
        ({"model": "gpt-5.6-luna"}, ""),
        ({"model": "openai/gpt-5.6-luna", "effort": "low"}, ""),
        ({"model": "gpt-5.6-luna", "effort": "none"}, "0.9"),
        ({"model": "my-deployment", "dialect": "openai"}, ""),
    ],
)
def test_the_defaults_suit_gpt_5(project, server, judge, probability):
    server.fault = as_gpt_5
    project.write(settings(judges={"chat": CHAT | judge}), cases(1))
    project.live()
    assert [(row["status"], row["probability"]) for row in project.table()] == [("ok", probability)]


def test_azure_is_told_by_its_address_and_stays_so_in_the_frozen_settings():
    judge = ChatJudge.model_validate(CHAT | {"base_url": "https://mine.openai.azure.com/openai/v1"})
    request = Chat(judge).request({}, {})
    assert request.keys() == {"model", "messages", "max_completion_tokens", "response_format"}
    assert Chat(ChatJudge.model_validate(judge.frozen())).request({}, {}) == request


def test_an_unknown_model_may_think_within_a_small_budget(project, server):
    project.write(settings(judges={"chat": CHAT}, budget_usd=0.03), cases(3))
    project.live()
    request = server.calls[0].request
    assert (request["max_tokens"], request["temperature"], request["top_logprobs"]) == (2176, 0, 20)
    assert [row["status"] for row in project.table()] == ["ok"] * 3


def test_the_dialect_is_frozen(project, server):
    project.write(settings(judges={"chat": CHAT}), cases(2))
    project.live(limit=1)
    project.write(settings(judges={"chat": CHAT | {"thinks": False}}))
    with pytest.raises(UserError, match="thinks changed"):
        project.live()


def test_the_plan_says_that_a_schema_has_too_many_options(project, server, caplog):
    question = {"type": "choice", "instructions": "Which?", "options": [f"o{i}" for i in range(250)]}
    project.write(settings(questions={f"q{i}": question for i in range(5)}, judges={"chat": CHAT}), cases(2))
    project.live(limit=1)
    assert "chat: a case's questions have over 1,000 options" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize(("opening", "notes"), [("<think>\n", 1), ("", 0)])
def test_the_plan_says_that_a_local_template_forces_thinking(tmp_path, opening, notes):
    transformers = pytest.importorskip("transformers", reason="needs the extra `local`")
    from tokenizers import Tokenizer, models

    from judgetrial.providers.local import Local, LocalJudge

    words = Tokenizer(models.WordLevel({"?": 0}, unk_token="?"))
    template = "{{ messages[0].content }} Reply:" + opening
    transformers.PreTrainedTokenizerFast(tokenizer_object=words, chat_template=template).save_pretrained(
        tmp_path
    )
    judge = LocalJudge(provider="local", model=str(tmp_path), revision="0" * 40)
    assert len(Local(judge).notes([])) == notes
