"""The Gemini CLI's session files: one JSON object, or in newer versions a line for each change."""

from judgetrial.inputs.runs.messages.content import Json, as_list, content_text, omitted
from judgetrial.inputs.runs.model import Corrupt, Kind, Run, as_text
from judgetrial.inputs.runs.run_file import RunFile, RunFormat
from judgetrial.inputs.runs.session_log import SessionLog, entries, inner

KINDS: dict[str, Kind] = {
    "user": "user",
    "gemini": "agent",
    "error": "error",
    "warning": "system",
    "info": "system",
}


def matches(file: RunFile) -> bool:
    """Whether a file has the header of a Gemini CLI session."""
    return any(map(_is_header, file.values))


def _is_header(value: object) -> bool:
    return isinstance(value, dict) and {"sessionId", "projectHash"} <= value.keys()


def read(file: RunFile) -> list[Run]:
    """Read one run for each session that has messages. What the user rewound still happened, so it stays."""
    runs = []
    for session, messages in _sessions(file).items():
        log = SessionLog()
        answered: set[str] = set()
        for position, message in enumerate(messages.values(), 1):
            log.at = position
            _add_message(log, message, answered)
        if log.has_begun:
            runs.append(Run(log.finish(), {"session_id": session}))
    return runs


def _sessions(file: RunFile) -> dict[str, dict[str, Json]]:
    """Gather each session's messages by id. One that is written again stands where it began, as it last was."""
    sessions: dict[str, dict[str, Json]] = {}
    messages: dict[str, Json] = {}
    for line, record in file.records:
        if not isinstance(record, dict):
            raise Corrupt(f"{file.unit} {line} is not an entry of a Gemini CLI session, though others are")
        if _is_header(record):
            messages = sessions.setdefault(as_text(record["sessionId"]), {} if sessions else messages)
        if _is_header(record) or "$set" in record:
            listed = (inner(record, "$set") or record).get("messages")
            # A later list may hold shortened copies, made to save the model's context.
            for position, message in enumerate(entries(listed, "the messages")):
                messages.setdefault(as_text(message.get("id")) or f"{line}.{position}", message)
        else:
            messages[as_text(record.get("id")) or str(line)] = record
    return sessions


def _add_message(log: SessionLog, message: Json, answered: set[str]) -> None:
    """Add a message with its thoughts and tool calls. `answered` holds the calls whose results are shown."""
    kind = KINDS.get(as_text(message.get("type")))
    if "$rewindTo" in message:
        log.add_text("system", "The user rewound the conversation to an earlier message.")
        return
    if kind is None:
        log.add_unknown(message)
        return
    for thought in entries(message.get("thoughts"), "the thoughts"):
        log.add_text("reasoning", f"{as_text(thought.get('subject'))}\n{as_text(thought.get('description'))}")
    calls = entries(message.get("toolCalls"), "the toolCalls")
    for part in as_list(message.get("content")):
        if response := inner(part, "functionResponse"):
            if as_text(response.get("id")) not in answered:
                log.add_result(response.get("id"), _part_text(part), failed=_has_error(part))
        elif call := inner(part, "functionCall"):
            if not calls:
                log.add_call(call.get("id"), call.get("name"), call.get("args"))
        elif isinstance(part, dict) and part.get("thought"):
            log.add_text("reasoning", _part_text(part))
        else:
            text = _part_text(part)
            log.add_text("system" if text.startswith("<session_context>") else kind, text)
    for call in calls:
        log.add_call(call.get("id"), call.get("name"), call.get("args"))
        parts = as_list(call.get("result"))
        failed = call.get("status") in ("error", "cancelled") or any(map(_has_error, parts))
        if parts or failed:
            text = "\n".join(map(_part_text, parts)) or call.get("resultDisplay") or call["status"]
            log.add_result(call.get("id"), text, failed=failed)
            answered.add(as_text(call.get("id")))


def _has_error(part: object) -> bool:
    return bool(inner(inner(part, "functionResponse"), "response").get("error"))


def _part_text(part: object) -> str:
    """Give a part as text: its words, a tool's output, or a mark for a file."""
    response = inner(inner(part, "functionResponse"), "response")
    if response.keys() in ({"output"}, {"error"}):
        return content_text(next(iter(response.values())))
    if media := inner(part, "inlineData"):
        return omitted(as_text(media.get("mimeType")))
    if isinstance(part, dict) and "text" in part:
        return as_text(part["text"])
    return as_text(response or part)


FORMAT = RunFormat("Gemini CLI sessions", matches, read)
