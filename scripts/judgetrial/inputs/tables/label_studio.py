"""Label Studio's JSON export, whose labels lie too deep, and in too loose an order, for a dotted path."""

from collections import defaultdict
from typing import Any

from judgetrial.inputs.tables.table import Table

# A task's lists, and how the columns made from each are named.
PREFIXES = {"annotations": "annotation", "predictions": "prediction"}
# The controls that label a whole task, and the key of their value.
VALUE_KEYS = {"choices": "choices", "rating": "rating", "number": "number", "pairwise": "selected"}


def add_label_columns(table: Table) -> None:
    """Give a Label Studio export the columns `annotation.NAME` and `prediction.NAME` for each control.

    A cell holds the label, or a list where several people labelled the task. Other tables stay as they are.
    """
    if not {"data", "annotations"} <= set(table.columns):
        return
    for key, prefix in PREFIXES.items():
        by_row = [_labels(cell) for cell in table.cells.get(key, ())]
        for control in dict.fromkeys(control for labels in by_row for control in labels):
            column = f"{prefix}.{control}"
            if table.find(column):
                continue
            table.columns.append(column)
            table.made_from[column] = key
            table.cells[column] = [_single(labels.get(control)) for labels in by_row]


def _labels(annotations: Any) -> dict[str, list[Any]]:
    """Collect the labels of one task by control, leaving out those who skipped it."""
    labels = defaultdict(list)
    for annotation in _objects(annotations):
        if annotation.get("was_cancelled"):
            continue
        for result in _objects(annotation.get("result")):
            key, value = VALUE_KEYS.get(str(result.get("type"))), result.get("value")
            # A value with a place in the text or image labels that region, not the task.
            if not isinstance(value, dict) or key not in value or value.keys() & {"start", "x"}:
                continue
            label = _single(value[key])
            # One person's several choices stay an object, so that they cannot pass for several people's.
            labels[str(result.get("from_name"))].append(value if isinstance(label, list) else label)
    return labels


def _objects(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _single(value: Any) -> Any:
    return value[0] if isinstance(value, list) and len(value) == 1 else value
