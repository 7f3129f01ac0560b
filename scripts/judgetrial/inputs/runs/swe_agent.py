"""SWE-agent's .traj files, whether the model called tools or wrote its commands as text."""

from collections.abc import Iterator

from judgetrial.inputs.runs.messages.content import Json, content_text
from judgetrial.inputs.runs.model import Corrupt, Run, as_text, scalar_fields
from judgetrial.inputs.runs.run_file import RunFile, RunFormat
from judgetrial.inputs.runs.session_log import SessionLog, entries, inner


def matches(file: RunFile) -> bool:
    """Whether any record of a file is a SWE-agent trajectory."""
    return any(map(_attempts, file.values))


def _attempts(record: object) -> list[Json]:
    """List the trajectories of a record: itself, or each attempt of an agent that tried several times."""
    if not isinstance(record, dict):
        return []
    attempts = record.get("attempts")
    candidates = attempts if isinstance(attempts, list) and attempts else [record]
    return [
        each for each in candidates if isinstance(each, dict) and {"history", "trajectory"} <= each.keys()
    ]


def read(file: RunFile) -> Iterator[Run]:
    """Read one run for each attempt."""
    for number, record in file.records:
        try:
            if not _attempts(record):
                raise Corrupt("not a SWE-agent trajectory, though other records of this file are")
            for attempt in _attempts(record):
                status = as_text(inner(attempt, "info").get("exit_status"))
                log = _log(attempt)
                if status not in ("", "submitted"):
                    log.add_text("error", f"The run ended with the status {status}.")
                yield Run(log.finish(), scalar_fields(record) | {"exit_status": status})
        except Corrupt as error:
            file.report(f"{file.unit} {number}", error)


def _log(attempt: Json) -> SessionLog:
    """Gather an attempt's history. The message after an action is its result, though its role is `user`."""
    log = SessionLog()
    waiting: list[str] = []
    for position, message in enumerate(entries(attempt["history"], "the messages of the history"), 1):
        agent = as_text(message.get("agent"))
        log.at, log.speaker = position, "" if agent in ("primary", "main") else agent
        role, text = message.get("role"), content_text(message.get("content"))
        if message.get("is_demo"):
            log.add_text("system", f"Demonstration, not part of this run:\n{text}")
        elif role == "assistant":
            waiting = _add_action(log, message)
        elif role == "tool" or (role == "user" and waiting):
            log.add_result(waiting.pop(0) if waiting else None, text.removeprefix("OBSERVATION:\n"))
        elif role in ("system", "user"):
            log.add_text(role, text)
        else:
            log.add_unknown(message)
    # The model never saw the last result, so the history may lack it.
    turns = entries(attempt["trajectory"], "the steps of the trajectory")
    if waiting and turns:
        log.add_result(waiting[0], turns[-1].get("observation"))
    return log


def _add_action(log: SessionLog, message: Json) -> list[str]:
    """Add the model's words and what it ran. Returns the ids of the calls."""
    log.add_text("reasoning", message.get("reasoning_content"))
    for block in entries(message.get("thinking_blocks"), "the thinking_blocks"):
        log.add_text("reasoning", block.get("thinking"))
    calls = entries(message.get("tool_calls"), "the tool_calls")
    action = as_text(message.get("action")).strip()
    is_text_style = bool(action) and not calls
    log.add_text("agent", message.get("thought") if is_text_style else message.get("content"))
    if is_text_style:
        calls = [{"function": {"name": "shell", "arguments": {"command": action}}}]
    ids = [f"{log.at}.{position}" for position in range(len(calls))]
    for call_id, call in zip(ids, calls, strict=True):
        function = inner(call, "function")
        log.add_call(call_id, function.get("name"), function.get("arguments"))
    return ids


FORMAT = RunFormat("SWE-agent trajectories", matches, read)
