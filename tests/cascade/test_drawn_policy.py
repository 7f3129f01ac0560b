"""A policy that is certified from drawn labels, after the cheap judge has run."""

import json
import re
from collections import Counter

import numpy as np
import pytest
from scipy.stats import beta, binom

import judgetrial
from judgetrial.common.errors import UserError
from judgetrial.policy import load_policy
from judgetrial.scoring.drawn_policy import ROUND_SHARE
from support.project import JEV, LUNA, settings

SIZE = 200
QUESTIONS = {"bad": {"type": "noul", "instructions": "Is it bad?"}}
ERROR = {"max_error": 0.10}


def is_bad(case):
    return int(case[1:]) % 2 == 0


def is_hard(case):
    return int(case[1:]) % 10 < 3


@pytest.fixture
def rows(server):
    """Jev is unsure and wrong about three cases in ten, and sure and right about the rest. Luna is right."""

    def answer(call, name, kind, labels):
        case = call.state["text"]
        if not call.model.startswith("jev"):
            return float(is_bad(case))
        if is_hard(case):
            return 0.45 if is_bad(case) else 0.55
        return 0.98 if is_bad(case) else 0.02

    server.answer = answer
    return [{"id": f"c{i}", "text": f"c{i}"} for i in range(SIZE)]


def study(n, policy=ERROR, goal="policy", **labelling):
    return settings(
        questions=QUESTIONS,
        judges={"jev": JEV, "luna": LUNA},
        cascade={"first": "jev", "then": "luna", "policy": policy},
        labelling={"for": goal, "n": n, **labelling},
    )


def calls(server):
    return Counter("jev" if call.model.startswith("jev") else "luna" for call in server.calls)


def sheet(project):
    return [row["id"] for row in project.table("labelling/sheet.csv")]


def label(project, blank=(), wrong=()):
    """Fills in the sheet, but for the rows at these positions."""
    filled = [
        {"id": case, "bad": "" if i in blank else "yes" if is_bad(case) != (i in wrong) else "no"}
        for i, case in enumerate(sheet(project))
    ]
    project.write_rows("labels.csv", filled)


def start(project, rows, n, policy=ERROR, **filling):
    """Runs the unlabelled study, labels its sheet, and names the file."""
    project.write(study(n, policy), rows)
    project.live()
    label(project, **filling)
    project.write(study(n, policy, file="labels.csv"))


def assert_waits(project, server, article, reason):
    layout = project.layout()
    assert calls(server) == {"jev": SIZE}
    assert not (layout.policy.exists() or layout.seal.exists())
    assert [(each["use"], each["reason"]) for each in article["verdicts"]] == [("undecided", reason)]


def test_the_run_waits_for_labels_and_goes_on_without_a_repeated_call(project, server, rows):
    project.write(study(60), rows)
    assert_waits(project, server, project.live(), "awaits_labels")
    assert_waits(project, server, project.build(), "awaits_labels")
    label(project)
    project.write(study(60, file="labels.csv"))
    article = project.live()
    assert calls(server) == {"jev": SIZE, "luna": 60}
    assert project.layout().seal.exists()
    policy = load_policy(project.layout().policy)
    bound = policy.bounds["error"]
    assert (bound.units, bound.errors, bound.delta, policy.confidence) == (60, 0, 0.0375, 0.95)
    assert bound.bound == pytest.approx(beta.isf(0.0375, 2, 59))
    assert Counter(row["route"] for row in project.table("routing.csv")) == {"accept": 140, "escalate": 60}
    # The labels that fitted the policy are no evidence about it.
    assert (article["cascade"]["live"]["cases"], article["cascade"]["live"]["labelled"]) == (140, {})
    assert (article["verdicts"][0]["cases"], article["cascade"]["withdrawn"]) == (0, None)


def test_both_risks_of_a_defect_policy_are_certified(project, server, rows):
    start(project, rows, 100, {"max_false_clear": 0.15, "max_false_alarm": 0.15})
    assert project.live()["verdicts"][0]["reason"] == "only_certified"
    routes = Counter(row["route"] for row in project.table("routing.csv"))
    assert routes == {"clear": 80, "flag": 60, "escalate": 60}
    assert calls(server) == {"jev": SIZE, "luna": 60}


def test_a_half_filled_sheet_freezes_nothing(project, server, rows):
    start(project, rows, 100, blank=range(70, 100))
    assert_waits(project, server, project.live(), "awaits_labels")


@pytest.mark.parametrize("policy", [ERROR, {"max_false_clear": 0.2}])
def test_skipped_cases_count_against_the_bound(project, server, rows, policy):
    start(project, rows, 100, policy, blank=range(40))
    assert_waits(project, server, project.live(), "awaits_round")


def test_a_second_round_allows_for_the_first(project, server, rows, caplog):
    start(project, rows, 20)
    assert_waits(project, server, project.live(), "awaits_round")
    assert "raise `n` in `labelling` to about 45" in caplog.text
    project.write(study(80, file="labels.csv"))
    assert_waits(project, server, project.live(), "awaits_labels")
    label(project)
    project.live()
    policy = load_policy(project.layout().policy)
    assert (policy.rounds, policy.bounds["error"].delta) == (2, 0.009375)
    assert calls(server) == {"jev": SIZE, "luna": 60}


def test_a_risk_that_only_lacks_labels_holds_the_other_back(project, server, rows):
    start(project, rows, 80, {"max_false_clear": 0.05, "max_false_alarm": 0.30})
    assert_waits(project, server, project.live(), "awaits_round")


def test_a_corrected_label_withdraws_the_bound(project, rows):
    start(project, rows, 60)
    project.live()
    label(project, wrong=[3])
    article = project.build()
    assert article["cascade"]["withdrawn"] == "corrected_label"
    assert article["verdicts"][0]["reason"] == "withdrawn"


def test_a_round_after_freezing_is_evidence_for_the_verdict(project, server, rows):
    start(project, rows, 60)
    project.live()
    project.write(study(180, file="labels.csv"))
    project.build()
    label(project)
    article = project.build()
    assert (article["verdicts"][0]["cases"], article["cascade"]["withdrawn"]) == (120, None)
    assert calls(server) == {"jev": SIZE, "luna": 60}


@pytest.mark.parametrize("goal", ["rate", "comparison"])
def test_only_a_random_draw_certifies(project, server, rows, goal):
    project.write(study(60, goal=goal), rows)
    with pytest.raises(UserError, match=r"certify nothing. Draw at random, with `labelling: {for: policy"):
        project.live()
    assert not server.calls


def test_a_sealed_study_is_told_the_lines_that_certify_without_a_call(project, server, rows):
    project.write(study(60) | {"cascade": None}, rows)
    project.live()
    assert project.layout().seal.exists()
    label(project)
    project.write(study(60, file="labels.csv"))
    with pytest.raises(UserError) as refusal:
        project.live()
    lines = str(refusal.value).partition("these lines:\n")[2]
    project.write(study(60, file="labels.csv") | {"cascade": None})
    project.write(re.sub(r"(?m)^  ", "", lines), name="s-policy")
    article = project.live("s-policy")
    assert calls(server) == {"jev": SIZE, "luna": SIZE}
    assert load_policy(project.layout("s-policy").policy).bounds["error"].bound <= 0.10
    assert (article["verdicts"][0]["basis"], article["verdicts"][0]["cases"]) == ("agreement", 140)


def test_the_plan_says_how_many_labels_a_risk_needs(project, rows, caplog):
    project.write(study(20), rows)
    project.step("manifest")
    project.step("show_plan")
    said = caplog.text
    # 0.9 ** 32 is the first power under three quarters of 5%.
    assert "max_error needs at least 32 labelled cases" in said
    assert "20 labels are too few" in said


def test_through_run(project, server, rows):
    folder = project.write(study(60), rows)
    judgetrial.run(folder, live=True)
    assert calls(server) == {"jev": SIZE}
    label(project)
    project.write(study(60, file="labels.csv"))
    judgetrial.run(folder, live=True)
    assert calls(server) == {"jev": SIZE, "luna": 60}


@pytest.mark.slow
def test_through_snakemake(project, server, rows):
    project.write(study(60), rows)
    project.snakemake("-c1", "--config", "live=s")
    results = project.layout().results
    assert "the policy waits for labels" in (results / "report.html").read_text(encoding="utf-8")
    assert_waits(project, server, project.article(), "awaits_labels")
    label(project)
    project.write(study(60, file="labels.csv"))
    project.snakemake("-c1", "--config", "live=s")
    assert calls(server) == {"jev": SIZE, "luna": 60}
    assert json.loads((results / "policy.json").read_bytes())["rounds"] == 1


def test_with_a_split_the_other_cases_wait_for_the_labels(project, server, rows):
    rows = [row | {"split": "dev" if i < 100 else "eval"} for i, row in enumerate(rows)]
    split = {"cases": settings()["cases"] | {"split": "split"}, "baselines": []}
    project.write(study(60) | split, rows)
    assert project.live()["verdicts"][0]["reason"] == "awaits_labels"
    assert calls(server) == {"jev": 100}
    label(project)
    project.write(study(60, file="labels.csv") | split)
    assert project.live()["cascade"]["withdrawn"] is None
    assert calls(server) == {"jev": SIZE, "luna": 30}


def test_extending_the_study_does_not_forget_a_failed_round(project, server, rows):
    start(project, rows, 20)
    project.live()
    child = {"extends": "s", "reuse": True, "labelling": {"for": "policy", "n": 80}}
    project.write(child, name="t")
    project.live("t")
    drawn = [row["id"] for row in project.table("labelling/sheet.csv", "t")]
    project.write_rows("labels.csv", [{"id": c, "bad": "yes" if is_bad(c) else "no"} for c in drawn], "t")
    child["labelling"]["file"] = "labels.csv"
    project.write(child, name="t")
    project.live("t")
    assert load_policy(project.layout("t").policy).bounds["error"].delta == 0.009375
    assert calls(server) == {"jev": SIZE, "luna": 60}


@pytest.mark.parametrize("risk", [0.02, 0.05, 0.10, 0.20])
@pytest.mark.parametrize("first", [20, 50, 100, 200, 400])
def test_no_choice_of_the_second_rounds_size_breaks_the_confidence(risk, first):
    """By enumeration, for a judge at the very risk, and the worst size after each count of errors."""
    deltas = 0.05 * ROUND_SHARE, 0.05 * ROUND_SHARE * (1 - ROUND_SHARE)
    sizes, errors = np.arange(first + 1, 2001), np.arange(first + 1)
    allowed = binom.ppf(deltas[1], sizes, risk) - 1
    second = binom.cdf(allowed - errors[:, None], sizes - first, risk).max(axis=1)
    certified = np.where(binom.cdf(errors, first, risk) <= deltas[0], 1, second)
    assert binom.pmf(errors, first, risk) @ certified <= 0.05
