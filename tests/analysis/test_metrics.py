"""The field's measures in `metrics.csv`, the report and `require`."""

import csv
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from judgetrial.analysis.article import read_article
from judgetrial.analysis.metrics import METRICS, Answers, Estimate, metric
from judgetrial.common.errors import UserError
from judgetrial.common.records import Shape
from judgetrial.report.pages import StudyPages
from support import shared
from support.project import JEV, LUNA, cases, settings

YES_NO = {"type": "noul"}
ABC = {"type": "choice", "options": ["a", "b", "c"]}


def build(project, question, gold, answers, **more):
    """Build a study of one question from each judge's recorded answers."""
    rows = [
        {"id": i, "gold": label, **{judge: given[i] for judge, given in answers.items()}}
        for i, label in enumerate(gold)
    ]
    study = {
        "cases": {"file": "cases.csv"},
        "questions": {"q": {"instructions": "Which?", "gold": "gold", **question}},
        "judges": {j: {"provider": "recorded", "file": "cases.csv", "answers": {"q": j}} for j in answers},
    }
    project.write(study | more, rows)
    return project.build()


def values(article, judge="j"):
    return {(r["metric"], r["label"]): r["value"] for r in article["metrics"] if r["judge"] == judge}


def section(project, name):
    article = read_article(project.layout().results / "article.json")
    return StudyPages(article, "markdown").sections()[name]


def outcomes(article):
    return [(row["label"], row["value"], row["met"]) for row in article["requirements"]]


@pytest.mark.parametrize("seed", range(3))
def test_the_measures_of_labels_are_scikit_learns(project, seed):
    gold, given = np.random.default_rng(seed).choice(list("abc"), (2, 40), p=[0.6, 0.25, 0.15]).tolist()
    article = build(project, ABC, gold, {"j": given})
    ours = values(article)
    peers = metrics.precision_recall_fscore_support(gold, given)
    for name, expected in zip(("precision", "recall", "f1"), peers, strict=False):
        assert [ours[name, label] for label in "abc"] == pytest.approx(expected)
    assert ours["kappa", ""] == pytest.approx(metrics.cohen_kappa_score(gold, given))
    assert ours["macro_f1", ""] == pytest.approx(metrics.f1_score(gold, given, average="macro"))
    matrix = [[ours["confusion", f"{row} → {column}"] for column in "abc"] for row in "abc"]
    assert matrix == metrics.confusion_matrix(gold, given).tolist()
    for row in article["metrics"]:
        assert row["metric"] == "confusion" or row["low"] < row["high"]


def test_the_measures_of_ratings_are_scikit_learns_and_scipys(project):
    gold, given = [1, 2, 2, 3, 4, 5, 5, 3], [1, 3, 2, 3, 5, 4, 5, 1]
    ours = values(build(project, {"type": "score", "levels": list("12345")}, gold, {"j": given}))
    expected = metrics.cohen_kappa_score(gold, given, weights="quadratic")
    assert ours["weighted_kappa", ""] == pytest.approx(expected)
    assert ours["spearman", ""] == pytest.approx(stats.spearmanr(gold, given).statistic)
    assert ours["mean_error", ""] == 5 / 8


def test_auroc_ranks_by_the_probability_of_yes(project, server):
    chances = [0.9, 0.3, 0.4, 0.2, 0.7, 0.8, 0.6, 0.6]
    rows = cases(8)
    by_text = {row["text"]: chance for row, chance in zip(rows, chances, strict=True)}
    server.answer = lambda call, *_: by_text[call.state["text"]]
    project.write(settings(), rows)
    ours, scores = values(project.live(), "jev"), project.table()
    positive, p_yes = [r["gold"] == "yes" for r in scores], [float(r["p_yes"]) for r in scores]
    assert ours["auroc", ""] == pytest.approx(metrics.roc_auc_score(positive, p_yes))
    right, sure = [r["correct"] == "1" for r in scores], [round(abs(p - 0.5), 9) for p in p_yes]
    assert ours["confidence_auroc", ""] == pytest.approx(metrics.roc_auc_score(right, sure))


def test_the_report_shows_the_matrix_with_the_unanswered_cases(project):
    article = build(project, ABC, "aaabbc", {"j": ["a", "b", "", "b", "b", ""]})
    assert article["confusions"][0]["unanswered"] == {"a": 1, "c": 1}
    assert values(article)["confusion", "c → (no answer)"] == 1
    shown = section(project, "results")
    assert "| Judge | Label | → a | → b | → c | No answer |" in shown
    assert "| j | a | 1 | 1 | 0 | 1 |\n|  | b | 0 | 2 | 0 | 0 |\n|  | c | 0 | 0 | 0 | 1 |" in shown


def test_many_labels_stay_in_the_table_and_out_of_the_report(project):
    labels = [f"l{number}" for number in range(255)]
    given = [*labels, *labels[1:], "l0"]
    ours = values(build(project, {"type": "choice", "options": labels}, labels * 2, {"j": given}))
    assert (ours["f1", "l254"], ours["confusion", "l254 → l0"]) == (0.5, 1)
    assert len(ours) < 255 * 6
    shown = section(project, "results")
    assert "commonest mistakes among 255 labels" in shown
    assert len(shown.splitlines()) < 80


def test_judges_agree_with_the_majority_of_people_as_published(project):
    with shared("data/scores/votes.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    gold = [Counter(row[f"annotator{n}"] for n in "123").most_common(1)[0][0] for row in rows]
    answers = {judge: [row[judge] for row in rows] for judge in ("gpt-3.5", "pandalm-7b")}
    article = build(project, {"type": "choice", "options": ["A", "B", "tie"]}, gold, answers)
    by_name = {(row["judge"], row["metric"], row["label"]): row for row in article["metrics"]}
    kappa, ties = by_name["gpt-3.5", "kappa", ""], by_name["gpt-3.5", "recall", "tie"]
    assert (round(kappa["value"], 3), kappa["cases"]) == (0.493, 974)
    assert (ties["value"], ties["cases"]) == (pytest.approx(5 / 92), 92)
    assert round(by_name["pandalm-7b", "kappa", ""]["value"], 3) == 0.435


def test_a_requirement_holds_for_its_label_or_else_for_every_label(project):
    require = [{"min_recall": 0.9, "label": "a"}, {"min_recall": 0.9}, {"min_recall": 0, "label": "z"}]
    article = build(project, ABC, "aabb", {"j": "aaba"}, require=require)
    assert outcomes(article) == [("a", 1, True), ("a", 1, True), ("b", 0.5, False), ("z", None, False)]
    assert "| Recall (b): at least 0.9 | j | q | 0.500 | Not met |" in section(project, "requirements")


def test_unanswered_cases_count_against_a_requirement(project):
    require = [{"min_recall": 0.9, "min_kappa": 0.9, "label": "yes"}]
    gold, given = ["yes", "yes", "no", "no"], ["yes", "", "no", "no"]
    article = build(project, YES_NO, gold, {"j": given}, require=require)
    assert (values(article)["recall", "yes"], values(article)["kappa", ""]) == (1, 1)
    kappa = pytest.approx(metrics.cohen_kappa_score(gold, given))
    assert outcomes(article) == [("yes", 0.5, False), ("", kappa, False)]


def test_an_unanswered_rating_is_as_far_off_as_it_could_be(project):
    question = {"type": "score", "levels": list("12345")}
    article = build(project, question, "1524", {"j": ["1", "5", "", ""]}, require=[{"max_mean_error": 1}])
    assert outcomes(article) == [("", 1.5, False)]


def test_a_requirement_may_be_of_the_intervals_end(project):
    limits = {"min_accuracy": 0.8, "max_false_clears": 0.2, "min_kappa": 0.8}
    gold = ["yes", "no"] * 3
    article = build(project, YES_NO, gold, {"j": gold}, require=[limits, limits | {"interval": True}])
    assert [row["met"] for row in article["requirements"]] == [True, True, True, False, False, False]
    ends = [row["value"] for row in article["requirements"] if row["of_interval"]]
    assert ends[0] == pytest.approx(stats.binomtest(6, 6).proportion_ci(method="wilson").low)
    assert ends[1] == pytest.approx(stats.binomtest(0, 3).proportion_ci(method="wilson").high)


def test_a_judge_without_the_metric_does_not_meet_it(project):
    article = build(project, YES_NO, ["yes", "no"], {"j": ["yes", "no"]}, require=[{"min_auroc": 0.5}])
    assert outcomes(article) == [("", None, False)]


def test_a_new_metric_can_be_required(project, monkeypatch):
    monkeypatch.setitem(METRICS, "labels_used", None)

    @metric(en="Labels used")
    def labels_used(answers):
        yield Estimate(float(len(answers.labels)), None, None, len(answers.scores))

    article = build(project, ABC, "ab", {"j": "ab"}, require=[{"min_labels_used": 3}])
    assert outcomes(article) == [("", 2, False)]


@pytest.mark.parametrize(
    ("need", "message"),
    [({"min_kapa": 0.5}, "min_kappa"), ({"lable": "a"}, "'label'"), ({"min_f1": "high"}, "min_f1")],
)
def test_a_mistaken_requirement_is_refused_before_any_call(project, server, need, message):
    project.write(settings(require=[need]), cases(2))
    with pytest.raises(UserError, match=message):
        project.live()
    assert not server.calls


def test_the_cascades_final_decisions_have_metrics_that_can_be_required(project, server):
    first = [0.95, 0.5, 0.1, 0.1, 0.95, 0.5]
    gold = ["yes", "yes", "yes", "no", "no", "no"]

    def answer(call, *_):
        number = int(call.state["text"])
        return first[number] if call.model.startswith("jev") else float(gold[number] == "yes")

    server.answer = answer
    study = settings(
        judges={"jev": JEV, "luna": LUNA},
        cascade={"first": "jev", "then": "luna", "policy": {"clear": 0.25, "flag": 0.9}},
        require=[{"judge": "cascade", "min_recall": 0.6, "label": "yes"}],
    )
    project.write(study, [{"id": i, "text": str(i), "bad": label} for i, label in enumerate(gold)])
    article = project.live()
    decided = ["yes", "yes", "no", "no", "yes", "no"]
    assert values(article, "cascade")["kappa", ""] == pytest.approx(metrics.cohen_kappa_score(gold, decided))
    assert outcomes(article) == [("yes", pytest.approx(2 / 3), True)]


def test_each_labels_auroc_is_against_the_rest(project, server):
    random = np.random.default_rng(0)
    gold, chances = random.choice(list("abc"), 12).tolist(), random.dirichlet(np.ones(3), 12)
    server.answer = lambda call, *_: dict(zip("abc", chances[int(call.state["text"])].tolist(), strict=True))
    study = settings(questions={"q": {"instructions": "Which?", "gold": "gold", **ABC}})
    project.write(study, [{"id": i, "text": str(i), "gold": label} for i, label in enumerate(gold)])
    ours = values(project.live(), "jev")
    expected = metrics.roc_auc_score(gold, chances, multi_class="ovr", average=None)
    assert [ours["auroc", label] for label in "abc"] == pytest.approx(expected)


def test_more_labels_than_a_question_may_have_give_no_metric_of_each_label():
    labels = [f"x{number}" for number in range(300)]
    rows = pd.DataFrame({"gold": labels, "prediction": labels, "correct": 1, "family_code": range(300)})
    answers = Answers(rows, Shape("choice", ()), key=None, scored=None)
    for name in ("precision", "recall", "f1", "confusion"):
        assert list(METRICS[name].measure(answers)) == []
    assert [estimate.value for estimate in METRICS["kappa"].measure(answers)] == [1]


def test_auroc_ranks_by_a_recorded_number(project):
    gold, flags = ["yes", "yes", "no", "no", "yes", "no"], [3, 0, 1, 0, 7, 3]
    judge = {"provider": "recorded", "file": "cases.csv", "answers": {"q": {"score": "j", "yes_above": 0}}}
    ours = values(build(project, YES_NO, gold, {"j": flags}, judges={"j": judge}))
    assert ours["auroc", ""] == pytest.approx(metrics.roc_auc_score(gold, flags))
