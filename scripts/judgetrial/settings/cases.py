"""Where cases come from, and which of them are taken."""

import codecs
import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, field_validator, model_validator

from judgetrial.settings.base import Name, Settings
from judgetrial.settings.checks import Check
from judgetrial.settings.redaction import Redact, Redaction


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


# One name stands for a list of one.
Names = Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=str | list[str])]


class Source(Settings):
    """A local file, or one pinned by URL and SHA-256."""

    file: str | None = None
    """A path from the study's folder."""
    url: Annotated[str, Field(pattern=r"^https?://")] | None = None
    sha256: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$")] | None = None
    format: (
        Literal[
            "csv",
            "tsv",
            "json",
            "jsonl",
            "parquet",
            "excel",
            "runs",
            "promptfoo",
            "inspect",
            "deepeval",
            "langfuse",
        ]
        | None
    ) = None
    """Default: from the file's suffix, and a tool's log from its content. `runs` reads agent execution records."""
    encoding: str | None = None
    """Needed only for text that is not Unicode, such as cp949 or cp1252."""
    delimiter: str | None = None
    quoting: bool | None = None
    sheet: str | None = None
    records: str | None = None
    """In a JSON object with several lists: the key, or dotted path, of the one that holds the rows."""
    header_row: PositiveInt | None = None
    totals: bool | None = None
    """Whether the last row holds totals, and is left out. Default: a row that looks so is refused."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            return codecs.lookup(encoding).name
        except LookupError:
            raise ValueError("not a known encoding. Try utf-8, cp949 or cp1252.") from None

    def _origins(self) -> list[object]:
        """List the settings that say where the content is, of which exactly one must be given."""
        return [self.file, self.url]

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if sum(bool(origin) for origin in self._origins()) != 1:
            raise ValueError("give either `file`, or `url` with `sha256`.")
        if self.url and not self.sha256:
            raise ValueError("a `url` needs the file's `sha256`.")
        return self


class Exclusion(Settings):
    """Leaves cases out, with a reason that goes into the audit."""

    reason: str
    ids: Names = []
    columns: Names = []
    """Where `empty`, `values` and `pattern` look, in every language."""
    empty: bool = False
    values: Names = []
    pattern: re.Pattern[str] | None = None

    @model_validator(mode="after")
    def _has_a_rule(self) -> Self:
        if bool(self.columns) != bool(self.empty or self.values or self.pattern) or not (
            self.ids or self.columns
        ):
            raise ValueError("give `ids`, or `columns` with `empty: true`, `values` or `pattern`.")
        return self


class Sample(Settings):
    """A seeded draw of `n` cases, or a fixed list of ids."""

    n: PositiveInt | None = None
    balance: str | None = None
    """Equally many from each value of this column."""
    stratify: str | None = None
    """In proportion to this column's values, by largest remainders."""
    one_per: str | None = None
    """At most one case for each value of this column."""
    ids: Names = []
    seed: int | None = None
    """Default: the study's seed."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if bool(self.n) == bool(self.ids) or (self.balance and self.stratify):
            raise ValueError("give either `ids`, or `n` with at most one of `balance` and `stratify`.")
        return self


class Cases(Source):
    """Where a task's cases come from, what a judge sees of them, and which of them are taken."""

    runs: str | None = None
    """A folder or file of agent execution records. Each becomes a row with `id` and `packet`."""
    bound: Annotated[int, Field(ge=500)] = 16_000
    """The most characters of a run in one request."""
    long_runs: Literal["windows", "cut"] = "windows"
    """A run past the bound is read whole in `windows`, or `cut` to one packet and then never cleared."""
    checks: dict[Name, Check] = {}
    """Deterministic checks on runs, beside those that the run itself records."""
    languages: dict[Name, Source] = {}
    """One file per language, joined on `join`. Column `x` of language `ko` becomes `x_ko`."""
    join: Names = []
    labels: Source | None = None
    """A second table whose `id` column names cases, and whose other columns are added to them."""
    where: dict[str, Names] = {}
    """Only the rows whose column has one of these values."""
    id: str | None = None
    """A column, or a template such as `exam-{year}-{number}` or `row-{_row:04d}`. Default: the row number."""
    state: Names | dict[str, str] = []
    """The only columns that a judge sees, as a list or as `name seen: column`."""
    reveals_gold: Names = []
    """Columns of the state that give the answer away, and are meant to. Any other such column is refused."""
    family: str | None = None
    """A column that related cases share."""
    split: str | None = None
    """A column of `dev` or `eval`."""
    groups: Names = []
    """Columns to break the scores down by."""
    defect: str | None = None
    """A yes/no column for whether the case has any defect. Default: whether any defect question is yes."""
    check: str | None = None
    """A column of `pass` or `fail` from a deterministic check."""
    ambiguous: str | None = None
    """A yes/no column for cases whose label is in doubt."""
    exclude: list[Exclusion] = []
    sample: Sample | None = None
    redact: Redact | None = None
    """What is masked. Default: keys and tokens in agent runs, and nothing in a table."""

    def _origins(self) -> list[object]:
        return [self.file, self.url, self.runs, self.languages]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if bool(self.languages) != bool(self.join):
            raise ValueError("`languages` and `join` go together.")
        if self.checks and not self.are_runs:
            raise ValueError("`checks` apply to `runs`. For a table, name a pass/fail column in `check`.")
        return self

    @property
    def are_runs(self) -> bool:
        """Whether the cases are agent runs, and not the rows of a table."""
        return bool(self.runs) or self.format == "runs"

    @property
    def packet_fields(self) -> list[str]:
        """The fields of the state that show an agent run."""
        return [name for name, column in self.seen.items() if self.are_runs and column.lower() == "packet"]

    @property
    def redaction(self) -> Redaction:
        """What is masked in these cases, with the default filled in."""
        return self.redact or Redaction(secrets=self.are_runs)

    @property
    def seen(self) -> dict[str, str]:
        """The state, as the name that a judge sees and the column behind it."""
        if isinstance(self.state, dict):
            return self.state
        return {column: column for column in self.state or (["packet"] if self.are_runs else [])}


class LabelReview(Settings):
    """A second labeller's pass over the state-only packets."""

    by: str
    """Who labelled, as the report should say it."""
    sheet: Source | None = None
    """The filled-in `review/packets.csv`."""
    judge: Name | None = None
    """Or a judge of this study, whose first answers are the second labels."""
    adjudications: Source | None = None
    """A table of `packet`, `question`, `label`, `ambiguous` and `reason`. Its labels become gold."""


class LaterLabels(Source):
    """Labels that arrive after the calls. They fill empty gold and never replace any."""

    by: str
    id: str = "id"
    gold: dict[str, str] = {}
    """Question to column. Default: the columns named like questions."""
    defect: str | None = None
