"""Gold that is the mean of two raters, who give equally many 3s and 4s and disagree on half the cases."""

import pytest

import judgetrial
from support.project import settings

RATINGS = [(3, 3), (3, 4), (4, 3), (4, 4)]


@pytest.fixture
def result(project):
    rows = [
        {"id": i, "text": f"case {i}", "a": a, "b": b, "constant": 4, "like_a": a if i else ""}
        for i, (a, b) in enumerate(RATINGS * 25)
    ]
    question = {"type": "score", "instructions": "How good?", "levels": [1, 2, 3, 4, 5], "gold": ["a", "b"]}
    judges = {
        name: {"provider": "recorded", "file": "cases.csv", "id": "id", "answers": {"q": name}}
        for name in ("like_a", "constant")
    }
    return judgetrial.run(project.write(settings(questions={"q": question}, judges=judges), rows))


def test_the_baseline_is_what_a_constant_judge_scores(result):
    [cell] = [cell for cell in result.article["cells"] if cell["judge"] == "constant"]
    assert cell["commonest_label_share"] == cell["accuracy"]["value"] == 0.75


def test_a_rating_halfway_could_be_either_level(result):
    rates = result.rates.set_index("label")[["estimate", "low", "high"]]
    assert rates.loc["3"].tolist() == rates.loc["4"].tolist() == [0.5, 0.25, 0.75]
    assert rates.loc["5"].tolist() == [0, 0, 0]


def test_drawn_ratings_halfway_count_half_and_as_right_for_either_level(project):
    rows = [{"id": i, "text": f"case {i}", "given": 3 + i % 2} for i in range(100)]
    study = settings(
        questions={"q": {"type": "score", "instructions": "How good?", "levels": [1, 2, 3, 4, 5]}},
        judges={"j": {"provider": "recorded", "file": "cases.csv", "id": "id", "answers": {"q": "given"}}},
        labelling={"for": "rate", "n": 40},
    )
    judgetrial.run(project.write(study, rows))
    project.write_rows(
        "labels.csv", [{"id": row["id"], "q": 3.5} for row in project.table("labelling/sheet.csv")]
    )
    study["labelling"]["file"] = "labels.csv"
    result = judgetrial.run(project.write(study))
    assert result.rates["estimate"].tolist() == [0, 0, 0.5, 0.5, 0]
    assert "j agrees with the labels on about 100%" in result.verdict


def test_the_verdict_says_how_a_missing_rating_counts(result):
    assert "like_a gave no answer (1 case), it counts as the level farthest from gold" in result.verdict
