"""Messages with a role and content, as OpenAI's Chat Completions and Anthropic's Messages have them."""

from itertools import groupby
from typing import Any

from judgetrial.common.errors import brief
from judgetrial.inputs.runs.messages import bedrock, blocks
from judgetrial.inputs.runs.messages.builder import StepBuilder
from judgetrial.inputs.runs.messages.content import Json, as_list, as_object, omitted
from judgetrial.inputs.runs.model import Corrupt, Kind, as_text

ROLES: dict[str, Kind] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "agent",
    "ai": "agent",
    "model": "agent",
    "tool": "result",
    "function": "result",
}


def role_kind(message: Json) -> Kind | None:
    """Give the kind of step that a message's role stands for, if the role is a usual one."""
    return ROLES.get(as_text(message.get("role")).strip().lower())


def add_message(builder: StepBuilder, message: Json, kind: Kind | None) -> None:
    """Add a message's reasoning, content and tool calls. `kind` is that of its text, or None if unknown."""
    if kind is None:
        known = "system, developer, user, assistant or tool"
        raise Corrupt(f"message {builder.at} has the role {brief(message['role'])}, not {known}")
    if not message.keys() & {"content", "tool_calls", "function_call", "refusal", "audio"}:
        raise Corrupt(f"message {builder.at} has neither content nor tool_calls")
    content = [bedrock.as_block(part) for part in as_list(message.get("content"))]
    if kind == "result" and (message.get("tool_call_id") or not any(map(blocks.is_result, content))):
        failed = blocks.is_failed(message)
        builder.add_result(message.get("tool_call_id"), message.get("content"), failed=failed)
        return
    calls = _tool_calls(message, builder.at)
    builder.add_text("reasoning", message.get("reasoning_content") or message.get("reasoning"))
    _add_content(builder, kind, [part for part in content if not _is_repeat(part, calls)])
    builder.add_text(kind, message.get("refusal"))
    if audio := message.get("audio"):
        builder.add_text(kind, as_object(audio).get("transcript") or omitted("audio"))
    for call in calls:
        blocks.add_call(
            builder, call.get("id"), as_object(call.get("function") or call.get("custom") or call)
        )


def _tool_calls(message: Json, at: int) -> list[Json]:
    """List the calls that a message holds beside its content."""
    calls = message.get("tool_calls") or as_list(message.get("function_call") or None)
    if not isinstance(calls, list) or not all(isinstance(call, dict) for call in calls):
        raise Corrupt(f"the tool_calls of message {at} are not a list of objects")
    return calls


def _is_repeat(part: object, calls: list[Json]) -> bool:
    """Whether a content block is one of the message's `tool_calls` again, as LangChain saves them."""
    block = as_object(part)
    call_id = block.get("call_id") or block.get("id")
    return bool(call_id) and "name" in block and any(call.get("id") == call_id for call in calls)


def _add_content(builder: StepBuilder, kind: Kind, content: list[Any]) -> None:
    """Add each call, result or thought of a message as a step, and each stretch of text between them as one."""
    for are_steps, parts in groupby(content, blocks.is_step):
        if are_steps:
            for part in parts:
                blocks.add_block(builder, part)
        else:
            builder.add_text(kind, list(parts))
