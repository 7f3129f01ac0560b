"""Writes a study's figures, its report and its stages' reports."""

from pathlib import Path

from judgetrial.analysis.article import Article
from judgetrial.common.files import write_whole
from judgetrial.report.document import Page, Picture
from judgetrial.report.figures.draw import draw_figures
from judgetrial.report.html import to_html
from judgetrial.report.markdown import to_markdown
from judgetrial.report.pages import report, stage_report
from judgetrial.report.view import View


def write_report(article: Article, folder: Path) -> None:
    view, pictures = View(article), {}
    (folder / "stages").mkdir(parents=True, exist_ok=True)
    for name, svg in draw_figures(article, folder / "figures").items():
        pictures[name] = Picture(name, view.say(f"figure.{name}"), view.say(f"caption.{name}"), svg)
    _write(report(View(article, pictures)), folder, "report")
    if len(article.stages) > 1:
        for stage in article.stages:
            _write(stage_report(view, stage), folder / "stages", stage.name)


def _write(page: Page, folder: Path, name: str) -> None:
    write_whole(folder / f"{name}.html", to_html(page).encode())
    write_whole(folder / f"{name}.md", to_markdown(page).encode())
