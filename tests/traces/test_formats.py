import hashlib
import json

import pytest

from judgetrial.common.errors import UserError
from judgetrial.inputs.runs import formats
from judgetrial.inputs.runs.model import Run, Step
from judgetrial.inputs.runs.read import read_packets
from judgetrial.inputs.runs.run_file import RunFormat

CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
TEXT = "[1] user: Hi\n[2] agent: Hello"
TRANSCRIPT = """| scenario | fresh |

## Opening Prompt

```
Plan it.
## Session
```

## Session

OpenAI Codex v0.118.0
session id: 123
user
Plan it.
## Session

codex
Looking.
exec
/bin/zsh -lc 'rh validate plan.yaml' in /tmp/work
 exited 1 in 20ms:
bad key
codex
It fails.
tokens used
1,000
It fails.

*(session end)*
"""


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


def item(state, **fields):
    return {"type": f"item.{state}", "item": fields}


@pytest.mark.parametrize(
    "content",
    [
        CHAT,
        [CHAT],
        {"messages": CHAT},
        {"traj": CHAT},
        {"dialogue": CHAT},
        {"runs": [{"messages": CHAT}]},
        lines(*CHAT),
        json.dumps(CHAT, indent=2).replace("\n", "\r\n").encode("utf-8-sig"),
        json.dumps(CHAT).encode("utf-16"),
    ],
)
def test_every_layout_of_one_run_gives_the_same_packet(packets, content):
    assert [(p.id, p.text) for p in packets({"a.json": content})] == [("a", TEXT)]


def test_ids_are_the_file_and_then_the_own_id_or_the_position(packets):
    named = lines({"id": "x", "messages": CHAT}, {"id": 7, "messages": CHAT})
    found = packets({"z.json": CHAT, "day/b.jsonl": named, "a.jsonl": lines(CHAT, CHAT)})
    assert [p.id for p in found] == ["a#1", "a#2", "day/b#x", "day/b#7", "z"]


def test_a_lone_file_without_a_suffix_keeps_its_own_ids_and_its_given_name(tmp_path):
    data = lines({"id": "r07", "messages": CHAT}).encode()
    (tmp_path / "cache").write_bytes(data)
    [found] = read_packets(tmp_path / "cache", "runs.jsonl", bound=500, checks={})
    assert (found.id, found.source["file"]) == ("r07", "runs.jsonl")
    assert found.source["sha256"] == hashlib.sha256(data).hexdigest()


def test_metadata_becomes_fields_and_never_text(packets):
    [found] = packets({"a.json": {"reward": 0.0, "cost": float("nan"), "info": {"key": 1}, "traj": CHAT}})
    assert (found.fields, found.text) == ({"reward": 0.0, "cost": None}, TEXT)


def test_files_without_runs_are_passed_over_and_named(packets, caplog):
    others = {
        "README.md": "[a](b)",
        "labels.csv": "id\na",
        "x.png": b"\x89\xff",
        "team.json": [{"role": "qa"}],
    }
    assert [p.id for p in packets({"a.json": CHAT, **others})] == ["a"]
    assert all(f"runs/{name} holds no runs" in caplog.text for name in others)


def test_a_run_under_another_suffix_is_read(packets):
    assert packets({"a.log": CHAT})[0].text == TEXT


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (json.dumps(CHAT)[:-9], "line 1: not valid JSON"),
        (lines(CHAT) + "{oops\n" + lines(CHAT), "line 2: not valid JSON"),
        ("", "empty"),
        ({"messages": None}, "not a list"),
        ({"messages": []}, "no messages"),
        ([{"messages": CHAT}, {"id": 2}], "record 2: no list of messages"),
        ([*CHAT, "text"], "message 3 is not an object"),
        ([*CHAT, {"content": "x"}], "message 3 has no role"),
        ([*CHAT, {"role": "robot", "content": "x"}], "role 'robot'"),
        ([*CHAT, {"role": "assistant", "tool_calls": [{}]}], "has no name"),
        ({"request": {"messages": CHAT}}, "not as runs"),
        ({"chosen": CHAT, "rejected": CHAT}, "both hold messages"),
        ("[" * 40 + "]" * 40, "nested more than 32"),
        ("[" * 100_000, "nested more than 32"),
        (b'["\xe9"]', "encoding"),
        (lines({"type": "turn.started"}, {"type": "item.completed"}), "line 2 has no item"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_corrupt_run_file_is_refused(packets, content, problem):
    with pytest.raises(UserError, match=f"runs/bad.json.*{problem}"):
        packets({"good.json": CHAT, "bad.json": content})


def test_problems_of_all_files_come_together_without_absolute_paths(packets, tmp_path):
    with pytest.raises(UserError, match=r"(?s)runs/a.json.*runs/b.md.*runs/c.jsonl.gz") as caught:
        packets({"a.json": "{", "b.md": "## Opening Prompt\n", "c.jsonl.gz": b"\x1f\x8b"})
    assert str(tmp_path) not in str(caught.value)


def test_two_files_with_one_id_are_refused(packets):
    with pytest.raises(UserError, match="the id 'a' is also"):
        packets({"a.json": CHAT, "a.jsonl": CHAT})


def test_a_folder_without_runs_is_refused(packets):
    with pytest.raises(UserError, match="no runs found"):
        packets({"README.md": "Nothing yet."})


def test_half_an_emoji_does_not_break_a_run(packets):
    assert packets({"a.json": [{"role": "user", "content": "cut \ud83d"}]})[0].text == "[1] user: cut ?"


def test_parallel_results_name_their_calls(packets):
    calls = [{"id": i, "function": {"name": "get", "arguments": f'{{"key": "{i}"}}'}} for i in "ab"]
    results = [{"role": "tool", "tool_call_id": i, "content": i.upper()} for i in "ba"]
    [found] = packets({"a.json": [{"role": "assistant", "tool_calls": calls}, *results]})
    assert found.text == "[1] call: get key=a\n[2] call: get key=b\n[3] result: B\n[4] result of 1: A"


def test_responses_items_and_content_parts_are_read(packets):
    parts = [{"type": "input_text", "text": "See"}, {"type": "input_image", "image_url": "data:..."}]
    run = [
        {"role": "user", "content": parts},
        {"type": "function_call", "call_id": "c", "name": "look", "arguments": "{broken"},
        {"type": "function_call_output", "call_id": "c", "output": "Error: bad arguments"},
    ]
    assert packets({"a.json": run})[0].text.split("\n") == [
        "[1] user: See",
        " [... input_image omitted ...]",
        "[2] call: look {broken",
        "[3] result (failed): Error: bad arguments",
    ]


def test_a_codex_item_shows_once_and_a_cut_stream_says_so(packets):
    command = {"id": "1", "type": "command_execution", "command": "pytest"}
    stream = lines(
        {"type": "thread.started", "thread_id": "t1"},
        {"type": "turn.started"},
        item("started", **command),
        item("completed", **command, aggregated_output="F", exit_code=1),
        item("started", id="2", type="command_execution", command="sleep 9"),
    )
    [found] = packets({"a.jsonl": stream})
    assert found.text.split("\n") == [
        "[1] call: shell pytest",
        "[2] result (failed): exit 1",
        " F",
        "[3] call: shell sleep 9",
        "[4] error: The stream stops before its turn ends.",
    ]
    assert (found.fields, found.checks) == ({"thread_id": "t1"}, {"recorded": "fail"})


@pytest.mark.parametrize("code", [0, "0"])
def test_a_codex_exit_code_of_zero_passes(packets, code):
    stream = lines(item("completed", id="1", type="command_execution", command="pytest", exit_code=code))
    assert packets({"a.jsonl": stream})[0].checks == {"recorded": "pass"}


def test_each_codex_thread_is_a_run_and_a_resumed_one_goes_on(packets):
    def turn(thread, text):
        said = item("completed", id="0", type="agent_message", text=text)
        return lines({"type": "thread.started", "thread_id": thread}, said, {"type": "turn.completed"})

    found = packets({"a.jsonl": turn("x", "One") + turn("y", "Two") + turn("x", "Three")})
    assert [p.text for p in found] == ["[1] agent: One\n[2] agent: Three", "[1] agent: Two"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_transcript_loses_only_its_banner_and_echoes(packets, newline):
    [found] = packets({"a.md": TRANSCRIPT.replace("\n", newline)})
    assert found.text.split("\n") == [
        "[1] user: Plan it.",
        " ## Session",
        "[2] agent: Looking.",
        "[3] call: shell /bin/zsh -lc 'rh validate plan.yaml'",
        "[4] result (failed): exited 1",
        " bad key",
        "[5] agent: It fails.",
    ]
    assert (found.fields, found.checks) == ({"scenario": "fresh"}, {"recorded": "fail"})


def test_a_transcript_does_not_guess_which_parallel_command_failed(packets):
    parallel = TRANSCRIPT.replace(" exited 1", "exec\nls in /tmp\n succeeded in 1ms:\n exited 1")
    assert packets({"a.md": parallel})[0].checks == {"recorded": "none"}


@pytest.mark.parametrize("bound", [500, 4_000, 16_000])
def test_every_real_run_becomes_a_packet_within_the_bound(real_traces, bound):
    found = read_packets(real_traces, "traces", bound=bound, checks={}, cut=True)
    assert len(found) == 200 + 29 + 4 + 2
    assert max(len(p.text) for p in found) <= bound
    assert not any("reward" in p.text or p.id in p.text for p in found)
    assert sum(p.fields.get("reward") == 1 for p in found) == 84


def test_a_new_format_needs_only_an_entry_in_the_list(packets, monkeypatch):
    notes = RunFormat(
        "notes",
        matches=lambda file: any("note" in value for value in file.values),
        read=lambda file: (Run([Step("agent", value["note"], line)]) for line, value in file.records),
    )
    monkeypatch.setattr(formats, "FORMATS", [notes, *formats.FORMATS])
    read = packets({"a.jsonl": '{"note": "one"}\n{"note": "two"}\n'})
    assert [(packet.id, packet.text) for packet in read] == [
        ("a#1", "[1] agent: one"),
        ("a#2", "[1] agent: two"),
    ]
