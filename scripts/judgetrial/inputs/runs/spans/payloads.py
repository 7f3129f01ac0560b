"""Find the messages in what a span recorded as its input or output."""

import ast
from dataclasses import replace
from typing import Any, Literal

from judgetrial.inputs.runs.messages import blocks, langchain, read_messages
from judgetrial.inputs.runs.messages.chat import ROLES
from judgetrial.inputs.runs.messages.content import as_list, as_object
from judgetrial.inputs.runs.model import Corrupt, Step, as_text
from judgetrial.inputs.runs.spans.model import Span, decoded, first

Role = Literal["system", "user", "assistant"]

# Where requests, replies and frameworks keep their messages.
_HOLDERS = ("messages", "contents", "choices", "generations", "candidates", "message", "input", "output")
_SYSTEM_KEYS = ("system", "instructions", "system_instruction", "systemInstruction")
_SETTINGS = {*_SYSTEM_KEYS, "model", "stream", "tools", "temperature"}
_SMOLAGENTS_CALLS = "Calling tools:\n"


def prompt_steps(span: Span) -> list[Step]:
    """Give the steps of all that a model call was sent, with the system prompt first."""
    steps = payload_steps(span.input, "user")
    if any(step.kind == "system" for step in steps):
        return steps
    request, response = as_object(span.input), as_object(span.output)
    system = span.system or first(as_object(request.get("config")) | request, *_SYSTEM_KEYS)
    if response.get("object") == "response":
        system = system or response.get("instructions")
    if isinstance(system, dict):
        system = system.get("parts", system)
    system = "\n".join(as_text(first(as_object(part), "text", "content") or part) for part in as_list(system))
    if not system:
        return steps
    moved = [step if step.call is None else replace(step, call=step.call + 1) for step in steps]
    return [Step("system", system, span.at), *moved]


def payload_steps(value: Any, role: Role) -> list[Step]:
    """Give the steps of an input or output. One that holds no messages is shown as it is, under `role`."""
    if steps := message_steps(value, role):
        return steps
    if value in (None, "", [], {}):
        return []
    if isinstance(value, dict) and len(value.keys() - _SETTINGS) == 1:
        value = first(value, "prompt", "prompts", "input", "output") or value
    if isinstance(value, list) and all(isinstance(text, str) for text in value):
        value = "\n".join(value)
    return [Step("agent" if role == "assistant" else role, as_text(value), 0)]


def message_steps(value: Any, role: Role) -> list[Step]:
    """Give the steps of the messages in a value. Empty if it holds none that can be read."""
    messages = _messages(value, role)
    try:
        return read_messages(_with_smolagents_calls(messages)) if messages else []
    except Corrupt:
        return []


def _messages(value: Any, role: Role) -> list[dict[str, Any]]:
    """Find the messages inside any wrappers. Items beside them in a list become messages of `role`."""
    if isinstance(value, list):
        groups = [_messages(item, role) for item in value]
        if not any(groups):
            return []
        return [
            message
            for item, group in zip(value, groups, strict=True)
            for message in group or [{"role": role, "content": item}]
        ]
    if not isinstance(value, dict):
        return []
    value = langchain.as_message(value) or value
    if "role" in value:
        return _from_parts(value)
    if value.get("type") == "tool-call":
        return _from_parts({"role": "assistant", "parts": [value]})
    if blocks.is_step(value):
        return [value]
    if "toolCalls" in value:
        calls = [as_object(call) | {"type": "tool-call"} for call in as_list(value["toolCalls"])]
        return _from_parts(
            {"role": "assistant", "parts": [{"type": "text", "text": value.get("text")}, *calls]}
        )
    if "tool_calls" in value:
        return [{"role": "assistant", **value}]
    if isinstance(content := value.get("content"), dict) and "parts" in content:
        return [{"role": role, **content}]
    if isinstance(value.get("messages"), list):
        value = value | {"messages": [_from_pair(message) for message in value["messages"]]}
    return next(filter(None, (_messages(value.get(key), role) for key in _HOLDERS)), [])


def _from_pair(message: Any) -> Any:
    """Rewrite LangChain's short form of a message, such as ["user", "Hello"]. Anything else stays as it is."""
    match message:
        case [str(role), content] if role in ROLES:
            return {"role": role, "content": content}
    return message


def _from_parts(message: dict[str, Any]) -> list[dict[str, Any]]:
    """Rewrite the typed parts of OpenTelemetry and of the AI SDK as chat messages. Others stay as they are."""
    parts = message.get("parts", message.get("content"))
    if not isinstance(parts, list) or not all(isinstance(part, dict) and "type" in part for part in parts):
        return [message]
    if "parts" not in message and not any("toolCallId" in part for part in parts):
        return [message]
    messages: list[dict[str, Any]] = []
    for part in parts:
        kind, call_id = as_text(part["type"]), first(part, "id", "toolCallId")
        if kind.endswith(("tool_call", "tool-call")):
            arguments = first(part, "arguments", "input", "args", "server_tool_call")
            call = {"name": first(part, "name", "toolName"), "arguments": arguments}
            messages.append({"role": "assistant", "tool_calls": [{"id": call_id, "function": call}]})
        elif kind.endswith(("tool_call_response", "tool-result")):
            result = first(part, "response", "result", "output", "server_tool_call_response")
            messages.append({"role": "tool", "tool_call_id": call_id, "content": result})
        elif kind in ("reasoning", "thinking"):
            thought = first(part, "content", "text")
            messages.append({"role": "assistant", "content": None, "reasoning_content": thought})
        elif kind == "text":
            messages.append({"role": message["role"], "content": first(part, "content", "text")})
        elif kind in ("blob", "binary"):
            messages.append({"role": message["role"], "content": [{"type": "file"}]})
        else:
            messages.append({"role": message["role"], "content": [part]})
    return messages


def _with_smolagents_calls(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Restore the calls and results that smolagents writes into its history as plain text."""
    restored: list[dict[str, Any]] = []
    calls: list[dict[str, Any]] = []
    for message in messages:
        role, text = message.get("role"), _only_text(message)
        if role == "tool-response" or (
            calls and role == "user" and text.startswith(("Observation:", "Call id:"))
        ):
            call_id = calls[0].get("id") if calls else None
            result = {"role": "tool", "tool_call_id": call_id, "content": text or message.get("content")}
            restored.append(result | {"is_error": "\nError:\n" in text and text.startswith("Call id:")})
            calls = []
            continue
        said, marker, listed = text.rpartition(_SMOLAGENTS_CALLS)
        calls = _literal_calls(listed) if marker and role in ("assistant", "tool-call") else []
        if calls:
            said = "" if said.startswith("Called Tool: ") else said
            restored.append({"role": "assistant", "content": said, "tool_calls": calls})
        else:
            restored.append(message | {"role": "assistant"} if role == "tool-call" else message)
    return restored


def _only_text(message: dict[str, Any]) -> str:
    """Give a message's text if that is all its content, and otherwise nothing."""
    content = message.get("content")
    if isinstance(content, list) and len(content) == 1 and isinstance(content[0], dict):
        content = content[0].get("text")
    return content if isinstance(content, str) else ""


def _literal_calls(text: str) -> list[dict[str, Any]]:
    """Read tool calls that are written as a Python list. Empty if the text is anything else."""
    try:
        calls = decoded(as_text(ast.literal_eval(text)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return []
    if isinstance(calls, list) and all(isinstance(call, dict) and "function" in call for call in calls):
        return calls
    return []
