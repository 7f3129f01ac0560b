"""How figures look: colours, markers, fonts and matplotlib's settings. Sizes are in points."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from matplotlib.font_manager import FontEntry, fontManager

from judgetrial.analysis.article import Article
from judgetrial.report.fonts import hangul_font

INK, GREY, LIGHT_GREY = "#1c2430", "#535d6b", "#dde2e8"
TEXT_SIZE, SMALL_SIZE = 8.5, 8.0

# Keyword arguments of matplotlib's `Line2D`.
LineStyle = Mapping[str, Any]
AXIS_LINE: LineStyle = {"color": GREY, "linewidth": 0.7, "zorder": 1}
GRID_LINE: LineStyle = {"color": LIGHT_GREY, "linewidth": 0.7, "zorder": 0}
REFERENCE_LINE: LineStyle = {"color": GREY, "linewidth": 0.9, "linestyle": "--"}


class SeriesStyle(NamedTuple):
    """The colour and marker of one judge, or of anything else that a chart compares."""

    color: str
    marker: str


# Okabe and Ito's colours. With one marker more than colours, 42 judges each get a pair of their own.
COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
MARKERS = ("o", "s", "D", "^", "v", "P", "<")
NEUTRAL = SeriesStyle("#737d8a", "X")
CASCADE = SeriesStyle(INK, "p")


def judge_style(article: Article, judge: str | None) -> SeriesStyle:
    """Return the style that a judge has in every figure, or the neutral one if it is no judge's name."""
    names = [each.name for each in article.judges]
    if judge not in names:
        return NEUTRAL
    position = names.index(judge)
    return SeriesStyle(COLORS[position % len(COLORS)], MARKERS[position % len(MARKERS)])


_MATPLOTLIB_FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
# A letter is drawn in the first family that has it. The last one has a placeholder for every letter.
# The names are our own, so that another version of a font on the user's machine is never picked.
FONT_FILES = {
    "judgetrial latin": {
        "normal": _MATPLOTLIB_FONTS / "DejaVuSans.ttf",
        "bold": _MATPLOTLIB_FONTS / "DejaVuSans-Bold.ttf",
    },
    "judgetrial hangul": {"normal": Path(hangul_font()), "bold": Path(hangul_font(bold=True))},
    "judgetrial placeholder": dict.fromkeys(
        ("normal", "bold"), _MATPLOTLIB_FONTS / "LastResortHE-Regular.ttf"
    ),
}

SETTINGS: dict[str, Any] = {
    "font.family": list(FONT_FILES),
    "text.hinting": "no_hinting",
    "lines.markeredgewidth": 0,
    "lines.solid_capstyle": "butt",
    # Without a salt, the ids in an SVG are random.
    "svg.hashsalt": "judgetrial",
}

_settings_lock = threading.RLock()


@contextmanager
def figure_settings() -> Iterator[None]:
    """Put our matplotlib settings in place of the user's while figures are measured and drawn.

    matplotlib has one set of settings for the whole process, so threads take turns.
    """
    settings: dict[Any, Any] = {**matplotlib.rcParamsDefault, **SETTINGS}
    # Saving a figure needs no backend, and rc_context would not restore the user's.
    del settings["backend"]
    with _settings_lock, matplotlib.rc_context(settings):
        _register_fonts()
        yield


@cache
def _register_fonts() -> None:
    for family, files in FONT_FILES.items():
        for weight, path in files.items():
            entry = FontEntry(fname=str(path), name=family, weight=weight, size="scalable")
            fontManager.ttflist.append(entry)
