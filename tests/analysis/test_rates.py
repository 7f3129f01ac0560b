"""The true rate of each label, in `rates.csv` and the report."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom

import judgetrial
from judgetrial.scoring.tables import read_tables
from judgetrial.stats.rates import rate_interval, round_confidence
from support import shared

STUDY = {
    "cases": {"id": "id", "state": ["text"], "groups": ["version"]},
    "questions": {"bad": {"type": "noul", "instructions": "Is it bad?"}},
    "judges": {"cheap": {"provider": "recorded", "answers": {"bad": {"probability": "p"}}}},
}
WITH_GOLD = STUDY | {"questions": {"bad": STUDY["questions"]["bad"] | {"gold": "truth"}}}


def pile(size=600):
    """Version a has 20% bad cases and b has 50%. The judge sees too few of them."""
    number = np.arange(size)
    version = np.where(number % 2, "b", "a")
    bad = number // 2 % 10 < np.where(version == "b", 5, 2)
    score = np.random.default_rng(0).uniform(0, 0.4, size) + 0.35 * bad
    ids = [f"c{i}" for i in number]
    truth = np.where(bad, "yes", "no")
    return pd.DataFrame({"id": ids, "text": ids, "version": version, "p": score.round(3), "truth": truth})


def run(folder, study, cases):
    return judgetrial.run(study, cases=cases, folder=folder, name="s")


def yes_rows(result):
    return result.rates[result.rates["label"] == "yes"].set_index("group")


def label(folder, study, cases, labelling, edit=lambda answers: answers):
    """Draw a sheet, fill it in from the truth, and run the study with it."""
    drawn = run(folder, study | {"labelling": labelling}, cases)
    sheet = pd.read_csv(drawn.folder / "labelling/sheet.csv", dtype=str)
    sheet["bad"] = edit(sheet["id"].map(cases.set_index("id")["truth"]))
    sheet.to_csv(folder / "resources/studies/s/labels.csv", index=False)
    return run(folder, study | {"labelling": labelling | {"file": "labels.csv"}}, cases)


def test_labels_on_all_cases_give_exact_rates_and_differences(tmp_path):
    cases = pile()
    result = run(tmp_path, WITH_GOLD, cases)
    rows = yes_rows(result)
    expected = {"": 0.35, "version=a": 0.2, "version=b": 0.5, "version=b minus version=a": 0.3}
    assert rows["estimate"].to_dict() == rows["low"].to_dict() == rows["high"].to_dict() == expected
    assert rows.loc["", "judge_share"] == pytest.approx((cases["p"] >= 0.5).mean(), abs=0.002)
    written = pd.read_csv(result.folder / "rates.csv")
    assert list(written)[:6] == ["question", "label", "group", "estimate", "low", "high"]
    assert written["estimate"].tolist() == result.rates["estimate"].tolist()


def test_labels_that_could_be_random_give_the_hypergeometric_interval(tmp_path):
    cases = pile()
    cases["truth"] = cases["truth"].sample(100, random_state=0)
    whole = yes_rows(run(tmp_path, WITH_GOLD, cases)).loc[""]
    seen, totals = (cases["truth"] == "yes").sum(), np.arange(601)
    possible = (hypergeom.cdf(seen, 600, totals, 100) > 0.025) & (
        hypergeom.sf(seen - 1, 600, totals, 100) > 0.025
    )
    assert (whole["sampling"], whole["estimate"]) == ("assumed_random", pytest.approx(seen / 100))
    assert whole["low"] == pytest.approx(totals[possible].min() / 600, abs=0.002)
    assert whole["high"] == pytest.approx(totals[possible].max() / 600, abs=0.002)


def test_labels_on_flagged_cases_give_no_rate(tmp_path):
    cases = pile()
    result = run(tmp_path, WITH_GOLD, cases.assign(truth=cases["truth"].where(cases["p"] > 0.38)))
    assert result.rates.empty and result.article["rates"][0]["sampling"] == "chosen"


def test_labels_on_one_group_give_no_rate_even_where_the_judge_sees_no_difference(tmp_path):
    cases = pile().assign(p=0.2)
    result = run(tmp_path, WITH_GOLD, cases.assign(truth=cases["truth"].where(cases["version"] == "a")))
    assert result.rates.empty and result.article["rates"][0]["sampling"] == "chosen"


def test_labels_on_whole_families_give_no_rate(tmp_path):
    cases = pile().sample(frac=1, random_state=0).assign(family=np.arange(600) // 5)
    study = WITH_GOLD | {"cases": STUDY["cases"] | {"family": "family"}}
    result = run(tmp_path, study, cases.assign(truth=cases["truth"].where(cases["family"] < 20)))
    assert result.rates.empty and result.article["rates"][0]["sampling"] == "by_family"


def test_a_drawn_sheet_gives_rates_that_cover_the_truth(tmp_path):
    rows = yes_rows(label(tmp_path, STUDY, pile(), {"for": "rate", "n": 150}))
    truth = pd.Series({"": 0.35, "version=a": 0.2, "version=b": 0.5, "version=b minus version=a": 0.3})
    assert ((rows["low"] < truth) & (truth < rows["high"])).all()
    assert (rows.loc["", "sampling"], rows.loc["", "labelled"]) == ("stratified", 150)
    assert rows.loc["version=b minus version=a", "low"] > 0


def test_a_sheet_without_labels_gives_no_rate_and_says_what_to_do(tmp_path):
    result = run(tmp_path, STUDY | {"labelling": {"for": "rate", "n": 50}}, pile())
    assert result.rates.empty
    assert result.verdict.startswith("There is no true rate yet. Label the 50 cases")


def test_skipping_the_bad_cases_does_not_hide_them(tmp_path):
    def skip_bad(answers):
        return answers.where((answers == "no") | (answers.index == 99))

    whole = yes_rows(label(tmp_path, STUDY, pile(), {"for": "rate", "n": 100}, skip_bad)).loc[""]
    assert whole["labelled"] + whole["skipped"] == 100 and whole["positives"] <= 1
    assert whole["low"] < 0.01 and whole["high"] > 0.35


def test_cases_that_were_not_reached_are_not_skipped(tmp_path):
    result = label(tmp_path, STUDY, pile(), {"for": "rate", "n": 100}, lambda answers: answers.head(40))
    assert yes_rows(result).loc["", ["labelled", "skipped"]].tolist() == [40, 0]


def test_a_second_round_allows_for_the_first_look(tmp_path):
    label(tmp_path, STUDY, pile(), {"for": "rate", "n": 50})
    result = label(tmp_path, STUDY, pile(), {"for": "rate", "n": 120})
    whole = yes_rows(result).loc[""]
    assert (whole["labelled"], whole["confidence"]) == (120, 0.975)

    draw, right = read_tables(result.folder).draw, result.scores.set_index("case")["correct"] == 1
    labelled = [[case for case in stratum if case in draw.sheet] for stratum in draw.strata]
    accuracy = rate_interval(
        [len(stratum) for stratum in draw.strata],
        [len(cases) for cases in labelled],
        [right[cases].sum() for cases in labelled],
        confidence=0.975,
    )
    [verdict] = result.article["verdicts"]
    assert verdict["options"][0]["quality_interval"] == pytest.approx([accuracy.low, accuracy.high])
    assert verdict["drawn"]["confidence"] == 0.975


def test_all_later_rounds_together_risk_no_more_than_the_first():
    assert round_confidence(1) == 0.95
    assert sum(1 - round_confidence(rounds) for rounds in range(2, 1000)) < 0.05


def test_labels_on_disagreements_give_no_rate(tmp_path):
    judges = STUDY["judges"] | {"strong": {"provider": "recorded", "answers": {"bad": "truth"}}}
    study = STUDY | {"judges": judges, "reference": "strong"}
    result = label(tmp_path, study, pile(), {"for": "comparison", "n": 30})
    assert result.rates.empty and result.article["rates"][0]["sampling"] == "disagreements"


@pytest.mark.slow
def test_200_labels_correct_the_raw_count_of_misinformation(tmp_path):
    table = pd.read_csv(shared("data/scores/misinfo.csv"))
    flagged = table["Yhat (GPT4o)"] == "misinfo"
    # A few stated confidences are below a half, which P(yes) cannot express.
    confidence = table["confidence"].clip(lower=0.51)
    cases = pd.DataFrame(
        {
            "id": table.index.astype(str),
            "text": table["headline"],
            "version": table["topic"],
            "p": confidence.where(flagged, 1 - confidence),
            "said": np.where(flagged, "yes", "no"),
            "truth": np.where(table["Y"] == "misinfo", "yes", "no"),
        }
    )
    judge = {"provider": "recorded", "answers": {"bad": {"prediction": "said", "probability": "p"}}}
    result = label(tmp_path, STUDY | {"judges": {"cheap": judge}}, cases, {"for": "rate", "n": 200})
    whole = yes_rows(result).loc[""]
    assert whole["judge_share"] == pytest.approx(flagged.mean())
    assert whole["judge_share"] < whole["low"] < (cases["truth"] == "yes").mean() < whole["high"]
    assert whole["high"] - whole["low"] < 0.125
    headline = result.verdict.splitlines()[0]
    assert "from 200 labels" in headline and headline in result.report().read_text("utf-8")
