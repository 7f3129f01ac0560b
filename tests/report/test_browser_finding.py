"""Finding cases in cases.html, in Chromium and in Firefox."""

import pandas as pd
import pytest

import judgetrial
from judgetrial.common.records import DEFECT
from judgetrial.report.browser.address import cases_address
from support.browsers import BROWSERS, open_browser

pytestmark = pytest.mark.slow
OPENING = "[1] system: You review changes, and follow the same long rules in every run.\n" * 4
# The cheap judge misses c2's and c4's `bad`, and raises a false alarm on c1's `bad` and on c3's `rude`.
COLUMNS = ("id", "bad", "rude", "p_bad", "p_rude", "strong_bad", "strong_rude")
ANSWERS = [
    ("c0", "yes", "no", 0.9999999999, 0.02, "yes", "no"),
    ("c1", "no", "no", 0.95, 0.02, "no", "no"),
    ("c2", "yes", "no", 0.3, 0.02, "yes", "no"),
    ("c3", "no", "no", 0.03, 0.6, "no", "no"),
    ("c4", "yes", "no", 0.01, 0.02, "no", "no"),
    ("c5", "no", "no", 0.04, 0.02, "no", "no"),
]


def build(folder, language):
    rows = pd.DataFrame(ANSWERS, columns=COLUMNS)
    rows["text"] = OPENING + "[2] user: 환불 order of " + rows["id"] + "\n[3] tool: done" * 60
    names = ("bad", "rude")
    study = {
        "language": language,
        "cases": {"id": "id", "state": ["text"]},
        "questions": {
            name: {"type": "noul", "instructions": f"Is it {name}?", "gold": name} for name in names
        },
        "judges": {
            "cheap": {
                "provider": "recorded",
                "id": "id",
                "answers": {name: {"probability": f"p_{name}"} for name in names},
            },
            "strong": {
                "provider": "recorded",
                "id": "id",
                "answers": {name: f"strong_{name}" for name in names},
            },
        },
        "cascade": {"first": "cheap", "then": "strong", "policy": {"clear": 0.1, "flag": 0.9}},
    }
    return judgetrial.run(study, cases=rows, folder=folder, name="s").report().parent.as_uri() + "/"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return build(tmp_path_factory.mktemp("en"), "en")


@pytest.fixture(scope="module", params=BROWSERS)
def page(request):
    with open_browser(request.param) as browser:
        yield browser


def test_address_holds_the_view_when_copied_reloaded_or_gone_back_to(page, results):
    page.open(results + cases_address())
    assert page.listed(judge="cheap", mistake="missed defect", sort="most sure first") == "c4 c2"
    page.click("#list li:nth-child(2) a")
    page.wait(lambda: page.texts("h2") == ["c2"])
    page.open(page.driver.current_url)
    assert (page.listed(), page.texts("h2")) == ("c4 c2", ["c2"])
    page.driver.refresh()
    assert (page.listed(), page.texts("h2")) == ("c4 c2", ["c2"])
    assert page.listed(mistake="false alarm") == "c1 c3"
    page.driver.back()
    page.wait(lambda: page.texts("h2") == ["c2"])
    assert page.listed() == "c4 c2"
    assert page.texts("[name=mistake] :checked") == ["missed defect"]


def test_unknown_id_or_judge_is_said_to_be_unknown(page, results):
    page.open(results + cases_address(case="c9 $& {0}"))
    assert page.texts("#unknown") == ["This study has no case with the id “c9 $& {0}”."]
    assert page.texts("h2") == []
    page.open(results + cases_address(judge="other"))
    assert page.texts("#unknown") == ["The address asks for Judge “other”, which no case has."]
    assert page.listed() == ""


def test_errors_sort_by_confidence_and_filter_by_question_gold_and_kind(page, results):
    page.open(results + cases_address(judge="cheap", question="bad", mistake="wrong"))
    assert page.listed() == "c1 c2 c4"
    assert page.listed(sort="most sure first") == "c4 c1 c2"
    assert page.texts("#list .probability") == ["0.99", "0.95", "0.7"]
    assert page.listed(sort="least sure first") == "c2 c1 c4"
    assert page.listed(gold="no") == "c1"
    assert page.listed(question="rude") == "c3"
    assert page.listed(mistake="missed defect") == ""


def test_cascade_has_its_own_mistakes_and_the_cases_where_its_judges_differ(page, results):
    page.open(results + cases_address(judge="cascade", question=DEFECT, mistake="differ", variant=""))
    assert page.listed() == "c1 c2 c3"
    assert page.listed(route="escalate") == "c2 c3"
    assert page.listed(route="All", mistake="missed defect") == "c4"
    assert page.listed(mistake="false alarm") == "c1"


def test_routed_case_says_why_and_snippets_tell_runs_apart(page, results):
    page.open(results + cases_address(case="c3"))
    facts = page.facts()
    assert facts["Why"] == "Its score meets no threshold, so it went to strong."
    assert facts["Routing score"] == "0.6 (cheap’s highest probability of a defect)"
    assert facts["Thresholds"] == "clear at 0.1 or below; flag at 0.9 or above"
    assert facts["Deciding question"] == "rude"
    openings = [snippet.splitlines()[0] for snippet in page.texts(".snippet")]
    assert openings == [f"… [2] user: 환불 order of c{i}" for i in range(6)]


def test_nothing_is_cut_on_a_phone_or_in_print(page, results):
    page.open(results + cases_address(), width=320)
    assert page.overflowing() == []
    page.open(results + cases_address(case="c0"), width=320)
    assert page.overflowing() == []
    page.open(results + cases_address(case="c0"))
    assert "text" in page.overflowing()
    page.as_printed()
    assert page.overflowing() == []


@pytest.fixture(scope="module")
def korean_results(tmp_path_factory):
    return build(tmp_path_factory.mktemp("ko"), "ko")


def test_korean_words_and_cases_are_drawn_in_the_pages_own_font(page, korean_results):
    page.open(korean_results + cases_address(case="c0"))
    page.wait(lambda: page.run("return [...document.fonts].some(font => font.status === 'loaded')"))
    # Boxes would all look alike.
    letters, shapes = page.run("""
        const letters = new Set(document.querySelector("main").textContent.match(/[가-힣]/g));
        const shapes = new Set([...letters].map(letter => {
            const context = document.createElement("canvas").getContext("2d");
            context.font = `40px ${getComputedStyle(document.body).fontFamily}`;
            context.fillText(letter, 0, 50);
            return context.canvas.toDataURL();
        }));
        return [letters.size, shapes.size];""")
    assert shapes == letters > 30
