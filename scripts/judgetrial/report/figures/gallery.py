"""The figures that apply to a study, each with its title and footnotes, and the one-page overview."""

from collections.abc import Callable, Iterable

from judgetrial.report.figures import curves, rows
from judgetrial.report.figures.canvas import MARGIN, RULE, SOFT, WIDTH, Canvas, Line
from judgetrial.report.sections.verdict import grounds, lead
from judgetrial.report.view import View, sentence

FIGURES: dict[str, Callable[[View, Canvas], rows.Footnotes]] = {
    "detection": rows.detection,
    "cascade": rows.cascade,
    "accuracy": rows.accuracy,
    "differences": rows.differences,
    "cost": rows.cost,
    "trade-off": curves.trade_off,
    "flips": rows.flips,
    "coverage": curves.coverage,
    "calibration": curves.calibration,
    "answers": rows.answers,
}
# In the order in which the overview takes them, while it has room.
IN_OVERVIEW = ("detection", "cascade", "accuracy", "cost", "differences", "trade-off", "flips")
GUTTER, MOST_IN_OVERVIEW = 20.0, 4
PAGE_WIDTH = 2 * WIDTH + 3 * GUTTER
PAGE_HEIGHT = PAGE_WIDTH * 297 / 210


def figures(view: View) -> dict[str, Canvas]:
    found = {name: canvas for name in FIGURES if (canvas := _figure(view, name))}
    for canvas in found.values():
        # A figure is passed on without its report, so it says where it is from.
        _footnotes(canvas, [*view.cautions("incomplete"), *view.source_note()])
    return found | ({"overview": _overview(view.only(view.headline))} if view.headline else {})


def _figure(view: View, name: str) -> Canvas | None:
    canvas = Canvas()
    canvas.paragraph(view.say(f"figure.{name}"), 12.5, bold=True)
    canvas.y += 2
    if (footnotes := FIGURES[name](view, canvas)) is None:
        return None
    _footnotes(canvas, footnotes)
    return canvas


def _footnotes(canvas: Canvas, texts: Iterable[str], most: int = 12) -> None:
    canvas.paragraph(" ".join(texts), 7.5, SOFT, most=most)
    canvas.y += 2


def _overview(view: View) -> Canvas:
    article = view.article
    head, foot = Canvas(PAGE_WIDTH - 2 * GUTTER), Canvas(PAGE_WIDTH - 2 * GUTTER)
    head.paragraph(article.title, 22, bold=True, most=2)
    head.y += 6
    head.paragraph(lead(view), 14, bold=True)
    head.y += 3
    head.paragraph(" ".join([*grounds(view), *view.cautions("incomplete")]), 11, most=7)
    head.y += 10
    head.items.append(Line([(MARGIN, head.y), (head.width - MARGIN, head.y)], RULE))
    notes = [*view.task_notes(view.headline), *view.labellers(), *article.credits, *article.caveats]
    _footnotes(foot, map(sentence, notes), 8)

    page = Canvas(PAGE_WIDTH, parts=[((GUTTER, GUTTER), head)])
    ends = [GUTTER + head.height] * 2
    charts = filter(None, (_figure(view, name) for name in IN_OVERVIEW))
    for chart in charts:
        column = ends.index(min(ends))
        if ends[column] + chart.height <= PAGE_HEIGHT - foot.height - GUTTER:
            page.parts.append(((GUTTER + column * (WIDTH + GUTTER), ends[column]), chart))
            ends[column] += chart.height
        if len(page.parts) > MOST_IN_OVERVIEW:
            break
    page.parts.append(((GUTTER, max(ends)), foot))
    page.y = max(ends) + foot.height
    return page
