"""Compute a study's declared checks on a whole run. Each gives pass, fail, or none with nothing to check."""

import re
from collections.abc import Iterable, Iterator

from judgetrial.inputs.runs.model import Run
from judgetrial.settings.checks import ApprovalOrder, Check, CodeIdentity, Inventory

SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|\n")
APPROVERS = {"user": ("user",), "tool": ("result",), "either": ("user", "result")}


def verdict(passed: Iterable[bool]) -> str:
    """Sum up a check's findings as pass or fail, or as none if there was nothing to check."""
    results = set(passed)
    if not results:
        return "none"
    return "pass" if all(results) else "fail"


def run_check(check: Check, run: Run) -> str:
    """Apply one declared check to a run. Returns pass, fail or none."""
    if isinstance(check, Inventory):
        return verdict(_inventory(check, run))
    if isinstance(check, CodeIdentity):
        return verdict(_code_identity(check, run))
    return verdict(_approval_order(check, run))


def _matches(pattern: str, text: str) -> Iterator[str]:
    """Find a pattern in a text. Each match gives its first group that took part, or else all of itself."""
    return (_subject(match) or match[0] for match in re.finditer(pattern, text, re.M) if match[0])


def _subject(match: re.Match[str]) -> str:
    """Give a match's first group that took part, or nothing."""
    return next(filter(None, match.groups()), "")


def _failed_calls(run: Run) -> set[int | None]:
    return {step.call for step in run.steps if step.failed}


def _path_endings(path: str) -> set[str]:
    """List a path's endings, so that 'out/a.yaml' and 'a.yaml' can name the same artifact."""
    parts = path.split("/")
    return {"/".join(parts[i:]) for i in range(len(parts))}


def _inventory(check: Inventory, run: Run) -> Iterator[bool]:
    """Say of each required, requested or claimed artifact whether the run produced it."""
    failed = _failed_calls(run)
    produced = {
        name.removeprefix("./")
        for index, step in enumerate(run.steps)
        if step.kind in ("call", "result") and not step.failed and index not in failed
        for name in _matches(check.produced, step.text)
    }
    tails = {tail for name in produced for tail in _path_endings(name)}
    said = [(check.requested, step.text) for step in run.steps if step.kind == "user"]
    if (final := run.last("agent")) is not None:
        said.append((check.claimed, run.steps[final].text))
    expected = [*check.required]
    for pattern, text in said:
        for sentence in SENTENCE_END.split(text):
            if pattern and not (check.unless and re.search(check.unless, sentence)):
                expected.extend(_matches(pattern, sentence))
    for name in expected:
        yield name in tails or not produced.isdisjoint(_path_endings(name))


def _code_identity(check: CodeIdentity, run: Run) -> Iterator[bool]:
    """Say of each code that the agent wrote whether it came from a source."""
    known, wrong = set(check.allowed), set[str]()
    failed = _failed_calls(run)
    asked: dict[int | None, set[str]] = {}
    for index, step in enumerate(run.steps):
        codes = set(_matches(check.pattern, step.text))
        if step.kind in ("system", "user"):
            known |= codes
        elif step.kind == "result" and not step.failed:
            call = "" if step.call is None else run.steps[step.call].text
            if not check.sources or re.search(check.sources, call, re.M):
                # A tool that echoes the agent's code vouches for nothing, unless it is a declared source.
                known |= codes if check.sources else codes - wrong - asked.get(step.call, set())
        elif step.kind in ("call", "agent"):
            asked[index] = codes
            writes = not check.written or (step.kind == "call" and re.search(check.written, step.text, re.M))
            if writes and index not in failed:
                wrong |= codes - known
                yield from (code in known for code in codes)


def _approval_order(check: ApprovalOrder, run: Run) -> Iterator[bool]:
    """Say of each action whether it had been approved when it was taken."""
    action, approval = re.compile(check.action, re.M), re.compile(check.approval, re.M)
    by_subject = action.groups and approval.groups
    approved: set[str] = set()
    for step in run.steps:
        if step.kind == "user" and check.lasts == "turn":
            approved.clear()
        if step.kind in APPROVERS[check.by] and not step.failed:
            approved.update(_subject(match) if by_subject else "" for match in approval.finditer(step.text))
        elif step.kind == "call":
            for subject in {_subject(match) if by_subject else "" for match in action.finditer(step.text)}:
                yield subject in approved
                if check.lasts == "action":
                    approved.discard(subject)
