"""Typed blocks that are steps of their own: tool calls, their results, and reasoning.

Anthropic and LangChain put them in a message's content. OpenAI's Responses puts them between messages.
"""

from judgetrial.inputs.runs.messages import hosted_tools
from judgetrial.inputs.runs.messages.builder import StepBuilder
from judgetrial.inputs.runs.messages.content import Json, as_list, as_object, readable
from judgetrial.inputs.runs.model import as_text

# Each is the end of a block's type, so that a tool which a vendor adds later is read too.
CALLS = ("_call", "tool_use", "mcp_list_tools", "program")
RESULTS = ("_call_output", "tool_result", "tool_search_output", "program_output")
THOUGHTS = ("reasoning", "thinking")


def is_step(part: object) -> bool:
    """Whether a part of a conversation is a call, a result or reasoning."""
    return _type(part).endswith((*CALLS, *RESULTS, *THOUGHTS))


def is_result(part: object) -> bool:
    """Whether a part of a conversation is a tool's result."""
    return _type(part).endswith(RESULTS)


def is_failed(result: Json) -> bool:
    """Whether the message or block of a result is marked as a failure."""
    return result.get("is_error") is True or result.get("status") in ("error", "failed")


def add_block(builder: StepBuilder, block: Json) -> None:
    """Add the steps of a block for which `is_step` holds."""
    kind = _type(block)
    if kind.endswith(RESULTS):
        _add_result(builder, block)
    elif kind.endswith(THOUGHTS):
        # Reasoning that is only encrypted has nothing to show.
        for key in ("summary", "content", "thinking", "reasoning", "text"):
            builder.add_text("reasoning", block.get(key))
    else:
        call_id = block.get("call_id") or block.get("id")
        if "name" in block or kind.endswith("tool_use"):
            add_call(builder, call_id, block)
        else:
            hosted_tools.add_call(builder, call_id, block)
        hosted_tools.add_outcome(builder, call_id, block)


def add_call(builder: StepBuilder, call_id: object, call: Json) -> None:
    """Add a call that names its tool, whatever its maker calls the arguments."""
    arguments = next((call[key] for key in ("arguments", "input", "args") if key in call), None)
    builder.add_call(call_id, call.get("name"), arguments)


def _add_result(builder: StepBuilder, block: Json) -> None:
    call_id = next(filter(None, map(block.get, ("tool_use_id", "call_id", "tool_call_id", "id"))), None)
    content = next((block[key] for key in ("content", *hosted_tools.OUTCOME) if key in block), None)
    failed = is_failed(block)
    if _type(block) not in ("tool_result", "function_call_output"):
        content = readable(content)
        failed = failed or any(_went_wrong(as_object(part)) for part in as_list(content))
    builder.add_result(call_id, content, failed=failed)


def _went_wrong(output: Json) -> bool:
    """Whether the output of a vendor's own tool reports an error, a time-out or an exit code other than 0."""
    outcome = as_object(output.get("outcome"))
    if _type(output).endswith("_error") or _type(outcome) == "timeout":
        return True
    return bool(output.get("return_code") or outcome.get("exit_code"))


def _type(part: object) -> str:
    return as_text(as_object(part).get("type"))
