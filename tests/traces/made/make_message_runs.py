"""Write one scripted run with each maker's own library, into the folder `messages` beside this file.

It needs langchain-core, pydantic-ai-slim, google-genai and autogen-agentchat, and calls no model.
"""

import json
from pathlib import Path

SYSTEM, TASK, ANSWER = "Never refund twice.", "Refund order 7.", "I could not refund it."
THOUGHT, ERROR, ARGUMENTS = "Try the tool.", "No such order.", {"order": "7"}


def langchain_runs():
    from langchain_core import messages as lc
    from langchain_core.load import dumpd

    # Its Anthropic models give each call twice: as a block, and in tool_calls.
    content = [
        {"type": "thinking", "thinking": THOUGHT, "signature": "c2ln"},
        {"type": "tool_use", "id": "c1", "name": "refund", "input": ARGUMENTS},
    ]
    run = [
        lc.SystemMessage(SYSTEM),
        lc.HumanMessage(TASK),
        lc.AIMessage(content, tool_calls=[{"id": "c1", "name": "refund", "args": ARGUMENTS}]),
        lc.ToolMessage(ERROR, tool_call_id="c1", name="refund", status="error"),
        lc.AIMessageChunk(ANSWER),
    ]
    return {
        "langchain-model-dump": {"messages": [message.model_dump() for message in run]},
        "langchain-dumpd": dumpd(run),
        "langchain-messages-to-dict": lc.messages_to_dict(run),
    }


def pydantic_ai_runs():
    from pydantic_ai import Agent, ModelResponse, ModelRetry, TextPart, ThinkingPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    replies = iter([[ThinkingPart(THOUGHT), ToolCallPart("refund", ARGUMENTS)], [TextPart(ANSWER)]])
    agent = Agent(FunctionModel(lambda messages, info: ModelResponse(next(replies))), instructions=SYSTEM)

    @agent.tool_plain
    def refund(order: str) -> str:
        raise ModelRetry(ERROR)

    return {"pydantic-ai": json.loads(agent.run_sync(TASK).all_messages_json())}


def gemini_runs():
    from google.genai.types import Content, GenerateContentConfig, Part

    call = Part.from_function_call(name="refund", args=ARGUMENTS)
    result = Part.from_function_response(name="refund", response={"error": ERROR})
    run = [
        Content(role="user", parts=[Part(text=TASK)]),
        Content(role="model", parts=[Part(text=THOUGHT, thought=True), call]),
        Content(role="tool", parts=[result]),
        Content(role="model", parts=[Part(text=ANSWER, thought_signature=b"sig")]),
    ]
    config = GenerateContentConfig(system_instruction=SYSTEM).model_dump(mode="json", exclude_none=True)
    return {"gemini": {"contents": [content.model_dump(mode="json") for content in run], "config": config}}


def autogen_runs():
    from autogen_agentchat import messages as chat
    from autogen_core import FunctionCall
    from autogen_core.models import FunctionExecutionResult

    call = FunctionCall("c1", json.dumps(ARGUMENTS), "refund")
    result = FunctionExecutionResult(content=ERROR, name="refund", call_id="c1", is_error=True)
    run = [
        chat.TextMessage(source="user", content=TASK),
        chat.ThoughtEvent(source="clerk", content=THOUGHT),
        chat.ToolCallRequestEvent(source="clerk", content=[call]),
        chat.ToolCallExecutionEvent(source="clerk", content=[result]),
        chat.TextMessage(source="manager", content=ANSWER),
    ]
    return {"autogen": {"system": SYSTEM, "messages": [message.dump() for message in run]}}


if __name__ == "__main__":
    folder = Path(__file__).parent / "messages"
    folder.mkdir(exist_ok=True)
    for name, run in (langchain_runs() | pydantic_ai_runs() | gemini_runs() | autogen_runs()).items():
        (folder / f"{name}.json").write_text(json.dumps(run) + "\n", encoding="utf-8")
