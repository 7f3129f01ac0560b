"""Writes a study's figures, its report and its stages' pages."""

from pathlib import Path

from judgetrial.analysis.article import Article
from judgetrial.common.files import write_whole
from judgetrial.report.figures.draw import draw_figures
from judgetrial.report.pages import StudyPages
from judgetrial.report.render import Format

SUFFIXES: dict[Format, str] = {"html": "html", "markdown": "md"}


def write_report(article: Article, folder: Path, *, has_cases: bool = True) -> None:
    """Write report.html, report.md, figures/ and stages/ into a study's results folder.

    `has_cases` is false for a published copy, which has no case browser to link to.
    """
    figures = draw_figures(article, folder / "figures")
    # The workflow expects this folder even where a single stage leaves it empty.
    (folder / "stages").mkdir(parents=True, exist_ok=True)
    for page_format, suffix in SUFFIXES.items():
        report = StudyPages(article, page_format, figures, has_cases=has_cases).report()
        write_whole(folder / f"report.{suffix}", report.encode())
        if len(article.stages) > 1:
            without_figures = StudyPages(article, page_format)
            for stage in article.stages:
                page = without_figures.stage(stage)
                write_whole(folder / "stages" / f"{stage.name}.{suffix}", page.encode())
