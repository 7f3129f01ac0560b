"""The pass/fail checks that a run itself recorded: its tests, validators and linters."""

import re
from collections.abc import Iterator

from judgetrial.inputs.runs.model import Run, Step

VERBS = r"tests?|validate|verify|lint|typecheck"
CHECKERS = r"pytest|unittest|tox|mypy|pyright|flake8|pylint|eslint|jest|vitest|tsc|rspec|clippy|shellcheck"
HINT = re.compile(rf"{VERBS}|{CHECKERS}|check")
PROGRAM = re.compile(rf"{CHECKERS}|(?:run[_-])?(?:{VERBS}|check)(?:[_-]\w+)?\.(?:sh|py)")
SUBCOMMAND = re.compile(rf"(?:{VERBS}|check|clippy)(?::\w+)?")
TOOL = re.compile(r"(?i)(?:^|[._])(?:(?:validate|verify|lint)(?:_|$)|run_?(?:tests?|checks?)|pytest)")
RUNNERS = {
    "uv",
    "uvx",
    "poetry",
    "run",
    "npx",
    "python",
    "python3",
    "-m",
    "bash",
    "sh",
    "time",
    "sudo",
    "env",
}
# Programs for which "test" or "check" can only be a file or a word.
PLAIN = {"cat", "cd", "cp", "echo", "find", "git", "grep", "head", "ls", "mkdir", "mv", "printf", "rg", "rm"}
PLAIN |= {"sed", "tail", "touch", "tree", "wc", "which", "pip"}
UNNAMED = (".", "/dev/null", "/dev/stdin")
WRAPPER = re.compile(r"\S*sh -l?c ")
# shlex would unquote these too, but in time that grows with the square of a script's length.
QUOTED = re.compile(r"""'([^']*+)'?|"((?:\\.|[^"\\])*+)"?|\\(.)""", re.S)
HEREDOC = re.compile(r"<<-? ?['\"]?(\w+)")
WORD = re.compile(
    r"""\d?[<>]+&? ?[^\s|&;]*|(?:[^\s|&;'"<>]++|'[^']*+'?|"(?:\\.|[^"\\])*+"?)++|[|&;\n]""", re.S
)
# A pipe hides the exit code, and many tools record none.
FAILED = re.compile(
    r"(?m)^(?:FAIL(?:ED)?|INVALID)\b|: FAIL(?:ED)?\b|(?<![\w.])[1-9]\d* (?:failed|errors?)\b"
    r'|"(?:valid|passed|ok|success)": ?false'
)


def final_results(run: Run) -> dict[int, bool]:
    """Find the last result of each check that a run made. Maps that step's index to whether it passed."""
    latest: dict[str, dict[str, tuple[int, bool]]] = {}
    for index, step in enumerate(run.steps):
        if step.call is None:
            continue
        for program, target in _checks(run.steps[step.call]):
            targets = latest.setdefault(program, {})
            passed = not (step.failed or FAILED.search(step.text))
            if passed and not target:
                # The whole suite passed, so an earlier failure of one part is mended.
                targets.clear()
            targets[target] = index, passed
    return dict(result for targets in latest.values() for result in targets.values())


def _checks(call: Step) -> Iterator[tuple[str, str]]:
    """Find the checks that a tool call runs, each as its program and what it was run on."""
    if not call.command:
        tool, _, arguments = call.text.partition(" ")
        if TOOL.search(tool):
            yield tool, arguments
        return
    if not HINT.search(call.command):
        return
    for words in _commands(call.command):
        first = next((i for i, word in enumerate(words) if word not in RUNNERS and "=" not in word), None)
        if first is None or {"--help", "-h", "--version"} & set(words):
            continue
        program, rest = words[first].rpartition("/")[2], words[first + 1 :]
        if rest[:1] == ["run"]:
            rest = rest[1:]
        if not PROGRAM.fullmatch(program):
            if program in PLAIN or not rest or not SUBCOMMAND.fullmatch(rest[0]):
                continue
            program, rest = f"{program} {rest[0]}", rest[1:]
        targets = (word.strip("'\"").removeprefix("./") for word in rest if not word.startswith("-"))
        yield program, " ".join(target for target in targets if target not in UNNAMED)


def _unquote(match: re.Match[str]) -> str:
    """Give the text of one quoted or escaped piece of a shell command."""
    return match[1] or match[3] or re.sub(r'\\([\\"$`])', r"\1", match[2] or "")


def _commands(script: str) -> Iterator[list[str]]:
    """The simple commands of a shell script, without redirections and here-documents."""
    if wrapper := WRAPPER.match(script):
        script = QUOTED.sub(_unquote, script[wrapper.end() :])
    lines, closing = [], None
    for line in script.replace("\\\n", " ").split("\n"):
        if closing is None:
            lines.append(line)
            closing = heredoc[1] if (heredoc := HEREDOC.search(line)) else None
        elif line.strip() == closing:
            closing = None
    words: list[str] = []
    for word in WORD.findall("\n".join(lines) + "\n"):
        if word in "|&;\n":
            yield words
            words = []
        elif not word.lstrip("012").startswith(("<", ">")):
            words.append(word)
