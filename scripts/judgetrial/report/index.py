"""The page that leads to every study, and the ledger over all of them."""

from html import escape
from pathlib import Path

from judgetrial.analysis.article import Article
from judgetrial.analysis.ledgers import project_ledger
from judgetrial.common.files import write_json, write_whole


def write_index(articles: list[Article], folder: Path) -> None:
    write_json(folder / "ledger.json", project_ledger(articles))
    links = (f'<p><a href="{a.study}/report.html">{escape(a.title)}</a>' for a in articles)
    write_whole(folder / "index.html", "".join(links).encode())
