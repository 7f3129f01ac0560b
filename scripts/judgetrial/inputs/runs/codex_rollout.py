"""The rollouts in which the Codex CLI saves its sessions."""

import re

from judgetrial.inputs.runs.messages.content import Json, as_list, as_object, content_text, decoded
from judgetrial.inputs.runs.model import Corrupt, Run, as_text
from judgetrial.inputs.runs.run_file import RunFile, RunFormat
from judgetrial.inputs.runs.session_log import COMPACTED, SessionLog, inner

# The program writes these under the user's role.
INJECTED = re.compile(
    r"\s*(?:# AGENTS\.md instructions|<(?:environment_context|user_instructions|turn_aborted|skill"
    r"|subagent_notification|recommended_plugins)>)"
)
# Events that repeat a response item for the screen, or count tokens.
ECHO = re.compile(
    r"user_message|agent_message|agent_reasoning\w*|token_count|context_compacted|item_\w+"
    r"|thread_settings_applied|thread_name_updated|\w+_(?:begin|end|delta)"
)
BOOKKEEPING = ("session_meta", "turn_context", "world_state", "token_usage_record", "ghost_snapshot")
TURN_STARTS = ("task_started", "turn_started")
TURN_ENDS = ("task_complete", "turn_complete", "turn_aborted")


def matches(file: RunFile) -> bool:
    """Whether any record of a file is a line of a rollout."""
    return any(
        isinstance(value, dict)
        and (
            (value.get("type") in ("session_meta", "response_item") and "payload" in value)
            or value.get("record_type") == "state"
        )
        for value in file.values
    )


def read(file: RunFile) -> list[Run]:
    """Read a rollout as one run, with a last error if it stops inside a turn."""
    log = SessionLog()
    session = _session(file)
    log.add_text("system", inner(session, "base_instructions").get("text"))
    # Early versions keep the user's standing instructions here, and most repeat them in a message.
    if "<user_instructions>" not in file.text:
        log.add_text("system", session.get("instructions"))
    is_in_turn = False
    for line, entry in file.records:
        if not isinstance(entry, dict):
            raise Corrupt(f"line {line} is not an entry of a Codex rollout, though other lines are")
        log.at = line
        kind, payload = entry.get("type"), inner(entry, "payload")
        if kind == "response_item":
            _add_item(log, payload)
        elif kind == "event_msg":
            _add_event(log, payload)
            if payload.get("type") in (*TURN_STARTS, *TURN_ENDS):
                is_in_turn = payload["type"] in TURN_STARTS
        elif kind == "compacted":
            # Its replacement history only repeats earlier lines.
            log.add_text("system", f"{COMPACTED}\n{as_text(payload.get('message'))}".strip())
        elif kind not in BOOKKEEPING and entry is not session and "record_type" not in entry:
            # The first versions wrote their items bare.
            _add_item(log, entry)
    if is_in_turn:
        log.add_text("error", "The rollout stops before its turn ends.")
    return [Run(log.finish(), {"thread_id": as_text(session.get("id"))})] if log.has_begun else []


def _session(file: RunFile) -> Json:
    """Find the session's header, which opens the file."""
    first = file.values[0]
    if not isinstance(first, dict):
        return {}
    if "type" not in first:
        return first
    return inner(first, "payload") if first["type"] == "session_meta" else {}


def _add_item(log: SessionLog, item: Json) -> None:
    """Add one item of the model's history."""
    kind = as_text(item.get("type"))
    if item.get("role") == "user":
        content = item.get("content")
        for part in as_list(content):
            log.add_text("system" if INJECTED.match(content_text(part)) else "user", part)
    elif kind in ("function_call_output", "custom_tool_call_output"):
        _add_output(log, item)
    elif kind == "reasoning":
        log.add_text("reasoning", item.get("summary"))
        log.add_text("reasoning", item.get("content"))
    elif kind in ("compaction", "compaction_summary"):
        log.add_text("system", COMPACTED)
    elif kind not in BOOKKEEPING:
        log.add_item(item)


def _add_output(log: SessionLog, item: Json) -> None:
    """Add a tool's output, out of the JSON in which some versions wrap it with its exit code."""
    text = content_text(item.get("output"))
    wrapper = as_object(decoded(text))
    code = inner(wrapper, "metadata").get("exit_code")
    if code is not None and wrapper.keys() == {"output", "metadata"}:
        text = f"exit {code}\n{as_text(wrapper['output'])}".rstrip()
        log.add_exit(item.get("call_id"), text, code)
    else:
        log.add_result(item.get("call_id"), text)


def _add_event(log: SessionLog, event: Json) -> None:
    """Add an event, if it tells something that the model's history does not."""
    kind = as_text(event.get("type"))
    if kind in ("error", "stream_error"):
        log.add_text("error", event.get("message") or event)
    elif kind == "turn_aborted":
        log.add_text("error", f"The turn was aborted: {as_text(event.get('reason'))}")
    elif kind in TURN_ENDS:
        log.add_text("error", event.get("error"))
    elif kind not in TURN_STARTS and not ECHO.fullmatch(kind):
        log.add_unknown(event)


FORMAT = RunFormat("Codex CLI rollouts", matches, read)
