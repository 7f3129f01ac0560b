"""Runs saved as lists of messages, in the shape of any vendor or framework.

`records` finds the lists in a file, `conversation` reads one, and each other module knows one maker's shape.
"""

from judgetrial.inputs.runs.messages.content import content_text
from judgetrial.inputs.runs.messages.conversation import is_message, is_message_list, read_messages
from judgetrial.inputs.runs.messages.records import FORMAT, holds_run, read_run

__all__ = [
    "FORMAT",
    "content_text",
    "holds_run",
    "is_message",
    "is_message_list",
    "read_messages",
    "read_run",
]
