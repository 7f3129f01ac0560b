"""Writes a study's figures."""

from pathlib import Path

from judgetrial.analysis.article import Article
from judgetrial.common.files import write_whole
from judgetrial.report.figures.gallery import figures
from judgetrial.report.figures.paint import paint
from judgetrial.report.view import View


def draw_figures(article: Article, folder: Path) -> dict[str, bytes]:
    """Write each figure that applies to the study as NAME.svg, .png and .pdf, and return the SVGs by name."""
    folder.mkdir(parents=True, exist_ok=True)
    svgs = {}
    for name, canvas in figures(View(article)).items():
        files = paint(canvas)
        for suffix, data in files.items():
            write_whole(folder / f"{name}.{suffix}", data)
        svgs[name] = files["svg"]
    return svgs
