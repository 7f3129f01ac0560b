"""Which keys give which answer on the labelling page."""

import re
from collections.abc import Sequence
from string import ascii_lowercase

# The page skips with s and undoes with u.
_FREE_LETTERS = frozenset(ascii_lowercase) - {"s", "u"}
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")


def answer_keys(labels: Sequence[str]) -> dict[str, str]:
    """Choose what a person types for each label: the number that it is, its initial, or else its position.

    Positions have one width, as in 01 to 12, so that none is the start of another.
    """
    if all(_NUMBER.fullmatch(label) for label in labels):
        return {label: label for label in labels}
    initials = {label: label[:1].lower() for label in labels}
    if len(_FREE_LETTERS.intersection(initials.values())) == len(labels):
        return initials
    width = len(str(len(labels)))
    return {label: str(position).zfill(width) for position, label in enumerate(labels, 1)}
