"""pydantic-ai's message history: requests and responses, each a list of parts."""

from judgetrial.inputs.runs.messages.builder import StepBuilder
from judgetrial.inputs.runs.messages.content import Json, as_object, omitted, readable
from judgetrial.inputs.runs.model import Kind, as_text

TEXTS: dict[str, Kind] = {
    "system-prompt": "system",
    "user-prompt": "user",
    "text": "agent",
    "thinking": "reasoning",
    "file": "agent",
    # One that names no tool says that the agent's answer was not valid.
    "retry-prompt": "error",
    "retry-feedback": "error",
}
MEDIA = ("binary", "image-url", "audio-url", "video-url", "document-url", "uploaded-file")


def is_message(value: Json) -> bool:
    """Whether an object is one of pydantic-ai's requests or responses."""
    return value.get("kind") in ("request", "response") and isinstance(value.get("parts"), list)


def add_message(builder: StepBuilder, message: Json) -> None:
    """Add the parts of a request or a response, after its instructions if they are new."""
    if instructions := message.get("instructions"):
        builder.add_instructions(instructions)
    for part in message["parts"]:
        fields = as_object(part)
        kind = as_text(fields.get("part_kind"))
        call_id = fields.get("tool_call_id")
        if kind.endswith("tool-call"):
            builder.add_call(call_id, fields.get("tool_name"), fields.get("args"))
        elif kind.endswith("tool-return") or (kind == "retry-prompt" and fields.get("tool_name")):
            failed = kind == "retry-prompt" or fields.get("outcome") not in (None, "success")
            builder.add_result(call_id, as_text(_marked(readable(fields.get("content")))), failed=failed)
        elif kind in TEXTS:
            builder.add_text(TEXTS[kind], _marked(fields.get("content")))
        else:
            builder.add_text("user" if message["kind"] == "request" else "agent", as_text(readable(part)))


def _marked(content: object) -> object:
    """Put a mark in place of each image, sound or file of a part's content."""
    if isinstance(content, list):
        return [_marked(inner) for inner in content]
    kind = as_object(content).get("kind")
    return omitted(kind) if kind in MEDIA else content
