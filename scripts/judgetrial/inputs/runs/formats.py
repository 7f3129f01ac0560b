"""The list of run formats. A new format is one module with a `FORMAT`, and one line here."""

from judgetrial.inputs.runs import (
    atif,
    claude_code,
    codex,
    codex_rollout,
    devai,
    gemini_cli,
    inspect_samples,
    messages,
    mini_swe_agent,
    swe_agent,
    transcripts,
)
from judgetrial.inputs.runs.model import Corrupt, Run
from judgetrial.inputs.runs.run_file import RunFile
from judgetrial.inputs.runs.spans import langfuse, langsmith, otlp

# The first that matches reads the file. Message lists are the least particular, so they stay last.
FORMATS = [
    codex.FORMAT,
    codex_rollout.FORMAT,
    claude_code.FORMAT,
    gemini_cli.FORMAT,
    inspect_samples.FORMAT,
    atif.FORMAT,
    swe_agent.FORMAT,
    mini_swe_agent.FORMAT,
    devai.FORMAT,
    transcripts.FORMAT,
    otlp.FORMAT,
    langfuse.FORMAT,
    langsmith.FORMAT,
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
