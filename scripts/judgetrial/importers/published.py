"""Check a study's results against the figures that were published for it."""

import csv
import math
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any, Self

import msgspec
from pydantic import ValidationError, model_validator

from judgetrial.common.errors import UserError, refuse, say
from judgetrial.common.yaml_text import read_yaml
from judgetrial.settings.base import Name, Settings
from judgetrial.study.load import LoadedStudy

# Published probabilities have four decimals.
PROBABILITY_STEP = 1e-4
# Allows for binary fractions, where a value lies just halfway between two figures.
FLOAT_ERROR = 1e-12

ScoreRow = dict[str, str]


class FigureTable(Settings):
    """A table of figures about the rows of one list in `article.json`."""

    of: str
    where: dict[str, str] = {}
    """Fields that all its rows share."""
    by: list[str]
    """The fields that tell its rows apart."""
    figures: list[str]
    """Paths such as `paired.interval.0`."""
    rows: list[list[str]]
    """The values of `by`, then the figures with as many decimals as were published."""

    def split_row(self, row: list[str]) -> tuple[list[str], list[str]]:
        """Split a row into its values of `by` and its figures."""
        return row[: len(self.by)], row[len(self.by) :]

    @model_validator(mode="after")
    def _whole_rows(self) -> Self:
        for row in self.rows:
            _, numbers = self.split_row(row)
            if len(numbers) != len(self.figures) or not all(math.isfinite(float(n)) for n in numbers):
                raise ValueError(
                    f"the row {row} needs a value for each of `by`, then a number for each figure"
                )
        return self


class Published(Settings):
    """The file of published figures that a study names under `published`."""

    tables: list[FigureTable] = []
    same_answers_as: Name | None = None
    """A study with which every judge of this one must agree, case by case."""


def read_published(loaded: LoadedStudy) -> Published:
    """Read and check the study's file of published figures."""
    layout = loaded.layout
    assert loaded.study.published
    path = layout.local(loaded.study.published)
    try:
        return Published.model_validate(read_yaml(path, layout.shown(path)).value)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the file"
        raise UserError(f"{layout.shown(path)}, {place}: {first['msg']}. Mend it.") from None


def check_published(loaded: LoadedStudy, article: Path, scores: Sequence[str], output: Path) -> None:
    """Compare a study's results with its published figures. Create `output` if they agree, and else refuse.

    `scores` are this study's table and that of `same_answers_as`, or empty.
    """
    layout, published = loaded.layout, read_published(loaded)
    data = msgspec.json.decode(article.read_bytes())
    problems = [problem for table in published.tables for problem in differing_figures(table, data)]
    figure_count = sum(len(table.rows) * len(table.figures) for table in published.tables)
    agreed = f"{figure_count:,} figures are as published"
    if scores:
        ours, theirs = (_first_pass(Path(path), loaded.study.judges) for path in scores)
        problems += [
            f"{', '.join(filter(None, key))}: the answer is not that of {published.same_answers_as}"
            for key, rows in theirs.items()
            if len(ours[key]) != len(rows) or not all(map(_same_answer, ours[key], rows))
        ]
        if not theirs:
            problems.append(f"{published.same_answers_as} has no judge of this study")
        agreed += f", and {len(theirs):,} answers are those of {published.same_answers_as}"
    remedy = ""
    if loaded.study.restore:
        remedy = f"To import upstream's files again, delete {layout.shown(layout.evidence)}."
    refuse(f"{layout.name} differs from {loaded.study.published}:", problems, remedy)
    say(f"{layout.name}: {agreed}")
    output.touch()


def differing_figures(table: FigureTable, article: dict[str, Any]) -> Iterator[str]:
    """Describe each figure of a published table that the article data does not round to."""
    listed = _value_at(article, table.of)
    results = listed if isinstance(listed, list) else []
    for row in table.rows:
        keys, figures = table.split_row(row)
        wanted = table.where | dict(zip(table.by, keys, strict=True))
        name = f"{table.of} {' '.join(filter(None, wanted.values()))}"
        matches = [
            result
            for result in results
            if all(_value_at(result, field) == value for field, value in wanted.items())
        ]
        if len(matches) != 1:
            yield f"{name}: the results have {len(matches)} such rows, not one"
            continue
        for path, figure in zip(table.figures, figures, strict=True):
            value = _value_at(matches[0], path)
            if not isinstance(value, int | float):
                yield f"{name}: {path} was published as {figure}, but has no value"
            elif not _rounds_to(value, figure):
                yield f"{name}: {path} was published as {figure}, but is {value:.8g}"


def _rounds_to(value: float, figure: str) -> bool:
    """Say whether a value lies within half a unit of a figure's last written decimal."""
    last_decimal = 10.0 ** int(Decimal(figure).as_tuple().exponent)
    return abs(value - float(figure)) <= last_decimal / 2 + FLOAT_ERROR


def _value_at(value: Any, path: str) -> Any:
    """Follow a path such as `paired.interval.0` through mappings and lists. Return None where it ends early."""
    for key in path.split("."):
        if isinstance(value, list):
            value = {str(position): item for position, item in enumerate(value)}
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _first_pass(scores: Path, judges: Container[str]) -> dict[tuple[str, str, str], list[ScoreRow]]:
    """Read these judges' first answers from a score table, by judge, case and condition.

    Questions are kept by position, since two studies may name them differently.
    """
    answers: dict[tuple[str, str, str], list[ScoreRow]] = defaultdict(list)
    with scores.open(newline="", encoding="utf-8-sig") as stream:
        for row in csv.DictReader(stream):
            if row["judge"] in judges and row["repeat"] == "0" and not row["variant"]:
                answers[row["judge"], row["case"], row["condition"]].append(row)
    return answers


def _same_answer(ours: ScoreRow, theirs: ScoreRow) -> bool:
    """Say whether two rows agree in label and prediction, and in each probability that `theirs` has."""
    if ours["gold"] != theirs["gold"] or ours["prediction"] != theirs["prediction"]:
        return False
    return all(
        math.isnan(other) or abs(own - other) < PROBABILITY_STEP
        for own, other in zip(_probabilities(ours), _probabilities(theirs), strict=True)
    )


def _probabilities(row: ScoreRow) -> tuple[float, float]:
    """Give the probability of the right answer and the vendor's confidence, with NaN where one is unknown."""
    return math.exp(-float(row["log_loss"] or "nan")), float(row["confidence"] or "nan")
