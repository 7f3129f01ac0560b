"""LangChain's messages, as `model_dump`, `messages_to_dict` and `dumpd` save them."""

from judgetrial.inputs.runs.messages.content import Json, as_list, as_object
from judgetrial.inputs.runs.model import as_text

TYPES = ("human", "ai", "system", "tool", "function", "chat")


def as_message(saved: Json) -> Json | None:
    """Rewrite a LangChain message as a chat message. Returns None if it is not one."""
    if saved.get("type") == "constructor":
        # The id is the path of the message's class.
        path = as_list(saved.get("id"))
        name = as_text(path[-1]) if path else ""
        fields = as_object(saved.get("kwargs"))
    else:
        name = as_text(saved.get("type"))
        fields = as_object(saved.get("data")) or saved
    kind = name.removesuffix("Chunk").removesuffix("Message").lower()
    if kind not in TYPES or "content" not in fields:
        return None
    # The provider's own fields, such as reasoning and, in older versions, the tool calls.
    extra = as_object(fields.get("additional_kwargs"))
    message = extra | fields | {"role": fields.get("role") or kind}
    calls = [*as_list(fields.get("tool_calls")), *map(_named, as_list(fields.get("invalid_tool_calls")))]
    return message | {"tool_calls": calls or extra.get("tool_calls")}


def _named(invalid_call: object) -> Json:
    """Give a name to a call that LangChain could not parse, if it lacks one."""
    call = as_object(invalid_call)
    return call | {"name": call.get("name") or "invalid_tool_call"}
