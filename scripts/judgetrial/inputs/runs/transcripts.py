"""RH Skills Markdown transcripts: a table, the opening prompt, and the session as Codex printed it."""

import re
from typing import NamedTuple

from judgetrial.inputs.runs.model import Corrupt, Run, Step, call_step
from judgetrial.inputs.runs.run_file import RunFile, RunFormat

OPENING, SESSION, END = "## Opening Prompt", "## Session", "*(session end)*"
ROW = re.compile(r"\| *(\w+) *\|([^|]*)\|")
STATUS = re.compile(r" (succeeded|exited -?\d+|failed|declined)(?: in [\d.hms ]+)?:")
LOGGED_ERROR = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z ERROR (.*)")
FOLDER = re.compile(r" in (?:/|[A-Z]:\\)[^'\"\n]{0,300}\Z")


class Block(NamedTuple):
    """The lines of one step of a session, and the number of the line that announces it."""

    kind: str
    at: int
    lines: list[str]


def matches(file: RunFile) -> bool:
    """Whether a file has the headings of a transcript."""
    if file.is_json:
        return False
    lines = {line.rstrip() for line in file.text.split("\n")}
    return OPENING in lines or {SESSION, END} <= lines


def read(file: RunFile) -> list[Run]:
    """Read the one run of a transcript. The rows of its opening table become the run's fields."""
    lines = [line.rstrip() for line in file.text.split("\n")]
    if OPENING not in lines:
        raise Corrupt(f"the transcript has no {OPENING!r} heading")
    opening = lines.index(OPENING)
    # The prompt is fenced, and may have a heading of the same name.
    headings, fenced, previous = [], [], ""
    for i in range(opening + 1, len(lines)):
        if lines[i] == SESSION:
            headings.append(i)
            if previous == "```":
                fenced.append(i)
        previous = lines[i] or previous
    if not headings:
        raise Corrupt(f"the transcript has no {SESSION!r} heading")
    session = (fenced or headings)[0]
    prompt = "\n".join(lines[opening + 1 : session]).strip().removeprefix("```").removesuffix("```")
    steps = [Step("user", prompt.strip(), opening + 2)]
    _add_steps(steps, _blocks(lines, session + 1, prompt.strip().split("\n")))
    if END not in lines[session:]:
        steps.append(Step("error", "The transcript stops before its session ends.", len(lines)))
    rows = filter(None, map(ROW.fullmatch, lines[:opening]))
    return [Run(steps, {row[1]: row[2].strip(" `") for row in rows if row[1].lower() != "field"})]


def _blocks(lines: list[str], start: int, prompt: list[str]) -> list[Block]:
    """Split the session at the lines that Codex prints between steps. Any other agent's is one message."""
    stop = len(lines) - lines[::-1].index(END) - 1 if END in lines[start:] else len(lines)
    top = lines[start : start + 30]
    if "user" not in top or not any(line.startswith("OpenAI Codex") for line in top):
        return [Block("codex", start + 1, lines[start:stop])]
    start += top.index("user") + 1
    if lines[start : start + len(prompt)] == prompt:
        start += len(prompt)
    blocks: list[Block] = [Block("echo", start, [])]
    patched = False
    for number, line in enumerate(lines[start:stop], start + 1):
        patched = patched or line == "apply patch"
        if line in ("codex", "thinking", "exec", "apply patch", "tokens used"):
            blocks.append(Block(line, number, []))
        elif status := STATUS.fullmatch(line):
            blocks.append(Block("status", number, [status[1]]))
        elif error := LOGGED_ERROR.match(line):
            blocks.append(Block("error", number, [error[1]]))
        elif line.startswith("web search:"):
            blocks.append(Block("search", number, [line.removeprefix("web search:")]))
        elif patched and line.startswith("diff --git "):
            blocks.append(Block("diff", number, [line]))
        else:
            blocks[-1].lines.append(line)
    return blocks


def _add_steps(steps: list[Step], blocks: list[Block]) -> None:
    """Add a session's blocks to `steps`, and link each result to its call where that is known."""
    calls: list[int] = []
    results: list[Step] = []
    diffs: set[str] = set()
    for kind, at, lines in blocks:
        text = "\n".join(lines).strip()
        if kind == "exec":
            calls.append(len(steps))
            steps.append(call_step("shell", {"command": FOLDER.sub("", text)}, at))
        elif kind == "status":
            results.append(Step("result", text, at, failed=lines[0] != "succeeded"))
            steps.append(results[-1])
        elif kind == "apply patch":
            steps.append(call_step("apply_patch", None, at))
            failed = not text.startswith("patch: completed")
            steps.append(Step("result", text, at + 1, call=len(steps) - 1, failed=failed))
        elif kind == "diff" and text not in diffs:
            # Codex prints the turn's whole diff again after every later step.
            diffs.add(text)
            steps.append(Step("call", text, at))
        elif kind == "search" and text:
            steps.append(call_step("web_search", text, at))
        elif kind == "error":
            steps.append(Step("error", text, at))
        elif kind in ("codex", "thinking") and text:
            steps.append(Step("agent" if kind == "codex" else "reasoning", text, at))
        if kind == "codex" or len(results) >= len(calls):
            _pair(calls, results)
            calls, results = [], []
    _pair(calls, results)


def _pair(calls: list[int], results: list[Step]) -> None:
    """Link results to calls. Parallel commands finish in any order, so only where all ended the same way."""
    if len(calls) == len(results) and len({result.failed for result in results}) == 1:
        for call, result in zip(calls, results, strict=True):
            result.call, result.guessed = call, len(calls) > 1


FORMAT = RunFormat("RH Skills transcripts", matches, read)
