import re
from typing import get_args, get_type_hints

import pytest

from judgetrial.analysis.article.study import Caution
from judgetrial.analysis.article.verdict import Verdict
from judgetrial.report.figures.gallery import FIGURES
from judgetrial.report.sections.method import brief_value, sampling_method
from judgetrial.report.words import Words, at_most, catalogue, dollars, percent, threshold
from support import CHECKOUT


def placeholders(language):
    return {
        (group, name): set(re.findall(r"\{([\w.\[\]]+)", text))
        for group, entries in catalogue(language).items()
        for name, text in entries.items()
        if group != "terms"
    }


def test_both_languages_have_the_same_entries_with_the_same_values():
    assert placeholders("ko") == placeholders("en")


def test_every_reason_and_warning_has_its_wording():
    entries, reasons = catalogue("en"), set(get_args(get_type_hints(Verdict)["reason"]))
    assert set(entries["reason"]) == set(entries["because"]) - {"reference", "recommended"} == reasons
    assert set(entries["warnings"]) == set(get_args(Caution))


def test_every_figure_has_a_caption_in_snakemakes_report():
    captions = (CHECKOUT / "rules/captions/figure.rst").read_text("utf-8")
    assert set(re.findall(r'^"(.+?)":', captions, re.M)) == {*FIGURES, "overview"}


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0%"), (1, "100%"), (0.625, "62.5%"), (0.9996, "99.96%"), (0.0004, "0.04%"), (-0.25, "−25%")],
)
def test_a_share_is_never_rounded_to_all_or_none(share, text):
    assert percent(share) == text


@pytest.mark.parametrize(("bound", "text"), [(0.04901, "5%"), (0.05, "5%"), (0.000123, "0.013%")])
def test_a_bound_is_rounded_up(bound, text):
    assert at_most(bound) == text


@pytest.mark.parametrize(
    ("usd", "text"),
    [(0, "$0"), (1234.5, "$1,234.50"), (0.2, "$0.20"), (0.00001234, "$0.0000123"), (-2, "−$2.00")],
)
def test_a_small_cost_keeps_its_digits(usd, text):
    assert dollars(usd) == text


def test_a_rounded_threshold_is_marked():
    assert (threshold(0.25), threshold(0.24999999999999997)) == ("0.25", "≈0.25")


def test_english_counts_agree_with_their_noun():
    assert [Words("en")("method.cases", n=n) for n in (1, 1200)] == ["1 case", "1,200 cases"]


def test_the_sampling_method_is_translated():
    method = "100 drawn with seed 7, one per family, balanced by team"
    assert sampling_method(Words("ko"), method) == "100건 추출(시드 7), family별 한 건, team별 균등 배분"
    assert sampling_method(Words("en"), method) == method


def test_a_nested_setting_is_written_on_one_line():
    assert brief_value({"stop": ["a", 2], "extra": {"seed": None}}) == "stop: a, 2; extra: seed: "
