"""The verdict's one rule, on small worlds whose right answer is plain."""

import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score

import judgetrial
from support import CHECKOUT, shared
from support.project import JEV, LUNA, settings

YES_NO = {"type": "noul", "instructions": "Is it faulty?", "gold": "gold"}
RATING = {"type": "score", "instructions": "How good?", "levels": list("12345"), "gold": "gold"}
CASCADE = {"first": "cheap", "then": "strong"}


def choice(*options):
    return {"type": "choice", "instructions": "Which?", "options": list(options), "gold": "gold"}


@pytest.fixture
def advise(tmp_path):
    """Runs recorded judges, each a column or a mapping of settings, and returns the verdict and its text."""

    def run(question, columns, judges=("cheap", "strong"), cases=None, name="s", **more):
        answers = judges if isinstance(judges, dict) else {judge: judge for judge in judges}
        recorded = {
            judge: {"provider": "recorded", "answers": {"q": given}} for judge, given in answers.items()
        }
        study = {"cases": cases or {}, "questions": {"q": question}, "judges": recorded, **more}
        result = judgetrial.run(study, cases=pd.DataFrame(columns), folder=tmp_path, name=name)
        [verdict] = result.article["verdicts"]
        return verdict, str(result.verdict)

    return run


def standings(verdict):
    return {option["name"]: option["standing"] for option in verdict["options"]}


def yes_no(flags):
    return np.where(flags, "yes", "no")


def halves(count):
    return ["dev"] * count + ["eval"] * count


@pytest.mark.parametrize("policy", [{"max_error": 0.05}, {"agreement": 0.95}])
def test_a_judge_that_never_finds_the_rare_defect_is_never_recommended(advise, policy):
    gold = yes_no(np.arange(2000) % 50 == 0)
    columns = {"gold": gold, "p": 0.02, "strong": gold, "split": halves(1000)}
    verdict, text = advise(
        YES_NO,
        columns,
        {"cheap": {"probability": "p"}, "strong": "strong"},
        {"split": "split"},
        cascade=CASCADE | {"policy": policy},
    )
    assert verdict["use"] in ("strong", "undecided")
    assert "Of the 20 cases labelled “yes”" in text
    assert "(recall " in text


def test_a_pile_whose_audit_cannot_vouch_for_the_defects_is_not_recommended(project, server):
    rows = [{"id": i, "text": f"case {i}"} for i in range(400)]
    server.answer = lambda call, *_: (
        0.9 if call.model == LUNA["model"] and int(call.state["text"].split()[1]) % 50 == 0 else 0.02
    )
    cascade = {"first": "jev", "then": "luna", "policy": {"agreement": 0.95}}
    questions = {"bad": {"type": "noul", "instructions": "Is it bad?"}}
    project.write(settings(judges={"jev": JEV, "luna": LUNA}, questions=questions, cascade=cascade), rows)
    article = project.live()
    [verdict] = article["verdicts"]
    assert article["cascade"]["certificate"]["complete"]
    assert (verdict["use"], verdict["basis"], verdict["loss_among"]) == ("undecided", "audit", "yes")


def test_a_pile_on_which_the_judges_agree_needs_no_labels(project, server):
    rows = [{"id": i, "text": f"case {i}"} for i in range(400)]
    server.answer = lambda call, name, kind, labels: labels[int(call.state["text"].split()[1]) % 3]
    cascade = {"first": "jev", "then": "luna", "policy": {"agreement": 0.95}}
    questions = {"desk": {"type": "choice", "instructions": "Which?", "options": ["a", "b", "c"]}}
    project.write(settings(judges={"jev": JEV, "luna": LUNA}, questions=questions, cascade=cascade), rows)
    [verdict] = project.live()["verdicts"]
    assert (verdict["use"], verdict["basis"]) == ("cheap", "audit")


def test_a_label_that_is_shown_to_lose_vetoes_the_option(advise):
    gold = ["unsafe"] * 18 + ["minor"] * 300 + ["pass"] * 682
    cheap = ["pass" if label == "unsafe" else label for label in gold]
    verdict, text = advise(choice("pass", "minor", "unsafe"), {"gold": gold, "cheap": cheap, "strong": gold})
    assert (verdict["use"], verdict["loss_among"]) == ("strong", "unsafe")
    assert "Of the 18 cases labelled “unsafe”, cheap found 0" in text


def test_a_label_vetoes_but_does_not_elect_the_other_judge(advise):
    gold = ["a"] * 300 + ["b"] * 300 + ["c"] * 300
    cheap, strong = ["b"] * 60 + gold[60:], gold[:-60] + ["a"] * 60
    verdict, _ = advise(choice(*"abc"), {"gold": gold, "cheap": cheap, "strong": strong})
    assert (verdict["use"], verdict["reason"], verdict["loss"]) == ("undecided", "label_loses", 0)


def test_labels_too_rare_to_check_are_named(advise):
    gold = ["unsafe"] * 2 + ["minor"] * 200 + ["pass"] * 200
    question = choice("pass", "minor", "unsafe", "other")
    verdict, text = advise(question, {"gold": gold, "cheap": gold, "strong": gold})
    assert verdict["use"] == "cheap"
    assert "too rare here to check: unsafe, other." in text


def test_the_rarer_answer_must_hold_whichever_it_is(advise):
    gold = ["no"] * 5 + ["yes"] * 500
    verdict, _ = advise(YES_NO, {"gold": gold, "cheap": gold, "strong": gold})
    assert (verdict["use"], verdict["loss_among"]) == ("undecided", "no")
    assert 9_000 < verdict["more_cases"] < 10_000


def test_nothing_is_recommended_where_the_strong_judge_fails_on_the_defects(advise):
    defect = np.arange(2000) % 25 == 0
    columns = {"gold": yes_no(defect), "p": np.where(defect, 0.5, 0.02), "strong": np.where(defect, "", "no")}
    judges = {"cheap": {"probability": "p"}, "strong": "strong"}
    verdict, text = advise(YES_NO, columns, judges, cascade=CASCADE | {"policy": {"clear": 0.1, "flag": 0.9}})
    assert (verdict["use"], verdict["reason"], verdict["strong_failures"]) == (
        "undecided",
        "strong_fails",
        {"yes": 80},
    )
    assert "Their labels: yes: 80." in text


def test_the_rule_for_failures_is_stated(advise):
    gold = list("abc") * 200
    columns = {"gold": gold, "cheap": gold[:-3] + [""] * 3, "strong": [""] * 6 + gold[6:]}
    verdict, text = advise(choice(*"abc"), columns)
    assert (verdict["cases"], verdict["loss"]) == (594, pytest.approx(3 / 594))
    assert "strong gave no answer on 6 cases, which every comparison here leaves out." in text
    assert "Where cheap gave no answer (3 cases), it counts as not right." in text


def test_a_cheap_judge_that_suffices_alone_wins_over_its_cascade(advise):
    number, gold = np.arange(3000), np.array(list("abc") * 1000)
    columns = {
        "gold": gold,
        "cheap": np.where(number % 30 == 5, np.roll(gold, 1), gold),
        "p": np.where(number % 5 < 1, 0.6, 0.99),
        "strong": np.where(number % 10 == 5, np.roll(gold, 1), gold),
    }
    judges = {"cheap": {"prediction": "cheap", "probability": "p"}, "strong": "strong"}
    verdict, _ = advise(choice(*"abc"), columns, judges, cascade=CASCADE | {"policy": {"accept": 0.9}})
    assert (verdict["use"], standings(verdict)["cascade"]) == ("cheap", "within_margin")


def test_every_judge_is_ranked_and_the_middle_one_can_win(advise):
    gold = list("abc") * 200
    columns = {"gold": gold, "small": ["a"] * 300 + gold[300:], "middle": [*gold[:-1], "a"], "large": gold}
    verdict, text = advise(choice(*"abc"), columns, ("small", "middle", "large"))
    assert list(standings(verdict).items()) == [
        ("large", None),
        ("middle", "within_margin"),
        ("small", "worse"),
    ]
    assert (verdict["use"], verdict["cheap"], verdict["options_tried"]) == ("cheap", "middle", 2)
    assert text.startswith("Use middle alone.")


def test_more_options_tried_need_more_evidence(advise):
    gold = list("abc") * 36
    columns = dict.fromkeys(["gold", "strong", *"rstuvwxyz"], gold)
    assert advise(choice(*"abc"), columns, ("r", "strong"))[0]["use"] == "cheap"
    assert advise(choice(*"abc"), columns, (*"rstuvwxyz", "strong"), name="ten")[0]["use"] == "undecided"


def test_the_study_can_name_the_judge_to_replace(advise):
    gold = list("abc") * 100
    verdict, _ = advise(choice(*"abc"), dict.fromkeys(["gold", "cheap", "strong"], gold), reference="cheap")
    assert (verdict["cheap"], verdict["strong"]) == ("strong", "cheap")


def test_without_labels_the_strong_judges_answers_are_the_yardstick(advise):
    strong = yes_no(np.arange(1000) % 4 == 0)
    question = {"type": "noul", "instructions": "Is it faulty?"}
    assert advise(question, {"cheap": strong, "strong": strong})[0]["use"] == "cheap"
    misses = np.where(np.arange(1000) % 32 == 0, "no", strong)
    verdict, _ = advise(question, {"cheap": misses, "strong": strong}, name="misses")
    assert (verdict["use"], verdict["basis"], verdict["loss_among"]) == ("undecided", "agreement", "yes")


def test_labels_from_a_review_queue_give_no_verdict(advise):
    p = np.linspace(0, 1, 1000).round(3)
    columns = {"gold": np.where(p > 0.7, yes_no(p > 0.85), ""), "p": p, "strong": yes_no(p > 0.5)}
    verdict, text = advise(YES_NO, columns, {"cheap": {"probability": "p"}, "strong": "strong"})
    assert verdict["reason"] == "chosen_labels"
    assert "drawn at random" in text


def test_labels_chosen_by_the_recommended_judge_give_no_verdict(advise):
    truth = np.array(list("abc") * 200)
    middle = np.where(np.arange(600) % 10 < 3, np.roll(truth, 1), truth)
    small = np.random.RandomState(0).choice(list("abc"), 600)
    columns = {"gold": np.where(middle == truth, truth, ""), "small": small, "middle": middle, "large": truth}
    assert advise(choice(*"abc"), columns, ("small", "middle", "large"))[0]["reason"] == "chosen_labels"


def test_one_judge_is_told_how_far_it_agrees_and_where_it_fails(advise):
    gold = ["yes"] * 20 + ["no"] * 80
    _, text = advise(YES_NO, {"gold": gold, "only": ["no"] * 8 + gold[8:]}, ("only",))
    assert text.startswith("only agrees with the labels on 92% of 100 cases.")
    assert "Of the 20 cases labelled “yes”, it found 12 (recall 60%)." in text


def test_ratings_are_decided_on_their_order(advise):
    random = np.random.RandomState(0)
    gold = random.randint(1, 6, 600)
    strong = np.clip(gold + random.choice([-1, 1], 600), 1, 5)
    columns = {"gold": gold, "cheap": random.randint(1, 6, 600), "strong": strong}
    verdict, _ = advise(RATING, columns)
    best = verdict["options"][0]
    assert (verdict["use"], verdict["basis"], best["name"]) == ("strong", "ratings", "strong")
    assert best["quality"] == pytest.approx(spearmanr(gold, strong).statistic)
    assert best["weighted_kappa"] == pytest.approx(cohen_kappa_score(gold, strong, weights="quadratic"))
    assert advise(RATING, columns | {"cheap": strong}, name="same")[0]["use"] == "cheap"


def test_the_verdict_quotes_the_table_of_differences(project):
    shutil.copytree(CHECKOUT / "resources/studies/korean-figures", project.layout("korean-figures").folder)
    article = project.build("korean-figures")
    differences = {
        (row["task"], row["within"]): row["paired"]
        for row in article["contrasts"]
        if row["between"] == "judges"
    }
    for verdict in article["verdicts"]:
        paired = differences[verdict["task"], verdict["condition"]]
        assert (verdict["loss"], verdict["loss_interval"]) == (paired["difference"], paired["interval"])
        assert verdict["use"] != "strong" or paired["interval"][0] > 0


def test_mmlu_gets_its_cascade_among_five_judges(tmp_path):
    table = pd.read_csv(shared("data/scores/mmlu.csv"), dtype=str, keep_default_na=False)
    judges = {
        name: {
            "provider": "recorded",
            "answers": {"q": {"prediction": f"{name}_answer", "probability": f"{name}_confidence"}},
            "cost_usd": f"{name}_cost_usd",
        }
        for name in ("llama3.1-8b", "llama3.1-70b", "llama3.1-405b", "gpt-4o-mini", "gpt-4o")
    }
    study = {
        "cases": {"split": "split"},
        "questions": {"q": choice(*"ABCD")},
        "judges": judges,
        "cascade": {"first": "gpt-4o-mini", "then": "gpt-4o", "policy": {"max_error": 0.05}},
    }
    result = judgetrial.run(study, cases=table, folder=tmp_path, name="mmlu")
    [verdict] = result.article["verdicts"]
    assert (verdict["use"], verdict["cases"], len(verdict["options"])) == ("cascade", 1531, 6)
    assert "gpt-4o on 83.6%" in str(result.verdict)


@pytest.mark.slow
def test_twenty_judges_of_agent_runs_are_ranked(advise):
    table = pd.read_csv(shared("data/scores/agent-runs.csv")).rename(columns={"faulty": "gold"})
    judges = {name: {"score": name, "yes_above": 0} for name in table.columns[5:]}
    best = "gemini-3-flash-preview-thinking"
    verdict, _ = advise(YES_NO, table, judges, {"family": "task"}, reference=best)
    quality = {option["name"]: option["quality"] for option in verdict["options"]}
    assert (len(quality), list(quality)[:2]) == (20, [best, "gpt-5.2-thinking"])
    assert [quality[name] for name in (best, "gpt-5.2-thinking", "qwen3-8b-thinking")] == [
        0.816,
        0.791,
        0.628,
    ]
