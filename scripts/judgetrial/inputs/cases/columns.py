"""From the names in a study file to a table's columns and cells."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from string import Formatter
from typing import Any, TypeVar

from judgetrial.common.errors import UserError, brief, refuse
from judgetrial.inputs.tables.read import Table
from judgetrial.inputs.values import as_text

T = TypeVar("T")


@dataclass
class Cells:
    """Reads a table's cells, and gathers every problem so that all are reported together."""

    table: Table
    problems: list[str] = field(default_factory=list)

    def note(self, i: int, problem: str) -> None:
        self.problems.append(f"{self.table.places[i]}: {problem}")

    def get(self, i: int, column: str | None, parse: Callable[[Any], T | None]) -> T | None:
        if column is None:
            return None
        try:
            return parse(self.table.rows[i][column])
        except ValueError as error:
            self.problems.append(f"{self.table.places[i]}, column {column!r}: {error}")
            return None

    def text(self, i: int, column: str | None) -> str:
        return self.get(i, column, as_text) or ""

    def optional(self, wanted: str | None, setting: str) -> str | None:
        return None if wanted is None else self.table.column(wanted, setting)

    def in_language(self, wanted: str, language: str | None, setting: str) -> str:
        return (language and self.table.find(f"{wanted}_{language}")) or self.table.column(wanted, setting)

    def in_all_languages(self, wanted: str, languages: Iterable[str], setting: str) -> list[str]:
        found = [
            self.table.find(name) for name in [wanted, *(f"{wanted}_{language}" for language in languages)]
        ]
        return [column for column in found if column] or [self.table.column(wanted, setting)]

    def ids(self, template: str, setting: str) -> Callable[[int], str]:
        """A row's id, from one column or from a template over several."""
        if "{" not in template or self.table.find(template):
            column = self.table.column(template, setting)
            return lambda i: self.text(i, column)
        try:
            parts = [
                (before, name and (name if name == "_row" else self.table.column(name, setting)), spec or "")
                for before, name, spec, _ in Formatter().parse(template)
            ]
        except ValueError as error:
            raise UserError(f"`{setting}: {template}` is not a template: {error}.") from None
        if not all(re.fullmatch(r"(0\d\d?d)?", spec) for *_, spec in parts):
            raise UserError(f"`{setting}: {template}`: only padding such as :04d may follow a name.")
        return lambda i: "".join(
            before + (str(i) if name == "_row" else self.text(i, name or None)).zfill(int(spec[:-1] or 0))
            for before, name, spec in parts
        )

    def unique(self, keyed: Iterable[tuple[int, str]], what: str = "id") -> dict[str, int]:
        """Rows by their keys, none of which may be empty or repeated."""
        rows: dict[str, int] = {}
        for i, key in keyed:
            if not key:
                self.note(i, f"the {what} is empty")
            elif rows.setdefault(key, i) != i:
                self.note(i, f"the {what} {brief(key)} is also that of {self.table.places[rows[key]]}")
        return rows

    def finish(self) -> None:
        refuse(
            f"{self.table.name} has problems:", list(dict.fromkeys(self.problems)), "Mend them and run again."
        )


def names_in(settings: Any) -> set[str]:
    """The columns that some settings name, in templates too."""
    if isinstance(settings, str):
        return {settings, *re.findall(r"{([^{}:]+)", settings)}
    values = (
        settings.values() if isinstance(settings, dict) else settings if isinstance(settings, list) else ()
    )
    return set().union(*map(names_in, values))
