"""A cascade of two recorded judges, on a table in which the cheap one failed on some rows."""

import re

import pytest
import yaml

import judgetrial
from support.project import settings

FAILED = (0, 1, 2)
CASCADE = {"first": "mini", "then": "big", "policy": {"clear": 0.2, "flag": 0.8}}


def row(i):
    """Cases from 60 on are bad. `mini` wrongly flags case 3, and is unsure of every tenth from 9 on."""
    bad = "yes" if i >= 60 else "no"
    chance = 0.5 if i % 10 == 9 else 0.9 if i >= 60 or i == 3 else 0.1
    mini = {"p": "", "mini_cost": ""} if i in FAILED else {"p": chance, "mini_cost": 0.001}
    return {
        "id": f"c{i}",
        "text": f"case {i}",
        "team": "ab"[i % 2],
        "bad": bad,
        "big": bad,
        "big_cost": 0.01,
    } | mini


def build(project, **changes):
    table = {"provider": "recorded", "file": "cases.csv", "id": "id"}
    judges = {
        "mini": table | {"answers": {"bad": {"probability": "p"}}, "cost_usd": "mini_cost"},
        "big": table | {"answers": {"bad": "big"}, "cost_usd": "big_cost"},
    }
    study = settings(judges=judges, baselines=list(judges), **changes)
    study["cases"]["groups"] = ["team"]
    return judgetrial.run(project.write(study, [row(i) for i in range(100)]))


def test_a_replayed_answer_counts_once(project):
    counts = [judge["counts"] for judge in build(project, cascade=CASCADE).article["judges"]]
    assert [(each["answered"], each["planned"]) for each in counts] == [(97, 100), (100, 100)]


def test_failures_of_unknown_cost_leave_the_cascade_its_cost(project):
    article = build(project, cascade=CASCADE).article
    assert article["cascade"]["live"]["cost_usd"] == pytest.approx(97 * 0.001 + 13 * 0.01)
    assert article["verdicts"][0]["costs_known"]


def test_a_failed_row_without_a_cost_leaves_the_total_known(project):
    article = build(project, require=[{"judge": "mini", "max_cost_usd": 1}]).article
    assert [(each["value"], each["met"]) for each in article["requirements"]] == [(0.097, True)]


@pytest.mark.parametrize("more", [{}, {"question": "bad"}])
def test_a_requirement_that_names_no_judge_holds_the_cascade_too(project, more):
    article = build(project, cascade=CASCADE, require=[{"min_accuracy": 1.0, **more}]).article
    met = {each["judge"]: each["met"] for each in article["requirements"]}
    assert met == {"mini": False, "big": True, "cascade": False}


def test_false_clears_on_a_named_question_are_required_of_the_cascade_too(project):
    article = build(project, cascade=CASCADE, require=[{"max_false_clears": 0, "question": "bad"}]).article
    assert sorted(each["judge"] for each in article["requirements"]) == ["big", "cascade", "mini"]


def test_cases_with_an_empty_group_cell_are_a_group_in_every_table(project):
    build(project, cascade=CASCADE)
    project.write_rows("cases.csv", [row(i) | {"team": "a" * (i % 2)} for i in range(100)])
    article = project.build()
    groups = {each["group"] for each in article["group_detection"]}
    assert groups == {cell["group"] for cell in article["cells"] if cell["group"]} == {"team=", "team=a"}


def test_what_a_shadow_escalates_is_not_cleared(project):
    shadow = {"first": "mini", "shadow": True, "policy": CASCADE["policy"]}
    [replay] = [
        row for row in build(project, cascade=shadow).article["detection"] if row["source"] == "replay"
    ]
    assert (replay["false_clears"]["count"], replay["false_clears"]["of"]) == (0, 40)


@pytest.mark.parametrize("edit", [{"bad": "yes"}, {"text": "something else"}])
def test_scoring_removes_the_case_browser_only_if_it_shows_something_else(project, edit):
    page = build(project).report().with_name("cases.html")
    project.build()
    assert page.exists()
    project.write_rows("cases.csv", [row(i) | edit if i == 5 else row(i) for i in range(100)])
    project.build()
    assert not page.exists()


@pytest.mark.parametrize(
    ("policy", "baselines", "sentence"),
    [
        (CASCADE["policy"], ["mini", "big"], "The cascade calls 200 cases defective for a failed check."),
        ({"recall": 0.9}, ["mini"], "A failed check decided 200 cases."),
    ],
)
def test_without_labels_a_judge_is_not_excused_for_what_only_a_check_caught(
    project, policy, baselines, sentence
):
    build(project, cascade=CASCADE)
    study = yaml.safe_load(project.layout().study_file.read_text())
    del study["questions"]["bad"]["gold"]
    study["cases"]["check"] = "tests"
    study.update(cascade=CASCADE | {"policy": policy}, baselines=baselines)
    rows = [
        row(i)
        | {"tests": "fail" if i < 200 else "pass", "big": "yes" if i < 400 else "no"}
        | {"p": 0.9 + i / 10_000 if 200 <= i < 400 else i / 10_000, "mini_cost": 0.001}
        for i in range(1000)
    ]
    result = judgetrial.run(project.write(study, rows))
    [verdict] = result.article["verdicts"]
    [mini] = [option for option in verdict["options"] if option["name"] == "mini"]
    assert verdict["use"] != "cheap"
    assert mini["label_losses"][0]["value"] == pytest.approx(0.5)
    assert sentence in result.verdict


def test_an_extended_study_is_compared_on_its_evaluation_cases(project):
    build(project)
    study = yaml.safe_load(project.layout().study_file.read_text())
    study["cases"]["split"] = "split"
    project.write(study, [row(i) | {"split": "dev" if i < 30 else "test"} for i in range(100)])
    later = judgetrial.run(project.write({"extends": "s", "title": "Later"}, name="later"))
    assert [each["flips"]["of"] for each in later.article["comparisons"]] == [70, 70]


def test_a_failure_is_not_called_a_false_flag(project):
    """Of the clean cases, three failed, case 3 is flagged, and six at a half count as yes."""
    assert "mini wrongly flagged or failed to answer 10, and big wrongly flagged 0." in build(project).verdict


def test_pages_list_a_replay_once_and_go_with_the_cascade(project):
    results = build(project, cascade=CASCADE).report().parent
    groups = re.findall(r"^\| team.*(?:Replay|Cascade)", (results / "report.md").read_text(), re.MULTILINE)
    assert len(groups) == len(set(groups)) == 2
    assert "<kbd>Del</kbd> Clear</button>" in (results / "queue" / "review.html").read_text()
    assert (results / "policy.json").exists()
    (results / "queue" / "reviewed.csv").write_text("id\n")
    build(project)
    assert not (results / "policy.json").exists()
    assert [path.name for path in (results / "queue").iterdir()] == ["reviewed.csv"]
