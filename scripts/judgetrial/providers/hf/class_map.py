"""Putting a classifier's settings into a request: which fields it reads, and what its classes mean."""

from collections.abc import Mapping
from typing import Any

from judgetrial.common.errors import UserError, suggest
from judgetrial.common.records import Shape
from judgetrial.providers.base import State, WordedQuestion
from judgetrial.providers.labels import label_meant


def text_fields(model: str, state: State, text: str | None, text_pair: str | None) -> dict[str, Any]:
    """The one or two fields of a state that a classifier reads, in order."""
    if text is None and len(state) > 1:
        raise UserError(
            f"The classifier {model} reads one text or a pair, and the state has {', '.join(state)}. "
            "Name a field as the judge's `text`, and any second one as `text_pair`."
        )
    fields = [field for field in (text, text_pair) if field] or list(state)
    for field in fields:
        if field not in state:
            raise UserError(
                f"The classifier {model} reads {field!r}, which is no state field. {suggest(field, state)}"
            )
    return {field: state[field] for field in fields}


def option_by_class(
    model: str, name: str, asked: WordedQuestion, labels: Mapping[str, str]
) -> dict[str, str]:
    """Map a classifier's classes to one question's options as TypeSafe's format names them: levels by position."""
    if not labels:
        raise UserError(
            f"The `labels` of the classifier {model} lack the question {name}. Map its classes too."
        )
    shape = Shape(asked.type, tuple(asked.options))
    options = {}
    for theirs, ours in labels.items():
        if (label := label_meant(ours, shape)) is None:
            raise UserError(
                f"The `labels` of the classifier {model} map {theirs} to {ours!r}, which is no label of the "
                f"question {name}. {suggest(ours, shape.labels)}"
            )
        options[theirs] = str(shape.labels.index(label)) if asked.type == "score" else label
    if asked.type != "noul" and len(set(options.values())) < 2:
        raise UserError(
            f"The `labels` of the classifier {model} allow one answer to {name}. Map to two or more."
        )
    return options
