"""A canvas as SVG, PNG and PDF.

One artist hands everything straight to the renderer. That is several times quicker than axes and
Text objects, and no `$` or `_` in a user's text is ever interpreted.
"""

import io
import warnings
from functools import cache
from typing import Any

from judgetrial.report.figures.backend import font_manager, mpl

# isort: split
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from judgetrial.report.figures import lettering
from judgetrial.report.figures.canvas import PAPER, Canvas, Label, Line, Mark

DPI, MOST_PIXELS = 160, 1400
SETTINGS: dict[Any, Any] = {"svg.hashsalt": "judgetrial", "text.hinting": "no_hinting", "path.snap": False}
FORMATS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": dict.fromkeys(("Date", "Creator", "Format", "Type"))},
    "png": {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 1}},
    "pdf": {"metadata": dict.fromkeys(("CreationDate", "Creator", "Producer"))},
}


def paint(canvas: Canvas) -> dict[str, bytes]:
    """By suffix."""
    with mpl.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        mpl.rcdefaults()
        mpl.rcParams.update(SETTINGS)
        figure = Figure(
            figsize=(canvas.width / 72, canvas.height / 72), dpi=min(DPI, MOST_PIXELS * 72 // canvas.width)
        )
        figure.add_artist(_Painter(canvas))
        files = {suffix: io.BytesIO() for suffix in FORMATS}
        for suffix, file in files.items():
            figure.savefig(file, format=suffix, **FORMATS[suffix])
    return {suffix: file.getvalue() for suffix, file in files.items()}


@cache
def _font(path: str, size: float) -> font_manager.FontProperties:
    return font_manager.FontProperties(fname=path, size=size)


@cache
def _marker(name: str) -> Path:
    marker = MarkerStyle(name)
    # Squares and diamonds look larger than circles of their width.
    return marker.get_path().transformed(
        marker.get_transform() + Affine2D().scale(0.87 if name in "sD" else 1)
    )


class _Painter(Artist):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self.canvas = canvas

    def draw(self, renderer: RendererBase) -> None:
        scale = float(renderer.points_to_pixels(1))  # type: ignore[arg-type]
        for (left, top), part in [((0, 0), self.canvas), *self.canvas.parts]:
            place = Affine2D().translate(left, top - self.canvas.height).scale(scale, -scale)
            for item in part.items:
                _draw(renderer, item, place, scale)


def _draw(renderer: RendererBase, item: Label | Line | Mark, place: Affine2D, scale: float) -> None:
    pen = renderer.new_gc()
    match item:
        case Line(points, colour, weight, dashed):
            pen.set_foreground(colour)
            pen.set_linewidth(weight)
            pen.set_dashes(0, [3, 2.5] if dashed else None)
            renderer.draw_path(pen, Path(points), place)
        case Mark(at, style, size, hollow):
            pen.set_foreground(style.colour)
            pen.set_linewidth(1.2 if hollow else 0)
            shape = Affine2D().scale(size, -size).translate(*at) + place
            renderer.draw_path(pen, _marker(style.marker), shape, to_rgba(PAPER if hollow else style.colour))
        case Label(at, text, size, colour, bold):
            pen.set_foreground(colour)
            x, y = place.transform(at)
            if renderer.flipy():
                y = renderer.get_canvas_width_height()[1] - y
            for run, path in lettering.runs(text, bold):
                renderer.draw_text(pen, x, y, run, _font(path, size), 0)
                x += lettering.width(run, size, bold) * scale
    pen.restore()
