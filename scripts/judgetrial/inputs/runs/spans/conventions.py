"""What the attributes and events of an OpenTelemetry span say, by the GenAI and OpenInference conventions."""

from typing import Any, NamedTuple

from judgetrial.inputs.runs.messages.content import as_object
from judgetrial.inputs.runs.model import as_text
from judgetrial.inputs.runs.spans.model import Span, SpanKind, decoded, first

Attributes = dict[str, Any]

_KIND_KEYS = (
    "openinference.span.kind",
    "gen_ai.operation.name",
    "langfuse.observation.type",
    "traceloop.span.kind",
    "llm.request.type",
)
_KINDS: dict[str, SpanKind] = {
    "llm": "model",
    "chat": "model",
    "chat_model": "model",
    "completion": "model",
    "text_completion": "model",
    "generate_content": "model",
    "generation": "model",
    "tool": "tool",
    "execute_tool": "tool",
    "retriever": "tool",
    "retrieval": "tool",
    "agent": "agent",
    "invoke_agent": "agent",
    "evaluator": "evaluator",
}
_INPUT_KEYS = ("input.value", "langfuse.observation.input", "traceloop.entity.input")
_OUTPUT_KEYS = ("output.value", "langfuse.observation.output", "traceloop.entity.output", "final_result")
_ARGUMENT_KEYS = ("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "tool_arguments")
_RESULT_KEYS = ("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "tool_response")
_PROMPT_KEYS = ("gen_ai.input.messages", "gen_ai.prompt", "gcp.vertex.agent.llm_request")
_REPLY_KEYS = ("gen_ai.output.messages", "gen_ai.completion", "gcp.vertex.agent.llm_response")


class Event(NamedTuple):
    """A span event or a log record, with its attributes and its body as one mapping."""

    name: str
    values: Attributes


def span_kind(name: object) -> SpanKind:
    """Translate any tracer's name for a kind of span."""
    return _KINDS.get(as_text(name).lower(), "other")


def is_langchain_agent(name: str, metadata: object) -> bool:
    """Whether a chain is a LangChain agent. The agent's name is in the metadata of every span inside it."""
    return name == as_object(metadata).get("lc_agent_name")


def describe(span: Span, attributes: Attributes, events: list[Event]) -> None:
    """Fill in a span's kind, name, content and error from its attributes and events."""
    if isinstance(listed := decoded(attributes.get("events")), list):
        events = events + [Event(as_text(e.get("event.name")), e) for e in listed if isinstance(e, dict)]
    for event in events:
        if event.name.startswith(("gen_ai.client.inference", "gen_ai.content.")):
            attributes = event.values | attributes
        elif event.name == "exception" and span.error == "":
            span.error = as_text(first(event.values, "exception.message", "exception.type"))
    if span.error is None and "error.type" in attributes:
        span.error = as_text(attributes["error.type"])
    span.fields = {"session_id": first(attributes, "gen_ai.conversation.id", "session.id")}

    sent, received = _event_messages(events)
    prompt = _indexed(attributes, "llm.input_messages") or _indexed(attributes, "gen_ai.prompt") or sent
    reply = _indexed(attributes, "llm.output_messages") or _indexed(attributes, "gen_ai.completion")
    prompt = prompt or decoded(first(attributes, *_PROMPT_KEYS))
    reply = reply or received or decoded(first(attributes, *_REPLY_KEYS))
    stated = first(attributes, *_KIND_KEYS)
    span.kind = span_kind(stated)
    if span.kind == "other" and is_langchain_agent(span.name, decoded(attributes.get("metadata"))):
        span.kind = "agent"
    elif not stated and first(attributes, "gen_ai.tool.name"):
        span.kind = "tool"
    elif not stated and (prompt or reply):
        span.kind = "model"

    if span.kind == "tool":
        name = first(attributes, "gen_ai.tool.name", "tool.name", "traceloop.entity.name")
        span.name = as_text(name) or span.name.removeprefix("execute_tool ")
        span.input = decoded(first(attributes, *_ARGUMENT_KEYS, *_INPUT_KEYS))
        span.output = decoded(first(attributes, *_RESULT_KEYS, *_OUTPUT_KEYS))
        if span.output is None:
            span.output = _nested(attributes, "retrieval.documents") or None
        return
    if span.kind == "agent":
        name = first(attributes, "gen_ai.agent.name", "agent.name", "traceloop.entity.name")
        span.name = as_text(name) or span.name.removeprefix("invoke_agent ").removesuffix(".run")
    span.input = prompt or decoded(first(attributes, *_INPUT_KEYS))
    span.output = reply or decoded(first(attributes, *_OUTPUT_KEYS))
    span.system = decoded(attributes.get("gen_ai.system_instructions"))


def _event_messages(events: list[Event]) -> tuple[list[Attributes], list[Attributes]]:
    """Give the messages sent and those received, where each is an event such as `gen_ai.user.message`."""
    sent, received = [], []
    for name, values in events:
        body = decoded(values.get("gen_ai.event.content", values))
        body = body if isinstance(body, dict) else {"content": body}
        if name == "gen_ai.choice":
            message = decoded(body.get("message", body))
            received.append(
                _event_message("assistant", message if isinstance(message, dict) else {"content": message})
            )
        elif name.startswith("gen_ai.") and name.endswith(".message"):
            sent.append(_event_message(name.split(".")[1], body))
    return sent, received


def _event_message(role: str, body: Attributes) -> Attributes:
    """Make a chat message of an event's body. An attribute holds a list of parts as JSON text."""
    content = body.get("content")
    if isinstance(parts := decoded(content), list) and all(isinstance(part, dict) for part in parts):
        content = parts
    if isinstance(content, dict) and "parts" in content:
        return {"role": role, **content}
    calls = decoded(body.get("tool_calls"))
    return {"role": role, "content": content, "tool_calls": calls, "tool_call_id": body.get("id")}


def _indexed(attributes: Attributes, prefix: str) -> list[Attributes]:
    """Rebuild the chat messages that are spread over attributes such as `gen_ai.prompt.0.role`."""
    messages = []
    for entry in _nested(attributes, prefix):
        message = entry.get("message", entry)
        content = message.get("content")
        parts = [part.get("message_content", part) for part in _in_order(message.get("contents", {}))]
        if parts and content and all(part.get("text") != content for part in parts):
            parts.insert(0, {"type": "text", "text": content})
        calls = [call.get("tool_call", call) for call in _in_order(message.get("tool_calls", {}))]
        if name := message.get("function_call_name"):
            calls.append({"name": name, "arguments": message.get("function_call_arguments_json")})
        default_role = "assistant" if prefix.endswith(("output_messages", "completion")) else "user"
        messages.append(
            {
                "role": message.get("role") or default_role,
                "content": parts or content,
                "tool_calls": calls,
                "tool_call_id": message.get("tool_call_id"),
            }
        )
    return messages


def _nested(attributes: Attributes, prefix: str) -> list[Any]:
    """Rebuild the list whose items' fields are the attributes `prefix.0.a.b`, `prefix.1.a.b` and so on."""
    tree: Attributes = {}
    for key, value in attributes.items():
        if key.startswith(f"{prefix}."):
            *path, last = key.removeprefix(f"{prefix}.").split(".")
            branch = tree
            for name in path:
                branch = branch.setdefault(name, {})
            branch[last] = value
    return _in_order(tree)


def _in_order(items: Attributes) -> list[Any]:
    """List the values of a mapping whose keys are indexes."""
    return [items[index] for index in sorted(filter(str.isdecimal, items), key=int)]
