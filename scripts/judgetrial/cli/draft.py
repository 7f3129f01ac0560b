"""A first study file, guessed from a table's columns for the user to confirm."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from judgetrial.cli.draft_log import log_facts
from judgetrial.common.errors import UserError
from judgetrial.common.limits import LEVELS
from judgetrial.inputs.cases.reader import SPLITS
from judgetrial.inputs.logs.table import LogTable
from judgetrial.inputs.runs.read import read_packets
from judgetrial.inputs.sources import READER_SETTINGS
from judgetrial.inputs.tables.read import read_table
from judgetrial.inputs.values import as_text, as_yes_no, fold
from judgetrial.settings.cases import Cases, Source

MOST_LABELS, LONGEST_LABEL = 20, 40


def _name_pattern(*words: str) -> re.Pattern[str]:
    """Make the pattern for a column name that holds one of these words, or its plural."""
    return re.compile(rf"(?:^|[\W_])(?:{'|'.join(words)})s?(?:$|[\W_])")


ID = _name_pattern("id", "uuid", "key", "no", "nr", "number", "ref", "#", "번호")
FAMILY = _name_pattern("family", "customer", "user", "group", "conversation", "pair", "thread")
# Columns named like these give the answer away, so they never start out in the state.
GOLD = _name_pattern(
    "gold", "label", "expected", "correct", "truth", "target", "verdict", "grade", "score", "rating", "정답"
)
RATING = _name_pattern("rating", "score", "grade", "stars", "quality", "severity", "level", "점수")
NOTES = _name_pattern(
    "note", "comment", "rationale", "reason", "explanation", "reviewer", "annotator", "비고", "메모"
)


@dataclass
class Column:
    """A table's column, with the guesses about what it holds."""

    name: str
    values: list[str]
    """Its cells that are not empty."""
    complete: bool

    @property
    def labels(self) -> list[str]:
        """Its distinct values, each in the spelling that came first."""
        return sorted({fold(value): value for value in reversed(self.values)}.values())

    @property
    def is_yes_no(self) -> bool:
        """Whether every value reads as yes or no."""
        try:
            return bool([as_yes_no(label) for label in self.labels])
        except ValueError:
            return False

    @property
    def levels(self) -> list[str]:
        """The steps of a rating, with any that no case has. Empty for other labels."""
        numbers = [int(label) for label in self.labels if label.isascii() and label.isdigit()]
        rated = (
            self.named(RATING) and len(numbers) == len(self.labels) and max(numbers) - min(numbers) < LEVELS
        )
        return [str(level) for level in range(min(numbers), max(numbers) + 1)] if rated else []

    @property
    def is_label(self) -> bool:
        """Whether it holds a few short values, as gold labels are."""
        labels = self.labels
        few = 2 <= len(labels) <= MOST_LABELS and (2 * len(labels) <= len(self.values) or self.named(GOLD))
        return self.is_yes_no or (
            few and all(len(x) <= LONGEST_LABEL and len(x.split()) <= 3 for x in labels)
        )

    @property
    def is_unique(self) -> bool:
        """Whether every row has a value of its own, as an id does."""
        return self.complete and len(set(self.values)) == len(self.values)

    @property
    def question(self) -> str:
        """Its name, made fit to be the name of a question."""
        return re.sub(r"\W+", "_", fold(self.name)).strip("_")[:50] or "answer"

    def named(self, pattern: re.Pattern[str]) -> bool:
        """Whether its name fits a pattern such as `GOLD`."""
        return bool(pattern.search(fold(self.name)))


def draft_table(path: Path, source: Source) -> str:
    """Write a first study file for a table, guessing the id, split, family, gold and state columns."""
    table = read_table(path, str(path), **source.model_dump(include=READER_SETTINGS))
    if isinstance(table, LogTable):
        return _render("log.yaml", source, **log_facts(table))
    if not table.rows:
        raise UserError(f"{path}: has a header and no cases.")
    left = [_column(name, [row[name] for row in table.rows]) for name in table.columns]

    def take(columns: list[Column]) -> list[Column]:
        """Give these columns a role, so that no later role takes them."""
        left[:] = [column for column in left if all(column is not other for other in columns)]
        return columns

    ids = take([c for c in left if c.named(ID) and c.is_unique and not _is_address(c)][:1])
    splits = take([c for c in left if c.complete and {fold(x) for x in c.labels} <= SPLITS.keys()][:1])
    families = take(
        [c for c in left if c.named(FAMILY) and not (c.is_unique or _is_prose(c) or _is_address(c))][:1]
    )
    golds = take(list({c.question: c for c in left if c.is_label}.values()))
    state = take(
        [
            c
            for c in left
            if c.values
            and (_is_prose(c) or not _is_address(c))
            and not c.named(GOLD)
            and not c.named(NOTES)
            and not (c.named(ID) and not _is_prose(c))
        ]
    )
    return _render(
        "table.yaml", source, ids=ids, splits=splits, families=families, golds=golds, state=state, left=left
    )


def _is_prose(column: Column) -> bool:
    return any(len(value.split()) > 4 for value in column.values)


def _is_address(column: Column) -> bool:
    """Whether a column holds e-mail addresses. Ids and families are published, so it must not be one."""
    return any("@" in value and " " not in value for value in column.values)


def _column(name: str, cells: list[Any]) -> Column:
    texts = (json.dumps(cell) if isinstance(cell, dict | list) else as_text(cell) for cell in cells)
    values = [text for text in texts if text]
    return Column(name, values, len(values) == len(cells))


def draft_runs(path: Path, source: Source) -> str:
    """Write a first study file for a folder or file of agent runs."""
    bound = Cases.model_fields["bound"].default
    return _render(
        "runs.yaml", source, bound=bound, runs=len(read_packets(path, str(path), bound=bound, checks={}))
    )


def _quoted(value: object) -> str:
    """Write a value as a YAML scalar, in quotes only where it needs them."""
    text = str(value)
    plain = re.fullmatch(r"\w[\w.-]*(?: [\w.-]+)*", text) and text != "null"
    return text if plain else json.dumps(text, ensure_ascii=False)


def _render(template: str, source: Source, **facts: object) -> str:
    """Fill in one of the templates of a study file."""
    loader = PackageLoader("judgetrial.cli")
    environment = Environment(
        loader=loader, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters["q"] = _quoted
    return environment.get_template(f"{template}.j2").render(
        source=source.model_dump(exclude_none=True), **facts
    )
