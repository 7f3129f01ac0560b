"""The page that leads to every study, and the ledger over all of them."""

from pathlib import Path

from judgetrial.analysis.article import Article, ProjectLedger
from judgetrial.analysis.ledgers import project_ledger
from judgetrial.common.files import write_json, write_whole
from judgetrial.report.document import Block, Bullets, Link, Page, Section, Text, notes
from judgetrial.report.html import to_html
from judgetrial.report.sections import cost
from judgetrial.report.sections.verdict import grounds, lead
from judgetrial.report.view import View, whole_table
from judgetrial.report.words import Words


def write_index(articles: list[Article], folder: Path) -> None:
    language = "ko" if {article.language for article in articles} == {"ko"} else "en"
    say, ledger = Words(language), project_ledger(articles)
    studies = [_study(say, View(article), f"study-{i}") for i, article in enumerate(articles, 1)]
    page = Page(
        language,
        say("index.title"),
        notes([say("index.cases_key")]),
        [*studies, _ledger(say, ledger, articles)],
    )
    write_json(folder / "ledger.json", ledger)
    write_whole(folder / "index.html", to_html(page).encode())


def _study(say: Words, view: View, anchor: str) -> Section:
    article = view.article

    def link(file: str, text: str = "") -> Link:
        return Link(text or file, f"{article.study}/{file}")

    routed = ["routing.csv"] if article.cascade and not article.cascade.shadow else []
    pages = [
        link("report.html", say("index.report")),
        link("report.md"),
        link("cases.html", say("index.cases")),
    ]
    blocks: list[Block] = [
        Text(" ".join([lead(view), *([] if article.verdicts else grounds(view))])),
        *(Text(text, "warning") for text in view.cautions("incomplete")),
        *notes(view.task_notes(view.headline or view.tasks)),
        Bullets([pages, [link(file) for file in ("scores.csv", *routed, "usage.csv", "article.json")]]),
    ]
    title = article.title if article.title == article.study else f"{article.title} ({article.study})"
    return Section(anchor, title, blocks)


def _ledger(say: Words, ledger: ProjectLedger, articles: list[Article]) -> Section:
    rows = ([entry.paid_by, entry.judge, *cost.ledger(say, entry.ledger)] for entry in ledger.entries)
    total = "total" if ledger.cost_usd is not None else "part" if ledger.known_cost_usd else "unknown"
    modelled = [f"{a.study}/{j.name}" for a in articles for j in a.judges if j.cost_is_modelled]
    blocks: list[Block] = [
        Text(say(f"index.{total}", ledger=ledger)),
        *whole_table(say, say.each("column", f"study judge {cost.LEDGER_COLUMNS}"), rows, 2),
        *notes([say("cost.modelled", names=", ".join(modelled))] if modelled else []),
        Bullets([Link("ledger.json", "ledger.json")]),
    ]
    return Section("ledger", say("index.ledger"), blocks)
