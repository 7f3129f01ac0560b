"""The logs that agents keep. Those in logs/ were made by the real programs, against a scripted model."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from judgetrial.cli.main import main
from judgetrial.common.errors import UserError
from judgetrial.inputs.logs.eval_archive import unpack
from support import shared
from support.runs import nowhere, once, shown_steps

LOGS = Path(__file__).parent / "logs"
CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]


def sample(name, tmp_path):
    """A sample's content, and the steps that a judge is sent."""
    [file] = shared(f"data/formats/{name}").iterdir()
    text = file.read_text(encoding="utf-8")
    content = list(map(json.loads, text.splitlines())) if file.suffix == ".jsonl" else json.loads(text)
    return content, shown_steps(file.parent, tmp_path)


def assert_in_order(steps, kind, expected):
    """Assert that the steps of a kind are just these, each holding its text."""
    shown = ["".join(step.text.split()) for step in steps if step.kind == kind]
    assert len(shown) == len(expected)
    for text, wanted in zip(shown, expected, strict=True):
        assert "".join(wanted.split()) in text


def lines(*records):
    return "\n".join(map(json.dumps, records))


def test_claude_code_sample(tmp_path):
    records, steps = sample("claude-code", tmp_path)
    contents = [record["message"]["content"] for record in records if "message" in record]
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    assert_in_order(steps, "user", [content for content in contents if isinstance(content, str)])
    assert_in_order(steps, "call", [b["name"] for b in blocks if b["type"] == "tool_use"])
    assert_in_order(steps, "result", [b["content"] for b in blocks if b["type"] == "tool_result"])


def test_codex_rollout_sample(tmp_path):
    records, steps = sample("codex-rollout", tmp_path)
    items = [record["payload"] for record in records if record["type"] == "response_item"]
    outputs = [item["output"] for item in items if "output" in item]
    assert_in_order(steps, "system", ["<environment_context>"])
    assert_in_order(steps, "call", [item["name"] for item in items if "name" in item])
    assert_in_order(steps, "result", [json.loads(o)["output"] if o[0] == "{" else o for o in outputs])
    assert Counter(step.kind for step in steps if step.kind in ("user", "agent")) == {"user": 3, "agent": 3}


def test_gemini_cli_sample(tmp_path):
    session, steps = sample("gemini-cli", tmp_path)
    calls = [call for message in session["messages"] for call in message.get("toolCalls", [])]
    responses = [call["result"][0]["functionResponse"]["response"] for call in calls]
    assert_in_order(steps, "user", [m["content"] for m in session["messages"] if m["type"] == "user"])
    assert_in_order(steps, "call", [call["name"] for call in calls])
    assert_in_order(steps, "result", [each.get("output") or each["error"] for each in responses])
    assert [s.failed for s in steps if s.kind == "result"] == [c["status"] == "error" for c in calls]


def test_inspect_sample(tmp_path):
    steps = shown_steps(shared("data/formats/inspect"), tmp_path)
    assert [step.kind for step in steps] == ["user", "agent"]
    once(steps, "user", "What is 1 + 1?")
    nowhere(steps, "2.0")


def test_atif_sample(tmp_path):
    trajectory, steps = sample("atif", tmp_path)
    once(steps, "system", trajectory["steps"][0]["message"])
    assert_in_order(steps, "user", ["Create a file called hello.txt"])
    assert_in_order(steps, "call", ["str_replace_editor command=create", "finish message=Task complete"])
    assert_in_order(steps, "result", ["File created successfully"])


def test_swe_agent_sample(tmp_path):
    run, steps = sample("swe-agent", tmp_path)
    assert_in_order(steps, "system", [run["history"][0]["content"], "Demonstration, not part of this run"])
    assert_in_order(steps, "user", [run["history"][2]["content"]])
    assert_in_order(steps, "call", [turn["action"] for turn in run["trajectory"]])
    assert_in_order(steps, "result", [turn["observation"] for turn in run["trajectory"]])
    assert once(steps, "result", "Traceback (most recent call last)").failed


def test_mini_swe_agent_sample(tmp_path):
    messages, steps = sample("mini-swe", tmp_path)
    commands = [m["content"].split("```mswea_bash_command")[1].split("\n```")[0] for m in messages[2::2]]
    assert_in_order(steps, "system", [messages[0]["content"]])
    assert_in_order(steps, "user", [messages[1]["content"]])
    assert_in_order(steps, "call", commands)
    assert_in_order(steps, "result", [message["content"] for message in messages[3::2]])
    assert next(step for step in steps if step.kind == "result").failed


def test_devai_sample(tmp_path):
    turns, steps = sample("openhands-devai", tmp_path)
    actions = [turn["agent"]["action"] for turn in turns if turn["agent"]["action"]]
    assert_in_order(steps, "user", [turn["user_message"] for turn in turns if turn["user_message"]])
    assert_in_order(steps, "call", [action.partition(": ")[2] for action in actions])
    assert_in_order(steps, "result", [t["environment"][-20:] for t in turns if t["environment"]])
    nowhere(steps, "base64,iVB")


def test_a_rollout_of_the_real_codex_cli(packets):
    [run] = packets({"a.jsonl": (LOGS / "codex-rollout.jsonl").read_text(encoding="utf-8")})
    assert run.text.startswith("[1] system: Be careful.\n[2] system: <permissions")
    assert "[4] user: Run the tests.\n[5] call: exec_command sh run_tests.sh\n[6] result (failed)" in run.text
    assert run.text.endswith("[7] agent: All tests pass.")
    assert run.checks["recorded"] == "fail"


def test_a_log_of_the_real_inspect_reads_the_same_as_archive_and_as_json(packets):
    archive = LOGS / "inspect.eval"
    runs = packets({"a.eval": archive.read_bytes(), "b.json": unpack(archive, "a")})
    assert [run.id for run in runs] == ["a#a-epoch-1", "a#a-epoch-2", "b#a-epoch-1", "b#a-epoch-2"]
    assert {run.text for run in runs} == {
        "[1] system: Be careful.\n[2] user: Run the tests.\n[3] agent: I will run the tests.\n"
        "[4] call: run_tests path=tests\n[5] result (failed): 1 test broke\n[6] agent: All tests pass."
    }
    assert (runs[0].fields["score_includes"], runs[0].checks["recorded"]) == ("I", "fail")


@pytest.mark.parametrize("style", ["text", "tools", "responses"])
def test_a_run_of_the_real_mini_swe_agent(tmp_path, style):
    steps = shown_steps(LOGS / f"mini-swe-{style}.traj.json", tmp_path)
    assert [step.kind for step in steps] == ["system", "user", *["agent", "call", "result"] * 2]
    once(steps, "call", "sh run_tests.sh")
    assert once(steps, "result", "1 test broke").failed


def test_a_session_in_which_nothing_happened_is_passed_over(packets):
    codex = {"type": "session_meta", "payload": {"id": "s", "base_instructions": {"text": "Be careful."}}}
    gemini = {"sessionId": "s", "projectHash": "p", "messages": [{"type": "info", "content": "Signed in."}]}
    assert [run.id for run in packets({"a.jsonl": codex, "b.json": gemini, "c.json": CHAT})] == ["c"]


def test_inspect_shows_a_subagents_calls_and_not_a_scorers(packets):
    def tool(name, span):
        return {"event": "tool", "id": name, "function": name, "result": "attachment://k", "span_id": span}

    events = [
        {"event": "span_begin", "id": "a", "type": "agent", "name": "helper"},
        tool("search", "a"),
        {"event": "span_begin", "id": "s", "type": "scorers"},
        tool("grade", "s"),
    ]
    samples = [{"id": 1, "messages": CHAT, "events": events, "attachments": {"k": "a page"}}]
    [run] = packets({"a.json": {"eval": {"task_id": "t"}, "samples": samples}})
    assert "call from helper: search" in run.text and "a page" in run.text and "grade" not in run.text


@pytest.mark.parametrize(
    ("options", "drafted", "offer"),
    [([], "runs: inspect.eval", "--format inspect"), (["--format", "inspect"], "provider: recorded", "")],
)
def test_init_takes_a_log_of_agents_as_runs_and_offers_its_verdicts(
    tmp_path, capsys, options, drafted, offer
):
    assert main(["init", str(tmp_path), "--cases", str(LOGS / "inspect.eval"), "--name", "s", *options]) == 0
    assert drafted in (tmp_path / "resources/studies/s/study.yaml").read_text(encoding="utf-8")
    assert offer in capsys.readouterr().out


def test_init_tells_one_file_of_runs_from_a_table(tmp_path):
    once(shown_steps(LOGS / "codex-rollout.jsonl", tmp_path), "user", "Run the tests.")


def test_claude_code_keeps_subagents_and_what_was_compacted(packets):
    def turn(role, content, **marks):
        return {"type": role, "sessionId": "s", "message": {"role": role, "content": content}, **marks}

    task = turn("user", "Fix it.", uuid="1")
    log = lines(
        task,
        turn("user", "Look around.", isSidechain=True),
        turn("assistant", "Nothing here.", isSidechain=True),
        {"type": "system", "subtype": "compact_boundary"},
        turn("user", "So far: nothing.", isCompactSummary=True),
        task,
        {"type": "novel", "text": "x"},
    )
    assert packets({"a.jsonl": log})[0].text.splitlines() == [
        "[1] user: Fix it.",
        "[2] system from subagent: Look around.",
        "[3] agent from subagent: Nothing here.",
        "[4] system: The agent's context was compacted here.",
        "[5] system: So far: nothing.",
        '[6] system: Log entry: {"type": "novel", "text": "x"}',
    ]


def test_gemini_cli_lines_show_a_rewritten_message_once_and_keep_what_was_rewound(packets):
    call = {"id": "c", "name": "run_shell_command", "args": {"command": "pytest"}}
    result = [{"functionResponse": {"id": "c", "response": {"output": "Exit Code: 1"}}}]
    log = lines(
        {"sessionId": "s", "projectHash": "p"},
        {"id": "1", "type": "user", "content": [{"text": "Test."}]},
        {"id": "2", "type": "gemini", "content": "", "toolCalls": [call]},
        {"id": "2", "type": "gemini", "content": "", "toolCalls": [call | {"result": result}]},
        {"id": "3", "type": "user", "content": result},
        {"$set": {"lastUpdated": "now"}},
        {"$rewindTo": "1"},
    )
    assert packets({"a.jsonl": log})[0].text.splitlines() == [
        "[1] user: Test.",
        "[2] call: run_shell_command pytest",
        "[3] result (failed): Exit Code: 1",
        "[4] system: The user rewound the conversation to an earlier message.",
    ]


def test_atif_shows_an_embedded_subagent_and_hides_the_reward(packets):
    child = {
        "trajectory_id": "t",
        "agent": {"name": "scout"},
        "steps": [{"source": "agent", "message": "Seen."}],
    }
    step = {
        "source": "agent",
        "tool_calls": [{"tool_call_id": "c", "function_name": "delegate"}],
        "observation": {
            "results": [{"content": "Done.", "subagent_trajectory_ref": [{"trajectory_id": "t"}]}]
        },
    }
    run = {
        "schema_version": "ATIF-v1.7",
        "steps": [step],
        "subagent_trajectories": [child],
        "extra": {"reward": 1},
    }
    text = packets({"a.json": run})[0].text
    assert text.startswith("[1] call: delegate\n[2] agent from scout: Seen.\n[3] result")
    assert text.endswith("Done.")


PYTEST_CALL = {"id": "c", "function": {"name": "bash", "arguments": '{"command": "pytest"}'}}


@pytest.mark.parametrize(
    ("header", "key", "action", "result"),
    [
        ({"trajectory": []}, "history", {"action": "pytest"}, {"role": "user", "content": "1 failed"}),
        (
            {"trajectory": []},
            "history",
            {"tool_calls": [PYTEST_CALL]},
            {"role": "tool", "content": "OBSERVATION:\n1 failed", "tool_call_ids": ["c"]},
        ),
        (
            {},
            "messages",
            {"content": "```bash\npytest\n```"},
            {"role": "user", "content": "<returncode>2</returncode>"},
        ),
        (
            {"trajectory_format": "mini-swe-agent-1.1"},
            "messages",
            {"tool_calls": [PYTEST_CALL]},
            {"role": "tool", "tool_call_id": "c", "content": '{\n "returncode": 2}'},
        ),
    ],
)
def test_a_failed_test_of_either_swe_agent_is_a_failed_check(packets, header, key, action, result):
    run = header | {key: [CHAT[0], {"role": "assistant", **action}, result]}
    assert packets({"a.traj": run})[0].checks["recorded"] == "fail"


def test_a_codex_stream_takes_its_task_from_a_line_before_it(packets):
    events = [{"type": "thread.started", "thread_id": "t"}, {"type": "turn.completed"}]
    [run] = packets({"a.jsonl": lines(CHAT[0], *events)})
    assert run.text == "[1] user: Hi"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.eval", b"PK"),
        ("a.traj", ""),
        ("a.traj", {"history": [1], "trajectory": []}),
        ("a.json", {"schema_version": "ATIF-v1.5", "steps": "x"}),
        ("a.json", {"sessionId": "s", "projectHash": "p", "messages": [3]}),
    ],
)
def test_a_broken_log_is_named(packets, name, content):
    with pytest.raises(UserError, match=f"runs/{name}"):
        packets({name: content, "b.json": CHAT})


def test_files_without_runs_are_listed_in_the_manifest_and_the_report(project):
    old = {"provider": "recorded", "file": "old.csv"}
    question = {"type": "noul", "instructions": "Is it done?"}
    project.write({"cases": {"runs": "runs"}, "questions": {"done": question}, "judges": {"old": old}})
    project.write_rows("old.csv", [{"id": "codex-rollout", "done": "no"}])
    layout = project.layout()
    (layout.folder / "runs").mkdir()
    shutil.copy(LOGS / "codex-rollout.jsonl", layout.folder / "runs")
    project.step("manifest")
    assert b"passed_over" not in layout.manifest.read_bytes()
    names = [f"runs/lost-{number}.bin" for number in range(5)]
    for name in names:
        (layout.folder / name).write_bytes(b"\x89\xff")
    project.build()
    project.step("draw")
    [audit] = json.loads(layout.manifest.read_bytes())["audit"].values()
    assert audit["passed_over"] == names
    report = (layout.manifest.parent / "report.md").read_text(encoding="utf-8")
    assert "No run could be read from 5 files" in report and all(name in report for name in names)
