"""The tables of a page, as plain text that the templates escape and lay out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from judgetrial.analysis.article.measures import Interval, Rate
from judgetrial.report.words import NOTHING, Words, percent

MAX_ROWS = 300


@dataclass
class Stat:
    """A table's entry that has a main value, with smaller details beneath it."""

    text: str
    details: Sequence[str] = ()
    is_advised: bool = False
    """Whether its row is the option to use, and so stands out."""


@dataclass
class Link:
    """Text that leads to another page. The address is already percent-encoded."""

    text: str
    address: str


class Named(NamedTuple):
    """A column whose heading is shown as it is given, such as a judge's name."""

    heading: str


Entry = str | Stat | Link
# A column that is a string takes its heading from `[column]` in the catalogue.
Column = str | Named
Row = Mapping[Column, Entry]


@dataclass
class Table:
    """Headings and rows that are ready to show. A table without rows is not shown."""

    headings: list[str]
    rows: list[list[Entry]]
    text_columns: int
    """How many of the first columns hold words. The others hold numbers, and are aligned right."""
    rows_left_out: int


def make_table(say: Words, rows: Iterable[Row], *, text_columns: int = 1) -> Table:
    """Build a table from rows that all have the same columns.

    Columns that are empty or unknown throughout are dropped, and so are the rows past `MAX_ROWS`.
    """
    all_rows = list(rows)
    shown = all_rows[:MAX_ROWS]
    columns = list(shown[0]) if shown else []
    blanks = ("", NOTHING, say("common.unknown"))
    filled = [column for column in columns if any(row[column] not in blanks for row in shown)]
    return Table(
        headings=[c.heading if isinstance(c, Named) else say(f"column.{c}") for c in filled],
        rows=[[row[column] for column in filled] for row in shown],
        text_columns=sum(column in filled for column in columns[:text_columns]),
        rows_left_out=len(all_rows) - len(shown),
    )


def has_family_interval(rate: Rate) -> bool:
    """Tell whether allowing for related cases changes a rate's interval."""
    return rate.family_interval not in (None, rate.interval)


def rate_entry(rate: Rate | None, *more_details: str) -> Entry:
    """Show a rate as a percentage, with its counts and intervals beneath."""
    if rate is None or rate.interval is None:
        return NOTHING
    details = [f"{rate.count:,}/{rate.of:,}", percent_range(rate.interval)]
    if rate.family_interval and has_family_interval(rate):
        details.append(f"†{percent_range(rate.family_interval)}")
    return Stat(percent(rate.value), [*details, *more_details])


def percent_range(interval: Interval) -> str:
    """Write an interval of shares, as `2.5–7%`."""
    low, high = interval
    return f"{percent(low).removesuffix('%')}–{percent(high)}"
