"""What the readers of agents' own logs share: gathering a log's entries, and checking their shapes."""

from judgetrial.inputs.runs.messages import blocks, chat
from judgetrial.inputs.runs.messages.builder import StepBuilder
from judgetrial.inputs.runs.messages.content import Json, as_object, readable
from judgetrial.inputs.runs.model import Corrupt, Step, as_text

COMPACTED = "The agent's context was compacted here."


class SessionLog(StepBuilder):
    """The steps of one run so far, gathered from a log that holds more than messages."""

    def add_item(self, item: Json) -> None:
        """Add a message, or a call or thought that stands between messages. Anything else is shown as it is."""
        if kind := chat.role_kind(item):
            chat.add_message(self, item, kind)
        elif blocks.is_step(item):
            blocks.add_block(self, item)
        else:
            self.add_unknown(item)

    def add_unknown(self, entry: object) -> None:
        """Show an entry that the reader does not understand, as it is."""
        self.add_text("system", f"Log entry: {as_text(readable(entry))}")

    def add_exit(self, call_id: object, output: str, code: object) -> None:
        """Add the result of a command whose exit code is known, and so outweighs what its output says."""
        self.add_result(call_id, output)
        self.steps[-1].failed = as_text(code) != "0"

    @property
    def has_begun(self) -> bool:
        """Whether anything happened: a session that was opened and closed holds only the program's own text."""
        return any(step.kind != "system" for step in self.steps)

    def finish(self) -> list[Step]:
        """Give the run's steps, or raise `Corrupt` if there are none."""
        if not self.steps:
            raise Corrupt("the run has no messages with content")
        return self.steps


def entries(value: object, what: str) -> list[Json]:
    """Check that a part of a log, which messages call `what`, is a list of objects. Null is an empty one."""
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(entry, dict) for entry in value):
        raise Corrupt(f"{what} are not a list of objects")
    return value


def inner(value: object, key: str) -> Json:
    """Get the object under a key of a JSON value, or an empty one if there is none."""
    return as_object(as_object(value).get(key))
