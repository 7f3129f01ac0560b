import base64
import io
import os
import re
import shutil
import subprocess
import sys

import msgspec
import pytest
from fontTools.ttLib import TTFont
from msgspec.structs import replace

from judgetrial.report.build import write_report
from judgetrial.report.figures import lettering
from judgetrial.report.figures.canvas import Label, Mark
from judgetrial.report.figures.gallery import PAGE_HEIGHT, figures
from judgetrial.report.view import View

DRAW = """
import pathlib, sys
from judgetrial.analysis.article import read_article
from judgetrial.report.build import write_report
write_report(read_article(sys.argv[1]), pathlib.Path("out"))
"""


def words(canvas):
    parts = [canvas, *(part for _, part in canvas.parts)]
    return " ".join(item.text for part in parts for item in part.items if isinstance(item, Label))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.mark.parametrize(
    ("study", "names"),
    [
        ("alone", "accuracy calibration cost coverage overview"),
        ("pile", "cascade cost detection overview"),
        (
            "rubric",
            "accuracy answers calibration cascade cost coverage detection differences flips overview trade-off",
        ),
    ],
)
def test_a_figure_is_drawn_only_where_it_applies(article_of, study, names):
    assert sorted(figures(View(article_of(study)))) == names.split()


@pytest.mark.parametrize("language", ["en", "ko"])
def test_nothing_runs_off_a_figure(any_article, language):
    drawn = figures(View(replace(any_article, language=language)))
    assert drawn["overview"].height <= PAGE_HEIGHT
    for canvas in drawn.values():
        for item in canvas.items:
            points = [item.at] if isinstance(item, Label | Mark) else item.points
            room = canvas.width - (
                lettering.width(item.text, item.size, item.bold) if isinstance(item, Label) else 0
            )
            assert all(0 <= x <= room and 0 <= y <= canvas.height for x, y in points), item


def test_a_task_outside_the_headline_has_its_caveat_and_stays_out_of_the_overview(article_of):
    drawn = figures(View(article_of("marked_up")))
    assert all("Only a warm-up." in words(drawn[name]) for name in ("accuracy", "differences", "coverage"))
    assert "aside" not in words(drawn["overview"])


def test_a_crowded_figure_says_what_it_leaves_out(article_of):
    assert "The first 35 of 105 are drawn" in words(figures(View(article_of("wide")))["accuracy"])


def test_a_long_name_keeps_both_ends():
    assert re.fullmatch("model-x+…x+-large", lettering.shortened(f"model-{'x' * 90}-large", 135, 9.5))


def test_every_byte_is_the_same_whatever_the_users_settings(article_of, tmp_path):
    article = replace(article_of("marked_up"), language="ko", title="한글 \U0001f600 \x07 \\ Ωж")
    write_report(article, tmp_path / "first")
    (other := tmp_path / "다른 폴더").mkdir()
    (other / "article.json").write_bytes(msgspec.json.encode(article))
    (other / "matplotlibrc").write_text(
        "svg.fonttype: none\npdf.fonttype: 42\nsavefig.bbox: tight\ntext.usetex: True\nsavefig.dpi: 30\n"
        "figure.facecolor: red\nfont.weight: bold\nlines.scale_dashes: False\ntext.antialiased: False\n"
    )
    settings = {"MPLBACKEND": "nonsense", "PYTHONHASHSEED": "7", "TZ": "Asia/Seoul", "SOURCE_DATE_EPOCH": "1"}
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


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_fits_a_phone_with_no_request_and_no_console_message(article_of, tmp_path):
    from playwright.sync_api import sync_playwright

    write_report(replace(article_of("marked_up"), language="ko"), tmp_path)
    address, events = (tmp_path / "report.html").as_uri(), []
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 360, "height": 700})
        page.on("console", lambda message: events.append(message.text))
        page.on("request", lambda request: events.append(request.url))
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert events == [address]
