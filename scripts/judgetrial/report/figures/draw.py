"""Writes a study's figures as SVG, PNG and PDF."""

import io
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from judgetrial.analysis.article import Article
from judgetrial.common.files import write_whole
from judgetrial.report.figures.gallery import compose_figures
from judgetrial.report.figures.style import figure_settings

PNG_DPI, MAX_PNG_WIDTH = 144, 1400
# Dates and version numbers are left out, so that the same study always gives the same bytes.
SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": dict.fromkeys(("Date", "Creator", "Format", "Type"))},
    "png": {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 1}},
    "pdf": {"metadata": dict.fromkeys(("CreationDate", "Creator", "Producer"))},
}


def draw_figures(article: Article, folder: Path) -> dict[str, bytes]:
    """Write each figure that applies to the study as NAME.svg, .png and .pdf, and return the SVGs by name."""
    folder.mkdir(parents=True, exist_ok=True)
    svgs = {}
    with figure_settings():
        for name, figure in compose_figures(article).items():
            files = {suffix: _render(figure, suffix) for suffix in SAVE_OPTIONS}
            for suffix, content in files.items():
                write_whole(folder / f"{name}.{suffix}", content)
            svgs[name] = files["svg"]
    return svgs


def _render(figure: Figure, suffix: str) -> bytes:
    file = io.BytesIO()
    dpi = min(PNG_DPI, MAX_PNG_WIDTH // figure.get_figwidth())
    figure.savefig(file, format=suffix, dpi=dpi, **SAVE_OPTIONS[suffix])
    return file.getvalue()
