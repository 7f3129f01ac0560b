"""A choice between two state fields, asked in both orders."""

import json

import pandas as pd
import pytest

import judgetrial
from judgetrial.common.errors import UserError
from judgetrial.study import references
from support import shared
from support.project import JEV

PAIR = {"A": "answer_a", "B": "answer_b"}
SWAP = {"flipped": {"swap": ["answer_a", "answer_b"]}}
# The good answer stands first in three cases of four.
ROWS = [
    {"id": f"c{i}", "answer_a": f"{a} {i}", "answer_b": f"{b} {i}", "best": best}
    for i, (a, b, best) in enumerate([("good", "bad", "A")] * 3 + [("bad", "good", "B")])
]


def question(**changes):
    asked = {"type": "choice", "instructions": "Which is better?", "options": ["A", "B", "tie"]}
    return {"better": asked | {"gold": "best"} | changes}


def study(questions, **changes):
    cases = {"file": "cases.csv", "state": ["answer_a", "answer_b"]}
    return {"cases": cases, "questions": questions, "judges": {"jev": JEV}, "budget_usd": 1} | changes


def recorded(answer, questions=None, **judge):
    judge = {"provider": "recorded", "file": "cases.csv", "answers": {"better": answer}} | judge
    return study(questions or question(pair=PAIR), cases={"file": "cases.csv"}, judges={"old": judge})


def metrics(article):
    return {row["metric"]: row["value"] for row in article["metrics"] if not row["label"]}


def prefers_good(state):
    return "A" if state["answer_a"].startswith("good") else "B"


@pytest.fixture
def judge(server):
    """Makes the server choose by a function of the state, with a probability of 0.8."""

    def choosing(choose):
        server.answer = lambda call, name, kind, labels: {
            label: 0.8 if label == choose(call.state) else 0.1 for label in labels
        }

    return choosing


def test_a_verdict_for_a_judge_that_order_sways_says_so(project):
    rows = [
        {"id": i, "best": best, "same": best, "other": "BA"[i % 2], "first": "A"}
        for i, best in enumerate("AB" * 200)
    ]
    table = {"provider": "recorded", "file": "cases.csv"}
    judges = {
        name: table | {"answers": {"better": {"prediction": "same", "swapped": swapped}}}
        for name, swapped in (("swayed", "first"), ("steady", "other"))
    }
    folder = project.write(study(question(pair=PAIR), cases={"file": "cases.csv"}, judges=judges), rows)
    verdict = judgetrial.run(folder).verdict
    assert verdict.startswith("Use swayed alone.")
    assert (
        "first order of each pair alone. When a pair swaps places, swayed changes its choice on 50%"
        in verdict
    )


def test_a_judge_that_prefers_the_same_text_never_flips(project, server, judge):
    judge(prefers_good)
    project.write(study(question(pair=PAIR)), ROWS)
    article = project.live()
    [flips] = article["flips"]
    assert (flips["against"], flips["flips"]["count"], flips["total_variation"]) == ("swapped", 0, 0)
    assert (flips["correct_before"], flips["correct_after"]) == (4, 4)
    expected = {
        "accuracy_swapped": 1,
        "accuracy_both_orders": 1,
        "order_consistency": 1,
        "first_position": 0.5,
    }
    assert expected.items() <= metrics(article).items()
    assert {(row["correct"], row["probability"]) for row in project.table()} == {("1", "0.8")}
    assert len(server.calls) == 8


def test_a_judge_that_always_takes_the_first_always_flips(project, server, judge):
    judge(lambda state: "A")
    project.write(study(question(pair=PAIR), variants=SWAP), ROWS)
    article = project.live()
    assert [(each["against"], each["flips"]["value"]) for each in article["flips"]] == [("flipped", 1)]
    expected = {"accuracy": 0.75, "accuracy_swapped": 0.25, "accuracy_both_orders": 0, "first_position": 1}
    assert expected.items() <= metrics(article).items()
    assert len(server.calls) == 8


def test_the_first_position_is_the_field_that_the_state_shows_first(project, judge):
    judge(lambda state: "A")
    cases = {"file": "cases.csv", "state": ["answer_b", "answer_a"]}
    project.write(study(question(pair=PAIR), cases=cases), ROWS)
    assert metrics(project.live())["first_position"] == 0


def test_one_order_is_asked_on_request(project, server, judge):
    judge(prefers_good)
    project.write(study(question(pair=PAIR, both_orders=False)), ROWS)
    assert "order_consistency" not in metrics(project.live())
    assert len(server.calls) == 4


def test_a_swap_under_a_choice_must_say_whether_it_is_a_pair(project, judge):
    judge(lambda state: "A")
    project.write(study(question(), variants=SWAP), ROWS)
    with pytest.raises(UserError, match=r"questions.better: is a choice under a swap.*`pair: false`"):
        project.live()
    project.write(study(question(pair=False), variants=SWAP))
    assert project.live()["flips"][0]["flips"]["count"] == 0


def test_a_study_frozen_without_pair_resumes_and_takes_it_without_a_call(project, server, judge, monkeypatch):
    judge(prefers_good)
    project.write(study(question(), variants=SWAP), ROWS)
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(references, "undeclared_swaps", lambda study, task: [])
        project.live()
    assert [swap["question"] for swap in project.live()["undeclared_swaps"]] == ["better"]
    project.write(study(question(pair=PAIR), variants=SWAP))
    article = project.live()
    assert (metrics(article)["order_consistency"], article["undeclared_swaps"]) == (1, [])
    assert len(server.calls) == 8


def test_a_pair_added_after_the_first_call_asks_no_second_order(project, server, judge):
    judge(prefers_good)
    project.write(study(question()), ROWS)
    project.live()
    project.write(study(question(pair=PAIR)))
    assert metrics(project.live())["accuracy"] == 1
    assert len(server.calls) == 4


def test_a_pair_that_was_asked_in_both_orders_stays(project, judge):
    judge(prefers_good)
    project.write(study(question(pair=PAIR)), ROWS)
    project.live()
    project.write(study(question()))
    with pytest.raises(UserError, match="the `pair` that was asked in both orders"):
        project.build()


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        (True, "gives two labels a state field each"),
        ({"A": "answer_a", "B": "answer_a"}, "gives two labels a state field each"),
        ({"A": "answer_a", "C": "answer_b"}, "'C', which is no option"),
        ({"A": "answer_a", "B": "answer_c"}, "no state field is named 'answer_c'"),
    ],
)
def test_a_wrong_pair_is_refused(project, pair, message):
    project.write(study(question(pair=pair)), ROWS)
    with pytest.raises(UserError, match=message):
        project.build()


def test_ties_are_consistent_and_take_no_position(project):
    said = [("A", "B"), ("A", "A"), ("tie", "tie"), ("A", "")]
    rows = [row | {"one": one, "two": two} for row, (one, two) in zip(ROWS, said, strict=True)]
    project.write(recorded({"prediction": "one", "swapped": "two"}), rows)
    measured = metrics(project.build())
    assert (measured["order_consistency"], measured["first_position"]) == pytest.approx((2 / 3, 3 / 4))
    assert [row["prediction"] for row in project.table() if not row["variant"]] == ["A", "A", "tie", "A"]


def test_a_requirement_counts_a_missing_order_against_the_judge(project):
    rows = [row | {"two": two} for row, two in zip(ROWS, ["B", "B", "", ""], strict=True)]
    require = [{"min_order_consistency": 0.9}, {"min_accuracy_both_orders": 0.9}]
    project.write(recorded({"prediction": "best", "swapped": "two"}) | {"require": require}, rows)
    article = project.build()
    assert metrics(article)["order_consistency"] == 1
    assert [(each["value"], each["met"]) for each in article["requirements"]] == [(0.5, False)] * 2


def test_rows_of_the_swapped_variant_are_mapped_back_too(project):
    project.write(recorded("said", file="said.csv", variant="order"), ROWS[:1])
    project.write_rows("said.csv", [{"id": "c0", "order": order, "said": "A"} for order in ("", "swapped")])
    assert metrics(project.build())["order_consistency"] == 0


def test_a_swapped_column_needs_a_pair(project):
    project.write(recorded({"prediction": "best", "swapped": "best"}, question()), ROWS)
    with pytest.raises(UserError, match="Give it a `pair`"):
        project.build()


@pytest.mark.parametrize(("options", "tie"), [(["A", "B", "Tie"], "Tie"), (["A", "B"], "B")])
def test_the_highest_number_wins_and_its_lead_is_the_score(project, options, tie):
    numbers = [("2.5", "-1"), ("-3", "-2"), ("1", "1"), ("1", "")]
    rows = [row | {"ra": a, "rb": b} for row, (a, b) in zip(ROWS, numbers, strict=True)]
    project.write(recorded({"scores": {"A": "ra", "B": "rb"}}, question(pair=PAIR, options=options)), rows)
    project.build()
    lines = project.layout().recorded_answers.read_text().splitlines()[1:]
    assert [json.loads(line)["answers"]["better"] for line in lines] == [
        {"label": "A", "score": 3.5},
        {"label": "B", "score": 1},
        {"label": tie, "score": 0},
        {"status": "missing"},
    ]
    assert len(project.table()) == 4


def test_a_cascade_routes_on_a_reward_models_lead(project):
    rows = [row | {"ra": a, "rb": "0"} for row, a in zip(ROWS, ["3", "0.5", "-0.5", "-3"], strict=True)]
    settings = recorded({"scores": {"A": "ra", "B": "rb"}})
    settings["judges"]["strong"] = {
        "provider": "recorded",
        "file": "cases.csv",
        "answers": {"better": "best"},
    }
    project.write(settings | {"cascade": {"first": "old", "then": "strong", "policy": {"accept": 1}}}, rows)
    project.build()
    assert [row["route"] for row in project.table("routing.csv")] == [
        "accept",
        "escalate",
        "escalate",
        "accept",
    ]


def test_judgebench_gives_its_known_figures(tmp_path):
    file = str(shared("data/scores/answer-pairs.csv"))
    answers = {
        "o1-mini": {"prediction": "o1-mini", "swapped": "o1-mini_swapped"},
        "skywork": {"scores": {"A": "skywork-27b_a", "B": "skywork-27b_b"}},
    }
    judges = {
        name: {"provider": "recorded", "file": file, "answers": {"better": a}} for name, a in answers.items()
    }
    settings = {"cases": {"file": file}, "questions": question(pair=PAIR, gold="gold"), "judges": judges}
    result = judgetrial.run(settings, folder=tmp_path, name="s")
    overall = result.metrics[result.metrics["label"] == ""].set_index(["judge", "metric"])
    counts = (overall["value"] * overall["cases"]).round()
    names = ["accuracy", "accuracy_swapped", "order_consistency"]
    assert counts["o1-mini"][names].tolist() == [248, 261, 240]
    assert counts["skywork", "accuracy"] == 225
    assert "order_consistency" not in counts["skywork"]
    as_given = pd.read_csv(file)[["o1-mini", "o1-mini_swapped"]].stack().value_counts()
    first = as_given["A"] / (as_given["A"] + as_given["B"])
    assert overall["value"]["o1-mini", "first_position"] == pytest.approx(first)
