"""The messages and events of AutoGen's AgentChat, each of which names its `source`."""

from judgetrial.inputs.runs.messages.content import Json, as_list, as_object, omitted
from judgetrial.inputs.runs.model import as_text

BLOCK_TYPES = {"ToolCallRequestEvent": "tool_use", "ToolCallExecutionEvent": "tool_result"}


def as_message(saved: Json) -> Json | None:
    """Rewrite an AgentChat message or event as a chat message with a name. Returns None if it is not one."""
    kind, source, content = as_text(saved.get("type")), saved.get("source"), saved.get("content")
    if not (isinstance(source, str) and kind.endswith(("Message", "Event"))):
        return None
    if kind in BLOCK_TYPES:
        content = [as_object(part) | {"type": BLOCK_TYPES[kind]} for part in as_list(content)]
    elif kind == "ThoughtEvent":
        content = [{"type": "thinking", "thinking": content}]
    elif kind == "MultiModalMessage":
        content = [part if isinstance(part, str) else omitted("image") for part in as_list(content)]
    elif content is None:
        content = as_text(saved)
    return {"role": "user" if source == "user" else "assistant", "name": source, "content": content}
