"""The tools built into OpenAI's Responses. An item's type names the tool, and it may hold the outcome too."""

from judgetrial.inputs.runs.messages.builder import StepBuilder
from judgetrial.inputs.runs.messages.content import Json, as_list, as_object, omitted, readable
from judgetrial.inputs.runs.model import as_text

OUTCOME = ("output", "outputs", "result", "results", "tools", "error")
BOOKKEEPING = ("type", "id", "call_id", "status", "container_id", "index", "fingerprint")


def add_call(builder: StepBuilder, call_id: object, item: Json) -> None:
    """Add the call of a built-in tool. Its arguments are all that the item holds besides its outcome."""
    arguments = {
        key: value
        for key, value in item.items()
        if key not in (*OUTCOME, *BOOKKEEPING) and value not in (None, [])
    }
    if isinstance(arguments.get("action"), dict):
        arguments = arguments.pop("action") | arguments
    step = builder.add_call(call_id, item["type"].removesuffix("_call"), readable(arguments))
    if item["type"] == "shell_call":
        step.command = "\n".join(map(as_text, as_list(arguments.get("commands"))))


def add_outcome(builder: StepBuilder, call_id: object, item: Json) -> None:
    """Add the result that a call's own item holds, if it holds one or says that the call failed."""
    outcomes = [item[key] for key in OUTCOME if item.get(key) is not None]
    failed = bool(item.get("error")) or item.get("status") == "failed"
    if not outcomes and not failed:
        return
    parts = [_shown(part) for outcome in outcomes for part in as_list(outcome)]
    if item["type"] == "image_generation_call" and not failed:
        parts = [omitted("image")]
    builder.add_result(call_id, parts, failed=failed)


def _shown(part: object) -> object:
    """Give the code interpreter's logs as text, and any other output as it is."""
    output = as_object(part)
    return output["logs"] if output.get("type") == "logs" and "logs" in output else readable(part)
