"""The prompts that users write for their judges: reading their files, and checking what they name."""

import re
from collections.abc import Iterator
from pathlib import Path

from judgetrial.common import limits
from judgetrial.common.errors import suggest
from judgetrial.common.files import read_text
from judgetrial.common.layout import Layout
from judgetrial.common.yaml_text import Place, Problem
from judgetrial.providers import templates
from judgetrial.providers.keys import ENV_FILES
from judgetrial.settings.judges import PromptedJudge
from judgetrial.study.schema import Study, Task

_BUILT_IN_NAMES = (templates.STATE, templates.QUESTIONS)


def _prompted(study: Study) -> dict[str, PromptedJudge]:
    return {name: judge for name, judge in study.judges.items() if isinstance(judge, PromptedJudge)}


def read_prompt_files(study: Study, layout: Layout) -> list[Path]:
    """Give each message that names a file that file's text as its content, and return the files."""
    paths = []
    for judge in _prompted(study).values():
        for message in judge.prompt:
            if message.file is None:
                continue
            path = layout.local(message.file)
            content = read_text(path, layout.shown(path), limit=limits.SETTINGS_BYTES)
            message.content = content.replace("\r\n", "\n")
            paths.append(path)
    return paths


def take_state_from_prompts(study: Study) -> None:
    """Give each task that lists no `state` the columns that the judges' prompts name, but no hidden one."""
    names = []
    for judge in _prompted(study).values():
        for message in judge.prompt:
            try:
                names += templates.names_in(message.content or "")
            except ValueError:
                # `prompt_problems` reports it.
                continue
    for task in study.all_tasks.values():
        if names and task.has_cases and not task.cases.seen:
            left_out = {*_BUILT_IN_NAMES, *_hidden_columns(task)}
            task.cases.state = [name for name in dict.fromkeys(names) if name not in left_out]


def _hidden_columns(task: Task) -> set[str]:
    """The columns that hold a task's labels and splits."""
    cases = task.cases
    golds = {column for question in task.questions.values() for column in question.gold_columns}
    if task.rubric:
        golds |= task.questions.keys()
    return golds | set(filter(None, [cases.split, cases.defect, cases.ambiguous]))


def prompt_problems(study: Study, *, frozen: bool) -> Iterator[Problem]:
    """Where a judge's `prompt` or `extract` names what a judge may not see, or what does not exist."""
    for name, judge in _prompted(study).items():
        yield from _unknown_labels(study, judge, ("judges", name, "extract"))
        names: list[str] = []
        problems: list[Problem] = []
        for position, message in enumerate(judge.prompt):
            place = ("judges", name, "prompt", position, "file" if message.file else "content")
            if message.file and Path(message.file).name in ENV_FILES:
                problems.append((place, "is the file that holds keys. Name the prompt's file."))
                continue
            try:
                own_names = templates.names_in(message.content or "")
            except ValueError as error:
                remedy = "Put text that holds {{, {% or {# between {% raw %} and {% endraw %}."
                problems.append((place, f"{str(error).rstrip('.')}. {remedy}"))
                continue
            names += own_names
            problems += [(place, reason) for each in own_names if (reason := _why_refused(study, each))]
        yield from problems
        if judge.prompt and not (problems or frozen) and set(names) <= {templates.QUESTIONS}:
            yield ("judges", name, "prompt"), _shows_no_case(judge)


def _why_refused(study: Study, name: str) -> str | None:
    """Why a prompt may not use this name, or None if every task has it to show."""
    for task in study.all_tasks.values():
        if name in _BUILT_IN_NAMES or name in task.cases.seen:
            continue
        if name in _hidden_columns(task):
            return f"names {name!r}, a column of gold labels or splits, which no judge may see. Remove it."
        return f"names {name!r}, which is not in `cases.state`. {suggest(name, task.cases.seen)}"
    return None


def _shows_no_case(judge: PromptedJudge) -> str:
    """The message for a prompt that would be the same for every case, as one written for `str.format` is."""
    placeholder = re.search(r"\{(\w+)\}", " ".join(message.content or "" for message in judge.prompt))
    field = placeholder[1] if placeholder else "text"
    return (
        f"shows nothing of the case. Write each field of the state in double braces, as in {{{{ {field} }}}}."
    )


def _unknown_labels(study: Study, judge: PromptedJudge, place: Place) -> Iterator[Problem]:
    """Where `extract` turns a word into a label that its question lacks."""
    for name, rule in judge.extract.items():
        asked = [task.questions[name] for task in study.all_tasks.values() if name in task.questions]
        # Options that differ from case to case are not known yet.
        if not asked or not all(question.fixed_options for question in asked):
            continue
        known = [label for question in asked for label in question.fixed_options]
        is_noul = any(question.type == "noul" for question in asked)
        for word, label in rule.labels.items():
            if label not in known and not (is_noul and label in ("true", "false")):
                yield (*place, name, "labels", word), f"no label is named {label!r}. {suggest(label, known)}"
