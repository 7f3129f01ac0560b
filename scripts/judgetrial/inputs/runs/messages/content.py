"""The text of a message's content, with marks for what a judge cannot read."""

import json
from typing import Any

from judgetrial.inputs.runs.model import as_text

Json = dict[str, Any]
MEDIA = ("image", "image_url", "audio", "video", "file", "document", "computer_screenshot")


def omitted(what: str) -> str:
    """Write the mark that stands for an image, a file or other content that is not text."""
    return f"[... {what} omitted ...]"


def content_text(content: object) -> str:
    """Give a message's content as text, with a mark for each image, sound or file."""
    if isinstance(content, list):
        return "\n".join(map(content_text, content))
    if isinstance(content, dict):
        kind = as_text(content.get("type"))
        if kind.endswith("text") and "text" in content:
            return as_text(content["text"])
        if kind.removeprefix("input_") in MEDIA:
            return omitted(kind)
    return as_text(content)


def readable(value: Any) -> Any:
    """Copy what a vendor's own tool returned, with a mark in place of each encrypted or base64 value."""
    if isinstance(value, list):
        return [readable(inner) for inner in value]
    if not isinstance(value, dict):
        return value
    if value.get("type") == "base64":
        return omitted(as_text(value.get("media_type")) or "file")
    return {
        key: omitted("encrypted text") if key.startswith("encrypted_") and inner else readable(inner)
        for key, inner in value.items()
    }


def decoded(arguments: object) -> object:
    """Decode a call's JSON arguments. Malformed ones stay text, so that a judge sees the agent's mistake."""
    try:
        return json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return arguments


def as_list(value: object) -> list[Any]:
    """Give a value that may be one thing or many as a list. Null is an empty list."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def as_object(value: object) -> Json:
    """Give a value if it is a JSON object, and else an empty one."""
    return value if isinstance(value, dict) else {}
