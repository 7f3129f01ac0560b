"""A study's results against the figures that were published for it."""

import csv
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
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


class Figures(Settings):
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

    @model_validator(mode="after")
    def _whole_rows(self) -> Self:
        for row in self.rows:
            numbers = row[len(self.by) :]
            if len(numbers) != len(self.figures) or not all(math.isfinite(float(n)) for n in numbers):
                raise ValueError(
                    f"the row {row} needs a value for each of `by`, then a number for each figure"
                )
        return self


class Published(Settings):
    tables: list[Figures] = []
    same_answers_as: Name | None = None
    """A study with which every judge of this one must agree, case by case."""


def read_published(loaded: LoadedStudy) -> Published:
    layout = loaded.layout
    assert loaded.study.published
    path = layout.local(loaded.study.published)
    try:
        return Published.model_validate(read_yaml(path, layout.shown(path)).value)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the file"
        raise UserError(f"{layout.shown(path)}, {place}: {first['msg']}. Mend it.") from None


def compared_scores(loaded: LoadedStudy) -> list[str]:
    """The two tables that are compared case by case, if any. A mistake in the file is left for the job to report."""
    with suppress(UserError):
        if other := read_published(loaded).same_answers_as:
            return [str(layout.results / "scores.csv") for layout in (loaded.layout, loaded.layout.of(other))]
    return []


def check_published(loaded: LoadedStudy, article: Path, scores: Sequence[str], output: Path) -> None:
    layout, published = loaded.layout, read_published(loaded)
    data = msgspec.json.decode(article.read_bytes())
    problems = [problem for table in published.tables for problem in differing_figures(table, data)]
    agreed = f"{sum(len(t.rows) * len(t.figures) for t in published.tables):,} figures are as published"
    if scores:
        own, other = (_first_answers(Path(path), loaded) for path in scores)
        problems += [
            f"{', '.join(filter(None, key))}: the answer is not that of {published.same_answers_as}"
            for key, rows in other.items()
            if len(own[key]) != len(rows) or not all(map(_agree, own[key], rows))
        ]
        if not other:
            problems.append(f"{published.same_answers_as} has no judge of this study")
        agreed += f", and {len(other):,} answers are those of {published.same_answers_as}"
    remedy = f"To import upstream's files again, delete {layout.shown(layout.evidence)}."
    refuse(
        f"{layout.name} differs from {loaded.study.published}:", problems, remedy * bool(loaded.study.restore)
    )
    say(f"{layout.name}: {agreed}")
    output.touch()


def differing_figures(table: Figures, article: dict[str, Any]) -> Iterator[str]:
    for row in table.rows:
        wanted = table.where | dict(zip(table.by, row, strict=False))
        name = f"{table.of} {' '.join(filter(None, wanted.values()))}"
        listed = _at(article, table.of)
        found = [
            each
            for each in (listed if isinstance(listed, list) else [])
            if all(_at(each, field) == value for field, value in wanted.items())
        ]
        if len(found) != 1:
            yield f"{name}: the results have {len(found)} such rows, not one"
            continue
        for path, figure in zip(table.figures, row[len(table.by) :], strict=True):
            value = _at(found[0], path)
            if not isinstance(value, int | float):
                yield f"{name}: {path} was published as {figure}, but has no value"
            elif abs(value - float(figure)) > 0.5 * 10.0 ** int(Decimal(figure).as_tuple().exponent) + 1e-12:
                yield f"{name}: {path} was published as {figure}, but is {value:.8g}"


def _at(value: Any, path: str) -> Any:
    for key in path.split("."):
        keyed = {str(i): item for i, item in enumerate(value)} if isinstance(value, list) else value
        value = keyed.get(key) if isinstance(keyed, dict) else None
    return value


def _first_answers(path: Path, loaded: LoadedStudy) -> dict[tuple[str, ...], list[dict[str, str]]]:
    """By judge, case and condition. Questions pair by position, since their names may differ."""
    found: dict[tuple[str, ...], list[dict[str, str]]] = defaultdict(list)
    with path.open(newline="", encoding="utf-8-sig") as stream:
        for row in csv.DictReader(stream):
            if row["judge"] in loaded.study.judges and row["repeat"] == "0" and not row["variant"]:
                found[row["judge"], row["case"], row["condition"]].append(row)
    return found


def _agree(own: dict[str, str], other: dict[str, str]) -> bool:
    """In label and prediction, and in whatever the other study knows of the probabilities."""

    def chances(row: dict[str, str]) -> tuple[float, float]:
        return math.exp(-float(row["log_loss"] or "nan")), float(row["confidence"] or "nan")

    return (own["gold"], own["prediction"]) == (other["gold"], other["prediction"]) and all(
        math.isnan(theirs) or abs(ours - theirs) < PROBABILITY_STEP
        for ours, theirs in zip(chances(own), chances(other), strict=True)
    )
