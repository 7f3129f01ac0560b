"""The scored tables are all that the article is made from."""

import shutil

import pytest
from sklearn import metrics

from judgetrial.analysis import metrics as our_metrics
from judgetrial.analysis.build import build_article
from judgetrial.scoring.tables import read_tables
from judgetrial.study.load import load_study
from support.project import cases, settings

GOLD, ANSWERS = list("aaabbbcc"), list("aabbbcca")


@pytest.fixture
def recorded(project):
    question = {"type": "choice", "instructions": "Which?", "options": ["a", "b", "c"], "gold": "gold"}
    judge = {"provider": "recorded", "file": "cases.csv", "answers": {"q": "answer"}}
    rows = [{"id": i, "gold": g, "answer": a} for i, (g, a) in enumerate(zip(GOLD, ANSWERS, strict=True))]
    project.write(
        {"cases": {"file": "cases.csv"}, "questions": {"q": question}, "judges": {"j": judge}}, rows
    )
    return project


def test_the_article_follows_the_scores_and_needs_no_reply(project, server):
    project.write(settings(), cases(4))
    project.live()
    layout = project.layout()
    tables, loaded = read_tables(layout.results), load_study(layout)
    for folder in (layout.results, layout.evidence):
        shutil.rmtree(folder)
    assert build_article(loaded, tables, None, None).cells[0].accuracy.count == 2
    tables.scores.loc[:, "correct"] = 1
    assert build_article(loaded, tables, None, None).cells[0].accuracy.count == 4


def test_recorded_answers_have_no_request_and_no_response_file(recorded):
    recorded.build()
    results = recorded.layout().results
    assert [*results.glob("requests/*/*/*"), *results.glob("responses/*/*")] == []
    assert [row["prediction"] for row in recorded.table()] == ANSWERS


def test_precision_and_recall_of_each_label_are_scikit_learns(recorded):
    recorded.build()
    values = {(row["metric"], row["label"]): float(row["value"]) for row in recorded.table("metrics.csv")}
    precision, recall, *_ = metrics.precision_recall_fscore_support(GOLD, ANSWERS)
    assert [values["precision", label] for label in "abc"] == pytest.approx(precision)
    assert [values["recall", label] for label in "abc"] == pytest.approx(recall)
    assert values["accuracy", ""] == metrics.accuracy_score(GOLD, ANSWERS)


def test_a_new_metric_is_one_function_and_its_title(recorded, monkeypatch):
    # Whatever is put under this name is taken out again after the test.
    monkeypatch.setitem(our_metrics.METRICS, "labels_used", None)

    @our_metrics.metric(en="Labels used")
    def labels_used(answers):
        yield our_metrics.Estimate(answers.scores["prediction"].nunique(), None, None, len(answers.scores))

    assert recorded.build()["metric_titles"]["labels_used"] == "Labels used"
    assert [row["value"] for row in recorded.table("metrics.csv") if row["metric"] == "labels_used"] == [
        "3.0"
    ]


def test_a_variant_named_repeat_is_not_a_repeat(project, server):
    server.answer = lambda call, *_: 0.1 if "noise" in call.state["text"] else 0.9
    project.write(settings(repeats=2, variants={"repeat": {"context": "noise"}}), cases(6))
    flips = {row["against"]: (row["flips"]["count"], row["flips"]["of"]) for row in project.live()["flips"]}
    assert flips == {"repeat": (0, 6), "repeat (variant)": (6, 6)}
