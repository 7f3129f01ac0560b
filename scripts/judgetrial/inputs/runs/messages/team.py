"""Who speaks in a run of several agents: an AutoGen group chat, Magentic-One, or any named messages."""

import re
from collections.abc import Collection
from typing import NamedTuple

from judgetrial.inputs.runs.messages.builder import StepBuilder
from judgetrial.inputs.runs.messages.chat import role_kind
from judgetrial.inputs.runs.messages.content import Json, content_text
from judgetrial.inputs.runs.model import Kind, Step, as_text

PERSON = re.compile(r"(?i)user(?:_?proxy)?|human|admin")
TERMINAL = re.compile(r"(?i)computer_?terminal")
EXECUTION = re.compile(r"(?:exitcode|The script ran, then exited with [^:\n]*code): (-?\d+)")
SHELL_BLOCK = re.compile(r"(?ms)^```(?:sh|bash|shell)\n(.*?)^```")
THOUGHT = " (thought)"


class Voice(NamedTuple):
    """Whose a message is: the kind of its text, or None for an unknown role, and the name to show."""

    kind: Kind | None
    speaker: str = ""


def voices(messages: list[Json], agents: Collection[str]) -> list[Voice]:
    """Say of each message whose it is. `agents` are the names that have a system prompt of their own.

    Names are shown only where roles do not tell the speakers apart.
    """
    if _roles_are_names(messages):
        return [_by_role(message) for message in messages]
    named = [message for message in messages if "name" in message and _name(message)]
    users, assistants = _names(named, "user"), _names(named, "agent")
    # A group chat is saved as one member saw it, so all the others have the role of the user.
    group_chat = bool(agents) or any(map(_is_terminal, named))
    if group_chat:
        assistants |= {name for name in users if not PERSON.fullmatch(name)}
    elif len(users) < 2 and len(assistants) < 2:
        return [Voice(role_kind(message)) for message in messages]
    return [_by_name(message, assistants) for message in messages]


def add_execution(builder: StepBuilder, message: Json) -> None:
    """Add a terminal's message as a result. It answers the last message with code, if that is shell code."""
    text = content_text(message.get("content"))
    code = EXECUTION.match(text)
    result = Step("result", text, builder.at, failed=bool(code and code[1] != "0"), speaker=builder.speaker)
    # An orchestrator may speak between the agent that wrote the code and the terminal.
    for index in reversed(range(len(builder.steps))):
        step = builder.steps[index]
        if step.kind == "result":
            break
        if step.kind == "agent" and "```" in step.text:
            step.command = "".join(SHELL_BLOCK.findall(step.text))
            result.call = index if step.command else None
            break
    builder.steps.append(result)


def _roles_are_names(messages: list[Json]) -> bool:
    """Whether a user speaks to agents whose names stand as roles. A lone odd role is taken for a mistake."""
    odd = {as_text(message["role"]) for message in messages if "role" in message and not role_kind(message)}
    several = len(odd) > 1 or any(role.endswith(")") for role in odd)
    return several and any(role_kind(message) == "user" for message in messages)


def _by_role(message: Json) -> Voice:
    """Give the voice of a message whose role may be a name, such as `Orchestrator (thought)`."""
    kind, name = role_kind(message), as_text(message.get("role"))
    if kind not in (None, "agent"):
        return Voice(kind)
    if TERMINAL.fullmatch(name):
        return Voice("result", name)
    # Magentic-One logs its answer to the user as one more thought.
    is_thought = name.endswith(THOUGHT) and "FINAL ANSWER:" not in content_text(message.get("content"))
    return Voice("reasoning" if is_thought else "agent", name.removesuffix(THOUGHT))


def _by_name(message: Json, agents: set[str]) -> Voice:
    """Give the voice of a message that may have a name beside its role."""
    kind, name = role_kind(message), _name(message)
    if name and _is_terminal(message):
        return Voice("result", name)
    return Voice("agent" if name in agents else kind, name)


def _is_terminal(message: Json) -> bool:
    """Whether a named message is the output of code that another member wrote."""
    return bool(TERMINAL.fullmatch(_name(message)) or EXECUTION.match(content_text(message.get("content"))))


def _name(message: Json) -> str:
    """Give the name of a message's speaker. On a tool's message, `name` is the tool's instead."""
    return as_text(message.get("name")) if role_kind(message) in ("user", "agent") else ""


def _names(messages: list[Json], kind: Kind) -> set[str]:
    return {_name(message) for message in messages if role_kind(message) == kind}
