import base64
import io
import math
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from unittest import mock
from xml.etree import ElementTree

import matplotlib
import msgspec
import numpy
import pytest
from fontTools.ttLib import TTFont
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.lines import Line2D
from matplotlib.text import Text
from msgspec.structs import replace

from judgetrial.report.build import write_report
from judgetrial.report.figures.area import Label
from judgetrial.report.figures.draw import draw_figures
from judgetrial.report.figures.gallery import PAGE_HEIGHT, compose_figures
from judgetrial.report.figures.layout import Paragraph, to_figure
from judgetrial.report.figures.scales import Scale
from judgetrial.report.figures.style import figure_settings, judge_style
from judgetrial.report.figures.text import shorten, text_width, wrap
from support.chromium import offline_page

DRAW = """
import pathlib, sys
from judgetrial.analysis.article import read_article
from judgetrial.report.build import write_report
write_report(read_article(sys.argv[1]), pathlib.Path("out"))
"""


def figures(article):
    with figure_settings():
        return compose_figures(article)


def words(figure):
    return " ".join(label.text for label in figure.findobj(Label))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def with_judges(article, names):
    """A one-judge study as if each of these judges had given its answers."""
    return replace(
        article,
        judges=[replace(article.judges[0], name=name) for name in names],
        cells=[replace(cell, judge=name) for cell in article.cells for name in names],
    )


def extent(label, renderer):
    """The box that matplotlib's own Text has at a label's place."""
    text = Text(*label.start, label.text, fontproperties=label.font, transform=label.get_transform())
    text.set(figure=label.figure, parse_math=False)
    return text.get_window_extent(renderer)


def assert_legible(article):
    """No value lies outside its scale, no text or mark outside its figure, and no two texts overlap."""
    with figure_settings():
        with mock.patch.object(Scale, "fraction", autospec=True, side_effect=Scale.fraction) as placed:
            drawn = compose_figures(article)
        assert all(-1e-9 <= Scale.fraction(*call.args) <= 1 + 1e-9 for call in placed.call_args_list)
        assert drawn["overview"].bbox.height <= PAGE_HEIGHT
        for name, figure in drawn.items():
            figure.set_dpi(144)
            renderer = FigureCanvasAgg(figure).get_renderer()
            for line in figure.findobj(Line2D):
                points = line.get_transform().transform(line.get_xydata())
                assert all(figure.bbox.contains(x, y) for x, y in points if not math.isnan(x)), name
            boxes = [(label.text, extent(label, renderer)) for label in figure.findobj(Label) if label.text]
            for text, box in boxes:
                assert all(figure.bbox.contains(x, y) for x, y in box.corners()), (name, text)
            for (text, box), (other, other_box) in combinations(boxes, 2):
                assert not box.overlaps(other_box), (name, text, other)


@pytest.mark.parametrize(
    ("study", "names"),
    [
        ("alone", "accuracy calibration cost coverage overview"),
        ("pile", "cascade cost detection options overview"),
        (
            "rubric",
            "accuracy answers calibration cascade cost coverage detection differences flips options overview trade-off",
        ),
    ],
)
def test_a_figure_is_drawn_only_where_it_applies(article_of, study, names):
    assert sorted(figures(article_of(study))) == names.split()


@pytest.mark.slow
@pytest.mark.parametrize("language", ["en", "ko"])
def test_nothing_overlaps_or_runs_off_a_figure(any_article, language):
    assert_legible(replace(any_article, language=language))


@pytest.mark.parametrize("stem", ["j", "W" * 90, "아주 긴 이름" * 12], ids=["short", "long", "korean"])
def test_twenty_judges_are_legible_and_each_has_its_own_style(article_of, stem):
    names = [f"{stem}{number}" for number in range(20)]
    article = with_judges(article_of("alone"), names)
    assert_legible(article)
    assert len({judge_style(article, name) for name in names}) == 20


def test_a_point_and_its_interval_are_drawn_at_the_articles_numbers(article_of):
    article = article_of("alone")
    (cell,) = article.cells
    drawn = figures(article)["accuracy"]
    grid, reference, point, interval, _axis = (line.get_xdata() for line in drawn.findobj(Line2D))
    zero, one = numpy.nanmin(grid), numpy.nanmax(grid)
    shares = [(x - zero) / (one - zero) for x in (*reference, *point, *interval)]
    assert shares == pytest.approx([0.5, 0.5, cell.accuracy.value, *cell.accuracy.interval])
    ticks = {label.text: label.start[0] for label in drawn.findobj(Label) if label.font.get_size() == 8}
    with figure_settings():
        middles = [ticks[text] + text_width(text, 8) / 2 for text in ("0%", "50%", "100%")]
    assert middles == pytest.approx([zero, (zero + one) / 2, one])


def test_a_label_has_the_pixels_of_matplotlibs_own_text():
    def pixels(figure):
        figure.set_dpi(144)
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        return numpy.array(canvas.buffer_rgba())

    with figure_settings():
        figure = to_figure(Paragraph("Agy 한글", size=10), width=100, margin=8)
        ours = pixels(figure)
        (label,) = figure.findobj(Label)
        label.remove()
        style = {"fontproperties": label.font, "color": label.color, "transform": label.get_transform()}
        figure.text(*label.start, label.text, **style)
        assert ours.min() < 100
        assert numpy.array_equal(ours, pixels(figure))


def test_an_option_without_a_price_is_not_plotted_as_free(article_of):
    article = article_of("simple")
    assert "quality" not in figures(article)
    article.verdicts[0].options[0].cost_per_1000_usd = None
    drawn = figures(article)
    assert "options" not in drawn
    assert "A price is unknown, so costs are not compared." in words(drawn["quality"])
    assert_legible(article)


def test_a_name_with_markup_is_drawn_letter_by_letter(article_of, tmp_path):
    name = "_a $x^{$ <b>-->\\"
    svgs = draw_figures(with_judges(article_of("alone"), [name]), tmp_path)
    coverage = figures(with_judges(article_of("alone"), [name]))["coverage"]
    assert name in [label.text for label in coverage.findobj(Label)]
    for svg in svgs.values():
        tags = {element.tag.split("}")[1] for element in ElementTree.fromstring(svg).iter()}
        assert "use" in tags
        assert not tags & {"b", "text"}


def test_a_task_outside_the_headline_has_its_caveat_and_stays_out_of_the_overview(article_of):
    drawn = figures(article_of("marked_up"))
    assert all("Only a warm-up." in words(drawn[name]) for name in ("accuracy", "differences", "coverage"))
    assert "aside" not in words(drawn["overview"])


def test_a_crowded_figure_says_what_it_leaves_out(article_of):
    assert "The first 35 of 105 are drawn" in words(figures(article_of("wide"))["accuracy"])


def test_a_long_name_keeps_both_ends():
    with figure_settings():
        assert re.fullmatch("model-x+…x+-large", shorten(f"model-{'x' * 90}-large", 135, 9.5))


@pytest.mark.parametrize(
    "text", ["Some well-known words. " * 9, "한글 문장입니다. " * 9, "W" * 99, "漢" * 60]
)
def test_wrapping_loses_no_letter_and_every_line_fits(text):
    with figure_settings():
        lines = wrap(text, 150, 9, "normal", max_lines=30)
        assert max(text_width(line, 9) for line in lines) <= 150
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")


@pytest.mark.slow
def test_threads_draw_the_same_bytes_and_leave_the_users_settings(article_of, tmp_path):
    article = article_of("alone")
    draw_figures(article, tmp_path / "plain")
    with matplotlib.rc_context({"font.size": 30, "axes.grid": True, "svg.fonttype": "none"}):
        before = matplotlib.rcParams.copy()
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda name: draw_figures(article, tmp_path / name), ["one", "two"]))
        assert matplotlib.rcParams.copy() == before
    assert contents(tmp_path / "one") == contents(tmp_path / "two") == contents(tmp_path / "plain")


@pytest.mark.slow
def test_every_byte_is_the_same_whatever_the_users_settings(article_of, tmp_path):
    article = replace(article_of("marked_up"), language="ko", title="한글 \U0001f600 \x07 \\ Ωж ไทย")
    write_report(article, tmp_path / "first")
    (other := tmp_path / "다른 폴더").mkdir()
    (other / "article.json").write_bytes(msgspec.json.encode(article))
    (other / "matplotlibrc").write_text(
        "svg.fonttype: none\npdf.fonttype: 42\nsavefig.bbox: tight\ntext.usetex: True\nsavefig.dpi: 30\n"
        "figure.facecolor: red\nfont.weight: bold\nlines.scale_dashes: False\ntext.antialiased: False\n"
    )
    settings = {
        "MPLBACKEND": "module://absent",
        "PYTHONHASHSEED": "7",
        "TZ": "Asia/Seoul",
        "SOURCE_DATE_EPOCH": "1",
    }
    done = subprocess.run(
        [sys.executable, "-c", DRAW, "article.json"],
        cwd=other,
        env=os.environ | settings | {"LC_ALL": "C"},
        capture_output=True,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert contents(other / "out") == contents(tmp_path / "first")
    assert {path.name for path in (other / "out/stages").iterdir()} == {"0.html", "0.md", "1.html", "1.md"}


def test_a_korean_report_brings_its_own_letters(article_of, tmp_path):
    write_report(replace(article_of("alone"), language="ko"), tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    font = TTFont(io.BytesIO(base64.b64decode(re.search(r"font/ttf;base64,([^)]+)", page)[1])))
    assert set(map(ord, re.findall("[가-힣]", page))) == set(font.getBestCmap())
    svg = (tmp_path / "figures/accuracy.svg").read_text("utf-8")
    assert "NanumGothic" in svg
    assert not re.search("<text|LastResort", svg)


@pytest.mark.slow
def test_the_page_fits_a_phone_with_no_request_and_no_console_message(article_of, tmp_path):
    write_report(replace(article_of("marked_up"), language="ko"), tmp_path)
    address, requests = (tmp_path / "report.html").as_uri(), []
    with offline_page() as page:
        page.set_viewport_size({"width": 360, "height": 700})
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert requests == [address]
