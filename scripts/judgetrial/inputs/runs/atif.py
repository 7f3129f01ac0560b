"""The Agent Trajectory Interchange Format (ATIF), which Harbor writes."""

from collections.abc import Iterator

from judgetrial.inputs.runs.messages.content import Json, content_text
from judgetrial.inputs.runs.model import Corrupt, Kind, Run, as_text, scalar_fields
from judgetrial.inputs.runs.run_file import RunFile, RunFormat
from judgetrial.inputs.runs.session_log import SessionLog, entries, inner

SOURCES: dict[str, Kind] = {"system": "system", "user": "user", "agent": "agent"}


def matches(file: RunFile) -> bool:
    """Whether any record of a file says that it is an ATIF trajectory."""
    return any(map(_is_trajectory, file.values))


def _is_trajectory(value: object) -> bool:
    return isinstance(value, dict) and as_text(value.get("schema_version")).startswith("ATIF")


def read(file: RunFile) -> Iterator[Run]:
    """Read one run for each trajectory. Metrics, notes and `extra`, where rewards are kept, are not shown."""
    for number, trajectory in file.records:
        log = SessionLog()
        try:
            if not _is_trajectory(trajectory):
                raise Corrupt("not an ATIF trajectory, though other records of this file are")
            _add_trajectory(log, trajectory)
            yield Run(log.finish(), scalar_fields(trajectory))
        except Corrupt as error:
            file.report(f"{file.unit} {number}", error)


def _add_trajectory(log: SessionLog, trajectory: Json) -> None:
    """Add a trajectory's steps, with each embedded subagent's before the result that refers to it."""
    embedded = entries(trajectory.get("subagent_trajectories"), "the subagent_trajectories")
    subagents = {as_text(each.get("trajectory_id")) or str(i): each for i, each in enumerate(embedded)}
    for position, step in enumerate(entries(trajectory.get("steps"), "the steps"), 1):
        if not log.speaker:
            log.at = position
        _add_step(log, step, subagents)
    for subagent in subagents.values():
        _add_subagent(log, subagent)
    if trajectory.get("continued_trajectory_ref"):
        log.add_text("system", "The run goes on in another file.")


def _add_subagent(log: SessionLog, trajectory: Json) -> None:
    parent = log.speaker
    log.speaker = as_text(inner(trajectory, "agent").get("name")) or "subagent"
    _add_trajectory(log, trajectory)
    log.speaker = parent


def _add_step(log: SessionLog, step: Json, subagents: dict[str, Json]) -> None:
    """Add a step's message, calls and results. A subagent that it shows is taken out of `subagents`."""
    kind = SOURCES.get(as_text(step.get("source")))
    if kind is None:
        log.add_unknown(step)
        return
    log.add_text("reasoning", step.get("reasoning_content"))
    # A subagent's orders come from its parent, not from a person.
    log.add_text("system" if log.speaker and kind == "user" else kind, step.get("message"))
    last_call = None
    for call in entries(step.get("tool_calls"), "the tool_calls"):
        last_call = call.get("tool_call_id")
        added = log.add_call(last_call, call.get("function_name"), call.get("arguments"))
        # Terminus types its shell commands into a terminal.
        added.command = added.command or as_text(inner(call, "arguments").get("keystrokes"))
    for result in entries(inner(step, "observation").get("results"), "the results"):
        text = content_text(result.get("content"))
        for reference in entries(result.get("subagent_trajectory_ref"), "the subagent references"):
            if subagent := subagents.pop(as_text(reference.get("trajectory_id")), None):
                _add_subagent(log, subagent)
            else:
                text = f"{text}\n[... a subagent's steps are in another file ...]".lstrip()
        failed = bool(inner(result, "extra").get("is_error"))
        log.add_result(result.get("source_call_id") or last_call, text, failed=failed)


FORMAT = RunFormat("ATIF trajectories", matches, read)
