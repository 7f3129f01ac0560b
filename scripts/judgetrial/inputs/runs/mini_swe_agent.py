"""mini-swe-agent's trajectories, whether the model called a tool or wrote its commands in code blocks."""

import re
from collections.abc import Iterator

from judgetrial.inputs.runs.messages.content import Json, content_text
from judgetrial.inputs.runs.model import Corrupt, Run, Step, as_text, scalar_fields
from judgetrial.inputs.runs.run_file import RunFile, RunFormat
from judgetrial.inputs.runs.session_log import SessionLog, entries, inner

COMMAND = re.compile(
    r"```(?:mswea_bash_command|bash)[ \t]*\n(.*?)\n```|<mswea_bash_command>(.*?)</mswea_bash_command>", re.S
)
RETURN_CODE = re.compile(r'(?m)^<returncode>(-?\d+)</returncode>|\A\{\s*"returncode": (-?\d+)')
INTERRUPTIONS = ("Interrupted by user", "The user added a new task")


def matches(file: RunFile) -> bool:
    """Whether a file holds mini-swe-agent's trajectories, or is the bare list of messages of one."""
    return _has_observation(file.values) or any(map(_is_trajectory, file.values))


def _is_trajectory(record: object) -> bool:
    if not isinstance(record, dict):
        return False
    is_named = as_text(record.get("trajectory_format")).startswith("mini-swe-agent")
    return is_named or _has_observation(record.get("messages"))


def _has_observation(messages: object) -> bool:
    """Whether a list of messages gives a command's return code under the user's role, as this agent does."""
    return isinstance(messages, list) and any(
        isinstance(message, dict)
        and message.get("role") == "user"
        and content_text(message.get("content")).startswith("<returncode>")
        for message in messages
    )


def read(file: RunFile) -> Iterator[Run]:
    """Read one run for each trajectory."""
    if _has_observation(file.values):
        yield Run(_steps(file.values, ""))
        return
    for number, record in file.records:
        try:
            if not isinstance(record, dict):
                raise Corrupt("not a mini-swe-agent trajectory, though other records of this file are")
            status = as_text(inner(record, "info").get("exit_status"))
            yield Run(_steps(record.get("messages"), status), {"exit_status": status} | scalar_fields(record))
        except Corrupt as error:
            file.report(f"{file.unit} {number}", error)


def _steps(messages: object, status: str) -> list[Step]:
    """Turn the messages into steps. The message after a command is its result, whatever its role."""
    log = SessionLog()
    waiting: list[str] = []
    for position, message in enumerate(entries(messages, "the messages"), 1):
        log.at = position
        role, text = message.get("role"), content_text(message.get("content"))
        is_observation = role in ("user", "exit") and waiting and not text.startswith(INTERRUPTIONS)
        if role == "assistant":
            waiting = _add_reply(log, message, text)
        elif message.get("object") == "response":
            items = entries(message.get("output"), "a response's items")
            waiting = [as_text(item["call_id"]) for item in items if "call_id" in item]
            for item in items:
                log.add_item(item)
        elif is_observation or role == "tool" or message.get("type") == "function_call_output":
            call_id = waiting.pop(0) if waiting else None
            text = text or content_text(message.get("output"))
            call_id = message.get("tool_call_id") or message.get("call_id") or call_id
            if code := RETURN_CODE.search(text):
                log.add_exit(call_id, text, code[1] or code[2])
            else:
                log.add_result(call_id, text)
        elif role in ("system", "exit") or inner(message, "extra").get("interrupt_type") == "FormatError":
            log.add_text("system", text)
        elif role == "user":
            log.add_text("user", text)
        else:
            log.add_unknown(message)
    if status not in ("", "Submitted"):
        log.add_text("error", f"The run ended with the status {status}.")
    return log.finish()


def _add_reply(log: SessionLog, message: Json, text: str) -> list[str]:
    """Add the model's words and what it ran. Returns the ids of the calls."""
    if calls := entries(message.get("tool_calls"), "the tool_calls"):
        log.add_item(message)
        return [as_text(call.get("id")) for call in calls]
    log.add_text("reasoning", message.get("reasoning_content"))
    blocks = list(COMMAND.finditer(text))
    # Versions that have a fence of their own do not run plain bash blocks.
    blocks = [block for block in blocks if not block[0].startswith("```bash")] or blocks
    if len(blocks) != 1:
        # The agent runs nothing unless there is exactly one.
        log.add_text("agent", text)
        return []
    [block] = blocks
    log.add_text("agent", (text[: block.start()] + text[block.end() :]).strip())
    log.add_call(log.at, "shell", {"command": (block[1] or block[2] or "").strip()})
    return [str(log.at)]


FORMAT = RunFormat("mini-swe-agent trajectories", matches, read)
