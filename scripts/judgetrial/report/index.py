"""The page that leads to every study, and the ledger over all of them."""

from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

from judgetrial.analysis.article import Article
from judgetrial.analysis.article.study import ProjectLedger
from judgetrial.analysis.article.verdict import Verdict
from judgetrial.analysis.project_ledger import project_ledger
from judgetrial.common.files import write_json, write_whole
from judgetrial.report.render import Renderer
from judgetrial.report.sections import briefs, cost, rates, verdict, warnings
from judgetrial.report.sections.grounds import option_name, option_of
from judgetrial.report.tables import Row, Table, make_table
from judgetrial.report.view import View
from judgetrial.report.words import Words


class Listing(NamedTuple):
    """One study on the index. The sentences are in the study's own language."""

    article: Article
    answers: list[str]
    reason: str
    warnings: list[str]
    caveats: list[str]
    pages: dict[str, str]
    """Each page's path in the study's results, by its name in the catalogue."""
    files: list[str]


def write_index(articles: list[Article], folder: Path, copies: Container[str] = ()) -> None:
    """Write index.html and ledger.json. The page is in Korean if every study is, and otherwise in English.

    `copies` names the studies that are published copies, which have no page that shows a case.
    """
    language = "ko" if {article.language for article in articles} == {"ko"} else "en"
    ledger = project_ledger(articles)
    page = Renderer("html", language, figures={}).render(
        "index",
        listings=[_listing(View(article), is_copy=article.study in copies) for article in articles],
        ledger=ledger,
        ledger_table=_ledger_table(Words(language), ledger),
        modelled_judges=[
            f"{article.study}/{judge.name}"
            for article in articles
            for judge in article.judges
            if judge.cost_is_modelled
        ],
    )
    write_json(folder / "ledger.json", ledger)
    write_whole(folder / "index.html", f"{page}\n".encode())


def _listing(view: View, *, is_copy: bool) -> Listing:
    """Gather a study's rates, its verdict or alarm, and the links to what was built for it."""
    return Listing(
        article=view.article,
        answers=[*rates.headlines(view), verdict.lead(view)],
        reason=_reason(view),
        warnings=warnings.undermining(view),
        caveats=verdict.caveats(view),
        pages=_pages(view.article, is_copy=is_copy),
        files=_files(view.article),
    )


def _reason(view: View) -> str:
    """Give the main ground of a study's answer and, where it advises a switch, what that saves."""
    verdicts = view.article.verdicts
    if len(verdicts) > 1 or view.article.monitor:
        # No one sentence speaks for several verdicts, or for all that an alarm watches.
        return ""
    if verdicts and verdicts[0].reason in ("worse", "label_loses"):
        return _why_not_to_switch(view, verdicts[0])
    sentences = verdict.grounds(view)[:1]
    if verdicts and verdicts[0].use in ("cheap", "cascade"):
        advice = verdicts[0]
        option = option_of(advice)
        if advice.saving_per_1000_usd is not None:
            sentences += [view.say("index.saves", usd=advice.saving_per_1000_usd), *view.modelled()]
        elif option:
            sentences.append(view.say("index.saves_calls", share=1 - option.strong_calls, v=advice))
    return " ".join(sentences)


def _why_not_to_switch(view: View, advice: Verdict) -> str:
    """Say that no option is as good as the strong judge, and what the closest one loses."""
    option = option_of(advice)
    assert option
    closest = view.say("index.closest", who=option_name(view, advice), loss=briefs.loss(view, advice, option))
    return f"{view.say('practice.none_as_good')} {closest}"


def _pages(article: Article, *, is_copy: bool) -> dict[str, str]:
    """List the pages that a full run builds for a study."""
    pages = {"report": "report.html"}
    if article.has_review_queue:
        pages["queue"] = "queue/index.html"
    if not is_copy:
        pages["cases"] = "cases.html"
        if any(rate.is_goal for rate in article.rates) or any(each.drawn for each in article.verdicts):
            pages["labelling"] = "labelling/index.html"
    return pages


def _files(article: Article) -> list[str]:
    """List a study's main files, without the tables that are empty for it."""
    files = ["report.md", "scores.csv", "metrics.csv"]
    if any(question.rates for question in article.rates):
        files.append("rates.csv")
    if article.cascade:
        files.append("routing.csv")
    return [*files, "usage.csv", "article.json"]


def _ledger_table(say: Words, ledger: ProjectLedger) -> Table:
    rows: list[Row] = [
        {"study": entry.paid_by, "judge": entry.judge, **cost.ledger_columns(say, entry.ledger)}
        for entry in ledger.entries
    ]
    return make_table(say, rows, text_columns=2)
