"""Writes the labelling page. It is given cases and questions only, so it cannot hold a judge's answer.

Whatever has an order goes in as pairs, and values as text: JavaScript would sort keys such as "2" and "1",
and round a long number.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from judgetrial.common.hashing import digest, encode
from judgetrial.inputs.cases.filled_sheet import NOTE, SKIP_WORDS
from judgetrial.inputs.values import fold
from judgetrial.report.assets import page_markup, page_script, page_words
from judgetrial.report.fonts import hangul_style
from judgetrial.report.labelling.keys import answer_keys
from judgetrial.settings.questions import Question, Text

SCRIPTS = ("csv.js", "progress.js", "sheet.js", "view.js", "main.js")
# A value as the page shows it: text, or named parts.
Outline: TypeAlias = "str | list[tuple[str, Outline]]"


@dataclass(frozen=True)
class CaseToLabel:
    """One row of a sheet, with the questions that a person answers about it."""

    id: str
    state: Mapping[str, Any]
    """What the person reads, by column. A list or a mapping shows as an outline, and is saved as JSON."""
    questions: Mapping[str, Question]
    """By the column that takes the answer."""
    options: Mapping[str, Mapping[str, Text | None]] = field(default_factory=dict)
    """Label and description of each answer, for the questions whose options differ from case to case."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """The labels that the person gave in an earlier round."""
    note: str = ""
    """The note from an earlier round."""
    context: str = ""
    """A line above the case, such as why it is in a queue. It is not saved."""


def write_labelling_page(
    path: Path,
    columns: Sequence[str],
    cases: Sequence[CaseToLabel],
    *,
    title: str,
    language: str,
    progress_key: str,
    file_name: str = "labels.csv",
    next_steps: Sequence[str] = (),
) -> None:
    """Write a page on which a person labels `cases` in order, and saves them as a CSV file.

    `columns` are the sheet's: `id`, the state and the questions. The saved file adds `note` if they lack it.
    A browser keeps progress under `progress_key`, so pages with one key share the labels of the cases that
    they have in common. `next_steps` replace the closing instructions, which are those for `labelling`.
    """
    words = page_words("labelling", language)
    note_column = (
        "labeller's note" if any(fold(name) == NOTE for case in cases for name in case.questions) else NOTE
    )
    data = {
        "words": words,
        "columns": list(dict.fromkeys([*columns, note_column])),
        "noteColumn": note_column,
        "cases": [_case_data(case, language) for case in cases],
        "progressKey": progress_key,
        "fileName": file_name,
    }
    page = page_markup(
        "labelling",
        title=title,
        language=language,
        words=words,
        next_steps=next_steps or [step.format(file=file_name) for step in words["nextSteps"]],
        data=data,
        script=page_script("labelling", SCRIPTS),
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    # The page holds its data with Korean letters escaped.
    font = hangul_style(page + encode(data).decode())
    path.write_text(f"{page}\n{font}", encoding="utf-8", newline="\n")


def _case_data(case: CaseToLabel, language: str) -> dict[str, Any]:
    """Return a case as the page's script reads it."""
    cells = [(column, as_text(value)) for column, value in case.state.items()]
    return {
        "id": case.id,
        # Progress is kept under this, so that a label cannot outlive the text that it was given for.
        "hash": digest([case.id, cells])[:16],
        "cells": cells,
        "outlines": [
            (column, _outline(value))
            for column, value in case.state.items()
            if isinstance(value, dict | list)
        ],
        "questions": [_question_data(case, name, language) for name in case.questions],
        "note": case.note,
        "context": case.context,
    }


def _question_data(case: CaseToLabel, name: str, language: str) -> dict[str, Any]:
    """Return one of a case's questions: its wording, its answers with their keys, and any earlier label."""
    question = case.questions[name]
    options = case.options.get(name) or question.fixed_options
    keys = answer_keys(list(options))
    return {
        "name": name,
        "type": question.type,
        "instructions": _wording(question.instructions, language),
        "options": [
            {
                "label": label,
                "key": keys[label],
                "about": _wording(about, language),
                "field": question.pair.get(label) if isinstance(question.pair, dict) else None,
            }
            for label, about in options.items()
        ],
        # A skip is saved as the first of these. A blank in the last rows would read as not reached.
        "skipWords": sorted(
            SKIP_WORDS - set(map(fold, options)), key=lambda word: (not word.isalpha(), word)
        ),
        "earlier": case.labels.get(name),
    }


def _wording(text: Text | None, language: str) -> str:
    """Return a text in the page's language, or else in every language that it has."""
    if isinstance(text, dict):
        return text.get(language) or "\n".join(text.values())
    return text or ""


def as_text(value: object) -> str:
    """Write a value as a sheet holds it: text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else encode(value).decode()


def _outline(value: object) -> Outline:
    """Turn a nested value into named parts, with a list's items numbered from 1."""
    if value and isinstance(value, dict):
        return [(str(name), _outline(part)) for name, part in value.items()]
    if value and isinstance(value, list):
        return [(str(number), _outline(part)) for number, part in enumerate(value, 1)]
    return as_text(value)
