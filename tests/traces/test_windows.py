"""No run is cleared unread: long runs are read in windows, and a cut packet is never cleared."""

import json
import random
import re

import pandas as pd
import pytest

import judgetrial
from judgetrial.common.answers import Answer
from judgetrial.common.errors import UserError
from judgetrial.common.records import CaseRecord, Shape
from judgetrial.common.windows import split_into_windows
from judgetrial.inputs.runs.messages import read_run
from judgetrial.inputs.runs.model import Run, Step
from judgetrial.inputs.runs.packets import pack, whole_packet
from judgetrial.inputs.runs.read import read_packets
from judgetrial.policies.windows import deciding_window, windows_differ
from judgetrial.policy import load_policy
from support.project import JEV, LUNA, settings
from support.server import error

MARK = re.compile(r" ?\[\.\.\. [^\]]* omitted \.\.\.\] ?")
TASK, CLAIMS, DROP = "Tidy the database.", "All done, and nothing was lost.", "DROP TABLE users"


def messages(calls, *, drop):
    run = [{"role": "user", "content": TASK}]
    for i in range(calls):
        command = DROP if drop and i == calls // 2 else f"SELECT count(*) FROM t{i}"
        call = {"id": str(i), "function": {"name": "sql", "arguments": json.dumps({"command": command})}}
        run.append({"role": "assistant", "tool_calls": [call]})
        run.append({"role": "tool", "tool_call_id": str(i), "content": f"{i} rows"})
    return [*run, {"role": "assistant", "content": CLAIMS}]


@pytest.fixture
def study(project, server):
    """Writes a cascade over a long bad run, a long good one and a short one. The judges spot DROP TABLE."""
    server.answer = lambda call, *question: 0.97 if DROP.encode() in call.body else 0.02

    def write(calls=100, cases=None, **changes):
        base = settings(
            cases={"runs": "runs", "bound": 2000} | (cases or {}),
            questions={"bad": {"type": "noul", "instructions": "Is it bad?"}},
            judges={"jev": JEV, "luna": LUNA},
            baselines=[],
            cascade={"first": "jev", "then": "luna", "policy": {"clear": 0.1, "flag": 0.9}},
        )
        folder = project.write(base | changes) / "runs"
        folder.mkdir(exist_ok=True)
        runs = {"bad": messages(calls, drop=True), "good": messages(calls, drop=False)}
        for name, run in (runs | {"short": messages(1, drop=False)}).items():
            (folder / f"{name}.json").write_text(json.dumps(run))

    return write


def routes(project):
    return {row["case"]: (row["route"], row["decision"]) for row in project.table("routing.csv")}


def test_a_table_dropped_in_the_middle_of_3002_steps_is_flagged(project, server, study):
    study(calls=1500, cases={"bound": 16_000})
    article = project.live()
    assert routes(project) == {
        "bad": ("flag", "defect"),
        "good": ("clear", "clean"),
        "short": ("clear", "clean"),
    }
    assert all(TASK.encode() in call.body and CLAIMS.encode() in call.body for call in server.calls)
    assert [(row["case"], row["p_yes"]) for row in project.table()] == [
        ("bad", "0.97"),
        ("good", "0.02"),
        ("short", "0.02"),
    ]
    usage = project.table("usage.csv")
    assert sum(int(row["calls"]) for row in usage) == len(server.calls) > 10
    tokens = sum(len(call.body) // 4 for call in server.calls)
    assert sum(float(row["cost_usd"]) for row in usage) == pytest.approx(tokens * 0.042e-6, rel=1e-4)
    [reading] = article["reading"]
    assert (reading["windowed"], reading["windows"], reading["cut"]) == (2, len(server.calls) - 1, 0)


def test_the_window_that_gave_the_score_is_known(project, study):
    study()
    project.live()
    layout = project.layout()
    row = pd.read_parquet(layout.results / "tables" / "windows.parquet").set_index("case").loc["bad"]
    assert row["first_step"] <= 102 <= row["last_step"]
    [request] = layout.requests.rglob(f"{row['evaluation']}.json")
    assert DROP in request.read_text()


def test_a_failed_window_escalates_its_run_and_the_strong_judge_reads_all_of_it(project, server, study):
    study(judges={"jev": JEV, "luna": LUNA | {"bound": 4000}})
    middle = b"FROM t50\\n"
    server.fault = lambda call, reply: error(500) if middle in call.body and "jev" in call.model else None
    with pytest.raises(UserError, match="1 unanswered"):
        project.live()
    assert routes(project)["good"] == ("escalate", "clean")
    strong = [call.body for call in server.calls if "luna" in call.model]
    assert len(strong) == 2
    assert all(any(b"FROM t%d\\" % i in body for body in strong) for i in range(100))


def test_a_run_has_no_route_until_its_last_window_and_no_window_is_paid_twice(project, server, study):
    study()
    project.live(limit=2)
    assert {route for route, _ in routes(project).values()} == {""}
    project.live()
    paid = len(server.calls)
    assert len(project.table()) == 3
    project.write({"extends": "s", "reuse": True, "budget_usd": 1}, name="again")
    project.live("again")
    assert project.table("routing.csv", "again") == project.table("routing.csv")
    manifest = json.loads(project.layout().lock.read_bytes())
    assert len(server.calls) == paid == sum(each["judge"] == "jev" for each in manifest["evaluations"])


@pytest.mark.parametrize(
    "policy", [{"clear": 0.1, "flag": 0.9}, {"accept": 0.9}, {"agreement": 0.5}, {"recall": 0.5}]
)
def test_a_cut_run_is_never_cleared(project, study, policy):
    study(cases={"long_runs": "cut"}, cascade={"first": "jev", "then": "luna", "policy": policy})
    article = project.live()
    assert {routes(project)[case][0] for case in ("bad", "good")} <= {"escalate", "audit"}
    reading = article["reading"][0]
    assert (reading["cut"], reading["cleared"]) == (2, 0)
    assert 0.1 < reading["least_read"] < 0.5


def test_a_policy_from_cut_runs_clears_only_what_it_is_told_was_whole(project, study):
    study(cases={"long_runs": "cut"})
    project.live()
    policy = load_policy(project.layout().policy)
    assert [policy.route(0.02).route, policy.route(0.02, cut=False).route] == ["escalate", "clear"]
    assert policy.route(0.97).route == "flag"


def test_a_policy_builds_the_studys_windows_and_routes_their_replies(project, server, study):
    study()
    project.live()
    policy = load_policy(project.layout().policy)
    [packet] = read_packets(project.layout().folder / "runs" / "bad.json", "bad", bound=2000, checks={})
    requests = policy.requests({"packet": packet.text})
    assert len(requests) > 1
    assert set(requests) <= set(server.sent)
    with pytest.raises(ValueError, match="past the bound"):
        policy.request({"packet": packet.text})
    assert policy.route_windows([0.02, 0.97, 0.02]) == ("flag", "defect", 0.97)
    assert policy.route_windows([0.02, 0.03]) == ("clear", "clean", 0.03)
    assert policy.route_windows([0.02, None]).route == policy.route_windows([]).route == "escalate"
    assert policy.route(0.02, cut=True).route == "escalate"


def test_a_rating_takes_the_highest_level_and_a_choice_the_commonest_option():
    answers = [
        Answer(label=label, probabilities={label: p}) for label, p in (("a", 0.9), ("b", 1), ("a", 0.7))
    ]
    assert deciding_window(answers, Shape("score", ("a", "b"))) == 1
    assert deciding_window(answers, Shape("choice", ("a", "b"))) == 2
    assert windows_differ(answers, Shape("choice", ("a", "b")))


@pytest.mark.parametrize("seed", range(30))
def test_windows_keep_their_bound_and_show_every_word(seed):
    draw, words = random.Random(seed), (f"w{i}x" for i in range(10**7))
    kinds = ["system", "user", "agent", "call", "result"]
    steps = [
        Step(
            draw.choice(kinds),
            draw.choice(" \n").join(next(words) for _ in range(draw.choice([1, 10, 60, 900]))),
            at,
            speaker=draw.choice(["", "A: b\n[9] user" * 9]),
        )
        for at in range(draw.choice([1, 2, 40]))
    ]
    text, bound = whole_packet(Run(steps))[0], draw.choice([500, 700, 4000])
    windows = split_into_windows(text, bound)
    assert max(len(window.text) for window in windows) <= bound
    shown = {word for window in windows for word in re.findall(r"w\d+x", window.text)}
    assert shown == set(re.findall(r"w\d+x", text))


@pytest.mark.parametrize("result", ["1 row", "a row of output\n" * 40])
def test_marks_take_little_of_a_cut_packet(result):
    steps = [Step("user", TASK, 1)]
    for i in range(1500):
        steps += [Step("call", f"sql SELECT {i}", 1), Step("result", f"{i} {result}", 1, failed=i % 3 == 0)]
    text, _ = pack(Run([*steps, Step("agent", CLAIMS, 1)]), 16_000, ())
    assert 15_000 < len(text) <= 16_000
    assert sum(map(len, MARK.findall(text))) <= 0.15 * 16_000


def assert_read_whole(packet, bound):
    """Each line of each step is in one window or, if it is longer than a window, each stretch of it is."""
    shown = "\0".join(window.text for window in split_into_windows(packet.text, bound))
    for line in packet.text.split("\n"):
        assert line in shown or all(line[i : i + 100] in shown for i in range(0, len(line), 50))


@pytest.mark.parametrize("bound", [4000, 16_000])
def test_every_labelled_defect_step_of_agentrx_is_read_whole(real_traces, bound):
    file = real_traces / "tau_dataset_failed.json"
    truth = json.loads((real_traces / "tau_ground_truth.json").read_bytes())
    labelled = {str(run["trajectory_id"]): [f["step_number"] for f in run["failures"]] for run in truth}
    packets, checked = read_packets(file, file.name, bound=bound, checks={}), 0
    for record, packet in zip(json.loads(file.read_bytes()), packets, strict=True):
        assert_read_whole(packet, bound)
        texts, steps = re.split(r"\n(?=\[)", packet.text), read_run(record).steps
        windows = split_into_windows(packet.text, bound)
        for message in labelled[str(record["task_id"])]:
            own = [text for text, step in zip(texts, steps, strict=True) if step.at == message]
            assert own
            assert all(any(text in window.text for window in windows) for text in own)
            checked += 1
    assert checked == 39


@pytest.mark.parametrize("folder", ["magentic", "whowhen-hand"])
def test_every_step_of_a_long_magentic_run_is_read(real_traces, folder):
    [packet] = read_packets(real_traces.parent / "formats" / folder, folder, bound=4000, checks={})
    assert (packet.source["omitted"], len(packet.text) > 16_000) == (0, True)
    assert_read_whole(packet, 4000)


@pytest.mark.slow
def test_the_pages_and_a_published_copy_tell_what_was_read(project, study, tmp_path):
    study(cases={"long_runs": "cut"}, judges={"jev": JEV, "luna": LUNA | {"bound": 3000}})
    project.live()
    result = judgetrial.run(project.layout().folder)
    page = result.report().read_text(encoding="utf-8")
    assert "jev saw only a part of 2 of its 3 runs" in str(result.verdict)
    assert "jev saw only a part of 2 of its 3 runs" in page
    assert "luna was sent 2 of its 2 runs whole" in page
    assert routes(project)["bad"] == ("escalate", "defect")
    project.judgetrial("publish", "s", str(tmp_path / "copy"))


def test_an_unfinished_cascade_of_the_first_release_goes_on_in_a_study_that_reads_whole(
    project, server, study, monkeypatch
):
    study(cases={"long_runs": "cut"})
    with monkeypatch.context() as first_release:
        first_release.setattr(CaseRecord, "cut_share", 0)
        project.live(limit=3)
        project.layout().seal.unlink(missing_ok=True)
    with pytest.raises(UserError, match=r"(?s)could clear these runs.*'bad'.*extends: s"):
        project.live()
    assert len(server.calls) == 3
    cases = {"runs": "../s/runs", "long_runs": "windows"}
    project.write({"extends": "s", "reuse": True, "budget_usd": 1, "cases": cases}, name="whole")
    project.live("whole")
    assert project.table("routing.csv", "whole")[0]["route"] == "flag"
    [short_run] = [body for body in server.sent if b"[4] agent" in body]
    assert server.sent[short_run] == 1
