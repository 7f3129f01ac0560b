"""Collect a run's steps, and link each tool result to its call."""

import re
from collections import defaultdict, deque

from judgetrial.inputs.runs.messages.content import content_text, decoded
from judgetrial.inputs.runs.model import Corrupt, Kind, Step, as_text, call_step

EXIT_CODE = re.compile(
    r'(?im)(?:^\[?(?:process )?exit(?:ed)?(?: with)?(?: code| status)?|"exit_?code")[: =]+(-?\d+)'
)
FAILURE = re.compile(r'(?i)\s*(?:error\b|fatal:|traceback \(|\{\s*"error":\s*(?:"[^"]|\{|true))')


def shows_failure(text: str) -> bool:
    """Whether a tool's output says that it failed, by its exit code or else by its first words."""
    # Looking for the word is many times quicker than the pattern's search.
    if "exit" in text.lower() and (code := EXIT_CODE.search(text)):
        return code[1] != "0"
    return bool(FAILURE.match(text))


class StepBuilder:
    """The steps of one run so far. Set `at` and `speaker` before adding the steps of each message."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.at = 1
        self.speaker = ""
        self._instructions: object = None
        self._waiting: defaultdict[str, deque[int]] = defaultdict(deque)

    def add_text(self, kind: Kind, content: object) -> None:
        """Add a message or a thought, unless it is blank."""
        if (text := content_text(content)).strip():
            self.steps.append(Step(kind, text, self.at, speaker=self.speaker))

    def add_instructions(self, content: object) -> None:
        """Add a system prompt that is sent with every request, unless the last request had the same."""
        if content != self._instructions:
            self._instructions = content
            self.add_text("system", content)

    def add_call(self, call_id: object, tool: object, arguments: object) -> Step:
        """Add a tool call, whose arguments may be JSON text, and return its step."""
        if not tool:
            raise Corrupt(f"a tool call of message {self.at} has no name")
        step = call_step(as_text(tool), decoded(arguments), self.at)
        step.speaker = self.speaker
        self._waiting[as_text(call_id)].append(len(self.steps))
        self.steps.append(step)
        return step

    def add_result(self, call_id: object, content: object, *, failed: bool = False) -> None:
        """Add the result of the earliest unanswered call with this id. `failed` is what the record says."""
        text = content_text(content)
        waiting = self._waiting[as_text(call_id)]
        call = waiting.popleft() if waiting else None
        self.steps.append(Step("result", text, self.at, call=call, failed=failed or shows_failure(text)))
