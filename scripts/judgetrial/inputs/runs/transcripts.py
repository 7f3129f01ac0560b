"""RH Skills Markdown transcripts: a table, the opening prompt, and the session as Codex printed it."""

import re

from judgetrial.inputs.runs.model import Corrupt, Run, Step, call_step

OPENING, SESSION, END = "## Opening Prompt", "## Session", "*(session end)*"
ROW = re.compile(r"\| *(\w+) *\|([^|]*)\|")
STATUS = re.compile(r" (succeeded|exited -?\d+|failed|declined)(?: in [\d.hms ]+)?:")
LOGGED_ERROR = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z ERROR (.*)")
FOLDER = re.compile(r" in (?:/|[A-Z]:\\)[^'\"\n]{0,300}\Z")
Block = tuple[str, int, list[str]]


def is_transcript(text: str) -> bool:
    lines = {line.rstrip() for line in text.split("\n")}
    return OPENING in lines or {SESSION, END} <= lines


def read_transcript(text: str) -> Run:
    lines = [line.rstrip() for line in text.split("\n")]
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
    return Run(steps, {row[1]: row[2].strip(" `") for row in rows if row[1].lower() != "field"})


def _blocks(lines: list[str], start: int, prompt: list[str]) -> list[Block]:
    """Split the session at the lines that Codex prints between steps. Any other agent's is one message."""
    stop = len(lines) - lines[::-1].index(END) - 1 if END in lines[start:] else len(lines)
    top = lines[start : start + 30]
    if "user" not in top or not any(line.startswith("OpenAI Codex") for line in top):
        return [("codex", start + 1, lines[start:stop])]
    start += top.index("user") + 1
    if lines[start : start + len(prompt)] == prompt:
        start += len(prompt)
    blocks: list[Block] = [("echo", start, [])]
    patched = False
    for number, line in enumerate(lines[start:stop], start + 1):
        patched = patched or line == "apply patch"
        if line in ("codex", "thinking", "exec", "apply patch", "tokens used"):
            blocks.append((line, number, []))
        elif status := STATUS.fullmatch(line):
            blocks.append(("status", number, [status[1]]))
        elif error := LOGGED_ERROR.match(line):
            blocks.append(("error", number, [error[1]]))
        elif line.startswith("web search:"):
            blocks.append(("search", number, [line.removeprefix("web search:")]))
        elif patched and line.startswith("diff --git "):
            blocks.append(("diff", number, [line]))
        else:
            blocks[-1][2].append(line)
    return blocks


def _add_steps(steps: list[Step], blocks: list[Block]) -> None:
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
    """Parallel commands print unnamed results as they finish. Pair them only where that is harmless."""
    if len(calls) == len(results) and len({result.failed for result in results}) == 1:
        for call, result in zip(calls, results, strict=True):
            result.call, result.guessed = call, len(calls) > 1
