"""Recognising a question's label however a model spells or decorates it."""

import re
import unicodedata
from functools import lru_cache
from typing import Any

from judgetrial.common.records import Shape

# Markdown, quotes, brackets and the punctuation that ends a sentence.
_BEFORE = " \t\n*_`\"'“”‘’[($"
_AFTER = " \t\n*_`\"'“”‘’])$.!。"


def spellings(shape: Shape) -> dict[str, str]:
    """Map each way to write a label to that label. Lower case is allowed where it confuses no two labels."""
    if shape.type == "noul":
        return {"yes": "yes", "true": "yes", "no": "no", "false": "no"}
    folded = {label.lower(): label for label in shape.labels}
    exact = {label: label for label in shape.labels}
    return folded | exact if len(folded) == len(exact) else exact


@lru_cache(maxsize=1024)
def folded(name: str) -> str:
    """A label or key without its decoration, letter case, or the choice between spaces and underscores."""
    bare = unicodedata.normalize("NFKC", name).lstrip(_BEFORE).rstrip(_AFTER)
    return re.sub(r"(?<=[^\W\d])[\s_-]+(?=[^\W\d])", " ", bare).casefold()


def label_meant(value: Any, shape: Shape) -> str | None:
    """The one label that a word or JSON value can mean, or None if it can mean none or several."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, str | int):
        return None
    word, known = str(value), spellings(shape)
    if word in known:
        return known[word]
    if not (bare := folded(word)):
        return None
    meant = {label for spelling, label in known.items() if folded(spelling) == bare}
    if not meant and {folded(label) for label in shape.labels} == {"yes", "no"} and bare in ("true", "false"):
        return label_meant("yes" if bare == "true" else "no", shape)
    if not meant and (option := re.fullmatch(r"(?:option|choice) (\S+)", bare)):
        return label_meant(option[1], shape)
    return meant.pop() if len(meant) == 1 else None
