"""A policy in a service: the requests that it builds, the replies that it takes, and other languages."""

import csv
import json
import shutil
import subprocess
from pathlib import Path

import jsonschema
import pytest

from judgetrial.common.errors import UserError
from judgetrial.evidence.manifests import read_manifest
from judgetrial.policy import load_policy
from judgetrial.steps.build import Build, Options
from judgetrial.steps.calling import POLICY
from judgetrial.steps.runner import in_order, run_in_turn
from judgetrial.steps.step import Job
from support import CHECKOUT, shared
from support.project import JEV, LUNA, cases, settings

VECTORS = CHECKOUT / "schemas" / "policy.vectors.json"
GIVEN = {"clear": 0.25, "flag": 0.9}
CHAT = {"provider": "chat", "model": "m", "price": {"input": 0}}


def cascade(first, policy, **more):
    routed = {"first": "cheap", "then": "luna", "policy": policy}
    return settings(judges={"cheap": first, "luna": LUNA}, cascade=routed) | more


def jev_reply(chance, **more):
    return {"answers": {"bad": {"type": "noul", "noul": chance}}} | more


def fitted(project):
    """The policy of a study that has made no call."""
    run_in_turn(in_order([Job(POLICY, Build(project.layout(), Options(live="s")))]))
    return load_policy(project.layout().fitted_policy)


@pytest.mark.parametrize("first", [JEV, LUNA, CHAT, CHAT | {"logprobs": True}])
def test_the_policy_builds_the_studys_request_byte_for_byte(project, server, first):
    rows = [{"id": "c0", "text": 'é "한"\n', "note": "n", "bad": "no", "x": "one", "y": "two"}]
    study = cascade(first, {"trust": "yes"}, cases={"file": "cases.csv", "state": ["text", "note"]})
    if not first.get("logprobs"):
        study["questions"]["which"] = {
            "type": "choice",
            "instructions": "?",
            "options": {"columns": ["x", "y"]},
        }
    study["cascade"]["questions"] = ["bad"]
    project.write(study, rows)
    policy, layout = fitted(project), project.layout()
    sent = next(e for e in read_manifest(layout.manifest, layout).evaluations if e.judge == "cheap")
    state = dict(reversed(rows[0].items()))
    built = policy.request(state, options={"which": {"x": "one", "y": "two"}})
    assert built == Path(layout.request(sent)).read_bytes()
    with pytest.raises(ValueError, match="lacks note"):
        policy.request({"text": ""})


def test_a_reply_from_another_version_than_the_certified_one_is_refused(project, server):
    server.fault = lambda call, reply: reply.update(model="jev-1.13.0") if "jev" in call.model else None
    rows = [row | {"split": "dev" if i < 4 else "eval"} for i, row in enumerate(cases(6))]
    study = cascade(JEV | {"model": "jev-latest"}, {"max_error": 0.5})
    study["cases"]["split"] = "split"
    project.write(study, rows)
    project.live()
    policy = load_policy(project.layout().policy)
    assert policy.route(jev_reply(0.9, model="jev-1.13.0")).score == 0.9
    with pytest.raises(ValueError, match=r"from 'jev-1.14.0', and the policy is for jev-1.13.0"):
        policy.route(jev_reply(0.9, model="jev-1.14.0"))


def test_a_given_policy_takes_its_model_under_a_dated_or_a_stated_name(project, server):
    project.write(cascade(JEV, GIVEN), cases(2))
    policy = fitted(project)
    assert policy.route(jev_reply(0.1, model="typesafe/jev-1.13.0-20260901")).route == "clear"
    assert policy.route(jev_reply(0.1, model="ours"), model="ours").route == "clear"
    with pytest.raises(ValueError, match=r"jev-1\.14\.0"):
        policy.route(jev_reply(0.1, model="jev-1.14.0"))


def test_a_policy_from_recorded_answers_routes_replies_and_plain_probabilities(project, server):
    recorded = {"provider": "recorded", "file": "cases.csv", "answers": {"bad": {"probability": "p"}}}
    project.write(cascade(recorded, GIVEN), [row | {"p": 0.1} for row in cases(2)])
    policy = fitted(project)
    for reply in jev_reply(0.1, model="any"), {"bad": 0.1}, 0.1, {"bad": {"no": 0.9}}, '{"bad": 0.1}':
        assert policy.route(reply) == ("clear", "clean", 0.1)
    for reply in {"bad": -0.1}, {"bad": "no"}, {"good": 0.1}, float("nan"), False, [0.1]:
        assert policy.route(reply).route == "escalate"


def test_a_policy_of_format_1_keeps_its_hash_and_routes_any_models_reply():
    policy = load_policy(
        CHECKOUT / "tests/released/format-1/resources/studies/certified/evidence/policy.json"
    )
    replies = [{"model": "other", "answers": {"rude": {"noul": p}}} for p in (0.25, 0.26, 0.68, 0.69)]
    assert [policy.route(reply).route for reply in replies] == ["clear", "escalate", "escalate", "flag"]
    assert policy.sha256.startswith("df518884")


def test_a_judge_without_probabilities_goes_first_with_a_trusted_label(project, server):
    server.answer = lambda call, *_: float(call.state["text"] == "case 0")
    project.write(cascade(LUNA, {"trust": "yes"}), cases(2))
    project.live()
    assert [row["route"] for row in project.table("routing.csv")] == ["accept", "escalate"]


def test_a_pile_is_audited_from_labels_alone(project, server):
    server.answer = lambda *_: 1.0
    project.write(cascade(LUNA, {"agreement": 0.8}), cases(100))
    assert project.live()["cascade"]["live"]["routes"]["accept"] > 50


@pytest.mark.parametrize(
    ("first", "policy", "message"),
    [
        (LUNA, GIVEN, "every case would escalate"),
        (JEV, {"accept": 80}, "from 0 to 1"),
        (LUNA, {"trust": "maybe"}, "maybe"),
    ],
)
def test_a_policy_that_does_not_suit_the_first_judge_is_refused(project, first, policy, message):
    project.write(cascade(first, policy), cases(2))
    with pytest.raises(UserError, match=message):
        project.build()


def agent_runs(project, answer, policy):
    """Qwen's counts of faulty steps in front of Gemini's, with every other task for development."""
    with shared("data/scores/agent-runs.csv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    dev = set(sorted({row["task"] for row in rows})[::2])
    for row in rows:
        row["split"] = "dev" if row["task"] in dev else "eval"
        row["flag"] = "no" if row["qwen3-8b-thinking"] == "0" else "yes"
    strong = {"score": "gemini-3-flash-preview-thinking", "yes_above": 0}
    study = {
        "cases": {"file": "cases.csv", "split": "split", "family": "task"},
        "questions": {"faulty": {"type": "noul", "instructions": "Is a step wrong?", "gold": "faulty"}},
        "judges": {
            name: {"provider": "recorded", "file": "cases.csv", "answers": {"faulty": columns}}
            for name, columns in [("qwen", answer), ("gemini", strong)]
        },
        "cascade": {"first": "qwen", "then": "gemini", "policy": policy},
    }
    project.write(study, rows)
    return project.build()["cascade"]


@pytest.mark.slow
def test_a_small_models_counts_on_real_agent_runs_are_certified(project):
    result = agent_runs(project, {"score": "qwen3-8b-thinking", "yes_above": 0}, {"max_error": 0.15})
    assert (result["policy"]["accept"], result["live"]["routes"]) == (2.5, {"accept": 68, "escalate": 432})
    assert result["live"]["realised"]["error"]["count"] == 9


@pytest.mark.slow
def test_its_bare_flags_err_in_too_many_tasks_to_be_certified(project):
    result = agent_runs(project, "flag", {"max_error": 0.15})
    bound = result["policy"]["bounds"]["error"]
    assert (bound["bound"], bound["errors"], bound["units"]) == (None, 31, 100)


def test_the_test_vectors_fit_the_schema_and_route_as_stated(tmp_path):
    schema = json.loads((CHECKOUT / "schemas" / "policy.schema.json").read_bytes())
    for vector in json.loads(VECTORS.read_bytes()):
        jsonschema.validate(json.loads(vector["file"]), schema)
        (tmp_path / "policy.json").write_text(vector["file"], encoding="utf-8")
        policy = load_policy(tmp_path / "policy.json")
        routes = [policy.route(case["answers"])[:2] for case in vector["cases"]]
        assert routes == [(case["route"], case["decision"]) for case in vector["cases"]], vector["name"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_a_router_in_javascript_agrees_on_every_hash_and_route():
    output = subprocess.check_output(["node", CHECKOUT / "tests" / "policies" / "router.mjs", VECTORS])
    assert json.loads(output) == [
        [
            json.loads(vector["file"])["sha256"],
            [[case["route"], case["decision"]] for case in vector["cases"]],
        ]
        for vector in json.loads(VECTORS.read_bytes())
    ]
