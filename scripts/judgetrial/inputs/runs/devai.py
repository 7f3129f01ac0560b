"""The trajectories of the DevAI benchmark, in which runs of OpenHands and other agents are published."""

import re

from judgetrial.inputs.runs.messages.content import omitted
from judgetrial.inputs.runs.model import Run, as_text
from judgetrial.inputs.runs.run_file import RunFile, RunFormat
from judgetrial.inputs.runs.session_log import SessionLog, entries, inner

SHELL = "Running command: "
PYTHON = "Running Python code interactively: "
IMAGE = re.compile(r"data:image/\w+;base64,[A-Za-z0-9+/=]+")


def matches(file: RunFile) -> bool:
    """Whether a file is a list of DevAI steps."""
    return any(
        "action" in inner(value, "agent") and {"step", "environment"} <= value.keys() for value in file.values
    )


def read(file: RunFile) -> list[Run]:
    """Read the file as one run. Each step has a thought, an action and what the environment answered."""
    log = SessionLog()
    for position, step in enumerate(entries(file.values, "the steps"), 1):
        log.at = position
        agent = inner(step, "agent")
        log.speaker = ""
        log.add_text("user", step.get("user_message"))
        log.speaker = as_text(agent.get("agent_name"))
        log.add_text("agent", agent.get("thought"))
        action = as_text(agent.get("action"))
        if action.startswith(SHELL):
            log.add_call(position, "shell", {"command": action.removeprefix(SHELL)})
        elif action.startswith(PYTHON):
            log.add_call(position, "python", {"code": action.removeprefix(PYTHON)})
        elif action:
            log.add_call(position, "action", {"text": action})
        if answer := as_text(step.get("environment")):
            log.add_result(position, IMAGE.sub(omitted("image"), answer))
    return [Run(log.finish())]


FORMAT = RunFormat("DevAI trajectories", matches, read)
