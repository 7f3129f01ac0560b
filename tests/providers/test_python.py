"""A user's own function as a judge."""

import asyncio
import subprocess
import sys
import time
from contextlib import chdir
from functools import partial

import numpy as np
import pandas as pd
import pytest

import judgetrial
from judgetrial.cli.main import main
from judgetrial.common.records import Shape
from judgetrial.policy import load_policy
from judgetrial.providers.functions.fingerprint import fingerprint
from judgetrial.providers.functions.returns import as_json, read_returned
from support.project import KEY

NOUL, CHOICE = Shape("noul", ("yes", "no")), Shape("choice", ("spam", "ham"))
SCORE = Shape("score", ("1", "2", "3"))
FRAME = pd.DataFrame(
    {"text": [f"{'awful' if n % 2 else 'lovely'} service {n}" for n in range(12)], "rude": [False, True] * 6}
)
CODE = """
from pathlib import Path
from rude_words import WORD

Path(__file__).with_name("imported").touch()

def grade(state):
    return WORD in state["text"]
"""


def settings(function, more=(), **judge):
    return {
        "cases": {"state": ["text"]},
        "questions": {"rude": {"type": "noul", "instructions": "Is it rude?", "gold": "rude"}},
        "judges": {"mine": {"provider": "python", "function": function, "backoff": 0, **judge}},
        **dict(more),
    }


@pytest.fixture
def run(tmp_path):
    return partial(judgetrial.run, cases=FRAME, folder=tmp_path, live=True)


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "resources/studies/study"
    folder.mkdir(parents=True)
    (folder / "judges.py").write_text(CODE)
    (folder / "rude_words.py").write_text("WORD = 'awful'")
    return folder


def statuses(result):
    return result.scores["status"].value_counts().to_dict()


@pytest.mark.parametrize(
    ("shape", "returned", "label", "probability"),
    [
        (NOUL, np.True_, "yes", None),
        (NOUL, np.array([0]), "no", None),
        (NOUL, {"spam": np.float32(0.25)}, "no", 0.75),
        (NOUL, np.array([[0.25, 0.75]]), "yes", 0.75),
        (NOUL, {np.False_: 0.75, np.True_: 0.25}, "no", 0.75),
        (CHOICE, np.array(["ham"]), "ham", None),
        (CHOICE, {"spam": 0.25, "ham": 0.75}, "ham", 0.75),
        (CHOICE, pd.Series({"spam": 0.75, "ham": 0.25}), "spam", 0.75),
        (SCORE, np.float64(3), "3", None),
        (SCORE, [0.25, 0.5, 0.25], "2", 0.5),
    ],
)
def test_natural_return_values_are_read(shape, returned, label, probability):
    answer = read_returned(as_json(returned), {"spam": shape}).answers["spam"]
    assert (answer.label, answer.probability) == (label, probability)


@pytest.mark.parametrize(
    ("shape", "returned", "said"),
    [
        (NOUL, 1.5, "the probability of yes"),
        (NOUL, None, "None or NaN"),
        (NOUL, object(), "<object>"),
        (NOUL, {"q": True, "cost_usd": -1}, "number of dollars"),
        (CHOICE, [0.25, 0.75], "classes_"),
        (SCORE, 2.5, "one of 1, 2, 3"),
    ],
)
def test_an_unreadable_value_says_what_was_expected(shape, returned, said):
    parsed = read_returned(as_json(returned), {"q": shape})
    assert parsed.status == "invalid"
    assert said in parsed.detail


def test_a_file_runs_only_in_a_live_run_and_a_sealed_study_outlives_it(run, folder, caplog):
    with pytest.raises(judgetrial.UserError, match="no responses"):
        run(settings("judges.py:grade"), live=False)
    assert not (folder / "imported").exists()
    first = run(settings("judges.py:grade"))
    assert statuses(first) == {"ok": 12}
    (folder / "judges.py").write_text("raise SystemExit")
    assert run(settings("judges.py:grade")).article == first.article
    assert "earlier version's" in caplog.text
    (folder / "judges.py").unlink()
    assert judgetrial.run(folder).article == first.article


def test_an_unfinished_study_takes_a_new_comment_but_new_code_only_by_decision(run, folder, tmp_path):
    run(settings("judges.py:grade"), limit=2)
    (folder / "judges.py").write_text(f'"""Docs."""\n# A comment.{CODE}')
    assert statuses(run(settings("judges.py:grade"), limit=2)) == {"ok": 4, "pending": 8}
    (folder / "rude_words.py").write_text("WORD = 'awful service'")
    with pytest.raises(judgetrial.UserError, match="function of mine has changed"):
        run(settings("judges.py:grade"))
    main(["resolve", "study", "-d", str(tmp_path), "--code", "mine", "--reason", "the same word"])
    assert statuses(run(settings("judges.py:grade"))) == {"ok": 12}


def test_a_study_that_extends_another_finds_its_file(run, folder):
    run(settings("judges.py:grade"))
    assert statuses(run({"extends": "study"}, cases=None, name="next")) == {"ok": 12}


def test_a_module_is_named_like_a_file(run, tmp_path, monkeypatch):
    (tmp_path / "own_judges").mkdir()
    (tmp_path / "own_judges/rude.py").write_text("def grade(state): return 0.25")
    monkeypatch.syspath_prepend(tmp_path)
    assert statuses(run(settings("own_judges.rude:grade"))) == {"ok": 12}


@pytest.mark.parametrize(
    ("function", "said"),
    [("judge.py:grade", "is missing"), ("judges.py:grades", "Did you mean 'grade'"), ("grade", "a colon")],
)
def test_a_wrong_name_is_refused_before_any_call(run, folder, function, said):
    with pytest.raises(judgetrial.UserError, match=said):
        run(settings(function))
    assert not (folder / "evidence/lock.json").exists()


def test_reuse_takes_answers_only_from_the_same_function(run):
    calls = []

    def grade(state, word):
        calls.append(state)
        return word in state["text"]

    for name, word, total in [("a", "awful", 12), ("b", "awful", 12), ("c", "lovely", 24)]:
        run(settings(partial(grade, word=word), {"reuse": True}), name=name)
        assert len(calls) == total


def test_a_saved_study_says_that_it_needs_its_function(run, folder):
    class Counting:
        calls = 0

        def grade(self, state):
            self.calls += 1
            return 0.5

    judge = Counting()
    run(settings(judge.grade), limit=5)
    with pytest.raises(judgetrial.UserError, match="needs its function grade"):
        judgetrial.run(folder, live=True)
    finished = run(settings(judge.grade))
    assert judge.calls == 12
    assert judgetrial.run(folder).article == finished.article


def test_an_objects_settings_are_part_of_its_version():
    class Cut:
        def __init__(self, at):
            self.fit(at)

        def fit(self, at):
            self.at = at

        def __call__(self, state):
            return len(state) > self.at

    assert fingerprint(Cut(1), []) == fingerprint(Cut(1), []) != fingerprint(Cut(2), [])


def test_async_calls_overlap_up_to_the_concurrency(run):
    flying, most = [], []

    async def grade(state):
        flying.append(state)
        await asyncio.sleep(0.1)
        most.append(len(flying))
        flying.pop()
        return True

    assert statuses(run(settings(grade, concurrency=3))) == {"ok": 12}
    assert max(most) == 3


@pytest.mark.parametrize("error", [ValueError, SystemExit])
def test_an_exception_sets_one_case_aside_and_shows_no_key(run, tmp_path, caplog, error):
    def grade(state):
        if state["text"].endswith(" 7"):
            raise error(f"bad key {KEY}")
        return True

    with pytest.raises(judgetrial.UserError, match=rf"mine: 1 unanswered: {error.__name__}: bad key \[key\]"):
        run(settings(grade))
    assert "11 of 12 answered" in caplog.text
    assert "in grade" in caplog.text
    assert "bad key [key]" in caplog.text
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_a_call_that_hangs_times_out(run):
    def grade(state):
        time.sleep(5 if state["text"].endswith(" 7") else 0)
        return True

    with pytest.raises(judgetrial.UserError, match="mine: 1 unanswered: TimeoutError"):
        run(settings(grade, timeout=0.3))


def test_a_function_that_never_answered_may_be_mended(run, tmp_path):
    with pytest.raises(judgetrial.UserError, match="KeyError"):
        run(settings(lambda state: state["txet"]))
    main(["resolve", "study", "-d", str(tmp_path), "--resend", "--reason", "a typo"])
    assert statuses(run(settings(lambda state: "awful" in state["text"]))) == {"ok": 12}


def test_reported_costs_stop_at_the_budget_in_every_run(run):
    calls = []

    def grade(state):
        calls.append(state)
        return {"rude": True, "cost_usd": 0.25}

    for _ in range(2):
        with pytest.raises(judgetrial.UserError, match="budget"):
            run(settings(grade, {"budget_usd": 1.1}))
        assert len(calls) == 4
    assert run(settings(grade, {"budget_usd": 3})).usage["cost_usd"].sum() == 3


@pytest.mark.slow
def test_a_scikit_learn_pipeline_fronts_a_cascade(run):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=100)).fit(FRAME["text"], FRAME["rude"])

    def grade(state):
        return model.predict_proba([state["text"]])

    version = fingerprint(grade, [])
    study = settings(grade, price={"input": 0})
    study["judges"]["strong"] = lambda state: "lovely" not in state["text"]
    study["cascade"] = {"first": "mine", "then": "strong", "policy": {"clear": 0.2, "flag": 0.8}}
    cases = pd.DataFrame(
        {"text": ["lovely service", "awful service", "go away"], "rude": [False, True, True]}
    )
    result = run(study, cases=cases)
    assert list(result.routing["route"]) == ["clear", "flag", "escalate"]
    policy = load_policy(result.folder / "policy.json")
    assert [policy.route(grade({"text": text})).route for text in cases["text"]] == [
        "clear",
        "flag",
        "escalate",
    ]
    assert result.report().exists()
    assert fingerprint(grade, []) == version
    model.fit(FRAME["text"], ~FRAME["rude"])
    assert fingerprint(grade, []) != version


@pytest.mark.slow
def test_only_a_live_snakemake_runs_the_file(run, folder, tmp_path):
    def command(*words):
        done = subprocess.run([sys.executable, "-m", *words], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    with pytest.raises(judgetrial.UserError, match="no responses"):
        run(settings("judges.py:grade"), live=False)
    assert "would execute resources/studies/study/judges.py" in command("snakemake", "plan", "--cores", "1")
    assert not (folder / "imported").exists()
    command("snakemake", "--cores", "1", "--config", "live=study")
    (folder / "imported").unlink()
    for words in (["status"], ["verify"], ["publish", "study", str(tmp_path / "copy")]):
        with chdir(tmp_path):
            assert not main(words)
    assert not (folder / "imported").exists()
