"""The verdict and the measures, from labels that were drawn with unequal chances."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_hypergeom

import judgetrial
from judgetrial.common.layout import Layout
from judgetrial.scoring.tables import read_tables
from judgetrial.stats.difference import Tally, disagreement_interval
from support import CHECKOUT, shared

YES_NO = {"type": "noul", "instructions": "Is it faulty?"}
CHOICE = {"type": "choice", "instructions": "Which?", "options": list("ABCD")}


@pytest.fixture
def advise(tmp_path):
    """Draws a sheet, labels it from `gold` but for its first rows, and returns the article and the verdict's text."""

    def run(table, goal, n, question=YES_NO, skipped=0, columns=None, **more):
        answers = table.drop(columns="gold")
        sources = {name: {"probability": name} if answers[name].dtype == float else name for name in answers}
        judges = {name: {"provider": "recorded", "answers": {"q": each}} for name, each in sources.items()}
        cases = answers.assign(id=table.index, text=[f"case {case}" for case in table.index], **columns or {})
        labelling = {"for": goal, "n": n}
        study = {
            "cases": {"id": "id", "state": ["text"]},
            "questions": {"q": question},
            "judges": judges,
            **more,
        }
        judgetrial.run(study | {"labelling": labelling}, cases=cases, folder=tmp_path, name="s")
        layout = Layout("s", tmp_path)
        ids = pd.read_csv(layout.results / "labelling" / "sheet.csv")["id"][skipped:]
        pd.DataFrame({"id": ids, "q": ids.map(table["gold"])}).to_csv(
            layout.folder / "labels.csv", index=False
        )
        labelling["file"] = str(layout.folder / "labels.csv")
        result = judgetrial.run(study | {"labelling": labelling}, cases=cases, folder=tmp_path, name="s")
        return result.article, str(result.verdict)

    return run


def pile(*kinds):
    """A table from (cases, gold, cheap, strong)."""
    rows = [answers for cases, *answers in kinds for _ in range(cases)]
    return pd.DataFrame(rows, columns=["gold", "cheap", "strong"])


AGREED = (1500, "yes", "yes", "yes"), (1500, "no", "no", "no")
EVEN = pile(
    *AGREED,
    (100, "yes", "no", "yes"),
    (100, "yes", "yes", "no"),
    (100, "no", "yes", "no"),
    (100, "no", "no", "yes"),
)


@pytest.mark.slow
def test_judges_that_differ_often_but_evenly_are_shown_to_be_alike(advise):
    article, text = advise(EVEN, "comparison", 300)
    [verdict] = article["verdicts"]
    assert (verdict["use"], verdict["basis"], verdict["cases"]) == ("cheap", "disagreements", 3400)
    low, high = verdict["loss_interval"]
    assert low < 0 < high < 0.02
    assert "differ on 400 of 3,400 cases, and a random 300 of those have a label" in text


@pytest.mark.slow
def test_labels_on_disagreements_measure_no_accuracy_and_meet_no_requirement(advise):
    article, _ = advise(EVEN, "comparison", 300, require=[{"min_accuracy": 0.1}])
    assert [cell["accuracy"]["of"] for cell in article["cells"]] == [0, 0]
    assert not article["metrics"] and not article["contrasts"] and not article["confusions"]
    assert [need["met"] for need in article["requirements"]] == [False]
    assert article["warnings"].count("drawn_labels") == 1 and "chosen_labels" not in article["warnings"]


@pytest.mark.slow
def test_skipped_cases_count_against_the_cheaper_judge_but_never_show_it_to_be_worse(advise):
    article, text = advise(EVEN, "comparison", 300, skipped=200)
    [verdict] = article["verdicts"]
    assert (verdict["use"], verdict["reason"]) == ("undecided", "too_few_cases")
    assert "200 cases were skipped" in text


@pytest.mark.slow
def test_a_small_loss_overall_that_falls_on_the_defects_is_refused(advise):
    table = pile((60, "yes", "yes", "yes"), (40, "yes", "no", "yes"), (2900, "no", "no", "no"))
    [verdict] = advise(table, "comparison", 40)[0]["verdicts"]
    assert (verdict["use"], verdict["loss_among"]) == ("strong", "yes")
    assert verdict["loss_interval"] == pytest.approx([40 / 3000] * 2, abs=1e-6)


def test_labelling_every_disagreement_of_a_small_pile_does_not_vouch_for_future_cases(advise):
    table = pile((15, "yes", "yes", "yes"), (15, "no", "no", "no"), (1, "yes", "yes", "no"))
    [verdict] = advise(table, "comparison", 1)[0]["verdicts"]
    assert (verdict["reason"], verdict["more_cases"]) == ("too_few_cases", None)


@pytest.mark.parametrize(
    ("cheap_usd", "more"),
    [([9] * 30 + [1] * 30, {}), ([9] * 60, {"judge": "cheap"})],
    ids=["dear on the development cases", "named to replace the other"],
)
def test_the_draw_and_the_verdict_take_the_same_reference(tmp_path, cheap_usd, more):
    cases = pile(*[(1, "yes", "yes", "yes"), (1, "yes", "no", "yes")] * 30)
    cases = cases.assign(
        text=range(60), split=["dev"] * 30 + ["eval"] * 30, cheap_usd=cheap_usd, strong_usd=2
    )
    study = {
        "cases": {"state": ["text"], "split": "split"},
        "questions": {"q": YES_NO},
        "judges": {
            name: {"provider": "recorded", "answers": {"q": name}, "cost_usd": f"{name}_usd"}
            for name in ("strong", "cheap")
        },
        "labelling": {"for": "comparison", "n": 5, **more},
    }
    result = judgetrial.run(study, cases=cases, folder=tmp_path, name="s")
    [verdict] = result.article["verdicts"]
    assert (
        read_tables(result.folder).draw.judges == [verdict["cheap"], verdict["strong"]] == ["cheap", "strong"]
    )


@pytest.mark.slow
def test_a_third_judge_is_not_ranked_on_two_others_disagreements(advise):
    table = EVEN.assign(third=EVEN["gold"])
    article, text = advise(table, "comparison", 300, reference="strong")
    assert {option["name"] for option in article["verdicts"][0]["options"]} == {"cheap", "strong"}
    assert "left out: third." in text


@pytest.mark.slow
@pytest.mark.parametrize(("margin", "use"), [(0.05, "strong"), (0.08, "cheap")])
def test_on_mmlu_the_disagreements_give_the_verdict_that_all_labels_give(advise, tmp_path, margin, use):
    # Llama loses 2 points overall and 6 on one label. Taken for a random sample, these labels would say 10.
    scores = pd.read_csv(shared("data/scores/mmlu.csv"), keep_default_na=False)
    table = scores[["gold", "llama3.1-70b_answer", "gpt-4o_answer"]].set_axis(EVEN.columns, axis=1)
    judges = {name: {"provider": "recorded", "answers": {"q": name}} for name in ("cheap", "strong")}
    study = {"cases": {}, "questions": {"q": CHOICE | {"gold": "gold"}}, "judges": judges, "margin": margin}
    [full] = judgetrial.run(study, cases=table, folder=tmp_path / "full", name="s").article["verdicts"]
    [drawn] = advise(table, "comparison", 400, CHOICE, margin=margin)[0]["verdicts"]
    assert drawn["use"] == full["use"] == use
    assert drawn["loss"] == pytest.approx(full["loss"])


@pytest.mark.slow
def test_a_cascade_is_weighed_on_its_two_judges_disagreements(advise):
    table = pile(*AGREED, (400, "yes", "no", "yes"))
    table["cheap"] = [0.99] * 1500 + [0.01] * 1500 + [0.45] * 400
    cascade = {"first": "cheap", "then": "strong", "policy": {"clear": 0.1, "flag": 0.9}}
    article, _ = advise(table, "comparison", 60, cascade=cascade, baselines=["cheap", "strong"])
    [verdict] = article["verdicts"]
    assert (verdict["use"], verdict["basis"], verdict["loss"]) == ("cascade", "disagreements", 0)
    assert article["cascade"]["live"]["accuracy"]["of"] == 0


@pytest.mark.slow
def test_a_rate_draw_leaves_the_development_labels_to_their_certificate(advise):
    table = pile(*[(1, "yes", 0.99, "yes"), (1, "no", 0.01, "no"), (1, "no", 0.4, "no")] * 400)
    splits = ["dev"] * 600 + ["eval"] * 600
    article, _ = advise(
        table,
        "rate",
        200,
        YES_NO | {"gold": "known"},
        columns={"split": splits, "known": table["gold"].where(table.index < 600, "")},
        cases={"id": "id", "state": ["text"], "split": "split"},
        cascade={"first": "cheap", "then": "strong", "policy": {"max_error": 0.05}},
    )
    assert article["cascade"]["withdrawn"] is None
    dev = [cell["accuracy"]["of"] for cell in article["cells"] if cell["group"] == "split=dev"]
    assert set(dev) == {600}


@pytest.mark.slow
def test_one_judge_is_weighed_by_strata(advise):
    table = pile((1800, "no", "no", ""), (100, "yes", "yes", ""), (100, "no", "yes", "")).drop(
        columns="strong"
    )
    article, text = advise(table, "rate", 300)
    [judge] = article["verdicts"][0]["options"]
    # The flagged cases are drawn more often, so the labels' plain mean would be lower.
    assert judge["quality"] == pytest.approx(0.95, abs=0.012)
    assert judge["quality_interval"][0] < 0.95 <= judge["quality_interval"][1]
    assert "cheap agrees with the labels on about 9" in text and "weighted from 300 drawn labels" in text


@pytest.mark.slow
def test_a_rate_draw_shows_a_worse_judge_to_be_worse(advise):
    table = pile((1400, "no", "no", "no"), (300, "yes", "no", "yes"), (300, "yes", "yes", "yes"))
    [verdict] = advise(table, "rate", 200)[0]["verdicts"]
    assert (verdict["use"], verdict["basis"]) == ("strong", "strata")
    assert verdict["loss"] == pytest.approx(0.15, abs=0.05)


@pytest.mark.slow
def test_a_rate_draw_keeps_the_verdict_of_judges_that_seldom_differ(advise):
    table = pile(*AGREED, (10, "yes", "no", "yes"))
    [verdict] = advise(table, "rate", 50)[0]["verdicts"]
    assert verdict["use"] == "cheap"


@pytest.mark.slow
def test_a_recorded_random_draw_is_never_called_chosen(advise, monkeypatch):
    # At this level the test would call any sample chosen.
    monkeypatch.setattr("judgetrial.scoring.label_sample.LEVEL", 10)
    article, _ = advise(EVEN, "policy", 300)
    assert "chosen_labels" not in article["warnings"]
    assert article["verdicts"][0]["basis"] == "accuracy"


@pytest.mark.slow
@pytest.mark.parametrize("goal", ["comparison", "rate"])
@pytest.mark.parametrize("label", [None, "yes"])
def test_a_loss_at_the_margin_seldom_passes_however_often_one_looks(monkeypatch, goal, label):
    monkeypatch.syspath_prepend(CHECKOUT / "benchmarks")
    from disagreements import ever_passes

    random = np.random.default_rng(1)
    assert sum(ever_passes(random, goal, 1000, 0.1, label) for _ in range(60)) <= 3


def test_ratings_are_compared_without_their_drawn_labels_and_the_verdict_says_so(advise):
    table = pile((20, "1", "1", "1"), (20, "3", "3", "3"), (10, "2", "1", "2"))
    rating = {"type": "score", "instructions": "How good?", "levels": list("123")}
    article, text = advise(table, "comparison", 10, rating)
    assert article["verdicts"][0]["basis"] == "agreement"
    assert "The drawn labels are not used here" in text and "No case has a label" not in text


def test_with_every_disagreement_labelled_the_difference_is_exact_but_for_skipped_cases():
    assert disagreement_interval(Tally(lost=7, gained=2, tied=1), 10, 100) == (0.05, 0.05)
    assert disagreement_interval(Tally(lost=7, gained=2, tied=0, skipped=1), 10, 100) == (0.04, 0.06)
    assert disagreement_interval(Tally(0, 0, 0), 0, 100) == (0, 0)


@pytest.mark.parametrize("kinds", [(60, 40, 20), (100, 10, 10), (6, 1, 113)])
def test_the_interval_covers_the_difference_by_enumeration(kinds):
    truth, covered = (kinds[0] - kinds[1]) / 1000, 0.0
    for lost in range(31):
        for gained in range(31 - lost):
            draw = lost, gained, 30 - lost - gained
            low, high = disagreement_interval(Tally(*draw), 120, 1000)
            if low <= truth <= high:
                covered += multivariate_hypergeom.pmf(draw, kinds, 30)
    assert covered >= 0.945
