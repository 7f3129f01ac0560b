"""A list or an object that was saved as text in a cell: as JSON, or as Python and NumPy print it."""

import ast
import json
import re
from typing import Any

from judgetrial.common import limits

_STRING = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_ITEM = re.compile(rf"{_STRING.pattern}|-?[0-9][0-9.]*+")
_WITHOUT_COMMAS = re.compile(rf"\[\s*+(?:(?:{_ITEM.pattern})\s*+)++\]")


class _ArraysAsLists(ast.NodeTransformer):
    """Replaces `array([...], dtype=object)` with its list."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        is_array = isinstance(node.func, ast.Name) and node.func.id == "array" and node.args
        return node.args[0] if is_array else node


def as_container(cell: Any) -> Any:
    """Read the list or object that a cell's text spells. Any other cell is returned as it is. No code is run."""
    if not isinstance(cell, str) or len(cell) > limits.CASE_BYTES:
        return cell
    text = cell.strip()
    if not text.startswith(("[", "{", "(")):
        return cell
    for parse in (json.loads, _python_literal):
        try:
            # The round trip refuses what no table can hold, such as sets and half a surrogate pair.
            value = json.loads(json.dumps(parse(text), ensure_ascii=False).encode())
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            continue
        if isinstance(value, list | dict):
            return value
    return cell


def _python_literal(text: str) -> Any:
    # NumPy prints no commas, and Python would join such strings into one.
    if _WITHOUT_COMMAS.fullmatch(text):
        return [ast.literal_eval(item) for item in _ITEM.findall(text)]
    return ast.literal_eval(_ArraysAsLists().visit(ast.parse(text, mode="eval")))
