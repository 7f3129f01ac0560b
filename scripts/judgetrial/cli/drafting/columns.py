"""A table's columns, nested fields included, with what their cells look like."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from judgetrial.cli.drafting.names import ANSWER, GOLD, RATER, is_named, words_in
from judgetrial.inputs.cases.giveaways import MOST_ITEMS, is_short
from judgetrial.inputs.literals import as_container
from judgetrial.inputs.tables.read import Table
from judgetrial.inputs.values import as_number, as_text, as_yes_no, fold

MOST_LABELS = 20
VOTES = RATER | {"annotation", "vote"}


@dataclass(eq=False)
class Column:
    """A column, or a field nested in one, which is named by its path."""

    name: str
    cells: list[Any]
    parts: list["Column"] = field(default_factory=list)
    """The fields of its objects, or the positions of its lists of objects."""

    def walk(self) -> Iterator["Column"]:
        """List this column and every field within it."""
        yield self
        for part in self.parts:
            yield from part.walk()

    def named(self, vocabulary: frozenset[str]) -> bool:
        """Whether its name holds one of these words."""
        return is_named(self.name, vocabulary)

    @cached_property
    def words(self) -> list[str]:
        """The words and numbers in its name."""
        return words_in(self.name)

    @cached_property
    def texts(self) -> list[str]:
        """Each row's cell as text."""
        return [_text(cell) for cell in self.cells]

    @cached_property
    def has_votes(self) -> bool:
        """Whether its cells list the labels that several people gave."""
        return self.named(VOTES) and any(_is_list_of_labels(as_container(cell)) for cell in self.cells)

    @cached_property
    def values(self) -> list[str]:
        """Its cells that are not empty or, where they list people's labels, each of those."""
        if not self.has_votes:
            return [text for text in self.texts if text]
        lists = (cell if _is_list_of_labels(cell) else [cell] for cell in map(as_container, self.cells))
        return [text for votes in lists for vote in votes if (text := _text(vote))]

    @cached_property
    def counts(self) -> Counter[str]:
        """How often each of its values occurs, in the order in which they first do."""
        return Counter(self.values)

    @cached_property
    def several(self) -> list[str]:
        """Its values that are lists or objects, or the text of one."""
        containers = {value for value in self.counts if as_container(value) is not value}
        return [value for value in self.values if value in containers]

    @property
    def several_pattern(self) -> str:
        """A pattern for the cells that give one case several labels. A list of votes does not."""
        return r"\{" if self.has_votes else r"^\{|^[\[(].*[,\s]"

    @property
    def lists_labels(self) -> bool:
        """Whether most cells are lists of short values, such as tags."""
        return 2 * sum(_is_list_of_labels(as_container(cell)) for cell in self.cells) > len(self.values)

    @cached_property
    def labels(self) -> list[str]:
        """Its distinct single values, each in the spelling that came first."""
        several = set(self.several)
        return sorted({fold(text): text for text in reversed(self.counts) if text not in several}.values())

    @cached_property
    def numbers(self) -> list[float]:
        """Its values as numbers. Empty unless all are numbers."""
        try:
            by_value = {value: as_number(value) for value in self.counts}
        except ValueError:
            return []
        return [number for value in self.values if (number := by_value[value]) is not None]

    @cached_property
    def has_fractions(self) -> bool:
        """Whether it holds numbers, of which some are not whole."""
        return not all(number.is_integer() for number in self.numbers)

    @property
    def is_share(self) -> bool:
        """Whether it holds numbers from 0 to 1, as probabilities are."""
        return bool(self.numbers) and min(self.numbers) >= 0 and max(self.numbers) <= 1

    @cached_property
    def is_yes_no(self) -> bool:
        """Whether every value reads as yes or no."""
        try:
            return bool([as_yes_no(label) for label in self.labels])
        except ValueError:
            return False

    @cached_property
    def is_label(self) -> bool:
        """Whether it holds a few short values, as gold labels are."""
        if self.parts or self.has_fractions or 2 * len(self.several) > len(self.values):
            return False
        labels = self.labels
        is_repeated = 2 * len(labels) <= len(self.values) or self.named(GOLD | RATER)
        is_lettered = self.named(ANSWER) and all(len(label) == 1 for label in labels)
        is_few = 2 <= len(labels) <= MOST_LABELS and (is_repeated or is_lettered)
        return self.is_yes_no or (is_few and all(map(is_short, labels)))

    @property
    def is_complete(self) -> bool:
        """Whether no cell is empty."""
        return all(self.texts)

    @property
    def is_unique(self) -> bool:
        """Whether every row has a value of its own, as an id does."""
        return self.is_complete and len(self.counts) == len(self.values)

    @cached_property
    def is_prose(self) -> bool:
        """Whether some cell is a sentence or longer."""
        return any(" " in v or not v.isascii() for v in self.counts) and not all(map(is_short, self.counts))

    @property
    def is_address(self) -> bool:
        """Whether it holds e-mail addresses. Ids and families are published, so it must not be one."""
        return any("@" in value and " " not in value for value in self.counts)


def columns_of(table: Table) -> list[Column]:
    """Make the columns of a table, each with the fields that are nested in it."""
    names = table.columns
    if table.made_from:
        # The rest of a Label Studio export is about the labelling, and repeats the labels.
        names = [name for name in names if name in ("id", "data") or name in table.made_from]
    columns = []
    for name in names:
        cells = list(table.cells[name])
        if class_names := dict(enumerate(table.class_names.get(name, []))):
            cells = [class_names.get(cell) if isinstance(cell, int) else cell for cell in cells]
        columns.append(Column(name, cells) if name in table.made_from else _column(name, cells))
    return columns


def _column(name: str, cells: list[Any]) -> Column:
    """Make a column, with a part for each field of its objects."""
    fields = [_fields(cell) for cell in cells]
    keys = dict.fromkeys(key for each in fields for key in each)
    # Where most rows bring keys of their own, the keys are content and no fields.
    if len(keys) > 4 * max(map(len, fields)):
        return Column(name, cells)
    return Column(name, cells, [_column(f"{name}.{key}", [each.get(key) for each in fields]) for key in keys])


def _fields(cell: Any) -> dict[str, Any]:
    """The fields of an object, or the first items of a list of objects by position. Any other cell has none."""
    if isinstance(cell, list) and cell and isinstance(cell[0], dict):
        return {str(position): item for position, item in enumerate(cell[:MOST_ITEMS])}
    return cell if isinstance(cell, dict) else {}


def _is_list_of_labels(cell: Any) -> bool:
    if not isinstance(cell, list) or len(cell) < 2:
        return False
    return all(not isinstance(item, list | dict) and is_short(as_text(item)) for item in cell)


def _text(cell: Any) -> str:
    """Write a cell as text. A list of one value stands for that value."""
    given = as_container(cell)
    if isinstance(given, list) and len(given) == 1 and not isinstance(given[0], list | dict):
        return as_text(given[0])
    if isinstance(cell, dict | list):
        return json.dumps(cell, ensure_ascii=False) if cell else ""
    return as_text(cell)
