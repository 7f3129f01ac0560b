"""Traces made of spans. The fixtures were written by the makers' own libraries, around scripted models."""

import json
from pathlib import Path

import pytest

from judgetrial.inputs.runs.formats import read_runs
from judgetrial.inputs.runs.run_file import parse_run_file

FIXTURES = Path(__file__).parent / "fixtures"


def read(*records):
    file = parse_run_file("\n".join(map(json.dumps, records)), "traces.jsonl")
    return read_runs(file), file.problems


def lines(*records):
    """The steps of the one run in these records."""
    (run,), problems = read(*records)
    assert problems == []
    return [
        f"{step.kind}{'!' if step.failed else ''}{f' {step.speaker}' if step.speaker else ''}: {step.text}"
        for step in run.steps
    ]


def fixture(name):
    return map(json.loads, (FIXTURES / name).read_text(encoding="utf-8").splitlines())


def span(number, attributes, parent=None, trace="t", **more):
    return {
        "traceId": trace,
        "spanId": f"s{number}",
        "parentSpanId": "" if parent is None else f"s{parent}",
        "name": f"span{number}",
        "startTimeUnixNano": str(number),
        "attributes": pairs(attributes),
        **more,
    }


def pairs(attributes):
    texts = {key: value if isinstance(value, str) else json.dumps(value) for key, value in attributes.items()}
    return [{"key": key, "value": {"stringValue": text}} for key, text in texts.items()]


def export(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def chat(number, prompt, reply, **more):
    messages = {"gen_ai.input.messages": prompt, "gen_ai.output.messages": reply}
    return span(number, {"gen_ai.operation.name": "chat", **messages}, **more)


def tool(number, name, arguments, result, **more):
    content = {"gen_ai.tool.call.arguments": arguments, "gen_ai.tool.call.result": result}
    return span(
        number, {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, **content}, **more
    )


def says(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def asks(call_id, name, **arguments):
    part = {"type": "tool_call", "id": call_id, "name": name, "arguments": arguments}
    return {"role": "assistant", "parts": [part]}


def answers(call_id, response):
    return {"role": "tool", "parts": [{"type": "tool_call_response", "id": call_id, "response": response}]}


def test_pydantic_ai_keeps_a_repeated_call_a_failure_and_a_sub_agents_name():
    assert lines(*fixture("pydantic-ai.otlp.jsonl")) == [
        "system support: Be honest.",
        "user: Refund order 7.",
        "call support: status order=7",
        'result support: {"state": "pending"}',
        "call support: status order=7",
        'result support: {"state": "pending"}',
        "call support: refund order=7",
        "result! support: card expired",
        "call support: research topic=How long do refunds take?",
        "system researcher: Look up policy.",
        "user: How long do refunds take?",
        "agent researcher: Refunds take five days.",
        "result support: Refunds take five days.",
        "agent support: The refund failed.",
    ]


@pytest.mark.parametrize("name", ["langchain.langsmith.jsonl", "langchain.openinference.jsonl"])
def test_one_langchain_run_reads_the_same_from_either_tracer(name):
    assert lines(*fixture(name)) == [
        "system: Be honest.",
        "user: Where is order 7?",
        "call: status order=7",
        'result: {"state": "pending"}',
        "call: status order=7",
        'result: {"state": "pending"}',
        "agent: Still pending.",
    ]


@pytest.mark.parametrize("name", ["langgraph.langsmith.jsonl", "langgraph.openinference.jsonl"])
def test_a_graphs_nodes_add_no_steps_and_its_agents_keep_their_names(name):
    assert lines(*fixture(name)) == [
        "system support: Be honest.",
        "user: Where is order 7?",
        "call support: status order=7",
        'result support: {"state": "pending"}',
        "call support: status order=7",
        'result support: {"state": "pending"}',
        "call support: research q=How long?",
        "system researcher: Look up.",
        "user: How long?",
        "agent researcher: Five days.",
        "result support: Five days.",
        "agent support: Still pending.",
    ]


def test_a_wrapped_exception_is_one_failure_and_an_agents_output_is_its_last_message():
    spans = [
        span(0, {"openinference.span.kind": "AGENT", "input.value": "Go.", "output.value": "No such order."}),
        span(1, {}, parent=0, status={"code": 2, "message": "ToolError: ValueError: 8"}),
        tool(2, "look", {}, "", parent=1, status={"code": 2, "message": "ValueError: 8"}),
    ]
    assert lines(export(*spans)) == [
        "user: Go.",
        "call: look",
        "result!: ValueError: 8",
        "agent: No such order.",
    ]


def test_each_trace_is_a_run_however_its_spans_are_spread_over_lines():
    one = chat(1, [says("user", "a")], [says("assistant", "b")], trace="x")
    other = chat(1, [says("user", "c")], [says("assistant", "d")], trace="y")
    health = span(1, {"http.route": "/health"}, trace="z")
    runs, problems = read(export(one, health), export(other), export(one, tool(2, "t", {}, "e", trace="x")))
    texts = {run.fields["id"]: [step.text for step in run.steps] for run in runs}
    assert (texts, problems) == ({"x": ["a", "b", "t", "e"], "y": ["c", "d"]}, [])


@pytest.mark.parametrize("as_logs", [False, True])
def test_the_older_events_are_read_from_a_span_or_from_log_records(as_logs):
    call = {"id": "c", "type": "function", "function": {"name": "ls", "arguments": "{}"}}
    bodies = [
        ("gen_ai.system.message", {"content": "Rules."}),
        ("gen_ai.user.message", {"content": "List."}),
        ("gen_ai.assistant.message", {"tool_calls": [call]}),
        ("gen_ai.tool.message", {"id": "c", "content": "a.txt"}),
        ("gen_ai.choice", {"index": 0, "message": {"content": "One file."}}),
    ]
    if as_logs:
        logs = [
            {
                "traceId": "t",
                "spanId": "s1",
                "eventName": name,
                "body": {"kvlistValue": {"values": pairs(body)}},
            }
            for name, body in bodies
        ]
        records = [{"resourceLogs": [{"scopeLogs": [{"logRecords": logs}]}]}, export(span(1, {}))]
    else:
        records = [export(span(1, {}, events=[{"name": n, "attributes": pairs(body)} for n, body in bodies]))]
    assert lines(*records) == [
        "system: Rules.",
        "user: List.",
        "call: ls",
        "result: a.txt",
        "agent: One file.",
    ]


def test_indexed_messages_are_in_the_order_of_their_numbers():
    attributes = dict(sorted((f"gen_ai.prompt.{number}.content", f"m{number}") for number in range(12)))
    assert lines(export(span(1, attributes))) == [f"user: m{number}" for number in range(12)]


def test_repeats_survive_a_history_that_is_cut_short():
    yes, sure, again = says("user", "yes"), says("assistant", "Sure?"), says("assistant", "Really?")
    spans = [
        chat(1, [yes], [sure]),
        chat(2, [sure, yes], [again]),
        chat(3, [again, yes], [asks("a", "pay")]),
        chat(4, [asks("a", "pay"), answers("a", "ok")], [asks("b", "pay")]),
        chat(5, [asks("b", "pay"), answers("b", "ok")], [asks("c", "pay")]),
        chat(6, [answers("c", "ok")], [says("assistant", "Paid.")]),
    ]
    texts = [line.partition(": ")[2] for line in lines(export(*spans))]
    assert " ".join(texts) == "yes Sure? yes Really? yes pay ok pay ok pay ok Paid."


def test_parallel_results_go_to_their_own_calls():
    task, calls = says("user", "Go."), [asks("a", "move", a=1, b=2), asks("b", "move", a=2, b=1)]
    spans = [
        chat(1, [task], calls),
        tool(2, "move", {"a": 2, "b": 1}, "second"),
        tool(3, "move", {"a": 1, "b": 2}, "first"),
        chat(4, [task, *calls, answers("a", "first"), answers("b", "second")], [says("assistant", "Done.")]),
    ]
    (run,), _ = read(export(*spans))
    results = [(run.steps[step.call].text, step.text) for step in run.steps if step.kind == "result"]
    assert results == [("move a=2 b=1", "second"), ("move a=1 b=2", "first")]


def test_a_result_that_the_model_was_told_otherwise_shows_both():
    task, call = says("user", "Go."), asks("a", "pay")
    spans = [
        chat(1, [task], [call]),
        tool(2, "pay", {}, "declined"),
        chat(3, [task, call, answers("a", "paid")], []),
    ]
    assert lines(export(*spans))[2:] == ["result: declined\n[... the model was told: ...]\npaid"]


def test_an_error_is_shown_once_and_a_retry_does_not_repeat_the_task():
    task, failed = [says("user", "Go.")], {"code": "STATUS_CODE_ERROR", "message": "disk full"}
    spans = [
        span(0, {}, status=failed),
        chat(1, task, [], parent=0, status={"code": 2, "message": "rate limit"}),
        chat(2, task, [asks("a", "save")], parent=0),
        tool(3, "save", {}, "", parent=0, status=failed),
    ]
    assert lines(export(*spans)) == [
        "user: Go.",
        "error: span1: rate limit",
        "call: save",
        "result!: disk full",
    ]


def test_an_evaluators_spans_stay_hidden():
    spans = [
        chat(1, [says("user", "a")], [says("assistant", "b")]),
        span(2, {"openinference.span.kind": "EVALUATOR", "output.value": "wrong"}),
        chat(3, [says("user", "The key is c")], [says("assistant", "wrong")], parent=2),
    ]
    assert lines(export(*spans)) == ["user: a", "agent: b"]


def observation(number, kind, **more):
    start = f"2025-01-01T00:00:0{number}Z"
    return {
        "id": f"o{number}",
        "traceId": "t",
        "type": kind,
        "startTime": start,
        "name": f"n{number}",
        **more,
    }


def test_a_trace_from_the_langfuse_api_shows_plain_spans_and_errors_and_no_scores():
    trace = {
        "id": "t",
        "timestamp": "2025-01-01T00:00:00Z",
        "input": "Close my account.",
        "output": "It is closed.",
        "scores": [{"id": "s", "name": "correct", "value": 0}],
        "observations": [
            observation(3, "TOOL", input={"to": "a"}, level="ERROR", statusMessage="no mail server"),
            observation(2, "SPAN", input={"user": "my"}, output="close"),
            observation(
                1, "GENERATION", input=[{"role": "user", "content": "Close my account."}], output="On it."
            ),
        ],
    }
    assert lines({"data": [trace]}) == [
        "user: Close my account.",
        "agent: On it.",
        "call: n2 user=my",
        "result: close",
        "call: n3 to=a",
        "result!: no mail server",
        "agent: It is closed.",
    ]


def test_langfuse_scores_are_no_runs():
    score = {"id": "s", "traceId": "t", "name": "n", "dataType": "NUMERIC", "timestamp": "2025", "value": 1}
    assert read({"data": [score]}) == ([], [])


def test_nested_langsmith_runs_without_trace_ids_are_one_run():
    child = {"id": "b", "name": "search", "run_type": "tool", "inputs": {"q": "x"}, "error": "Timeout"}
    root = {
        "id": "a",
        "run_type": "chain",
        "inputs": {"input": "Find x."},
        "outputs": {"output": "None found."},
    }
    assert lines(root | {"child_runs": [child], "reference_outputs": {"answer": "y"}}) == [
        "user: Find x.",
        "call: search q=x",
        "result!: Timeout",
        "agent: None found.",
    ]


@pytest.mark.parametrize(
    ("spans", "problem"),
    [
        ([span(1, {"gen_ai.operation.name": "chat"})], "turn on the capture of content"),
        ([tool(1, "t", {}, "", parent=2), tool(2, "t", {}, "", parent=1)], "its own ancestor"),
        ([span(1, {}, startTimeUnixNano="noon")], "line 1: the start time"),
        ([span(1, {}, events=[3])], "line 1: a span is malformed"),
    ],
)
def test_a_trace_that_cannot_be_judged_is_refused(spans, problem):
    runs, (message,) = read(export(*spans))
    assert runs == []
    assert problem in message
