"""Claude Code's session files, and the streams of `claude -p --output-format stream-json`."""

from judgetrial.inputs.runs.messages.content import Json, as_list, content_text
from judgetrial.inputs.runs.model import Corrupt, Run, as_text
from judgetrial.inputs.runs.run_file import RunFile, RunFormat
from judgetrial.inputs.runs.session_log import COMPACTED, SessionLog, inner

# Entries that serve the interface, and hold nothing that the agent saw or did.
BOOKKEEPING = (
    "summary",
    "ai-title",
    "custom-title",
    "tag",
    "agent-name",
    "agent-color",
    "last-prompt",
    "permission-mode",
    "file-history-snapshot",
    "queue-operation",
    "progress",
    "stream_event",
    "rate_limit_event",
)
# The program writes these under the user's role.
INJECTED = ("<system-reminder>", "<local-command-", "<task-notification>", "<ide_")


def matches(file: RunFile) -> bool:
    """Whether any record of a file is a turn of a Claude Code session."""
    return any(map(_is_turn, file.values))


def _is_turn(value: object) -> bool:
    return (
        isinstance(value, dict)
        and value.get("type") in ("user", "assistant")
        and "content" in inner(value, "message")
        and bool(value.keys() & {"sessionId", "session_id", "parentUuid"})
    )


def read(file: RunFile) -> list[Run]:
    """Read a file as one run, in the order written: what was compacted or rewound still happened."""
    turns = [value for value in file.values if _is_turn(value)]
    # A file that holds a subagent alone is that agent's run.
    has_main_agent = not all(map(_subagent, turns))
    log = SessionLog()
    seen: set[str] = set()
    for line, entry in file.records:
        if not isinstance(entry, dict):
            raise Corrupt(f"line {line} is not an entry of a Claude Code session, though other lines are")
        progress = inner(entry, "data")
        if progress.get("type") == "agent_progress":
            entry = inner(progress, "message") | {"isSidechain": True, "agentId": progress.get("agentId")}
        # A resumed session may write its earlier entries again.
        uuid = as_text(entry.get("uuid"))
        if uuid and uuid in seen:
            continue
        seen.add(uuid)
        log.at, log.speaker = line, _subagent(entry) if has_main_agent else ""
        _add_entry(log, entry)
    session = turns[-1].get("sessionId") or turns[-1].get("session_id")
    return [Run(log.finish(), {"session_id": as_text(session)})]


def _subagent(entry: Json) -> str:
    """Name the subagent that an entry belongs to. Empty for the main agent."""
    if not (entry.get("isSidechain") or entry.get("parent_tool_use_id")):
        return ""
    return f"subagent {as_text(entry.get('agentId') or entry.get('parent_tool_use_id'))}".strip()


def _add_entry(log: SessionLog, entry: Json) -> None:
    kind, content = entry.get("type"), inner(entry, "message").get("content")
    attachment = inner(entry, "attachment")
    if kind == "user" and content is not None:
        _add_user_turn(log, entry, content)
    elif entry.get("isApiErrorMessage"):
        log.add_text("error", content)
    elif kind == "assistant" and content is not None:
        log.add_item({"role": "assistant", "content": content})
    elif kind == "system":
        _add_notice(log, entry)
    elif kind == "result":
        # A success only repeats the last message.
        if entry.get("is_error") or entry.get("subtype") != "success":
            log.add_text("error", entry.get("result") or entry.get("errors") or entry.get("subtype"))
    elif attachment.get("type") == "queued_command":
        _add_user_turn(log, entry, attachment.get("prompt"))
    elif kind not in BOOKKEEPING:
        log.add_unknown(attachment or entry)


def _add_user_turn(log: SessionLog, entry: Json, content: object) -> None:
    """Add a turn under the user's role. Only what a person wrote stays the user's."""
    is_injected = log.speaker or any(entry.get(key) for key in ("isMeta", "isSynthetic", "isCompactSummary"))
    for block in as_list(content):
        if isinstance(block, dict) and block.get("type") == "tool_result":
            log.add_result(block.get("tool_use_id"), block.get("content"), failed=bool(block.get("is_error")))
        elif is_injected or content_text(block).lstrip().startswith(INJECTED):
            log.add_text("system", block)
        else:
            log.add_text("user", block)


def _add_notice(log: SessionLog, entry: Json) -> None:
    """Add a notice of the program's own, such as a compaction, a hook's output or a failed API call."""
    subtype = entry.get("subtype")
    if subtype in ("compact_boundary", "microcompact_boundary"):
        log.add_text("system", COMPACTED)
    elif text := entry.get("content") or entry.get("error"):
        log.add_text("error" if entry.get("level") == "error" else "system", text)
    elif subtype not in ("init", "turn_duration"):
        log.add_unknown(entry)


FORMAT = RunFormat("Claude Code sessions", matches, read)
