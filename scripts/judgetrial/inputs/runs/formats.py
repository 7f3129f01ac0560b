"""The list of run formats. A new format is one module with a `FORMAT`, and one line here."""

from judgetrial.inputs.runs import codex, messages, transcripts
from judgetrial.inputs.runs.model import Corrupt, Run
from judgetrial.inputs.runs.run_file import RunFile

# The first that matches reads the file. Message lists are the least particular, so they stay last.
FORMATS = [
    codex.FORMAT,
    transcripts.FORMAT,
    messages.FORMAT,
]


def read_runs(file: RunFile) -> list[Run]:
    """Read the runs of one file, which may be none. What cannot be read goes to the file's `problems`."""
    if file.problems:
        return []
    try:
        return next((list(format.read(file)) for format in FORMATS if format.matches(file)), [])
    except Corrupt as error:
        file.problems.append(f"{file.name}: {error}")
        return []
