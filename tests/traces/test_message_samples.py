"""Real runs of each message format, and runs that the makers' libraries wrote, from init to requests."""

import json
from pathlib import Path

import pytest

from judgetrial.inputs.runs.messages import read_run
from support import shared
from support.runs import nowhere, once, shown_steps

MADE = Path(__file__).parent / "made" / "messages"


@pytest.fixture
def sample(tmp_path):
    """A sample's JSON, and the steps that a judge is sent."""

    def read(name):
        folder = shared(f"data/formats/{name}")
        [file] = folder.iterdir()
        return json.loads(file.read_bytes()), shown_steps(folder, tmp_path)

    return read


def kinds(steps):
    return " ".join(step.kind + ("!" if step.failed else "") for step in steps)


def test_anthropic_shows_its_top_level_system_prompt(sample):
    run, steps = sample("anthropic")
    once(steps, "system", run["system"])
    for name in ("Alice", "Bob", "Charlie", "Daisy"):
        once(steps, "call", f"retrieve_entity_info name={name}")
    for result in run["messages"][2]["content"]:
        once(steps, "result", result["content"])
    assert kinds(steps) == "system user agent call call call call result result result result"


def test_responses_function_calls(sample):
    run, steps = sample("responses")
    for place in ("Londos", "London"):
        once(steps, "call", f"get_location loc_name={place}")
    for result in run["input"][4:]:
        once(steps, "result", result["output"])
    assert kinds(steps) == "user call call result result"


def test_responses_shows_the_interpreters_code_and_output(sample):
    run, steps = sample("responses-code")
    once(steps, "call", "code_interpreter", run[2]["code"])
    assert once(steps, "result").text == "-428330955.97745"
    assert kinds(steps) == "user reasoning call result reasoning agent"


def test_responses_shows_what_an_mcp_server_offered_and_returned(sample):
    run, steps = sample("responses-mcp")
    once(steps, "call", "mcp_list_tools server_label=deepwiki")
    once(steps, "result", run[1]["tools"][0]["description"])
    once(steps, "call", "ask_question", *json.loads(run[3]["arguments"]).values())
    once(steps, "result", run[3]["output"])
    assert kinds(steps) == "user call result call result agent"


def test_gemini(sample):
    run, steps = sample("gemini")
    once(steps, "system", "You are a helpful chatbot.")
    once(steps, "call", "get_capital country=France")
    once(steps, "call", "get_capital country=La France")
    once(steps, "result", "The country is not supported.")
    once(steps, "result", "Paris")
    nowhere(steps, run["contents"][1]["parts"][0]["thoughtSignature"])
    assert kinds(steps) == "system user call result! call result"


def test_a_bedrock_result_is_not_the_users_message(sample):
    _, steps = sample("bedrock")
    once(steps, "system", "You are a helpful chatbot.")
    assert once(steps, "user").text == "What is the capital of France?"
    once(steps, "call", "get_capital country=France")
    once(steps, "result", "The country is not supported.")
    assert kinds(steps) == "system user agent call result!"


def test_langchain(sample):
    _, steps = sample("generated-langchain")
    assert kinds(steps) == "user call result! agent"
    assert [s.text for s in steps] == ["Refund order 7", "refund order=7", "Error: not found", "Refunded."]


def test_pydantic_ai(sample):
    _, steps = sample("generated-pydantic-ai")
    once(steps, "system", "Be brief")
    once(steps, "call", "refund order=a")
    once(steps, "result", "Error: order not found")
    assert kinds(steps) == "system user call result! agent"


def test_a_group_chat_keeps_its_names_and_hides_its_labels(sample):
    run, steps = sample("whowhen-auto")
    assert once(steps, "user").text == run["question"]
    for name, prompt in run["system_prompt"].items():
        assert once(steps, "system", prompt).speaker == name
    said = [step for step in steps if step.kind in ("agent", "result")]
    assert kinds(said) == "agent result agent result agent agent"
    for step, message in zip(said, run["history"], strict=True):
        assert (step.speaker, step.text.split()) == (message["name"], message["content"].split())
    nowhere(steps, run["mistake_reason"])


@pytest.mark.parametrize("name", ["whowhen-hand", "magentic"])
def test_magentic_one_has_one_user_and_named_agents(sample, name):
    run, steps = sample(name)
    history = run if name == "magentic" else run["history"]
    assert once(steps, "user").text == history[0]["content"].strip()
    assert {(step.kind, step.speaker) for step in steps} >= {
        ("reasoning", "Orchestrator"),
        ("agent", "Orchestrator (-> WebSurfer)"),
        ("agent", "WebSurfer"),
    }
    if name != "magentic":
        nowhere(steps, run["mistake_reason"])
        nowhere(steps, run["ground_truth"])
    assert [step.text for step in read_run(run).steps] == [message["content"] for message in history]
    sent = "".join(word for step in steps for word in step.text.split())
    lines = [line for message in history for line in message["content"].splitlines()]
    # A web page's token is masked, and nothing else is missing.
    assert all("TrialToken" in line for line in lines if "".join(line.split()) not in sent)


@pytest.mark.parametrize("file", sorted(MADE.glob("*.json")), ids=lambda file: file.stem)
def test_a_run_written_by_its_makers_library(packets, file):
    [packet] = packets({file.name: file.read_bytes()})
    clerk, manager = (" from clerk", " from manager") if file.stem == "autogen" else ("", "")
    system, user, thought, call, result, answer = packet.text.split("\n")
    assert system == "[1] system: Never refund twice."
    assert user.startswith("[2] user") and user.endswith(": Refund order 7.")
    assert thought == f"[3] reasoning{clerk}: Try the tool."
    assert call == f"[4] call{clerk}: refund order=7"
    assert result.startswith("[5] result (failed): ") and "No such order." in result
    assert answer == f"[6] agent{manager}: I could not refund it."
