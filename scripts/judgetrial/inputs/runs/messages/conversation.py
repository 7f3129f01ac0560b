"""Turn one list of messages, in the shape of any vendor or framework, into steps."""

from judgetrial.inputs.runs.messages import (
    autogen,
    bedrock,
    blocks,
    chat,
    gemini,
    langchain,
    pydantic_ai,
    team,
)
from judgetrial.inputs.runs.messages.builder import StepBuilder
from judgetrial.inputs.runs.messages.content import Json, as_list, content_text, readable
from judgetrial.inputs.runs.model import Corrupt, Step, as_text


def is_message(value: object) -> bool:
    """Whether a JSON value is a message of a conversation."""
    if not isinstance(value, dict):
        return False
    if "role" in value:
        # A table of people has roles too.
        return bool(value.keys() & {"content", "tool_calls", "parts"}) or value["role"] == "assistant"
    if message := langchain.as_message(value):
        # Logs that are no conversation have lines of the types "system" and "tool".
        return chat.role_kind(message) in ("user", "agent")
    return pydantic_ai.is_message(value) or bool(autogen.as_message(value))


def is_message_list(value: object) -> bool:
    """Whether a JSON value is a list with a message in it."""
    return isinstance(value, list) and any(map(is_message, value))


def read_messages(messages: object, system: object = None) -> list[Step]:
    """Turn a list of messages into steps, or raise `Corrupt` at the first malformed one.

    `system` is a prompt stored beside the messages: text, blocks, or a prompt for each agent by its name.
    """
    if not isinstance(messages, list):
        raise Corrupt("the messages are not a list")
    rewritten = [_in_common_shape(message, number) for number, message in enumerate(messages, 1)]
    prompts = _system_prompts(system)
    builder = StepBuilder()
    repeated = {content_text(m.get("content")) for m in rewritten if chat.role_kind(m) == "system"}
    for agent, prompt in prompts.items():
        if prompt not in repeated:
            builder.speaker = agent
            builder.add_text("system", prompt)
    opening = len(builder.steps)
    voices = team.voices(rewritten, prompts.keys() - {""})
    for number, (message, voice) in enumerate(zip(rewritten, voices, strict=True), 1):
        builder.at = number
        builder.speaker = voice.speaker
        _add(builder, message, voice)
    if len(builder.steps) == opening:
        raise Corrupt("the run has no messages with content")
    return builder.steps


def _in_common_shape(message: object, number: int) -> Json:
    """Rewrite a message as one with a role and content, where its maker's shape allows that."""
    if not isinstance(message, dict):
        raise Corrupt(f"message {number} is not an object")
    if "parts" in message and "content" not in message and not pydantic_ai.is_message(message):
        return gemini.as_message(message)
    if "role" in message:
        return message
    return langchain.as_message(message) or autogen.as_message(message) or message


def _system_prompts(system: object) -> dict[str, str]:
    """Give the text of each agent's system prompt by its name. That of a lone agent has an empty name."""
    if isinstance(system, dict) and "parts" in system:
        system = gemini.as_message(system)["content"]
    if isinstance(system, dict) and not system.keys() & {"type", "text", "content"}:
        return {name: content_text(prompt) for name, prompt in system.items()}
    return {"": content_text([bedrock.as_block(part) for part in as_list(system)])}


def _add(builder: StepBuilder, message: Json, voice: team.Voice) -> None:
    """Add the steps of one message, or of an item that stands between messages."""
    if voice.kind == "result" and voice.speaker:
        team.add_execution(builder, message)
    elif message.get("type") == "additional_tools":
        builder.add_text("system", as_text(message))
    elif "role" in message:
        chat.add_message(builder, message, voice.kind)
    elif pydantic_ai.is_message(message):
        pydantic_ai.add_message(builder, message)
    elif blocks.is_step(message):
        blocks.add_block(builder, message)
    elif message.get("type") == "mcp_approval_response":
        builder.add_text("user", as_text(message))
    elif "type" in message and message.keys() & {"id", "call_id"}:
        # Any other item of OpenAI's Responses, such as a request for approval.
        builder.add_text("agent", as_text(readable(message)))
    else:
        raise Corrupt(f"message {builder.at} has no role")
