"""Published traces reach the requests with each step once."""

import pytest

from support import shared
from support.runs import nowhere, once, shown_steps

# Of each sample: text that one step of each kind holds, the numbers of calls and results, and a hidden text.
SAMPLES = {
    "otlp-genai": (
        [
            ("system", "Helm AI Agent System Prompt"),
            ("user", "list all helm releases"),
            ("call", "helm_list_releases"),
            ("result", "kagent-crds-0.9.0"),
            ("agent", "There are two Helm releases"),
        ],
        (1, 1),
        "admin@kagent.dev",
    ),
    "otlp-smol": (
        [
            ("system", "solve any task using code blobs"),
            ("system", "solve any task using tool calls"),
            ("call", "web_search query=AI 2025 forecasts"),
            ("result", "Observation: ## Search Results 0. [Key Generative AI"),
            ("call", "final_answer answer="),
            ("call", "python_interpreter search_results"),
            ("result", "Here is the final answer from your managed agent"),
            ("agent", "I will first query our teammate"),
        ],
        (3, 2),
        "hallucination_detection",
    ),
    "openinference": (
        [
            ("system", "solve any task using code blobs"),
            ("user", "What is the population of Tokyo?"),
            ("call", "web_search query=population of Tokyo"),
            ("result", "[Population of Tokelau]"),
            ("call", "python_interpreter"),
            ("call", "final_answer ["),
            ("result", "The population of Tokyo is approximately 14 million people as of 2023"),
            ("agent", "I need to find the current population"),
        ],
        (4, 4),
        "ChatMessage(",
    ),
    "langfuse": (
        [
            ("system", "You are a helpful agent."),
            ("user", "What's the weather in Tokyo?"),
            ("call", "get_weather city=Tokyo"),
            ("result", "The weather in Tokyo is sunny."),
            ("agent", "currently sunny"),
        ],
        (1, 1),
        "aggressive and dismissive",
    ),
    "langfuse-api": (
        [
            ("system", "You are a helpful Langfuse support agent"),
            ("user", "what's your name"),
            ("call", "get-langfuse-prompt"),
            ("agent", "the Langfuse Support Assistant"),
        ],
        (1, 1),
        "politely redirects",
    ),
    "langsmith": ([("user", "Write a bash script"), ("agent", "Certainly! Below")], (0, 0), "macOS-13"),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_reaches_the_requests_with_each_step_once(name, tmp_path):
    expected, counts, hidden = SAMPLES[name]
    steps = shown_steps(shared(f"data/formats/{name}"), tmp_path)
    for kind, text in expected:
        step = once(steps, kind, text)
        if kind == "system":
            nowhere([other for other in steps if other is not step], text)
    kinds = [step.kind for step in steps]
    assert (kinds.count("call"), kinds.count("result")) == counts
    nowhere(steps, hidden)
