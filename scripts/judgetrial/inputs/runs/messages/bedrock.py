"""Amazon Bedrock's Converse, in which a content block is an object with one key that says what it is."""

from judgetrial.inputs.runs.messages.content import MEDIA, as_list, as_object
from judgetrial.inputs.runs.model import as_text


def as_block(part: object) -> object:
    """Rewrite a Converse block as the typed block that means the same. Anything else is returned as it is."""
    if not isinstance(part, dict) or len(part) != 1:
        return part
    [(key, value)] = part.items()
    inner = as_object(value)
    if key == "text":
        return {"type": "text", "text": value}
    if key in MEDIA and inner:
        return {"type": key}
    if key == "cachePoint":
        return {"type": "text", "text": ""}
    if key == "toolUse":
        return inner | {"type": "tool_use", "id": inner.get("toolUseId")}
    if key == "toolResult" and inner:
        content = [_result_part(piece) for piece in as_list(inner.get("content"))]
        return inner | {"type": "tool_result", "tool_use_id": inner.get("toolUseId"), "content": content}
    if key == "reasoningContent" and inner.keys() & {"reasoningText", "redactedContent"}:
        return {"type": "thinking", "thinking": as_object(inner.get("reasoningText")).get("text")}
    return part


def _result_part(part: object) -> object:
    """Rewrite one block of a tool's result, which may also be plain JSON."""
    if isinstance(part, dict) and part.keys() == {"json"}:
        return as_text(part["json"])
    return as_block(part)
