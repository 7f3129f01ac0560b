"""Which sections make a study's report, and a stage's."""

from collections.abc import Iterator

from judgetrial.analysis.article import Cell, StageInfo
from judgetrial.report.document import Block, Bullets, Link, Page, Text, notes
from judgetrial.report.sections import cascade, changes, cost, method, quality, verdict
from judgetrial.report.view import View

SECTIONS = {
    "verdict": verdict.verdict,
    "requirements": verdict.requirements,
    "detection": quality.detection,
    "results": quality.results,
    "cascade": cascade.cascade,
    "trade_off": cascade.trade_off,
    "confidence": quality.confidence,
    "stability": changes.stability,
    "comparison": changes.comparison,
    "cost": cost.cost,
    "method": method.method,
    "limits": method.limits,
    "provenance": method.provenance,
}


def report(view: View) -> Page:
    article = view.article
    sections = [section for name, write in SECTIONS.items() for section in view.section(name, write(view))]
    return Page(article.language, article.title, notes(filter(None, [article.description])), sections)


def stage_report(view: View, stage: StageInfo) -> Page:
    flips = [row for row in view.article.flips if row.stage == stage.name]
    parts = {
        "progress": _progress(view, stage),
        "results": quality.accuracy(view, _cells(view, stage.name)),
        "stability": changes.flip_table(view, flips) if flips else (),
        "cascade": cascade.cascade(view) if stage.name in ("cascade", "escalate") else (),
        "limits": method.limits(view),
    }
    return Page(
        view.article.language,
        method.stage_title(view, stage),
        [Bullets([Link(view.say("stages.whole", title=view.article.title), "../report.html")])],
        [section for name, blocks in parts.items() for section in view.section(name, blocks)],
    )


def _cells(view: View, stage: str) -> list[Cell]:
    """A task's first pass is in its first numbered stage; that of its development cases may come before."""

    def belongs(cell: Cell) -> bool:
        stages = view.tasks[cell.task].stages
        if stage == "dev":
            return cell.group == "split=dev"
        is_first = stage == next(filter(str.isdigit, stages), None)
        return is_first and cell.group == ("split=eval" if "dev" in stages else "")

    return list(filter(belongs, view.article.cells))


def _progress(view: View, stage: StageInfo) -> Iterator[Block]:
    say = view.say
    if any(counts.pending for counts in stage.counts.values()):
        yield Text(say("progress.pending"), "warning")
    rows = (
        [
            judge,
            quality.failures(view, counts),
            quality.answered(view, counts),
            *cost.ledger(say, stage.ledgers[judge]),
        ]
        for judge, counts in stage.counts.items()
    )
    yield from view.table(say.each("column", f"judge failures answered {cost.LEDGER_COLUMNS}"), rows, 2)
    yield from notes(view.modelled())
    if stage.review:
        yield Text(method.approval(view, stage.review))
