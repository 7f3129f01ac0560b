"""Lists the figures, gives each its title and footnotes, and puts the main ones on a one-page overview."""

from collections.abc import Callable, Iterable

from matplotlib.figure import Figure

from judgetrial.analysis.article import Article
from judgetrial.report.figures.accuracy import accuracy, detection, differences
from judgetrial.report.figures.answers import answers
from judgetrial.report.figures.cascade import cascade
from judgetrial.report.figures.confidence import calibration, coverage
from judgetrial.report.figures.cost import cost
from judgetrial.report.figures.flips import flips
from judgetrial.report.figures.layout import (
    COLUMN_WIDTH,
    Columns,
    Content,
    Gap,
    Paragraph,
    Rule,
    Stack,
    to_figure,
)
from judgetrial.report.figures.options import options, quality
from judgetrial.report.figures.series import series
from judgetrial.report.figures.style import GREY
from judgetrial.report.figures.trade_off import trade_off
from judgetrial.report.sections.verdict import grounds, lead
from judgetrial.report.sections.warnings import undermining
from judgetrial.report.view import View, sentence

# Each function returns None for a study that its figure does not apply to. A figure's title and caption
# are the entries `figure.NAME` and `caption.NAME` in wording/.
FIGURES: dict[str, Callable[[View], Content | None]] = {
    "options": options,
    "quality": quality,
    "series": series,
    "detection": detection,
    "cascade": cascade,
    "accuracy": accuracy,
    "differences": differences,
    "cost": cost,
    "trade-off": trade_off,
    "flips": flips,
    "coverage": coverage,
    "calibration": calibration,
    "answers": answers,
}
# In the order in which the overview takes them, while it has room.
OVERVIEW_FIGURES = ("series", "detection", "cascade", "accuracy", "cost", "differences", "trade-off", "flips")
MAX_OVERVIEW_FIGURES = 4

# In points. The overview is at most as tall as a page with the proportions of A4.
FIGURE_MARGIN, PAGE_MARGIN, COLUMN_GAP = 8.0, 28.0, 36.0
PAGE_TEXT_WIDTH = 2 * COLUMN_WIDTH + COLUMN_GAP
PAGE_HEIGHT = (PAGE_TEXT_WIDTH + 2 * PAGE_MARGIN) * 297 / 210


def compose_figures(article: Article) -> dict[str, Figure]:
    """Build the matplotlib figures that apply to a study, by name. Call it within `style.figure_settings`."""
    view = View(article)
    # A figure is passed on without its report, so it says where it is from.
    source = _footnote([*view.cautions("incomplete"), *view.source_note()])
    figures = {}
    for name in FIGURES:
        if titled := _titled(view, name):
            figures[name] = to_figure(Stack([titled, source]), COLUMN_WIDTH, FIGURE_MARGIN)
    if view.headline:
        overview = _overview(view.only(view.headline))
        figures["overview"] = to_figure(overview, PAGE_TEXT_WIDTH, PAGE_MARGIN)
    return figures


def _titled(view: View, name: str) -> Stack | None:
    """Return a figure's content between its title and its footnotes, or None if it does not apply."""
    content = FIGURES[name](view)
    if content is None:
        return None
    title = Paragraph(view.say(f"figure.{name}"), size=11.5, weight="bold")
    return Stack([title, Gap(2), *content.parts, Gap(2), _footnote(content.footnotes), Gap(2)])


def _footnote(sentences: Iterable[str], width: float = COLUMN_WIDTH, max_lines: int = 14) -> Paragraph:
    return Paragraph(" ".join(sentences), size=7, color=GREY, width=width, max_lines=max_lines)


def _overview(view: View) -> Stack:
    """Return one page with the verdict, the main figures and the study's caveats."""
    article = view.article
    reasons = " ".join([*undermining(view), *grounds(view)])
    header = Stack(
        [
            Paragraph(article.title, size=20, weight="bold", width=PAGE_TEXT_WIDTH, max_lines=2),
            Gap(6),
            Paragraph(lead(view), size=13, weight="bold", width=PAGE_TEXT_WIDTH),
            Gap(3),
            Paragraph(reasons, size=10, width=PAGE_TEXT_WIDTH, max_lines=8),
            Rule(PAGE_TEXT_WIDTH, height=22),
        ]
    )
    notes = [*view.task_notes(view.headline), *view.labellers(), *article.credits, *article.caveats]
    footer = _footnote(map(sentence, notes), PAGE_TEXT_WIDTH, max_lines=9)
    room = PAGE_HEIGHT - 2 * PAGE_MARGIN - header.height - footer.height
    return Stack([header, _overview_columns(view, room), footer])


def _overview_columns(view: View, height: float) -> Columns:
    """Fill two columns with the first figures that fit the height. Each goes into the shorter column."""
    columns = [Stack([]), Stack([])]
    placed = 0
    for name in OVERVIEW_FIGURES:
        titled = _titled(view, name)
        if titled is None:
            continue
        spaced = Stack([titled, Gap(14)])
        shorter = min(columns, key=lambda column: column.height)
        if shorter.height + spaced.height <= height:
            shorter.parts.append(spaced)
            placed += 1
        if placed == MAX_OVERVIEW_FIGURES:
            break
    return Columns(columns, step=COLUMN_WIDTH + COLUMN_GAP)
