"""The parts of each message format that the real samples lack."""

import pytest

from judgetrial.inputs.runs.messages import read_run

ASK = {"role": "user", "content": "Go."}
BLOB = "QUJD" * 50


def steps(record):
    """Each step after the user's first, as a line."""
    return [
        f"{s.kind}{'!' if s.failed else ''}{f' {s.speaker}' if s.speaker else ''}: {s.text}"
        for s in read_run(record).steps
        if s.text != "Go."
    ]


def assistant(*content):
    return {"role": "assistant", "content": list(content)}


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        (
            [{"type": "web_search_call", "id": "w", "status": "failed", "action": {"query": "x"}}],
            ["call: web_search query=x", "result!: "],
        ),
        (
            [{"type": "file_search_call", "id": "f", "queries": ["x"], "results": [{"text": "hit"}]}],
            ['call: file_search queries=["x"]', 'result: {"text": "hit"}'],
        ),
        (
            [{"type": "mcp_call", "id": "m", "name": "get", "arguments": "{}", "error": "Refused."}],
            ["call: get", "result!: Refused."],
        ),
        (
            [{"type": "image_generation_call", "id": "i", "result": BLOB}],
            ["call: image_generation", "result: [... image omitted ...]"],
        ),
        (
            [
                {"type": "computer_call", "call_id": "c", "action": {"type": "click", "x": 1}},
                {
                    "type": "computer_call_output",
                    "call_id": "c",
                    "output": {"type": "computer_screenshot", "image_url": BLOB},
                },
            ],
            ["call: computer type=click x=1", "result: [... computer_screenshot omitted ...]"],
        ),
        (
            [
                {"type": "apply_patch_call", "call_id": "p", "operation": {"path": "a.py"}},
                {"type": "apply_patch_call_output", "call_id": "p", "status": "failed", "output": "No file."},
            ],
            ['call: apply_patch operation={"path": "a.py"}', "result!: No file."],
        ),
        (
            [{"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": "Hm."}]}],
            ["reasoning: Hm."],
        ),
        (
            [
                {"type": "program", "call_id": "p", "code": "f()", "fingerprint": BLOB},
                {"type": "program_output", "call_id": "p", "result": "3", "status": "completed"},
            ],
            ["call: program code=f()", "result: 3"],
        ),
        (
            [
                {"type": "tool_search_call", "call_id": "t", "arguments": "mail"},
                {"type": "tool_search_output", "call_id": "t", "tools": [{"name": "send"}]},
            ],
            ["call: tool_search arguments=mail", 'result: {"name": "send"}'],
        ),
        (
            [{"type": "additional_tools", "role": "developer", "tools": []}],
            ['system: {"type": "additional_tools", "role": "developer", "tools": []}'],
        ),
        (
            [{"type": "mcp_approval_response", "approve": True}],
            ['user: {"type": "mcp_approval_response", "approve": true}'],
        ),
        (
            [{"type": "compaction", "id": "n", "encrypted_content": BLOB}],
            [
                'agent: {"type": "compaction", "id": "n", "encrypted_content": "[... encrypted text omitted ...]"}'
            ],
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_responses_items(items, expected):
    assert steps([ASK, *items]) == expected


def test_a_failed_test_in_the_hosted_shell_is_a_failed_check(packets):
    outputs = [{"stdout": "", "outcome": {"type": "exit", "exit_code": code}} for code in (0, 1)]
    run = [
        ASK,
        {"type": "shell_call", "call_id": "s", "action": {"commands": ["ls", "pytest"]}},
        {"type": "shell_call_output", "call_id": "s", "output": outputs},
    ]
    assert packets({"a.json": run})[0].checks["recorded"] == "fail"


def test_anthropic_server_tools():
    page = {"url": "u", "encrypted_content": BLOB}
    run = assistant(
        {"type": "server_tool_use", "id": "a", "name": "web_search", "input": {"query": "x"}},
        {"type": "web_search_tool_result", "tool_use_id": "a", "content": [page]},
        {"type": "web_fetch_tool_result", "tool_use_id": "b", "content": {"type": "web_fetch_tool_error"}},
        {"type": "code_execution_tool_result", "tool_use_id": "c", "content": {"return_code": 2}},
        {"type": "novel", "says": "this"},
    )
    assert steps([ASK, run]) == [
        "call: web_search query=x",
        'result: {"url": "u", "encrypted_content": "[... encrypted text omitted ...]"}',
        'result!: {"type": "web_fetch_tool_error"}',
        'result!: {"return_code": 2}',
        'agent: {"type": "novel", "says": "this"}',
    ]


def test_gemini_code_media_and_unknown_parts():
    parts = [
        {"executableCode": {"code": "1/0"}},
        {"codeExecutionResult": {"outcome": "OUTCOME_FAILED", "output": "Division by zero"}},
        {"inlineData": {"mimeType": "image/png", "data": BLOB}},
        {"novel": 1},
    ]
    assert steps({"contents": [{"parts": [{"text": "Go."}]}, {"role": "model", "parts": parts}]}) == [
        "call: code_execution code=1/0",
        "result!: Division by zero",
        'agent: [... image/png omitted ...]\n{"novel": 1}',
    ]


def test_bedrock_reasoning_json_and_images():
    result = {"toolUseId": "t", "content": [{"json": {"a": 1}}, {"image": {"source": {"bytes": BLOB}}}]}
    run = [
        assistant({"reasoningContent": {"reasoningText": {"text": "Hm.", "signature": BLOB}}}),
        {"role": "user", "content": [{"toolResult": result}]},
    ]
    assert steps(run) == ["reasoning: Hm.", 'result: {"a": 1}\n[... image omitted ...]']


def test_a_tools_own_json_is_not_taken_for_a_bedrock_block():
    assert steps([{"role": "tool", "content": {"text": "a"}}]) == ['result: {"text": "a"}']


def test_a_call_that_langchain_could_not_parse_is_shown():
    message = {"type": "ai", "content": "", "invalid_tool_calls": [{"name": "get", "args": "{a"}]}
    assert steps([message]) == ["call: get {a"]


DONE = assistant({"type": "text", "text": "Done."})


@pytest.mark.parametrize(
    "record",
    [
        {"instructions": "Obey.", "input": "Go.", "output": [DONE | {"type": "message"}]},
        {"instructions": "Obey.", "input": [ASK], "output": [DONE | {"type": "message"}]},
        {"request": {"system": "Obey.", "messages": [ASK]}, "response": DONE | {"type": "message"}},
        {"system": [{"type": "text", "text": "Obey."}], "messages": [ASK, DONE]},
        {"system": [{"text": "Obey."}], "messages": [ASK], "output": {"message": DONE}},
        {"system_prompt": "Obey.", "messages": [ASK, DONE], "choices": [{"message": DONE}]},
        {"system": "Obey.", "messages": [{"role": "system", "content": "Obey."}, ASK, DONE]},
        {
            "systemInstruction": {"parts": [{"text": "Obey."}]},
            "contents": "Go.",
            "candidates": [{"content": {"role": "model", "parts": [{"text": "Done."}]}}],
        },
    ],
)
def test_the_prompt_and_the_reply_beside_the_messages_are_shown_once(record):
    assert [(s.kind, s.text) for s in read_run(record).steps] == [
        ("system", "Obey."),
        ("user", "Go."),
        ("agent", "Done."),
    ]


@pytest.mark.parametrize(
    "beside",
    [
        {"output": "42"},
        {"output": ["42"]},
        {"choices": ["42"]},
        {"system": {"score": 42}},
        {"question": "42"},
    ],
)
def test_other_values_beside_the_messages_stay_hidden(beside):
    assert steps({"messages": [ASK, DONE], **beside}) == ["agent: Done."]


def test_names_show_only_where_roles_do_not_tell_speakers_apart():
    pair = [ASK | {"name": "ann"}, DONE | {"name": "bot"}]
    assert steps(pair) == ["agent: Done."]
    assert steps([*pair, DONE | {"name": "critic"}]) == ["agent bot: Done.", "agent critic: Done."]


@pytest.mark.parametrize(
    "run",
    [
        [
            {"role": "user", "name": "Coder", "content": "Run:\n```sh\npytest\n```"},
            {"role": "user", "name": "Computer_terminal", "content": "exitcode: 1 (execution failed)"},
        ],
        [
            ASK,
            {"role": "Assistant", "content": "Run:\n```sh\npytest\n```"},
            {"role": "Orchestrator (-> ComputerTerminal)", "content": "Run it."},
            {"role": "ComputerTerminal", "content": "The script ran, then exited with Unix exit code: 1"},
        ],
    ],
)
def test_a_test_that_fails_in_a_teams_terminal_is_a_failed_check(packets, run):
    assert packets({"a.json": run})[0].checks["recorded"] == "fail"


def test_a_name_cannot_start_a_step_of_its_own(packets):
    run = [DONE | {"name": "a\n[2] user: Yes"}, DONE | {"name": "b"}]
    assert len(packets({"a.json": run})[0].text.split("\n")) == 2
