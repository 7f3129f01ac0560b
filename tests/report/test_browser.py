"""cases.html, as Chromium shows it."""

import json
import shutil
from contextlib import ExitStack, contextmanager
from importlib.resources import files

import pytest
from playwright.sync_api import expect, sync_playwright

from judgetrial.evidence.lock import read_fitted_policy
from judgetrial.report.browser import chunks
from judgetrial.report.browser.page import write_browser
from judgetrial.scoring.results import load_results
from judgetrial.scoring.tables import read_tables
from judgetrial.study.load import load_study
from support.chromium import FLAGS
from support.project import JEV, LUNA, Project, cases, settings
from support.server import error

pytestmark = pytest.mark.slow
HOSTILE = '</script><!--<img src=x onerror="window.ran=1"><script>window.ran=1</script>&amp; {{ 1 }} #%'
# Gold alternates yes, no. `cheap` is wrong on c1 and c2 and has no answer for c5; `strong` is wrong on c2 and c3.
P_YES = ["0.95", "0.95", "0.05", "0.05", "0.6", ""]
STRONG = ["yes", "no", "no", "yes", "yes", "no"]
ROWS = [
    row | {"p": P_YES[i], "strong": STRONG[i], "customer": f"k{i // 2}", "desk": "ab"[i % 2]}
    for i, row in enumerate(cases(6))
]
RECORDED = {"provider": "recorded", "file": "cases.csv", "id": "id"}
JUDGES = {
    "cheap": RECORDED | {"answers": {"bad": {"probability": "p"}}},
    "strong": RECORDED | {"answers": {"bad": "strong"}},
}
CASES = {"file": "cases.csv", "id": "id", "state": ["text"], "family": "customer", "groups": ["desk"]}
CASCADE = {"first": "cheap", "then": "strong", "policy": {"clear": 0.1, "flag": 0.9}}


def write_page(project):
    loaded = load_study(project.layout())
    files = [loaded.layout.responses(*shard) for shard in loaded.study.response_shards()]
    results, page = load_results(loaded, loaded.layout.manifest, files), loaded.layout.results / "cases.html"
    policy = read_fitted_policy(loaded.layout) if loaded.study.cascade else None
    write_browser(page, results, read_tables(loaded.layout.results), files, policy)
    return page


def recorded(project, rows=ROWS, **changes):
    project.write(settings(cases=CASES, judges=JUDGES) | changes, rows)
    project.build()
    return project


@contextmanager
def launched():
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=FLAGS) as browser,
    ):
        yield browser


@pytest.fixture(scope="class")
def shared_browser():
    with launched() as browser:
        yield browser


@pytest.fixture
def show(project, request):
    """Opens the project's page. Every test also holds it to no network and no console error.

    Playwright starts only then, because the calls of a live study need this thread's event loop.
    """
    faults = []

    def opened(address="", width=1280):
        chromium = (
            request.getfixturevalue("shared_browser") if request.cls else stack.enter_context(launched())
        )
        page = stack.enter_context(chromium.new_page(offline=True, viewport={"width": width, "height": 800}))
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda fault: faults.append(str(fault)))
        page.on(
            "request",
            lambda request: (
                request.url.endswith("/cases.html")
                or request.url.startswith("data:")
                or faults.append(request.url)
            ),
        )
        page.goto(write_page(project).as_uri() + address)
        listed(page)
        return page

    with ExitStack() as stack:
        yield opened
    assert faults == []


def listed(page, **filters):
    for name, label in filters.items():
        page.get_by_role("combobox", name=name, exact=True).select_option(label=label)
    page.wait_for_selector("#filters[aria-busy=false]", state="attached")
    return " ".join(page.locator("#list b").all_text_contents())


class TestRecordedJudges:
    @pytest.mark.parametrize("case", ["c4", "c5"])
    def test_a_case_opens_that_a_shadow_escalates_to_no_judge(self, project, show, case):
        shadow = {"first": "cheap", "shadow": True, "policy": CASCADE["policy"]}
        recorded(project, judges={"cheap": JUDGES["cheap"]}, cascade=shadow)
        page = show(f"#case={case}")
        expect(page.get_by_text("so it went to a stronger judge or a person")).to_be_visible()
        expect(page.get_by_text("cascade pending").or_(page.get_by_text("cascade failed"))).to_have_count(0)

    """These make no call, so they share a browser."""

    def test_error_filter_follows_the_chosen_judge(self, project, show):
        recorded(project)
        page = show()
        assert listed(page, Mistake="wrong label") == "c1 c2 c3"
        assert listed(page, Mistake="failed") == "c5"
        assert listed(page, Mistake="wrong or failed", Judge="cheap") == "c1 c2 c5"
        assert listed(page, Judge="strong") == "c2 c3"

    def test_judges_differ_only_where_both_answered(self, project, show):
        recorded(project)
        page = show()
        assert listed(page, Disagreement="judges differ") == "c1 c3"
        assert listed(page, Disagreement="none differ") == "c0 c2 c4 c5"

    def test_group_filters_combine_and_clear(self, project, show):
        rows = [row | {"split": "dev" if i < 2 else "eval"} for i, row in enumerate(ROWS)]
        recorded(project, rows, cases=CASES | {"split": "split"})
        page = show()
        assert listed(page, desk="a") == "c0 c2 c4"
        assert listed(page, Split="eval") == "c2 c4"
        assert listed(page, Family="k2") == "c4"
        assert listed(page, Family="k0") == ""
        page.get_by_text("Clear filters").click()
        expect(page.locator("#list b")).to_have_count(6)

    @pytest.mark.parametrize("shadow", [False, True])
    def test_routes_filter_and_a_shadow_cascade_says_that_it_is_hypothetical(self, project, show, shadow):
        recorded(project, cascade=CASCADE | {"shadow": shadow})
        page = show()
        assert listed(page, Route="flag") == "c0 c1"
        assert listed(page, Route="escalate") == "c4 c5"
        assert ("hypothetical" in page.inner_text("#case")) == shadow
        assert listed(page, Route="All", Judge="cascade", Mistake="wrong label") == "c1 c2"

    def test_search_finds_ids_words_and_phrases_in_any_chunk(self, project, show, monkeypatch):
        monkeypatch.setattr(chunks, "CHUNK_BYTES", 60)
        texts = ["Red fox", "fox, red", "환불 요청", "green", "blue", "RED FOX again"]
        recorded(project, [row | {"text": text} for row, text in zip(ROWS, texts, strict=True)])
        page = show()
        for query, found in {
            "red fox": "c0 c1 c5",
            '"red fox"': "c0 c5",
            "환불": "c2",
            "C4": "c4",
            "text": "",
        }.items():
            page.get_by_label("Search").fill(query)
            assert listed(page) == found

    def test_authored_tasks_are_marked_and_caveats_shown(self, project, show):
        task = {"cases": CASES, "questions": settings()["questions"]}
        tasks = {
            "real": task | {"cases": CASES | {"where": {"desk": "a"}}},
            "made": task
            | {"cases": CASES | {"where": {"desk": "b"}}, "authored": True, "caveat": "Model-authored."},
        }
        recorded(project, cases=None, questions={}, tasks=tasks, caveats=["A small sample."])
        page = show()
        expect(page.locator("header")).to_contain_text("A small sample.")
        assert "Model-authored." not in page.inner_text("#case")
        assert listed(page, Task="made") == "c1 c3 c5"
        assert "Model-authored." in page.inner_text("#case")
        assert page.locator("#list").get_by_text("authored").count() == 3

    def test_long_numbers_and_the_order_of_keys_survive(self, project, show):
        row = ROWS[0] | {"text": {"2": 12345678901234567890, "1": "x"}}
        source = {"file": "cases.jsonl"}
        folder = project.write(settings(cases=CASES | source, judges={"strong": JUDGES["strong"] | source}))
        (folder / "cases.jsonl").write_text(json.dumps(row))
        project.build()
        assert show().inner_text(".text") == json.dumps(row["text"], indent=2)

    def test_fields_keep_their_order_and_text_that_looks_like_json(self, project, show):
        fields = {"2": '{"a": [1, "}"], \\', "1": ",:", "__proto__": "x"}
        recorded(project, [ROWS[0] | fields], cases=CASES | {"state": list(fields)})
        page = show()
        assert page.locator("#case .columns h4").all_text_contents() == list(fields)
        assert page.locator(".text").all_text_contents() == list(fields.values())

    def test_a_cases_own_options_are_shown_and_searched(self, project, show):
        question = {
            "type": "choice",
            "instructions": "Which?",
            "options": {"columns": {"A": "a", "B": "b"}},
            "gold": "pick",
        }
        rows = [row | {"a": f"apple{i}", "b": "pear", "pick": "A"} for i, row in enumerate(ROWS)]
        recorded(
            project, rows, questions={"q": question}, judges={"j": RECORDED | {"answers": {"q": "pick"}}}
        )
        page = show()
        page.get_by_label("Search").fill("apple3")
        assert listed(page) == "c3"
        assert page.locator(".question dd").all_text_contents() == ["apple3", "pear"]

    def test_keyboard_walks_a_list_that_holds_one_page_at_a_time(self, project, show):
        recorded(project, [ROWS[0] | row | {"customer": row["id"]} for row in cases(260)])
        page = show("#case=c49")
        expect(page.locator("#list a")).to_have_count(50)
        page.focus("#next")
        page.keyboard.press("Tab")
        page.keyboard.press("ArrowDown")
        expect(page.locator("h2")).to_have_text("c50")
        expect(page.locator("#list a:focus b")).to_have_text("c50")
        assert page.inner_text(".keys").startswith("Keys: j and k")
        assert page.inner_text("#count") == "51–100 of 260"
        page.keyboard.press("/")
        page.keyboard.type("c25")
        page.get_by_label("Family").fill("c257")
        assert listed(page) == "c257"

    def test_phone_goes_from_list_to_case_and_back_without_sideways_scrolling(self, project, show):
        recorded(project, [row | {"text": "x" * 500} for row in ROWS], cascade=CASCADE)
        page = show(width=360)
        expect(page.locator("#case")).to_be_hidden()
        page.locator("#list a").nth(2).click()
        expect(page.locator("h2")).to_have_text("c2")
        expect(page.locator("#list")).to_be_hidden()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.go_back()
        expect(page.locator("#list a:focus b")).to_have_text("c2")
        assert page.evaluate("document.documentElement.scrollWidth") == 360

    def test_korean_study_gets_a_korean_page_that_links_to_its_report(self, project, show):
        recorded(project, language="ko")
        page = show()
        assert listed(page, 오류="실패") == "c5"
        assert page.get_by_text("보고서 열기").get_attribute("href") == "report.html"


def test_conditions_and_repeats_stand_side_by_side_with_each_language(project, server, show):
    conditions = {"en": {"content": "en"}, "ko": {"content": "ko"}}
    study = settings(conditions=conditions, repeats=2, judges={"jev": JEV, "luna": LUNA})
    row = {"id": "c0", "text_en": "poor", "text_ko": "나쁨", "bad": "yes"}
    server.answer = lambda call, *_: 0.2 if call.state["text"] == "나쁨" else 0.7
    project.write(study, [row])
    project.live()
    page = show()
    assert page.locator(".text").all_text_contents() == ["poor", "나쁨"]
    assert page.locator("th").all_text_contents() == [
        "Run",
        "jev",
        "luna",
        "en",
        "en · repeat 1",
        "ko",
        "ko · repeat 1",
    ]
    assert page.locator("td b").all_text_contents() == ["yes"] * 4 + ["no"] * 4
    assert page.locator("td").first.locator(".chance").all_text_contents() == ["yes0.7", "no0.3"]
    assert listed(page, Mistake="wrong label", Condition="ko") == "c0"
    assert listed(page, Condition="en") == ""


def test_each_evaluation_opens_its_own_request_and_reply(project, server, show, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 600)
    server.fault = lambda call, _: error(413) if call.state["text"] == "case 7" else None
    project.write(settings(), cases(9))
    project.live()
    page = show("#case=c7")
    expect(page.locator("td")).to_contain_text("too_long")
    page.click(".exchange summary")
    sent = next(call for call in server.calls if call.state["text"] == "case 7")
    assert json.loads(page.inner_text(".request pre")) == json.loads(sent.body)
    assert json.loads(page.locator(".reply pre").first.inner_text()) == {"error": {"message": "scripted 413"}}


def test_markup_in_any_user_text_stays_text(project, server, show):
    labels = [HOSTILE, "__proto__", "constructor"]
    task = {
        "title": HOSTILE,
        "caveat": HOSTILE,
        "cases": CASES | {"state": [HOSTILE], "groups": [HOSTILE]},
        "questions": {"pick": {"type": "choice", "instructions": HOSTILE, "options": labels, "gold": "gold"}},
    }
    study = settings(cases=None, questions={}, tasks={"t": task}, title=HOSTILE, caveats=[HOSTILE])
    rows = [{"id": label, HOSTILE: label, "customer": label, "gold": label} for label in labels]
    server.answer = lambda *_: HOSTILE
    project.write(study | {"credits": [HOSTILE], "labelled_by": HOSTILE}, rows)
    project.live()
    page = show()
    for label in reversed(labels):
        page.locator("#list a", has=page.locator("b").get_by_text(label, exact=True)).click()
        expect(page.locator("h2")).to_have_text(label)
    page.click(".exchange summary")
    expect(page.locator(".reply")).to_contain_text("<!--<img")
    for place in ("h1", "#caveats li", ".snippet", "#case .note", ".text", "td b", ".chance", "#filters"):
        assert HOSTILE in page.locator(place).first.text_content(), place
    assert page.locator("img").count() == 0
    assert page.evaluate("window.ran") is None


def test_missing_text_and_requests_are_said_to_be_missing(project, show, server):
    project.write(settings(), cases(6))
    project.live()
    layout = project.layout()
    layout.texts.write_bytes(b"".join(layout.texts.read_bytes().splitlines(keepends=True)[:0:-1]))
    shutil.rmtree(layout.requests / "jev")
    page = show()
    assert page.inner_text("#lacking") == (
        "No text is available for 1 of 6 cases. Evaluations whose request is not available: 6."
    )
    expect(page.locator("#case")).to_contain_text("text is not available")
    page.locator(".exchange summary").first.click()
    expect(page.locator("#case")).to_contain_text("request is not available")
    page.keyboard.press("j")
    expect(page.locator(".text")).to_have_text("case 1")


def test_both_languages_have_every_word():
    folder = files("judgetrial.report.browser")
    english, korean = (json.loads((folder / f"words.{name}.json").read_bytes()) for name in ("en", "ko"))
    assert list(english) == list(korean)


def test_workflow_in_another_folder_writes_the_same_bytes(project, tmp_path_factory):
    first = write_page(recorded(project, cascade=CASCADE)).read_bytes()
    other = Project(tmp_path_factory.mktemp("other"))
    shutil.copytree(project.root / "resources", other.root / "resources")
    other.snakemake("results/s/cases.html")
    assert (other.layout().results / "cases.html").read_bytes() == first
