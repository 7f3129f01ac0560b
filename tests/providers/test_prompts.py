"""A judge's own prompt, headers and extra fields: what is sent, and what is refused."""

import json
import logging
import re

import pytest
import yaml

from judgetrial.common.errors import UserError
from judgetrial.providers import provider_of
from judgetrial.providers.base import WordedQuestion
from judgetrial.providers.chat import ChatJudge
from judgetrial.providers.codex import CodexJudge
from judgetrial.study.load import load_study
from support import CHECKOUT, shared
from support.batch import BatchServer
from support.own_prompts import PRICE, messages_of, rule, study, truth, writes
from support.project import KEY, cases, settings


@pytest.mark.slow
@pytest.mark.parametrize("provider", ["chat", "anthropic", "gemini"])
def test_gpt4s_real_replies_give_llmbars_published_counts(project, server, provider):
    rows = json.loads(shared("data/llmbar/gpt-4-cot.json").read_bytes())
    written = shared("data/llmbar/prompt.txt").read_text(encoding="utf-8")
    system, user = re.findall(r"<\|im_start\|>\w+\n(.*?)\n<\|im_end\|>", written, re.DOTALL)
    replies = {}
    for row in rows:
        [result], one, two = row["results"], row["output_1"], row["output_2"]
        for order, (a, b) in {"swap = False": (one, two), "swap = True": (two, one)}.items():
            replies[user.format(input=row["input"], output_1=a, output_2=b)] = result[order]["completion"][0]
    sent = writes(server, replies.__getitem__)
    question = {"type": "choice", "instructions": "Which is better?", "options": ["1", "2"], "gold": "label"}
    judge = {
        "provider": provider,
        "model": "m",
        "price": PRICE,
        "prompt": [{"role": "system", "content": system}, {"role": "user", "file": "judge.md"}],
        "extract": {"better": {"pattern": r"Output \((a|b)\) is better", "labels": {"a": "1", "b": "2"}}},
    }
    folder = project.write(
        settings(
            cases={"file": "cases.json"},
            questions={"better": question | {"pair": {"1": "output_1", "2": "output_2"}}},
            judges={"gpt4": judge},
        )
    )
    (folder / "cases.json").write_text(json.dumps(rows))
    (folder / "judge.md").write_text(re.sub(r"\{(\w+)\}", r"{{ \1 }}", user), encoding="utf-8")
    project.live()
    assert sorted(messages_of(request) for request, _ in sent) == sorted(
        [("system", system), ("user", filled)] for filled in replies
    )
    scores = project.table()
    right = [
        sum(s["correct"] == "1" for s in scores if bool(s["variant"]) == swapped) for swapped in (False, True)
    ]
    assert right == [94, 95]
    [consistent] = [m for m in project.table("metrics.csv") if m["metric"] == "order_consistency"]
    assert (float(consistent["value"]), consistent["cases"]) == (0.91, "100")


RECIPES = {
    "pass-fail": (
        {"ticket": "Locked out", "reply": "Try again", "solved": "no"},
        'Well:\n```json\n{"reason": "Not a PASS", "result": {"grade": "FAIL"}}\n```',
    ),
    "pairwise": (
        {"question": "2+2?", "answer_a": "4", "answer_b": "four", "winner": "tie"},
        "Not Verdict: [[A]].\nVerdict: [[C]]",
    ),
    "rating": ({"summary": "Short.", "stars": "4"}, "It covers 2 of 3 points. Rating: 4.0/5"),
}


@pytest.mark.parametrize("recipe", RECIPES)
def test_the_recipes_in_the_docs_run(project, server, recipe):
    page = (CHECKOUT / "docs/your-judge.md").read_text(encoding="utf-8")
    row, reply = RECIPES[recipe]
    project.write(re.search(rf"```yaml recipe={recipe}\n(.*?)```", page, re.DOTALL)[1], [{"id": "1"} | row])
    writes(server, lambda message: reply)
    project.live()
    assert {score["correct"] for score in project.table()} == {"1"}


def test_a_prompt_is_sent_as_written_and_case_text_stays_text(project, server):
    text = "{{ bad }} {% for x in y %} <b>&\n"
    project.write(study('  {"a": {"b": 1}}\n\n{{ text }}\n'), [{"id": "1", "text": text + ".", "bad": "yes"}])
    sent = writes(server, lambda message: "Verdict: yes")
    project.live()
    [(request, _)] = sent
    assert request["messages"] == [{"role": "user", "content": '  {"a": {"b": 1}}\n\n' + text + ".\n"}]
    assert request.keys() == {"model", "messages", "max_tokens", "logprobs", "top_logprobs"}
    assert request["max_tokens"] >= 2048
    assert project.table()[0]["prediction"] == "yes"


def test_codex_gets_the_prompt_with_each_cases_options_and_no_schema():
    listing = "{% for label, about in questions.q.options.items() %}{{ label }}={{ about }};{% endfor %}"
    prompt = [
        {"role": "system", "content": "{{ questions.q.instructions }}"},
        {"role": "user", "content": listing},
    ]
    judge = CodexJudge(provider="codex", model="m", prompt=prompt)
    request = provider_of(judge).request({}, {"q": WordedQuestion("choice", "Pick.", {"B": "b", "A": "a"})})
    assert request == {"model": "m", "instructions": "Pick.", "prompt": "B=b;A=a;"}


@pytest.mark.parametrize("has_state", [True, False])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{{ text }} {{ bad }}", "names 'bad', a column of gold labels"),
        ("{{ text }} {{ state['bad'] }}", "names 'bad', a column of gold labels"),
        ("{{ text }} {% if false %}{{ state.bad }}{% endif %}", "names 'bad', a column of gold labels"),
        ("{{ text }} {{ txet }}", "'txet'"),
        ("Judge {text}", "as in {{ text }}"),
        ('{{ text }} {{"a": 1}}', "line 1 of the template"),
        ("{{ text }} {% include 'cases.csv' %}", "cannot load other files"),
        ("{{ text.__class__ }}", "unsafe"),
    ],
)
def test_a_bad_prompt_is_refused_before_any_call(project, server, content, message, has_state):
    own = study(content)
    if not has_state:
        del own["cases"]["state"]
    project.write(own, cases(2))
    with pytest.raises(UserError, match=re.escape(message)):
        project.live()
    assert not server.calls


def test_a_prompt_files_text_freezes_but_not_its_name_or_line_ends(project, server):
    folder = project.write(study(prompt=[{"role": "user", "file": "a.md"}]), cases(2))
    (folder / "a.md").write_bytes(b"Judge\n{{ text }}\n")
    sent = writes(server, lambda message: "yes")
    project.live(limit=1)
    project.write(study(prompt=[{"role": "user", "file": "b.md"}]))
    (folder / "b.md").write_bytes(b"Judge it\n{{ text }}\n")
    with pytest.raises(UserError, match="prompt"):
        project.live()
    (folder / "b.md").write_bytes(b"\xef\xbb\xbfJudge\r\n{{ text }}\r\n")
    project.live()
    assert sorted(messages_of(request)[0][1] for request, _ in sent) == ["Judge\ncase 0\n", "Judge\ncase 1\n"]
    project.write({"extends": "s"}, name="child")
    assert load_study(project.layout("child")).study.judges["mine"].prompt[0].content == "Judge\n{{ text }}\n"


def test_extra_body_keeps_json_types_and_the_budget_knows_its_limit(project):
    extra = "{seed: 7, user: '7', top_p: 0.5, store: false, stop: [no, 1], logprobs: null, max_tokens: 9000}"
    project.write(yaml.safe_dump(study(extra_body="EXTRA")).replace("EXTRA", extra))
    provider = provider_of(load_study(project.layout()).study.judges["mine"])
    request = provider.request({"text": "x"}, {})
    assert json.dumps([request[name] for name in ("seed", "user", "top_p", "store", "stop")]) == (
        '[7, "7", 0.5, false, ["no", 1]]'
    )
    assert "logprobs" not in request
    assert provider.worst_usage(10, {}).output == 9000


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"headers": {"X-Gateway": KEY}}, "looks like a key"),
        ({"headers": {"Ocp-Subscription-Key": "0123456789"}}, "looks like a key"),
        ({"headers": {"X-Team": "a\r\nb: c"}}, "line break"),
        ({"extra_body": {"auth": {"key": KEY}}}, "looks like a key"),
        ({"extra_body": {"n": 3}}, "Use `repeats`"),
        ({"extra_body": {"max_tokens": None}}, "the budget rests on it"),
        ({"extract": {"bad": {"pattern": "[["}}}, "no regular expression"),
        ({"extract": {"bad": {"labels": {"PASS": "yess"}}}}, "Did you mean 'yes'"),
        ({"extract": {"bda": {"path": "a"}}}, "no question is named 'bda'"),
    ],
)
def test_bad_settings_are_refused_without_quoting_a_key(project, setting, message):
    project.write(study(**setting))
    with pytest.raises(UserError, match=re.escape(message)) as refusal:
        load_study(project.layout())
    assert KEY not in str(refusal.value)


def test_a_secret_header_obeys_the_key_rule(project, monkeypatch):
    monkeypatch.setenv("GATEWAY_TOKEN", "gateway-0123456789")
    judge = ChatJudge(
        provider="chat",
        model="m",
        base_url="https://judge.example",
        headers={"X-A": {"env": "GATEWAY_TOKEN"}},
    )
    with pytest.raises(UserError, match="JUDGETRIAL_HOSTS_FOR_GATEWAY_TOKEN"):
        provider_of(judge).access(project.root, "mine")


@pytest.mark.slow
def test_no_file_holds_a_secret_header_and_no_copy_holds_the_prompt(project, server, monkeypatch):
    secret = "gateway-0123456789"
    monkeypatch.setenv("GATEWAY_TOKEN", secret)
    headers = {"X-Team": "team-blue", "X-Gateway": {"env": "GATEWAY_TOKEN", "prefix": "Bearer "}}
    project.write(study("Example: Ann's refund. {{ text }}", headers=headers, extract=rule()), cases(2))
    sent = writes(server, lambda message: f"{secret} => {truth(message)}")
    project.live()
    assert {(got["x-team"], got["x-gateway"]) for _, got in sent} == {("team-blue", f"Bearer {secret}")}
    project.judgetrial("publish", "s", "copy")

    def content(folder):
        return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())

    assert secret.encode() not in content(project.root)
    assert b"team-blue" not in content(project.layout().lock.parent)
    assert not re.search(rb"team-blue|GATEWAY_TOKEN|refund", content(project.root / "copy"))


def test_a_batch_carries_the_prompt_and_is_read_by_extract(project, monkeypatch):
    with BatchServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        sent = writes(server, lambda message: f"=> {truth(message)}")
        project.write(study(provider="openai", batch=True, extract=rule()), cases(2))
        project.live()
        server.end()
        project.live()
    assert [score["correct"] for score in project.table()] == ["1", "1"]
    assert not any("text" in request for request, _ in sent)


def test_the_plan_shows_a_filled_in_request(project, server, caplog):
    project.write(study(), cases(2))
    with caplog.at_level(logging.WARNING, "judgetrial"):
        project.step("manifest")
        project.step("show_plan")
    assert '{"role": "user", "content": "Judge case 0"}' in caplog.text
