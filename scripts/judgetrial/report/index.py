"""The page that leads to every study, and the ledger over all of them."""

from pathlib import Path

from judgetrial.analysis.article import Article
from judgetrial.analysis.article.study import ProjectLedger
from judgetrial.analysis.ledgers import project_ledger
from judgetrial.common.files import write_json, write_whole
from judgetrial.report.render import Renderer
from judgetrial.report.sections import cost, verdict
from judgetrial.report.tables import Row, Table, make_table
from judgetrial.report.view import View
from judgetrial.report.words import Words


def write_index(articles: list[Article], folder: Path) -> None:
    """Write index.html and ledger.json. The page is in Korean if every study is, and otherwise in English."""
    language = "ko" if {article.language for article in articles} == {"ko"} else "en"
    ledger = project_ledger(articles)
    page = Renderer("html", language, figures={}).render(
        "index",
        views=[View(article) for article in articles],
        verdict=verdict,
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


def _ledger_table(say: Words, ledger: ProjectLedger) -> Table:
    rows: list[Row] = [
        {"study": entry.paid_by, "judge": entry.judge, **cost.ledger_columns(say, entry.ledger)}
        for entry in ledger.entries
    ]
    return make_table(say, rows, text_columns=2)
