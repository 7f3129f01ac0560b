"""The article's numbers, from recorded answers that can be checked by hand or by scikit-learn."""

import json

import jsonschema
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from support import CHECKOUT
from support.project import JEV, LUNA, cases, settings

NOUL = {"type": "noul", "instructions": "Bad?", "gold": "gold"}
CHOICE = {"type": "choice", "instructions": "Which?", "options": ["a", "b", "c"], "gold": "gold"}


def build(project, question, columns, answers, case_settings=None):
    rows = [
        {"id": f"{i:03}", **dict(zip(columns, row, strict=True))}
        for i, row in enumerate(zip(*columns.values(), strict=True))
    ]
    judges = {
        name: {"provider": "recorded", "file": "cases.csv", "answers": {"q": given}}
        for name, given in answers.items()
    }
    project.write(
        {
            "cases": {"file": "cases.csv"} | (case_settings or {}),
            "questions": {"q": question},
            "judges": judges,
        },
        rows,
    )
    return project.build()


def test_a_noul_is_scored_as_scikit_learn_scores_it(project):
    draw = np.random.RandomState(0)
    p = draw.uniform(0.01, 0.99, 200).round(2)
    gold = (draw.random_sample(200) < p).astype(int)
    [cell] = build(project, NOUL, {"gold": gold, "p": p}, {"j": {"probability": "p"}})["cells"]
    assert cell["precision"]["value"] == pytest.approx(metrics.precision_score(gold, p >= 0.5))
    assert cell["recall"]["value"] == pytest.approx(metrics.recall_score(gold, p >= 0.5))
    assert cell["false_alarms"]["value"] == pytest.approx(
        1 - metrics.recall_score(gold, p >= 0.5, pos_label=0)
    )
    assert cell["probabilistic"]["log_loss"] == pytest.approx(metrics.log_loss(gold, p))
    assert cell["probabilistic"]["brier"] == pytest.approx(2 * metrics.brier_score_loss(gold, p))
    assert sum(part["cases"] for part in cell["probabilistic"]["calibration"]) == 200


def test_calibration_and_coverage_by_hand(project):
    columns = {"gold": list("aaaa"), "x": list("aabb"), "p": [0.95, 0.95, 0.95, 0.55]}
    found = build(project, CHOICE, columns, {"j": {"prediction": "x", "probability": "p"}})["cells"][0][
        "probabilistic"
    ]
    assert found["calibration_error"] == pytest.approx((3 * (0.95 - 2 / 3) + 0.55) / 4)
    assert [(p["kept"], p["errors"]) for p in found["coverage"] if p["coverage"] in (0.5, 0.75, 1)] == [
        (2, 0),
        (3, 1),
        (4, 2),
    ]
    assert (found["brier"], found["log_loss"]) == (None, None)


def test_a_failure_is_neither_dropped_nor_wrong(project):
    article = build(project, CHOICE, {"gold": list("aaaaa"), "x": ["a", "a", "a", "b", "?"]}, {"j": "x"})
    [cell] = article["cells"]
    assert cell["counts"] == {
        "planned": 5,
        "answered": 4,
        "failed": 1,
        "pending": 0,
        "failures": {"unparsed": 1},
    }
    assert (cell["accuracy"]["value"], cell["accuracy_of_planned"]["value"], cell["probabilistic"]) == (
        0.75,
        0.6,
        None,
    )
    assert [row["correct"] for row in project.table()] == ["1", "1", "1", "0", ""]


def test_a_score_has_an_error_in_levels(project):
    question = {
        "type": "score",
        "instructions": "How bad?",
        "levels": ["None", "Some", "Ruined"],
        "gold": "gold",
    }
    [cell] = build(project, question, {"gold": ["none", "1", "Ruined"], "x": [2, 1, 1]}, {"j": "x"})["cells"]
    assert cell["mean_level_error"] == 1


def test_the_article_is_strict_json_that_fits_its_schema(project):
    build(project, CHOICE, {"gold": list("ab"), "x": ["", ""], "g": list("uv")}, {"j": "x"}, {"groups": "g"})
    article = json.loads((project.layout().results / "article.json").read_text(), parse_constant=pytest.fail)
    jsonschema.validate(article, json.loads((CHECKOUT / "schemas" / "article.schema.json").read_bytes()))
    assert [(c["group"], c["accuracy"]["value"]) for c in article["cells"]] == [
        ("", None),
        ("g=u", None),
        ("g=v", None),
    ]


def test_tables_load_in_pandas_with_their_types(project):
    build(project, CHOICE, {"gold": list("ab"), "x": ["a", ""]}, {"j": "x"})
    table = pd.read_parquet(project.layout().results / "scores.parquet", dtype_backend="numpy_nullable")
    assert list(table.case) == ["000", "001"]
    assert (str(table.correct.dtype), table.correct.tolist()) == ("Int64", [1, pd.NA])


def verdict(project, gold, cheap, strong, question=CHOICE, **columns):
    given = {"gold": list(gold), "cheap": list(cheap), "strong": list(strong), **columns}
    [found] = build(
        project,
        question,
        given,
        {"cheap": "cheap", "strong": "strong"},
        {"family": "family"} if columns else {},
    )["verdicts"]
    return found["use"], found["reason"], found["more_cases"]


def test_a_few_perfect_cases_support_no_verdict(project):
    # With no disagreement the loss is shown to be below 5% from 100 cases. The estimate goes in steps of 2%.
    assert verdict(project, *["abc" * 4] * 3) == ("undecided", "too_few_cases", 90)
    assert verdict(project, *["abc" * 34] * 3) == ("cheap", "within_margin", None)


def test_related_cases_are_not_counted_as_independent(project):
    assert verdict(project, *["abc" * 35] * 3, family=[i // 5 for i in range(105)])[0] == "undecided"


def test_a_clearly_worse_judge_is_turned_down(project):
    assert verdict(project, "abc" * 30, "abc" * 20 + "a" * 30, "abc" * 30)[:2] == ("strong", "worse")


def test_a_cheap_judges_failures_count_against_it(project):
    assert verdict(project, "abc" * 40, [*"abc" * 30, *["?"] * 30], "abc" * 40)[0] == "strong"


def test_never_flagging_a_rare_defect_is_not_good_enough(project):
    gold = "y" * 10 + "n" * 990
    assert verdict(project, gold, "n" * 1000, gold, NOUL)[0] == "strong"


def test_two_useless_judges_give_no_recommendation(project):
    assert verdict(project, "abc" * 100, "a" * 300, "a" * 300)[:2] == ("undecided", "no_better_than_guessing")


def test_the_trade_off_runs_from_one_judge_to_the_other(project):
    columns = {"gold": "a" * 20, "x": "a" * 15 + "b" * 5, "p": [0.9] * 15 + [0.5] * 5, "y": "a" * 19 + "b"}
    [found] = build(
        project, CHOICE, columns, {"cheap": {"prediction": "x", "probability": "p"}, "strong": "y"}
    )["trade_offs"]
    assert [(p["escalation"], p["quality"]) for p in found["hindsight"]] == [
        (0, 0.75),
        (0.25, 0.95),
        (1, 0.95),
    ]
    assert found["hindsight_best"]["threshold"] == 0.9
    assert (found["cross_validated"]["escalation"], found["cross_validated"]["quality"]) == (0.25, 0.95)


def test_category_flags_ambiguous_cases_and_missing_positives(project, server):
    questions = {name: {"type": "noul", "instructions": name, "gold": name} for name in ("one", "two")}
    rows = [
        {"id": "a", "text": "two", "one": "yes", "two": "no", "doubt": "no"},
        {"id": "b", "text": "one", "one": "no", "two": "no", "doubt": "yes"},
        {"id": "c", "text": "nil", "one": "no", "two": "no", "doubt": "no"},
    ]
    server.answer = lambda call, name, *_: float(call.state["text"] == name)
    cascade = {"first": "jev", "policy": {"clear": 0.2, "flag": 0.8}, "shadow": True}
    project.write(
        settings(questions=questions, cascade=cascade, cases=settings()["cases"] | {"ambiguous": "doubt"}),
        rows,
    )
    article = project.live()
    every, certain = (row for row in article["detection"] if row["source"] == "judge")
    assert (
        every["detection"]["value"],
        every["false_alarms"]["value"],
        every["extra_flags"],
        every["missed_flags"],
    ) == (1, 0.5, 2, 1)
    assert (certain["without_ambiguous"], certain["false_alarms"]["value"]) == (True, 0)
    assert (article["tasks"][0]["without_positives"], article["judges"][0]["ledger"]["calls"]) == (["two"], 3)


def test_a_study_reports_what_changed_from_the_one_it_extends(project, server):
    server.answer = lambda call, *_: (
        0.1 if (call.model, call.state["text"]) == ("jev-1.14.0", "case 1") else 0.9
    )
    project.write(settings(judges={"jev": JEV, "luna": LUNA}), cases(4), "old")
    project.write({"extends": "old", "judges": {"jev": {"model": "jev-1.14.0"}, "luna": None}}, name="new")
    project.live("old")
    [found] = project.live("new")["comparisons"]
    assert found["changes"] == [{"case": "c1", "gold": "no", "before": "yes", "after": "no"}]
    assert (found["paired"]["difference"], found["total_variation"]) == (0.25, 0.2)


def test_a_strong_judge_that_fails_is_no_yardstick(project):
    assert verdict(project, "abc" * 40, "abb" * 40, "?" * 120)[:2] == ("undecided", "strong_fails")


@pytest.mark.parametrize("options", ["ab", "abc"])
def test_a_constant_answer_never_wins_a_choice(project, options):
    gold = "b" * 8 + "a" * 392
    assert verdict(project, gold, "a" * 400, gold, CHOICE | {"options": list(options)})[0] == "strong"


def test_the_overall_defect_label_leaves_other_nouls_alone(project, server):
    polite = {"type": "noul", "instructions": "Polite?", "gold": "polite"}
    study = settings(judges={"jev": JEV, "luna": LUNA}, cases=settings()["cases"] | {"defect": "bad"})
    study["questions"] |= {"polite": polite}
    study["cascade"] = {"first": "jev", "questions": ["bad"], "policy": {"accept": 0.5}, "shadow": True}
    server.answer = lambda *_: 0.1
    project.write(study, [row | {"polite": "no"} for row in cases(4)])
    [found] = (row for row in project.live()["trade_offs"] if row["question"] == "polite")
    assert found["hindsight"][0]["quality"] == 1


def test_unanswered_defects_count_as_false_clears(project):
    build(project, NOUL, {"gold": "yyyyn", "x": "y???n"}, {"j": "x"})
    study = project.layout().study_file
    study.write_text(study.read_text() + "require: [{max_false_clears: 0.05}]")
    assert [(row["value"], row["met"]) for row in project.build()["requirements"]] == [(0.75, False)]
