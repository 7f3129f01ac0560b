"""The wording of one language, from its catalogue in wording/, and numbers as reports write them."""

import math
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any

NOTHING = "–"


def percent(share: float | None) -> str:
    """Write a share as a percentage with one decimal, or with more where it is close to 0 or 1."""
    if share is None:
        return NOTHING
    # Nearly none must not read as none, nor nearly all as all.
    edge = min(abs(share), abs(1 - share))
    digits = 1 if edge < 1e-9 else max(1, -math.floor(math.log10(edge * 200)))
    return f"{share * 100:.{digits}f}%".replace(".0%", "%").replace("-", "−")


def at_most(share: float) -> str:
    """Write an upper bound as a percentage, rounded up so that it stays true."""
    scale = 10 ** max(3, 1 - math.floor(math.log10(share or 1)))
    return stated(math.ceil(round(share * scale, 6)) / scale)


def stated(share: float) -> str:
    """Write a share that the user chose as a percentage, with the digits that they gave."""
    return f"{share * 100:.6g}%"


def points(difference: float) -> str:
    """Write a difference between two shares in percentage points, with its sign."""
    return f"{difference * 100:+.1f}".replace("-", "−") if difference else "0.0"


def size(difference: float) -> str:
    """Write a difference between two shares in percentage points, without its sign."""
    return f"{abs(difference) * 100:.1f}"


def points_up(difference: float) -> str:
    """Write an upper bound in percentage points, rounded up so that it stays true."""
    return f"{math.ceil(round(difference * 1000, 6)) / 10:.1f}"


def threshold(value: float | None) -> str:
    """Write a policy's threshold, marked with ≈ if it is rounded, since its last digit can decide a route."""
    if value is None:
        return NOTHING
    return f"{value:g}" if float(f"{value:g}") == value else f"≈{value:.6g}"


def decimal(value: float | None) -> str:
    """Write a number with three decimals."""
    return NOTHING if value is None else f"{value:.3f}".replace("-", "−")


def p_value(p: float) -> str:
    """Write a p-value with three decimals, never as zero."""
    return "<0.001" if p < 0.001 else decimal(p)


def duration(ms: float) -> str:
    """Write a time in milliseconds or, from one second up, in seconds."""
    if ms >= 1000:
        return f"{ms / 1000:,.2f} s"
    return f"{ms:.1f} ms" if ms < 10 else f"{ms:.0f} ms"


def dollars(usd: float) -> str:
    """Write a sum of money in cents, or with three significant digits if it is under a dollar."""
    digits = max(2, 2 - math.floor(math.log10(abs(usd)))) if usd else 0
    # Zeros after the cents say nothing.
    amount = re.sub(r"(\.\d\d\d*?)0+$", r"\1", f"{abs(usd):,.{digits}f}")
    return f"−${amount}" if usd < 0 else f"${amount}"


@cache
def catalogue(language: str) -> dict[str, dict[str, str]]:
    """Read a language's wording, by group and then by name. Every language has the same entries.

    The files of wording/LANGUAGE/ go by subject, and several may add to one group.
    """
    groups: dict[str, dict[str, str]] = {}
    for file in sorted((Path(__file__).parent / "wording" / language).glob("*.toml")):
        for group, entries in tomllib.loads(file.read_text("utf-8")).items():
            groups.setdefault(group, {}).update(entries)
    return groups


class Words(Formatter):
    """The catalogue of one language. `say("method.cases", n=2)` fills in that entry.

    Beside Python's own formats, an entry may use `{n:case|cases}` for a count with its noun, and the name of
    one of this module's formatters, as in `{share:percent}`.
    """

    def __init__(self, language: str) -> None:
        self.entries = catalogue(language)
        formatters = (
            percent,
            at_most,
            stated,
            points,
            points_up,
            size,
            decimal,
            threshold,
            p_value,
            self.usd,
        )
        self._formatters: dict[str, Callable[[Any], str]] = {each.__name__: each for each in formatters}

    def __call__(self, key: str, /, **values: object) -> str:
        """Fill in the entry `group.name` with these values."""
        group, name = key.split(".", 1)
        return self.vformat(self.entries[group][name], (), values)

    def has(self, key: str) -> bool:
        """Tell whether the catalogue has the entry `group.name`."""
        group, name = key.split(".", 1)
        return name in self.entries[group]

    def get(self, key: str, default: str) -> str:
        """Return the entry `group.name`, or `default` if the catalogue lacks it."""
        return self(key) if self.has(key) else default

    def format_field(self, value: Any, format_spec: str) -> str:
        """Write one value of an entry. `string.Formatter` calls this for each pair of braces."""
        if "|" in format_spec:
            singular, plural = format_spec.split("|")
            return f"{value:,} {singular if value == 1 else plural}"
        if format_spec in self._formatters:
            return self._formatters[format_spec](value)
        return format(value, format_spec)

    def usd(self, usd: float | None) -> str:
        """Write a sum of money, or say that it is unknown."""
        return self("common.unknown") if usd is None else dollars(usd)

    def count(self, count: int | None) -> str:
        """Write a count, or say that it is unknown."""
        return self("common.unknown") if count is None else f"{count:,}"

    def term(self, phrase: str) -> str:
        """Translate a fixed word of the article data, such as `dev` or `flag`. Any other stays as it is."""
        return self.entries["terms"].get(phrase, phrase)

    def some(self, items: Iterable[str], most: int = 12) -> str:
        """List the first `most` items, and say how many more there are."""
        listed = list(items)
        shown = ", ".join(listed[:most])
        return self("common.and_more", shown=shown, n=len(listed) - most) if len(listed) > most else shown

    def tally(self, counts: Mapping[str, int]) -> str:
        """List the commonest names with their counts, as `yes: 7, no: 3`."""
        commonest = sorted(counts, key=counts.__getitem__, reverse=True)
        return self.some((f"{name}: {counts[name]:,}" for name in commonest), 6)
