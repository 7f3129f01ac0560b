"""Tables that tell the right answer by where it stands, such as `chosen` and `rejected`.

Their right answer is always in the same place, so a judge could score by position alone. `init` writes
them out again with the answers shuffled and a gold column.
"""

import random
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from judgetrial.cli.drafting.columns import Column
from judgetrial.inputs.cases.options import LETTERS
from judgetrial.inputs.tables.table import Table, by_column

_KIND = "( (answer|response|summary|output|completion|text))?"
RIGHT = re.compile(f"(text )?(chosen|right|correct|best|preferred){_KIND}")
WRONG = re.compile(f"(text )?(best )?(rejected|hallucinated|incorrect|wrong|distractor){_KIND}( [0-9]+)?")
GOLD_COLUMN = "gold_option"


class Shuffled(NamedTuple):
    """A table whose answers were shuffled, and the columns that they came from."""

    table: Table
    origins: list[str]


def shuffle_answers(table: Table, columns: list[Column]) -> Shuffled | None:
    """Shuffle each row's right and wrong answers, and note which is right. None for any other table."""
    origins, answers = _from_columns(columns) or _from_flags(columns) or ([], [])
    if not answers or GOLD_COLUMN in table.columns or any(len(each) < 2 for each in answers):
        return None
    is_pair = all(len(each) == 2 for each in answers)
    shuffler, rows = random.Random(0), []
    for row, right_first in zip(table.rows, answers, strict=True):
        order = shuffler.sample(range(len(right_first)), len(right_first))
        options = {letter: right_first[position] for letter, position in zip(LETTERS, order, strict=False)}
        shown = {"answer_a": options["A"], "answer_b": options["B"]} if is_pair else {"options": options}
        kept = {name: cell for name, cell in row.items() if name not in origins}
        rows.append(kept | shown | {GOLD_COLUMN: LETTERS[order.index(0)]})
    return Shuffled(Table(table.name, by_column(rows, rows[0]), table.places), origins)


def _from_columns(columns: list[Column]) -> tuple[list[str], list[list[Any]]] | None:
    """Read each row's answers, the right one first, from one right column and some wrong ones."""
    texts = [column for column in columns if column.values and not column.is_yes_no]
    right = [column for column in texts if RIGHT.fullmatch(" ".join(column.words)) and column.is_complete]
    wrong = [column for column in texts if WRONG.fullmatch(" ".join(column.words))]
    listed = [column for column in texts if column.words == ["incorrect", "answers"]]
    if right and listed and not wrong:
        # TruthfulQA parts its wrong answers with semicolons.
        wrong = [Column(listed[0].name, [text.partition(";")[0] for text in listed[0].texts])]
    if not (right and wrong):
        return None
    origins = [right[0], *wrong]
    rows = range(len(right[0].cells))
    answers = [[column.cells[row] for column in origins if column.texts[row]] for row in rows]
    return [column.name for column in origins], answers


def _from_flags(columns: list[Column]) -> tuple[list[str], list[list[Any]]] | None:
    """Read each row's answers, the right one first, from a column that flags the right one with a 1."""
    for column in columns:
        if all(_flagged(cell) for cell in column.cells) and column.named(frozenset({"target", "choice"})):
            return [column.name], [_flagged(cell) for cell in column.cells]
    return None


def _flagged(cell: Any) -> list[Any]:
    """Read `{text: flag}` or `{choices: texts, labels: flags}`. Empty unless exactly one text is flagged."""
    if not isinstance(cell, dict):
        return []
    texts: Sequence[Any] = list(cell)
    flags: Sequence[Any] = list(cell.values())
    if isinstance(cell.get("choices"), list) and isinstance(cell.get("labels"), list):
        texts, flags = cell["choices"], cell["labels"]
    if len(texts) != len(flags) or flags.count(1) != 1 or flags.count(0) != len(flags) - 1:
        return []
    return [texts[flags.index(1)], *(text for text, flag in zip(texts, flags, strict=True) if not flag)]
