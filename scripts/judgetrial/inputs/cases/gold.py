"""A case's gold label: one person's, or the majority or mean of several people's."""

from collections import Counter
from collections.abc import Collection, Mapping
from statistics import fmean
from typing import Any

from judgetrial.common.records import Shape
from judgetrial.common.sheets import unguard
from judgetrial.inputs.cases.options import read_label
from judgetrial.inputs.values import as_number

# A mean rating keeps this many decimals.
DECIMALS = 6


def read_gold(cell: Any, shape: Shape, descriptions: Mapping[str, Any] | None = None) -> str | None:
    """Read a cell as a gold label. On a scale of numbers it may also be a mean rating, such as 2.28."""
    try:
        return read_label(cell, shape, descriptions)
    except ValueError as not_a_label:
        levels = shape.numbered_levels
        if not levels:
            raise
        try:
            rating = as_number(cell)
        except ValueError:
            raise not_a_label from None
        if rating is None or not min(levels) <= rating <= max(levels):
            raise
        return _rating_text(rating, shape)


def read_sheet_gold(cell: Any, shape: Shape) -> str | None:
    """Read a label in a sheet that judgetrial wrote and someone filled in."""
    return read_gold(unguard(cell) if isinstance(cell, str) else cell, shape)


def combined(labels: Collection[str], shape: Shape) -> str | None:
    """The gold label that several people's labels give: the mean of ratings, or else what more than half chose."""
    if len(labels) < 2:
        return next(iter(labels), None)
    if shape.type == "score":
        values = map(float if shape.numbered_levels else shape.position, labels)
        return _rating_text(fmean(values), shape)
    [(commonest, votes)] = Counter(labels).most_common(1)
    return commonest if votes * 2 > len(labels) else None


def _rating_text(rating: float, shape: Shape) -> str:
    """Write a rating as `Shape.position` reads it: as the label of its level, or as a number between two."""
    rating = round(rating, DECIMALS)
    levels = shape.numbered_levels or range(len(shape.labels))
    for level, label in zip(levels, shape.labels, strict=True):
        if round(level, DECIMALS) == rating:
            return label
    return f"{rating:.{DECIMALS}f}".rstrip("0").removesuffix(".")
