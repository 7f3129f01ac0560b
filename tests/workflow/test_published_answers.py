"""The shipped studies on real answers give the figures that their sources published."""

import shutil

import pandas as pd
import pytest

from judgetrial.cli.main import main
from support import CHECKOUT, shared
from support.project import Project

STUDIES = CHECKOUT / "resources" / "studies"


def built(root, name):
    project = Project(root)
    shutil.copytree(STUDIES / name, project.layout(name).folder)
    project.build(name)
    return project


def right_answers(verdict, cases):
    return {option["name"]: round(option["quality"] * cases) for option in verdict["options"]}


@pytest.mark.parametrize("name", ["mmlu", "agent-runs", "answer-pairs"])
def test_the_shipped_columns_are_those_of_the_source_table(name):
    source = pd.read_csv(shared(f"data/scores/{name}.csv"), dtype=str, keep_default_na=False)
    shipped = pd.read_csv(STUDIES / name / "published-answers.csv", dtype=str, keep_default_na=False)
    pd.testing.assert_frame_equal(shipped, source[shipped.columns])


def test_a_bare_init_gives_a_certified_cascade_that_saves_dollars(project):
    assert main(["init", str(project.root)]) == 0
    article = project.build("mmlu")
    [verdict] = article["verdicts"]
    right = right_answers(verdict, 1531)
    assert (right["gpt-4o-mini"], right["gpt-4o"], right["cascade"]) == (1147, 1280, 1274)
    assert (verdict["use"], verdict["cheap"], verdict["strong"]) == ("cascade", "gpt-4o-mini", "gpt-4o")
    [certified] = article["cascade"]["policy"]["bounds"].values()
    assert certified["bound"] <= 0.05

    table = pd.read_csv(STUDIES / "mmlu/published-answers.csv").query("split == 'eval'")
    accepted = table["gpt-4o-mini_confidence"] >= article["cascade"]["policy"]["accept"]
    saving = table["gpt-4o_cost_usd"][accepted].sum() - table["gpt-4o-mini_cost_usd"].sum()
    assert verdict["saving_per_1000_usd"] == pytest.approx(1000 * saving / 1531)
    assert round(verdict["saving_per_1000_usd"], 3) == 0.196


def test_the_agent_runs_give_the_published_counts(tmp_path):
    [verdict] = built(tmp_path, "agent-runs").article("agent-runs")["verdicts"]
    published = {
        "gemini-3-flash-preview-thinking": 816,
        "gpt-5.2-thinking": 791,
        "qwen3-8b-thinking": 628,
        "cascade": 805,
    }
    assert right_answers(verdict, 1000).items() >= published.items()
    [cascade] = [option for option in verdict["options"] if option["name"] == "cascade"]
    assert (cascade["recalls"]["yes"]["of"], round(cascade["strong_calls"], 2)) == (614, 0.59)
    assert (verdict["reason"], verdict["loss_among"]) == ("label_loses", "no")


def test_the_answer_pairs_give_the_published_counts_in_both_orders(tmp_path):
    project = built(tmp_path, "answer-pairs")
    counts = {
        (row["judge"], row["metric"]): round(float(row["value"]) * 350)
        for row in project.table("metrics.csv", "answer-pairs")
        if row["value"] and not row["label"]
    }
    names = ["accuracy", "accuracy_swapped", "order_consistency"]
    assert [counts["o1-mini", name] for name in names] == [248, 261, 240]
    assert counts["skywork-27b", "accuracy"] == 225
    [verdict] = project.article("answer-pairs")["verdicts"]
    assert (verdict["use"], verdict["strong"]) == ("strong", "o1-mini")
