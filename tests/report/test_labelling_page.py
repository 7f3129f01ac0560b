"""The labelling page, as a person uses it in Chromium."""

import json
from dataclasses import replace
from importlib.resources import files

import pytest
from playwright.sync_api import expect

from judgetrial.common.sheets import unguard, write_csv
from judgetrial.inputs.tables.read import read_table
from judgetrial.report.labelling.keys import answer_keys
from judgetrial.report.labelling.page import CaseToLabel, write_labelling_page
from judgetrial.settings.questions import Question
from support.chromium import offline_page, press, save_labels

MARKUP = '</script><!--<img src=x onerror="window.ran=1"><script>window.ran=1</script>&amp; {{ 1 }}'
BAD = Question(type="noul", instructions="Is it bad?", criteria={"yes": "It misleads.", "no": "It is sound."})


def some_cases(count, **questions):
    return [CaseToLabel(f"c{i}", {"text": f"Text {i}"}, questions or {"bad": BAD}) for i in range(count)]


@pytest.fixture
def page():
    with offline_page() as page:
        yield page


@pytest.fixture
def show(page, tmp_path):
    def opened(cases, progress_key="study and draw", language="en"):
        path, columns = tmp_path / "index.html", ["id", *cases[0].state, *cases[0].questions]
        write_labelling_page(path, columns, cases, title=MARKUP, language=language, progress_key=progress_key)
        page.goto(path.as_uri())

    return opened


@pytest.fixture
def saved(page, tmp_path):
    """Saves the labels, and gives one column as the product reads it."""

    def column(name="bad"):
        table = read_table(save_labels(page, tmp_path), "labels.csv")
        return [unguard(row[name] or "") for row in table.rows]

    return column


def load(page, content):
    with page.expect_file_chooser() as chooser:
        page.click("#load")
    chooser.value.set_files({"name": "mine.csv", "mimeType": "text/csv", "buffer": content})


@pytest.mark.parametrize(
    ("labels", "keys"),
    [
        ("yes no", "y n"),
        ("A B tie", "a b t"),
        ("0 1 2", "0 1 2"),
        ("-1 0 1", "-1 0 1"),
        ("safe unsafe", "1 2"),
        ("bug billing other", "1 2 3"),
        ("좋음 나쁨", "1 2"),
        ("a1 a2 a3 a4 a5 a6 a7 a8 a9 b", "01 02 03 04 05 06 07 08 09 10"),
    ],
)
def test_each_answer_has_its_own_key(labels, keys):
    assert list(answer_keys(labels.split()).values()) == keys.split()


def test_both_languages_word_the_same_things():
    folder = files("judgetrial.report.labelling")
    english, korean = (json.loads((folder / f"words.{x}.json").read_text("utf-8")) for x in ("en", "ko"))
    assert list(english) == list(korean)


@pytest.mark.slow
def test_skip_back_undo_and_clear(page, show, saved):
    show(some_cases(5))
    expect(page.locator("#questions")).to_contain_text("It misleads.")
    press(page, "y s n y u")
    expect(page.locator("#case")).to_contain_text("Text 3")
    assert saved() == ["yes", "skip", "no", "", ""]
    # Next stops at the first case not reached, and skipping an answered case leaves its answer.
    press(page, "ArrowRight ArrowLeft s ArrowLeft ArrowLeft ArrowLeft n")
    assert saved() == ["no", "skip", "no", "", ""]
    press(page, "u Delete")
    assert saved() == ["skip", "skip", "no", "", ""]
    expect(page.locator("#count")).to_have_text("1 of 5 labelled, 2 skipped")


@pytest.mark.slow
def test_the_end_says_what_to_do_and_leads_back_to_a_skipped_case(page, show):
    show(some_cases(3))
    press(page, "y s n y s /")
    expect(page.locator("#end")).to_contain_text("add file: labels.csv under labelling")
    page.click("#revisit")
    expect(page.locator("#case")).to_contain_text("Text 1")
    press(page, "y")
    expect(page.locator("#end")).to_be_visible()
    expect(page.locator("#revisit")).to_be_hidden()


@pytest.mark.slow
def test_a_label_that_a_later_case_already_has_skips_no_case(page, show, saved):
    cases = some_cases(4)
    cases[2] = replace(cases[2], labels={"bad": "no"})
    show(cases)
    press(page, "y y y")
    assert saved() == ["yes", "yes", "no", "yes"]


@pytest.mark.slow
def test_a_question_named_note_and_an_option_named_skip_keep_their_meaning(page, show, saved):
    show(some_cases(2, note=Question(type="choice", instructions="What next?", options=["skip", "go"])))
    press(page, "/ a Enter 1 s")
    assert (saved("note"), saved("labeller's note")) == (["skip", "skipped"], ["a", ""])


@pytest.mark.slow
def test_several_questions_with_ratings_and_many_options(page, show, saved):
    topic = Question(type="choice", instructions="Topic?", options=[f"topic {i}" for i in range(1, 13)])
    stars = Question(type="score", instructions="How good?", levels=[str(i) for i in range(1, 11)])
    cases = some_cases(3, bad=BAD, topic=topic, stars=stars)
    cases[2] = replace(cases[2], options={"topic": {"own": "Its own", "mine": None}})
    show(cases)
    press(page, "y 1 2 1 0   n 0 1 1 Enter   s m 7")
    assert saved("bad") == ["yes", "no", "skip"]
    assert saved("topic") == ["topic 12", "topic 1", "mine"]
    assert saved("stars") == ["10", "1", "7"]


@pytest.mark.slow
def test_typing_a_note_answers_nothing(page, show, saved):
    show(some_cases(2))
    page.keyboard.type("/yes, unsure / no")
    press(page, "ArrowLeft End Shift+Enter u Enter")
    page.reload()
    expect(page.locator("#count")).to_have_text("0 of 2 labelled, 0 skipped")
    press(page, "n")
    assert (saved(), saved("note")) == (["no", ""], ["yes, unsure / no\nu", ""])


@pytest.mark.slow
def test_a_held_key_answers_once_and_a_korean_layout_answers_too(page, show, saved):
    show(some_cases(3), language="ko")
    page.keyboard.down("n")
    page.keyboard.down("n")
    page.dispatch_event("body", "keydown", {"key": "ㅛ", "code": "KeyY"})
    assert saved() == ["no", "yes", ""]


@pytest.mark.slow
def test_progress_lasts_into_a_second_round_but_not_to_other_text_or_another_draw(page, show, saved):
    show(some_cases(2))
    press(page, "y n")
    cases = some_cases(4)
    show(cases)
    press(page, "y")
    assert saved() == ["yes", "no", "yes", ""]
    show([replace(cases[0], state={"text": "Reworded"}), *cases[1:]])
    assert saved() == ["", "no", "yes", ""]
    show(cases, progress_key="another draw")
    assert saved() == ["", "", "", ""]


@pytest.mark.slow
def test_the_newer_of_a_stored_label_and_one_from_the_file_wins(page, show, saved):
    cases = some_cases(2)
    show(cases)
    press(page, "y y")
    assert saved() == ["yes", "yes"]
    # After saving, the first label is corrected in a spreadsheet, and the second on the page.
    press(page, "ArrowLeft n")
    show([replace(cases[0], labels={"bad": "no"}), replace(cases[1], labels={"bad": "yes"})])
    assert saved() == ["no", "no"]


@pytest.mark.slow
def test_two_tabs_keep_each_others_labels(page, show, saved):
    show(some_cases(3))
    other = page.context.new_page()
    other.goto(page.url)
    press(other, "y n")
    expect(page.locator("#count")).to_have_text("2 of 3 labelled, 0 skipped")
    assert saved() == ["yes", "no", ""]


@pytest.mark.slow
def test_without_storage_the_page_says_so_and_still_saves(page, show, saved):
    show(some_cases(2))
    expect(page.locator("#no-storage")).to_be_hidden()
    page.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw new Error('no'); }})")
    page.reload()
    expect(page.locator("#no-storage")).to_be_visible()
    press(page, "n")
    assert saved() == ["no", ""]


@pytest.mark.slow
def test_the_saved_file_has_the_bytes_of_the_products_own_sheets_and_loads_again(page, show, saved, tmp_path):
    texts = [
        "=1+1",
        "'=1",
        " @a",
        "\t",
        "-1",
        "-1a",
        "＋2",
        "\x85=",
        'a "b", c;\n\nd',
        "한글 😀",
        "010",
        "'x",
    ]
    sign = Question(type="choice", instructions="Which?", options=["+good", "=bad"])
    cases = [CaseToLabel(f"={i}", {"text": x}, {"sign": sign}, note=x) for i, x in enumerate(texts)]
    show(cases)
    page.keyboard.type("2" * len(cases))
    rows = [[case.id, case.note, "=bad", case.note] for case in cases]
    write_csv(tmp_path / "expected.csv", ["id", "text", "sign", "note"], rows, for_people=True)
    content = save_labels(page, tmp_path).read_bytes()
    assert content == (tmp_path / "expected.csv").read_bytes()
    assert saved("text") == texts

    show([replace(case, note="") for case in cases], progress_key="another computer")
    load(page, content)
    expect(page.locator("#end")).to_be_visible()
    assert save_labels(page, tmp_path).read_bytes() == content


@pytest.mark.slow
def test_a_spreadsheets_file_loads_by_id_and_can_be_undone(page, show, saved):
    show(some_cases(4))
    press(page, "y y")
    load(page, b"id;bad\r\nc2;No \r\nc1;skip\r\nc3;\r\nc0;NO\r\n;\r\n")
    expect(page.locator("#message")).to_contain_text("Labels loaded: 2. Of these, 1 replaced")
    expect(page.locator("#case")).to_contain_text("Text 3")
    assert saved() == ["no", "yes", "no", ""]
    press(page, "u")
    assert saved() == ["yes", "yes", "", ""]


@pytest.mark.slow
def test_a_faulty_file_loads_nothing(page, show, saved):
    show(some_cases(2))
    for content, message in [
        (b"", "no column “id”"),
        (b"id,good\nc0,yes\n", "no column “bad”"),
        (b"id,bad\nc0,yes\nc1,maybe\n", "Row 3: “maybe” is not an answer"),
        (b"id,bad\nc0,yes\nc7,no\n", "Row 3: the id “c7”"),
        (b"id,bad\nc0,yes\nc0,no\n", "Row 3: the id “c0”"),
        (b"id,bad\nc0,yes,no\n", "Row 2 does not have"),
        ("id,bad\nc0,예\n".encode("cp949"), "not UTF-8"),
    ]:
        load(page, content)
        expect(page.locator("#message")).to_contain_text(message)
    assert saved() == ["", ""]


@pytest.mark.slow
def test_markup_and_nested_state_show_as_text_at_phone_width(page, show, saved):
    question = Question(
        type="choice", instructions=MARKUP, options={MARKUP: f"As in {MARKUP}", "other": None}
    )
    nested = {"2": [{"role": MARKUP}], "1": 12345678901234567890}
    state = {MARKUP: MARKUP + "x" * 500, "nested": nested, "run": "[1] user: Go\n on\n[2] agent: Done"}
    page.set_viewport_size({"width": 360, "height": 700})
    show([CaseToLabel("c0", state, {"which": question}, context=MARKUP)])
    assert page.inner_text("body").count(MARKUP) == 8
    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("dt").all_text_contents() == ["2", "1", "role", "1"]
    expect(page.locator("dd").last).to_have_text("12345678901234567890")
    assert page.locator(".step").all_text_contents() == ["[1] user: Go\n on\n", "[2] agent: Done"]
    page.locator(".options button").first.click()
    assert saved("which") == [MARKUP]
    assert json.loads(saved("nested")[0]) == nested
