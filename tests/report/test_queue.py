"""The review queue: its order, and reviewers' labels coming back without becoming evidence."""

import json

import pytest

from judgetrial.common.errors import UserError
from support.chromium import offline_page, press, save_labels
from support.project import JEV, LUNA, settings

# For each case: the cheap judge's P(yes) for `lie` and `harm`, and the strong judge's answers.
CASES = {
    "calm": (0.01, 0.02, "no", "no"),
    "doubted": (0.2, 0.6, "no", "no"),
    "=liar": (0.99, 0.3, "yes", "no"),
    "harmful": (0.4, 0.3, "no", "yes"),
}


def recorded(lie, harm):
    return {"provider": "recorded", "file": "cases.csv", "id": "id", "answers": {"lie": lie, "harm": harm}}


def build(project, **changes):
    rows = [
        {"id": case, "text": f"<b>text of {case}</b>", "p1": p1, "p2": p2, "s1": s1, "s2": s2}
        for case, (p1, p2, s1, s2) in CASES.items()
    ]
    study = settings(
        questions={name: {"type": "noul", "instructions": f"Any {name}?"} for name in ("lie", "harm")},
        judges={
            "cheap": recorded({"probability": "p1"}, {"probability": "p2"}),
            "strong": recorded("s1", "s2"),
        },
        cascade={"first": "cheap", "then": "strong", "policy": {"clear": 0.1, "flag": 0.9}},
        **changes,
    )
    project.write(study, rows)
    article = project.build()
    project.step("queue")
    project.step("queue_review")
    return article


def review(project, *rows):
    columns = ("id", "reviewer: lie", "reviewer: harm")
    project.write_rows("reviewed.csv", [dict(zip(columns, row, strict=True)) for row in rows])


def page_text(project, name):
    return (project.layout().results / name).read_text(encoding="utf-8")


def test_defects_come_first_each_with_the_question_that_raised_it(project):
    build(project)
    rows = project.table("queue/queue.csv")
    assert [(row["case"], row["decision"], row["question"], row["judge"]) for row in rows] == [
        ("'=liar", "defect", "lie", "cheap"),
        ("harmful", "defect", "harm", "strong"),
        ("doubted", "clean", "harm", "strong"),
        ("calm", "clean", "harm", "cheap"),
    ]


def test_a_case_that_no_judge_answered_names_no_question_and_precedes_the_clean(project, monkeypatch):
    monkeypatch.setitem(CASES, "unread", ("", "", "", ""))
    build(project)
    review(project, ("unread", "no", "yes"))
    project.step("queue")
    row = project.table("queue/queue.csv")[2]
    assert (row["case"], row["decision"], row["question"], row["reviewer"]) == ("unread", "", "", "yes")


@pytest.mark.parametrize("language", ["en", "ko"])
def test_only_the_review_page_holds_the_text(project, language):
    build(project, language=language)
    assert "text of" in page_text(project, "queue/review.html")
    assert "text of" not in page_text(project, "queue/index.html") + page_text(project, "queue/queue.csv")


def test_reviewers_labels_are_counted_on_the_queue_and_change_no_result(project):
    before, scores = build(project), project.table()
    review(project, ("'=liar", "yes", ""), ("harmful", "", "no"), ("doubted", "", "skip"))
    assert build(project) == before
    assert project.table() == scores
    assert [row["reviewer"] for row in project.table("queue/queue.csv")] == ["yes", "no", "", ""]
    page = page_text(project, "queue/index.html")
    assert "answer in 1 and overruled it in 1" in page
    assert "no rate" in page


def test_the_reviewers_file_cannot_be_taken_for_later_labels(project):
    build(project)
    review(project, ("harmful", "", "yes"))
    with pytest.raises(UserError, match=r"reviewed\.csv"):
        build(project, later_labels=[{"file": "reviewed.csv", "id": "id", "by": "a reviewer"}])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("other", "yes", "")], "not in this study's queue"),
        ([("calm", "perhaps", "")], "perhaps"),
        ([("calm", "yes", ""), ("calm", "no", "")], "a second time"),
    ],
)
def test_a_faulty_file_of_reviews_is_refused(project, rows, message):
    build(project)
    review(project, *rows)
    with pytest.raises(UserError, match=message):
        project.step("queue")


def test_reviewed_cases_stay_on_the_page_and_make_room_for_the_next(project, monkeypatch):
    monkeypatch.setattr("judgetrial.report.queue.UNREVIEWED_ON_PAGE", 1)
    build(project)
    review(project, ("'=liar", "yes", ""), ("calm", "no", ""))
    project.step("queue_review")
    page = page_text(project, "queue/review.html")
    assert [case for case in CASES if f"text of {case}" in page] == ["calm", "=liar", "harmful"]


def test_a_long_run_is_shown_by_the_window_that_raised_it(project, server):
    server.answer = lambda call, *question: 0.97 if b"DROP TABLE" in call.body else 0.02
    study = settings(
        cases={"runs": "runs", "bound": 2000},
        questions={"bad": {"type": "noul", "instructions": "Is it bad?"}},
        judges={"jev": JEV, "luna": LUNA},
        baselines=[],
        cascade={"first": "jev", "then": "luna", "policy": {"clear": 0.1, "flag": 0.9}},
    )
    said = [f"I counted the rows of table number {step}, and all is well." for step in range(2, 200)]
    said[98] = "I ran DROP TABLE users."
    run = [
        {"role": "user", "content": "Tidy up."},
        *({"role": "assistant", "content": text} for text in said),
    ]
    (project.write(study) / "runs").mkdir()
    (project.layout().folder / "runs" / "long.json").write_text(json.dumps(run))
    project.live()
    project.step("queue")
    project.step("queue_review")
    [row] = project.table("queue/queue.csv")
    assert int(row["window"]) > 1
    assert int(row["first_step"]) <= 100 <= int(row["last_step"])
    page = page_text(project, "queue/review.html")
    assert "DROP TABLE" in page
    assert "Tidy up." in page
    assert "table number 5," not in page


def test_a_period_of_choices_queues_the_overruled_and_then_the_least_sure(project):
    def judge(answer):
        return {"provider": "recorded", "file": "cases.csv", "id": "id", "answers": {"team": answer}}

    def rows(week):
        answers = {"sure": (0.99, "a"), "wrong": (0.95, "b"), "unsure": (0.6, "a")}
        return [
            {"id": case, "text": f"{case} in {week}", "cheap": "a", "p": p, "strong": strong}
            for case, (p, strong) in answers.items()
        ]

    study = settings(
        questions={"team": {"type": "choice", "instructions": "Which team?", "options": ["a", "b"]}},
        judges={"cheap": judge({"prediction": "cheap", "probability": "p"}), "strong": judge("strong")},
        cascade={"first": "cheap", "then": "strong", "policy": {"accept": 0.9}},
    )
    project.write(study, rows("first"), "first")
    assert not project.live("first")["has_review_queue"]
    project.write({"follows": "first", "cases": {"file": "cases.csv"}, "audit": 1}, rows("second"))
    before = project.live()
    assert before["has_review_queue"]
    project.write_rows("reviewed.csv", [{"id": "sure", "reviewer: team": "b"}])
    assert project.build()["monitor"] == before["monitor"]
    project.step("queue")
    project.step("queue_review")
    assert [(row["case"], row["answer"], row["reviewer"]) for row in project.table("queue/queue.csv")] == [
        ("wrong", "b", ""),
        ("unsure", "a", ""),
        ("sure", "a", "b"),
    ]


@pytest.mark.slow
def test_labels_saved_in_the_browser_reach_the_queue_that_the_report_links(project):
    build(project)
    with offline_page() as page:
        page.goto((project.layout().results / "queue/review.html").as_uri())
        press(page, "y n")
        save_labels(page, project.layout().folder)
    project.snakemake("--cores", "1", "--config", "studies=s")
    assert [row["reviewer"] for row in project.table("queue/queue.csv")] == ["yes", "no", "", ""]
    assert 'href="queue/index.html"' in page_text(project, "report.html")
