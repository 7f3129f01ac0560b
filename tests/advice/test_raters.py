"""Gold from several people's labels, and mean ratings."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

import judgetrial
from judgetrial.common.errors import UserError
from support import shared
from support.project import JEV

RATERS = ["r1", "r2", "r3"]
CHOICE = {"type": "choice", "instructions": "Which?", "options": ["A", "B", "tie"], "gold": RATERS}
RATING = {"type": "score", "instructions": "How good?", "levels": [1, 2, 3, 4, 5], "gold": RATERS}


def write(project, question, lines, **changes):
    """Each line holds three people's labels and the judge's, between bars."""
    rows = [
        {"id": f"c{i}", **dict(zip([*RATERS, "q"], line.split("|"), strict=True))}
        for i, line in enumerate(lines)
    ]
    judges = {"old": {"provider": "recorded", "file": "cases.csv"}}
    project.write(
        {"cases": {"file": "cases.csv"}, "questions": {"q": question}, "judges": judges} | changes, rows
    )


def column(project, name):
    return [row[name] for row in project.table()]


def values(article):
    return {(row["judge"], row["metric"], row["label"]): row["value"] for row in article["metrics"]}


def test_gold_is_what_more_than_half_of_the_labellers_chose(project):
    write(project, CHOICE, ["A|A|B|A", "A|B|tie|A", "|B||A", "A||B|A", "|||A"])
    [raters] = project.build()["raters"]
    assert column(project, "gold") == ["A", "", "B", "", ""]
    assert (raters["raters"], raters["cases"], raters["no_majority"]) == (RATERS, 4, 2)


def test_gold_for_ratings_is_the_mean_and_the_nearest_levels_are_right(project):
    write(project, RATING, ["2|2|3|2", "2|2|3|3", "2||3|3", "2||3|2", "1|3|5|3", "1|3|5|4"])
    project.build()
    assert column(project, "gold") == ["2.333333", "2.333333", "2.5", "2.5", "3", "3"]
    assert column(project, "correct") == ["1", "0", "1", "1", "1", "0"]
    assert list(map(float, column(project, "level_error"))) == [0.333333, 0.666667, 0.5, 0.5, 0, 1]


def test_a_cascade_is_right_about_a_mean_rating_as_a_judge_is(project):
    judge = {"provider": "recorded", "file": "cases.csv"}
    judges = {"cheap": judge | {"answers": {"q": {"prediction": "q", "probability": "r3"}}}, "strong": judge}
    cascade = {"first": "cheap", "then": "strong", "policy": {"accept": 0.5}}
    lines = ["2.28||0.9|2", "2.5||0.9|3", "2.28||0.1|3", "4||0.1|4"]
    write(project, RATING | {"gold": "r1"}, lines, judges=judges, cascade=cascade)
    article = project.build()
    assert [row["correct"] for row in project.table("routing.csv")] == ["1", "1", "0", "1"]
    assert (
        article["cascade"]["live"]["accuracy"]["value"] == values(article)["cascade", "accuracy", ""] == 0.75
    )
    assert {point["quality"] for point in article["trade_offs"][0]["hindsight"]} == {0.75}


def test_the_mean_of_named_levels_is_a_position(project):
    levels = {"low": "Poor", "mid": "Fair", "high": "Good"}
    write(project, RATING | {"levels": levels}, ["low|high||mid", "mid|high||low"])
    project.build()
    assert (column(project, "gold"), column(project, "level_error")) == (["mid", "1.5"], ["0.0", "1.5"])


def test_one_column_may_hold_mean_ratings(project):
    write(project, RATING | {"gold": "r1"}, ["2.28|||2", "4.0|||4", "4,75|||4"])
    assert project.build()["raters"] == []
    assert (column(project, "gold"), column(project, "correct")) == (["2.28", "4", "4.75"], ["1", "1", "0"])


@pytest.mark.parametrize("rating", ["5.2", "0.5", "nan", "good"])
def test_a_rating_off_the_scale_is_refused(project, rating):
    write(project, RATING, [f"2|{rating}|2|2"])
    with pytest.raises(UserError, match=r"column 'r2'.*is not one of the labels"):
        project.build()


def test_no_judge_may_see_a_persons_column(project):
    write(project, CHOICE, ["A|A|B|A"], cases={"file": "cases.csv", "state": ["r3"]})
    with pytest.raises(UserError, match="'r3' holds gold labels"):
        project.build()


def test_a_person_counts_once(project):
    write(project, CHOICE | {"gold": ["r1", "r2", "R1"]}, ["A|B|B|A"])
    with pytest.raises(UserError, match="twice"):
        project.build()


def test_an_outvoted_label_is_frozen_too(project, server):
    live = {"cases": {"file": "cases.csv", "state": ["q"]}, "judges": {"jev": JEV}, "budget_usd": 1}
    write(project, CHOICE, ["A|A|B|text"], **live)
    project.live()
    write(project, CHOICE, ["A|A|tie|text"], **live)
    with pytest.raises(UserError, match=r"vote.q.r3 changed from 'B' to 'tie'"):
        project.live()


def test_a_requirement_counts_a_missing_answer_against_the_judge(project):
    write(project, CHOICE, ["A|A|A|A", "B|B|B|B", "A|A|A|", "B|B|B|"], require=[{"min_rater_kappa": 0.9}])
    article = project.build()
    assert values(article)["old", "rater_kappa", ""] == 1
    expected = cohen_kappa_score(list("ABAB"), list("AB--"))
    assert [each["value"] for each in article["requirements"]] == pytest.approx([expected] * 4)


def test_kappas_of_ratings_agree_with_scikit_learn(project):
    random = np.random.default_rng(0)
    ratings = (random.integers(1, 6, (80, 1)) + random.integers(-1, 2, (80, 4))).clip(1, 5)
    frame = pd.DataFrame(ratings, columns=[*RATERS, "q"]).mask(random.random((80, 4)) < 0.15)
    write(
        project,
        RATING,
        ["|".join("" if np.isnan(x) else str(int(x)) for x in row) for row in frame.to_numpy()],
    )
    measured = values(project.build())

    def kappa(pairs):
        both = np.concatenate([pair.dropna().to_numpy()[:, :2] for pair in pairs])
        return pytest.approx(cohen_kappa_score(both[:, 0], both[:, 1], weights="quadratic"))

    people = list(permutations(RATERS, 2))
    assert measured["(people)", "people_kappa", "r1 / r3"] == kappa([frame[["r1", "r3"]]])
    assert measured["(people)", "people_kappa", ""] == kappa(frame[[a, b]] for a, b in people)
    assert measured["old", "people_kappa", ""] == kappa(frame[[a, b, "q"]] for a, b in people)
    assert measured["old", "rater_kappa", ""] == kappa(frame[["q", b, a]] for a, b in people)
    assert measured["old", "rater_kappa", "r2"] == kappa([frame[["q", "r2"]]])


def test_pandalm_gives_its_known_figures(tmp_path):
    file, people = str(shared("data/scores/votes.csv")), ["annotator1", "annotator2", "annotator3"]
    judges = {
        name: {"provider": "recorded", "file": file, "answers": {"q": name}}
        for name in ("gpt-3.5", "pandalm-7b")
    }
    settings = {"cases": {"file": file}, "questions": {"q": CHOICE | {"gold": people}}, "judges": judges}
    metrics = judgetrial.run(settings, folder=tmp_path, name="s").metrics.set_index(
        ["judge", "metric", "label"]
    )
    measured = metrics["value"].sort_index()
    overall, *pairs = measured["(people)", "people_kappa"]
    assert np.round(pairs, 3).tolist() == [0.852, 0.879, 0.862]
    assert overall == pytest.approx(fleiss_kappa(aggregate_raters(pd.read_csv(file)[people])[0]))
    assert [round(measured[judge, "kappa", ""], 3) for judge in judges] == [0.493, 0.435]
    assert [metrics["cases"]["gpt-3.5", name, ""] for name in ("kappa", "rater_kappa", "people_kappa")] == [
        974
    ] * 3
