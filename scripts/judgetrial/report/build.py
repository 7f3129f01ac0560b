"""Writes a study's report."""

from html import escape
from pathlib import Path

from judgetrial.analysis.article import Article
from judgetrial.common.files import write_whole


def write_report(article: Article, folder: Path) -> None:
    for name in ("figures", "stages"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    lines = [escape(f"{v.task} {v.question} {v.condition}: {v.use} ({v.reason})") for v in article.verdicts]
    write_whole(folder / "report.html", "<br>".join(lines).encode())
    write_whole(folder / "report.md", "\n\n".join(lines).encode())
