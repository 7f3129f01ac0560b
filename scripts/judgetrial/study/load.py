"""From a study's folder to its validated settings."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from judgetrial.common.errors import UserError, brief, refuse, suggest
from judgetrial.common.layout import Layout, study_names
from judgetrial.common.yaml_text import Document, Place, Problem, read_yaml
from judgetrial.settings.cases import Source
from judgetrial.study.following import inherited_by_period, period_problems, without_gold
from judgetrial.study.frozen_stages import keep_frozen_stages
from judgetrial.study.inheritance import Schema, merge, move_paths
from judgetrial.study.labelling import labelling_problems
from judgetrial.study.own_prompts import read_prompt_files, take_state_from_prompts
from judgetrial.study.references import inconsistencies
from judgetrial.study.schema import Study

RUBRICS = {path.stem: path for path in Path(__file__).with_name("rubrics").glob("*.yaml")}
# What describes one study alone, and so does not pass to a study that extends it.
OWN_KEYS = {"title", "description", "extends", "reuse", "control", "restore", "published", "labelling"}
SCHEMA = Schema((Study,))


@dataclass(frozen=True)
class LoadedStudy:
    """A study, where it lives, and the settings files that it was read from."""

    layout: Layout
    study: Study
    files: tuple[Path, ...]


def load_study(layout: Layout) -> LoadedStudy:
    """Read a study's file, with what it extends and its rubrics, and refuse it if it has mistakes."""
    documents: list[Document] = []
    settings = _read_with_parents(layout, documents, ())
    tasks = settings.get("tasks")
    for task in [settings, *(tasks.values() if isinstance(tasks, dict) else ())]:
        if isinstance(task, dict) and isinstance(task.get("rubric"), str):
            _add_rubric(task, layout, documents)
    try:
        study = Study.model_validate(settings)
        keep_frozen_stages(study, layout.lock)
        prompt_files = read_prompt_files(study, layout)
        take_state_from_prompts(study)
        problems = list(inconsistencies(study, frozen=layout.lock.exists() or layout.is_copy))
        problems += labelling_problems(study, layout)
        problems += period_problems(study)
    except ValidationError as error:
        problems = _explain(error, settings)
    refuse(f"{layout.shown(layout.study_file)} has mistakes:", [_locate(p, documents) for p in problems])
    for name, judge in study.judges.items():
        judge.locate(layout, name)
    return LoadedStudy(
        layout, study, (*(layout.root / document.name for document in documents), *prompt_files)
    )


def read_settings(layout: Layout) -> dict[str, Any]:
    """Read a study's own file as it was typed, without checking it or adding what it inherits."""
    return _read_mapping(layout.study_file, layout, [])


def sources_of(value: Any) -> Iterator[Source]:
    """Every source anywhere in some settings."""
    if isinstance(value, Source):
        yield value
    if isinstance(value, BaseModel):
        value = dict(value)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from sources_of(item)


def local_files(loaded: LoadedStudy) -> list[Path]:
    """The files on this machine that a study names and that exist."""
    study = loaded.study
    named = [source.file or getattr(source, "runs", None) for source in sources_of(study)]
    files = filter(None, [*named, study.published, *(stage.review for stage in study.stages.values())])
    paths = [loaded.layout.local(file) for file in dict.fromkeys(files)]
    if loaded.layout.is_copy:
        paths.append(loaded.layout.copy)
    return [*loaded.files, *(f for path in paths for f in [path, *sorted(path.rglob("*"))] if f.is_file())]


def _read_with_parents(layout: Layout, documents: list[Document], chain: tuple[str, ...]) -> dict[str, Any]:
    """Read a study's settings, laid over those of the study that it extends or follows.

    `documents` gains each file that is read. `chain` names the studies that led here, to catch a circle.
    """
    known = study_names(layout.root)
    if layout.name not in known:
        raise UserError(
            f"No study has the file {layout.shown(layout.study_file)}. {suggest(layout.name, known)}"
        )
    settings = _read_mapping(layout.study_file, layout, documents)
    if settings.get("extends") and settings.get("follows"):
        raise UserError(f"{layout.shown(layout.study_file)}: give `extends` or `follows`, and not both.")
    relation = "follows" if settings.get("follows") else "extends"
    parent = settings.get(relation)
    # A published copy spells out what its original inherits.
    if not isinstance(parent, str) or layout.is_copy:
        return settings
    if parent in (*chain, layout.name):
        raise UserError(
            f"{layout.shown(layout.study_file)}: `{relation}: {parent}` goes in a circle. Remove it."
        )
    inherited = _read_with_parents(layout.of(parent), documents, (*chain, layout.name))
    for stage in (inherited.get("stages") or {}).values():
        # An approval belongs to one manifest, so each study keeps its own review file.
        if isinstance(stage, dict) and isinstance(stage.get("review"), str):
            stage["review"] = posixpath.basename(stage["review"])
    inherited = {key: value for key, value in inherited.items() if key not in OWN_KEYS}
    inherited = move_paths(inherited, f"../{parent}", SCHEMA, RUBRICS)
    if relation == "follows":
        inherited = inherited_by_period(inherited, settings, layout)
    elif "follows" in settings:
        # `follows: null` takes a period's settings out of its series.
        inherited = {key: value for key, value in inherited.items() if key not in ("audit", "alarm")}
    return dict(merge(inherited, settings, SCHEMA))


def _read_mapping(path: Path, layout: Layout, documents: list[Document]) -> dict[str, Any]:
    """Read a YAML file that must hold a mapping, and add it to `documents`."""
    document = read_yaml(path, layout.shown(path))
    if not isinstance(document.value, dict):
        raise UserError(f"{document.name}: expected lines of `key: value`.")
    documents.append(document)
    return document.value


def _add_rubric(task: dict[str, Any], layout: Layout, documents: list[Document]) -> None:
    """Give a task the questions of its rubric, with its own questions laid over them."""
    if task["rubric"] in RUBRICS:
        questions = read_yaml(RUBRICS[task["rubric"]], task["rubric"]).value
    else:
        questions = _read_mapping(layout.local(task["rubric"]), layout, documents)
    if task.get("follows"):
        questions = without_gold(questions)
    task["questions"] = merge(questions, task.get("questions") or {}, SCHEMA.below("questions"))


def _explain(error: ValidationError, settings: dict[str, Any]) -> list[Problem]:
    """Turn pydantic's errors into one problem for each place in the file."""
    # A value that fits no branch of a union fails once per branch; the deepest failure says the most.
    messages: dict[Place, str] = {}
    for details in error.errors(include_url=False):
        place = _place(details, settings)
        if place not in messages or details["type"] == "value_error":
            messages[place] = _message(details)
    shallow = {place[:depth] for place in messages for depth in range(len(place))}
    return [(place, message) for place, message in messages.items() if place not in shallow]


def _place(details: ErrorDetails, value: Any) -> Place:
    """Find where in the file an error lies, leaving out the names of union branches that pydantic adds."""
    place: list[str | int] = []
    for part in details["loc"]:
        if isinstance(value, dict) and str(part) in value:
            part = str(part)
        elif not (isinstance(value, list) and isinstance(part, int)):
            continue
        place.append(part)
        value = value[part]
    if details["type"] == "missing" and value is not None:
        place.append(details["loc"][-1])
    elif unknown := re.search(r"unknown key '(.*?)'", details["msg"]):
        place.append(unknown[1])
    return tuple(place)


def _message(details: ErrorDetails) -> str:
    """Word one of pydantic's errors for the author of a study file."""
    kind, given, context = details["type"], details["input"], details.get("ctx", {})
    if kind == "value_error":
        return str(context["error"])
    if kind == "missing":
        return "is missing. Add it."
    if kind == "union_tag_not_found":
        return f"needs the key {context['discriminator']}."
    if kind in ("union_tag_invalid", "literal_error"):
        word = str(context.get("tag", given))
        choices = re.findall(r"'(.*?)'", context.get("expected_tags") or context["expected"])
        return f"{brief(word)} is not allowed. {suggest(word, choices)}"
    if kind == "string_pattern_mismatch":
        # The value stays unsaid: a key pasted into the wrong setting must not reach a log.
        if details["loc"][-1] == "[key]":
            return "a name holds only letters, digits, `_`, `.` and `-`."
        return f"must match {context['pattern']}."
    return f"{details['msg'].lower()}{f', not {brief(given)}' if isinstance(given, str) else ''}."


def _locate(problem: Problem, documents: list[Document]) -> str:
    """Word a problem with the file and line of the nearest key that was typed."""
    place, message = problem
    path = ".".join(map(str, place))
    for depth in range(len(place), 0, -1):
        for document in documents:
            if line := document.lines.get(place[:depth]):
                file = "" if document is documents[0] else f"{document.name}, "
                return f"{file}line {line}, {path}: {message}"
    return f"{path}: {message}" if path else message
