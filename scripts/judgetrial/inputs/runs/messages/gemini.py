"""Gemini's contents: a role and its parts, with keys as the REST API or as the Python SDK spells them."""

from pydantic.alias_generators import to_snake

from judgetrial.inputs.runs.messages.content import Json, as_list, as_object, omitted
from judgetrial.inputs.runs.model import as_text


def as_message(content: Json) -> Json:
    """Rewrite a Gemini content as a chat message with typed blocks. Without a role it is the user's."""
    parts = [_as_block(part) for part in as_list(content.get("parts"))]
    return content | {"role": content.get("role") or "user", "content": parts}


def _as_block(raw: object) -> object:
    """Rewrite one part as a typed block. A part of an unknown kind is returned as it is."""
    if not isinstance(raw, dict) or "type" in raw:
        return raw
    # The SDK saves every field of a part, and all but one or two are null.
    part = {to_snake(key): value for key, value in raw.items() if value is not None}
    part.pop("thought_signature", None)
    if call := as_object(part.get("function_call")):
        return {"type": "tool_use", "id": _call_id(call), "name": call.get("name"), "input": call.get("args")}
    if reply := as_object(part.get("function_response")):
        response = reply.get("response")
        content = [as_text(response), *map(_as_block, as_list(reply.get("parts")))]
        return _result(_call_id(reply), content, failed=bool(as_object(response).get("error")))
    if code := as_object(part.get("executable_code")):
        arguments = {key: value for key, value in code.items() if value is not None and key != "id"}
        return {"type": "tool_use", "id": "code_execution", "name": "code_execution", "input": arguments}
    if ran := as_object(part.get("code_execution_result")):
        failed = ran.get("outcome") in ("OUTCOME_FAILED", "OUTCOME_DEADLINE_EXCEEDED")
        return _result("code_execution", ran.get("output"), failed=failed)
    if media := as_object(part.get("inline_data") or part.get("file_data")):
        return omitted(as_text(media.get("mimeType") or media.get("mime_type")) or "file")
    if "text" in part and part.get("thought"):
        return {"type": "thinking", "thinking": part["text"]}
    return part.get("text", part or "")


def _call_id(function: Json) -> object:
    """Give what links a call and its response. Ids are optional, and then the function's name does."""
    return function.get("id") or function.get("name")


def _result(call_id: object, content: object, *, failed: bool) -> Json:
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": failed}
