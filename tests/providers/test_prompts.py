"""A judge's own prompt: what is sent, what is refused, and how the replies are read."""

import json
import logging
import math
import re

import pytest
import yaml

from judgetrial.common.errors import UserError
from judgetrial.common.records import Shape
from judgetrial.policy import load_policy
from judgetrial.providers import provider_of
from judgetrial.providers.base import WordedQuestion
from judgetrial.providers.chat import ChatJudge
from judgetrial.providers.codex import CodexJudge
from judgetrial.study.load import load_study
from support import CHECKOUT, shared
from support.batch import BatchServer
from support.project import KEY, cases, settings

AB = Shape("choice", ("A", "B", "tie"))
YES_NO = Shape("noul", ("yes", "no"))
TEN = Shape("score", tuple(str(level) for level in range(1, 11)))
VERDICT = {"pattern": r"Verdict: \[\[(\w)\]\]", "labels": {"C": "tie"}}
PRICE = {"input": 1, "output": 2}


def chat_reply(text, tokens=None):
    message = {"role": "assistant", "content": text}
    choice = {"message": message, "finish_reason": "stop", "logprobs": {"content": tokens}}
    return {"model": "m", "choices": [choice], "usage": {"prompt_tokens": 2000, "completion_tokens": 9}}


def messages_of(request):
    """The role and text of each message, in any provider's format."""

    def text(content):
        return content if isinstance(content, str) else "".join(part["text"] for part in content)

    if "contents" in request:
        system = [("system", text(request["systemInstruction"]["parts"]))]
        return system + [(turn["role"], text(turn["parts"])) for turn in request["contents"]]
    system = [("system", text(request["system"]))] if "system" in request else []
    turns = request.get("messages") or request["input"]
    return system + [(turn["role"], text(turn["content"])) for turn in turns]


def reply_to(request, text):
    """A reply that holds this text, in the format of the request."""
    if "contents" in request:
        candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}
        usage = {"promptTokenCount": 2000, "candidatesTokenCount": 9, "totalTokenCount": 2009}
        return {"modelVersion": "m", "candidates": [candidate], "usageMetadata": usage}
    reply = {"model": "m", "usage": {"input_tokens": 2000, "output_tokens": 9}}
    if "system" in request:
        content = [{"type": "text", "text": text}]
        return reply | {"type": "message", "role": "assistant", "content": content, "stop_reason": "end_turn"}
    if "input" in request:
        message = {"type": "message", "content": [{"type": "output_text", "text": text}]}
        return reply | {"status": "completed", "output": [message]}
    return chat_reply(text)


def writes(server, write):
    """Make a server reply with `write(the last message's text)`. Returns the list of what it is sent."""
    sent = []

    def receive(path, body, headers, *_):
        request = json.loads(body)
        sent.append((request, {name.lower(): value for name, value in headers.items()}))
        call = type("Call", (), {"number": len(sent)})
        return call, reply_to(request, write(messages_of(request)[-1][1]))

    server.receive = receive
    return sent


def study(content="Judge {{ text }}", **judge):
    own = {"provider": "chat", "model": "m", "price": PRICE, "prompt": [{"role": "user", "content": content}]}
    return settings(judges={"mine": own | judge})


def truth(message):
    """The right answer about `cases(n)`, as the judge words it."""
    return "FINE" if int(re.search(r"case (\d+)", message)[1]) % 2 else "BROKEN"


def rule(broken="yes", fine="no"):
    return {"bad": {"pattern": "=> (.+)", "labels": {"BROKEN": broken, "FINE": fine}}}


def read(text, extract, shape=AB, tokens=None):
    judge = ChatJudge(provider="chat", model="m", extract={"q": extract})
    body = json.dumps(chat_reply(text, tokens)).encode()
    return provider_of(judge).read_outcome(200, body, {"q": shape}, recheck=True)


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


@pytest.mark.parametrize(
    ("text", "extract", "shape", "label"),
    [
        ("Verdict: [[A]], no: Verdict: [[b]]", VERDICT, AB, "B"),
        ("Verdict: [[C]]", VERDICT, AB, "tie"),
        ("<think>Verdict: [[A]]</think>No idea.", VERDICT, AB, None),
        ("Verdict: [[A]] Verdict: [[Z]]", VERDICT, AB, None),
        ("B wins", {"pattern": "pick (A)|(B) wins"}, AB, "B"),
        ("Rating: 10.0", {"pattern": r"Rating: (\S+)"}, TEN, "10"),
        ("Rating: 7.5", {"pattern": r"Rating: (\S+)"}, TEN, None),
        ('See [1]. {"s": [{"ok": false}]} Done [2].', {"path": "s.0.ok"}, YES_NO, "no"),
        ('{"score": 1}', {"path": "score", "labels": {"1": "yes", "0": "no"}}, YES_NO, "yes"),
        ('{"say": "I pick B."}', {"path": "say", "pattern": r"pick (\w)"}, AB, "B"),
        ('{"other": "A"}', {"path": "say"}, AB, None),
        ("It is bad.\n**Fail**", {"labels": {"PASS": "yes", "FAIL": "no"}}, YES_NO, "no"),
        ("a" * 60 + "!", {"pattern": "^(a|aa)+$"}, AB, None),
    ],
)
def test_extract_finds_the_label_or_none(text, extract, shape, label):
    parsed = read(text, extract, shape)
    assert parsed.status == ("ok" if label else "unparsed")
    assert [answer.label for answer in parsed.answers.values()] == ([label] if label else [])


@pytest.mark.parametrize(("before", "after"), [("", ""), ("[[", ""), ("", "]]")])
def test_probabilities_come_from_the_extracted_token(before, after):
    def token(chances):
        tops = [{"token": text, "logprob": math.log(p)} for text, p in chances.items()]
        return tops[0] | {"top_logprobs": tops}

    label = token({before + word + after: p for word, p in {"A": 0.6, "B": 0.3, "C": 0.1}.items()})
    opening, closing = "é Verdict: [[".removesuffix(before), "]] Not B".removeprefix(after)
    tokens = [token({"B": 0.9, "A": 0.1}), token({opening: 1}), label, token({closing: 1})]
    answer = read("".join(each["token"] for each in tokens), VERDICT, tokens=tokens).answers["q"]
    assert answer.probabilities == pytest.approx({"A": 0.6, "B": 0.3, "tie": 0.1})


def test_the_early_stop_names_extract_and_mending_it_pays_nothing_twice(project, server):
    project.write(study(extract={"bad": {"pattern": "Verdict: (.+)"}}), cases(12))
    sent = writes(server, lambda message: f"=> {truth(message)}")
    with pytest.raises(UserError, match=r"judges\.mine\.extract"):
        project.live()
    assert len(sent) == 5
    project.write(study(extract=rule("no", "yes")))
    project.live()
    assert project.layout().seal.exists()
    assert {score["correct"] for score in project.table()} == {"0"}
    project.write(study(extract=rule()))
    project.build()
    assert {score["correct"] for score in project.table()} == {"1"}
    assert len(sent) == 12


@pytest.mark.slow
def test_snakemake_reads_replies_anew_after_a_run_from_python(project, server):
    project.write(study(extract=rule("no", "yes")), cases(2))
    sent = writes(server, lambda message: f"=> {truth(message)}")
    project.live()
    project.write(study(extract=rule()))
    project.snakemake("--cores", "1", "--config", "studies=s")
    assert [score["correct"] for score in project.table()] == ["1", "1"]
    assert len(sent) == 2


def cascade(extract, policy):
    own = study(extract=extract, logprobs=False)
    own["cases"]["split"] = "split"
    own["judges"]["strong"] = study("Strong {{ text }}", extract=rule())["judges"]["mine"]
    return own | {"baselines": ["mine"], "cascade": {"first": "mine", "then": "strong", "policy": policy}}


def test_mending_keeps_routes_and_withdraws_the_bound(project, server):
    rows = [row | {"split": "dev" if i < 60 else "eval"} for i, row in enumerate(cases(70))]
    project.write(cascade(rule(), {"max_error": 0.2}), rows)

    def write(message):
        is_odd_one = message == "Judge case 65"
        return f"{'->' if is_odd_one else '=>'} {truth(message)}"

    sent = writes(server, write)
    assert not project.live()["cascade"].get("withdrawn")
    routing, calls = project.table("routing.csv"), len(sent)
    assert [row["case"] for row in routing if row["route"] == "escalate"] == ["c65"]
    policy = load_policy(project.layout().fitted_policy)
    assert json.loads(policy.request({"text": "case 0"})) in [request for request, _ in sent]
    assert policy.route(chat_reply("=> BROKEN")).decision == "defect"

    wider = {"bad": rule()["bad"] | {"pattern": "> (.+)"}}
    project.write(cascade(wider, {"max_error": 0.2}))
    assert not project.build()["cascade"].get("withdrawn")
    assert project.table("routing.csv") == routing
    assert load_policy(project.layout().fitted_policy).route(chat_reply("-> FINE")).decision == "clean"

    project.write(cascade(rule("no", "yes"), {"max_error": 0.2}))
    assert project.build()["cascade"]["withdrawn"] == "mended_extract"
    assert project.table("routing.csv") == routing
    assert len(sent) == calls

    project.write({"extends": "s", "reuse": True, "judges": {"mine": {"extract": wider}}}, name="again")
    assert not project.live("again")["cascade"].get("withdrawn")
    assert {row["route"] for row in project.table("routing.csv", "again")} == {"accept"}
    assert len(sent) == calls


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
