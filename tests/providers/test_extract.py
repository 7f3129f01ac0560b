"""Reading answers by a judge's `extract`, and mending it after the calls."""

import json
import math

import pytest

from judgetrial.common.errors import UserError
from judgetrial.common.records import Shape
from judgetrial.policy import load_policy
from judgetrial.providers import provider_of
from judgetrial.providers.chat import ChatJudge
from support.own_prompts import chat_reply, rule, study, truth, writes
from support.project import cases

AB = Shape("choice", ("A", "B", "tie"))
YES_NO = Shape("noul", ("yes", "no"))
TEN = Shape("score", tuple(str(level) for level in range(1, 11)))
VERDICT = {"pattern": r"Verdict: \[\[(\w)\]\]", "labels": {"C": "tie"}}


def read(text, extract, shape=AB, tokens=None):
    judge = ChatJudge(provider="chat", model="m", extract={"q": extract})
    body = json.dumps(chat_reply(text, tokens)).encode()
    return provider_of(judge).read_outcome(200, body, {"q": shape}, recheck=True)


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
