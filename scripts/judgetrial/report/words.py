"""The wording of one language, from its catalogue in wording/, and numbers as reports write them."""

import math
import re
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from string import Formatter
from typing import Any

NOTHING = "–"


def percent(share: float | None) -> str:
    if share is None:
        return NOTHING
    # Nearly none must not read as none, nor nearly all as all.
    edge = min(abs(share), abs(1 - share))
    digits = 1 if edge < 1e-9 else max(1, -math.floor(math.log10(edge * 200)))
    return f"{share * 100:.{digits}f}%".replace(".0%", "%").replace("-", "−")


def at_most(share: float) -> str:
    """A bound is rounded up, so that it stays true."""
    scale = 10 ** max(3, 1 - math.floor(math.log10(share or 1)))
    return stated(math.ceil(round(share * scale, 6)) / scale)


def stated(share: float) -> str:
    """A share that the user chose, with the digits that they gave."""
    return f"{share * 100:.6g}%"


def points(difference: float) -> str:
    return f"{difference * 100:+.1f}".replace("-", "−") if difference else "0.0"


def threshold(value: float | None) -> str:
    """A certified threshold lies one float from a score, so a rounded one is marked."""
    if value is None:
        return NOTHING
    return f"{value:g}" if float(f"{value:g}") == value else f"≈{value:.6g}"


def decimal(value: float | None) -> str:
    return NOTHING if value is None else f"{value:.3f}"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else decimal(p)


def duration(ms: float) -> str:
    return f"{ms / 1000:,.2f} s" if ms >= 1000 else f"{ms:.{int(ms < 10)}f} ms"


def dollars(usd: float) -> str:
    """Three significant digits, however small the sum."""
    digits = max(2, 2 - math.floor(math.log10(abs(usd)))) if usd else 0
    return f"{'−' * (usd < 0)}$" + re.sub(r"(\.\d\d\d*?)0+$", r"\1", f"{abs(usd):,.{digits}f}")


@cache
def catalogue(language: str) -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__package__).joinpath(f"wording/{language}.toml").read_text("utf-8"))


class Words(Formatter):
    """`say("cost.total", usd=2)` fills that entry. Beside Python's own formats, an entry may use
    `{n:case|cases}` and the names in `format_field`."""

    def __init__(self, language: str) -> None:
        self.entries = catalogue(language)

    def __call__(self, key: str, /, **values: object) -> str:
        group, name = key.split(".")
        return self.vformat(self.entries[group][name], (), values)

    def format_field(self, value: Any, format_spec: str) -> str:
        if "|" in format_spec:
            return f"{value:,} {format_spec.split('|')[value != 1]}"
        named: dict[str, Any] = {
            **{f.__name__: f for f in (percent, at_most, stated, points, threshold, p_value, self.usd)},
            "size": lambda difference: f"{abs(difference) * 100:.1f}",
        }
        return str(named[format_spec](value)) if format_spec in named else format(value, format_spec)

    def each(self, group: str, names: str) -> list[str]:
        return [self(f"{group}.{name}") for name in names.split()]

    def usd(self, usd: float | None) -> str:
        return self("common.unknown") if usd is None else dollars(usd)

    def count(self, count: int | None) -> str:
        return self("common.unknown") if count is None else f"{count:,}"

    def term(self, phrase: str) -> str:
        """A phrase that the engine wrote into the article data, in this language."""
        for pattern, wording in self.entries["terms"].items():
            if found := re.fullmatch(pattern, phrase):
                return found.expand(wording)
        return phrase

    def some(self, items: Iterable[str], most: int = 12) -> str:
        listed = list(items)
        shown = ", ".join(listed[:most])
        return self("common.and_more", shown=shown, n=len(listed) - most) if len(listed) > most else shown

    def tally(self, counts: Mapping[str, int]) -> str:
        commonest = sorted(counts.items(), key=lambda pair: -pair[1])
        return self.some((f"{name}: {count:,}" for name, count in commonest), 6)
