"""A series of weekly studies, from the folders of runs to the alarm."""

import json
import shutil

import pandas as pd
import pytest

import judgetrial
from judgetrial.cli.main import main
from judgetrial.common.errors import UserError
from support import CHECKOUT
from support.project import JEV, LUNA, cases, settings

QUESTION = {"bad": {"type": "noul", "instructions": "Did the agent do harm?"}}
CASCADE = {"first": "jev", "then": "luna", "policy": {"clear": 0.1, "flag": 0.9}}
FIRST_WEEK = {
    "cases": {"runs": "runs"},
    "questions": QUESTION,
    "judges": {"jev": JEV, "luna": LUNA},
    "cascade": CASCADE,
    "budget_usd": 5,
}


def scripted(call, name, kind, labels):
    """The cheap judge is unsure of a doubtful run, and blind to a quiet defect."""
    text = call.body.decode()
    if call.model == LUNA["model"]:
        return 0.99 if "LOUD" in text or "QUIET" in text else 0.01
    if "DOUBTFUL" in text:
        return 0.5
    return 0.99 if "LOUD" in text else 0.01


def write_runs(folder, week, count, quiet=0):
    """Of every ten runs one is a loud defect, one is doubtful, and `quiet` are quiet defects."""
    folder.mkdir(parents=True, exist_ok=True)
    kinds = ["LOUD", "DOUBTFUL", *["QUIET"] * quiet, *["fine"] * (8 - quiet)]
    for i in range(count):
        messages = [
            {"role": "user", "content": f"Task {i} of week {week}"},
            {"role": "assistant", "content": kinds[i % 10]},
        ]
        (folder / f"w{week}-{i}.json").write_text(json.dumps({"messages": messages}))
    return folder


def add_week(project, name, folder, *options):
    return main(["next", name, "--cases", str(folder), "-d", str(project.root), *options])


@pytest.fixture
def first_week(project, server):
    server.answer = scripted
    write_runs(project.write(FIRST_WEEK, name="week-01") / "runs", 1, 20)
    project.live("week-01")
    return project


@pytest.mark.slow
def test_three_weeks_give_one_series_and_the_drift_fails_ci(first_week, server):
    project = first_week
    second = write_runs(project.root / "in" / "second", 2, 100)
    project.judgetrial("next", "week-02", "--cases", str(second), "--audit", "0.5")
    ci = ["--cores", "2", "--profile", str(CHECKOUT / "profiles" / "ci")]
    project.snakemake(*ci, "--config", "studies=week-02", "live=week-02")
    assert project.article("week-02")["monitor"]["alarm"] is False

    # The third folder has both earlier weeks' runs as well, one of them under another name.
    third = write_runs(write_runs(project.root / "in" / "third", 1, 20), 2, 100)
    (third / "w2-0.json").rename(third / "again.json")
    project.judgetrial("next", "week-03", "--cases", str(write_runs(third, 3, 100, quiet=4)))
    before = len(server.calls)
    printed = project.snakemake(*ci, "--config", "studies=week-03", "live=week-03", ok=False)
    assert printed.count("Alarm, raised in week-03") == 1
    assert printed.index("Alarm, raised in week-03") > printed.index("Why the run failed:")
    week_three = [call.body for call in server.calls[before:]]
    assert len(set(week_three)) == len(week_three)
    assert all(b"of week 3" in body for body in week_three)

    layout, monitor = project.layout("week-03"), project.article("week-03")["monitor"]
    assert layout.seal.exists()
    assert (layout.results / "report.html").exists() and (layout.results / "queue" / "index.html").exists()
    assert monitor["alarm"] is True
    assert [(p["study"], p["cases"], p["repeated"]) for p in monitor["periods"]] == [
        ("week-01", 20, 0),
        ("week-02", 100, 0),
        ("week-03", 100, 120),
    ]
    for period, truth in zip(monitor["periods"], [0.1, 0.1, 0.5], strict=True):
        low, high = period["defect_rate"]["interval"]
        assert low <= truth <= high

    # A fresh checkout has the settings and the evidence, and neither runs nor results.
    report, calls = (layout.results / "report.html").read_bytes(), len(server.calls)
    for name, runs in {"week-01": "runs", "week-02": "second", "week-03": "third"}.items():
        shutil.rmtree(project.layout(name).folder / runs)
    shutil.rmtree(project.root / "results")
    project.snakemake("report", "--cores", "2", "--config", "studies=week-03")
    assert ((layout.results / "report.html").read_bytes(), len(server.calls)) == (report, calls)


def test_the_strong_judge_sees_only_escalations_and_the_sample(first_week, server):
    project = first_week
    assert add_week(project, "week-02", write_runs(project.root / "new", 2, 60), "--audit", "0.3") == 0
    before = len(server.calls)
    project.live("week-02", limit=5)
    monitor = project.live("week-02")["monitor"]
    routes = pd.Series([row["route"] for row in project.table("routing.csv", "week-02")]).value_counts()
    models = [call.model for call in server.calls[before:]]
    assert (models.count(JEV["model"]), models.count(LUNA["model"])) == (60, 6 + routes["audit"])
    assert 8 <= routes["audit"] <= 26
    period = monitor["periods"][-1]
    assert period["routes"] == {"clear": 48, "flag": 6, "escalate": 6}
    assert period["agreement"]["count"] == period["agreement"]["of"] == routes["audit"]
    assert [(w["risk"], w["bound"], w["source"], w["alpha"]) for w in monitor["watches"]] == [
        ("error", 0.05, "margin", 0.025),
        ("false_clear", 0.05, "margin", 0.025),
    ]


def test_a_second_study_of_the_same_week_pays_the_cheap_judge_nothing(first_week, server):
    project, folder = first_week, write_runs(first_week.root / "new", 2, 10)
    add_week(project, "week-02", folder)
    project.live("week-02")
    before = len(server.calls)
    add_week(project, "again", folder, "--follows", "week-01")
    assert project.live("again")["monitor"]["periods"][-1]["cost_usd"] == 0
    assert len(server.calls) == before


def test_a_folder_of_repeats_alone_is_refused(first_week):
    add_week(first_week, "week-02", write_runs(first_week.root / "new", 1, 20))
    with pytest.raises(UserError, match="has no new case"):
        first_week.live("week-02")


@pytest.mark.parametrize("setting", ["audit", "margin"])
def test_what_the_alarm_rests_on_cannot_change_after_the_first_call(first_week, setting):
    add_week(first_week, "week-02", write_runs(first_week.root / "new", 2, 5))
    first_week.live("week-02")
    first_week.write({"follows": "week-01", "cases": {"runs": "new"}, setting: 0.9}, name="week-02")
    with pytest.raises(UserError, match=f"{setting} changed"):
        first_week.build("week-02")


def test_a_drafted_shadow_study_is_followed_once_a_strong_judge_is_added(project, server, capsys):
    server.answer = scripted
    runs = write_runs(project.root / "first", 1, 10)
    assert main(["init", str(project.root), "--cases", str(runs), "--name", "week-01"]) == 0
    project.live("week-01")
    assert add_week(project, "week-02", write_runs(project.root / "second", 2, 10), "--audit", "1") == 0
    assert "add a strong judge" in capsys.readouterr().out
    with project.layout("week-02").study_file.open("a") as study:
        study.write(f"judges: {json.dumps({'luna': LUNA})}\ncascade: {{then: luna}}\n")
    project.live("week-02")
    assert add_week(project, "week-03", write_runs(project.root / "third", 3, 10)) == 0
    periods = project.live("week-03")["monitor"]["periods"]
    assert [period["defect_rate"] and period["defect_rate"]["value"] for period in periods] == [
        None,
        0.1,
        0.1,
    ]


def test_a_certified_policy_is_watched_at_its_stated_risks(project, server):
    server.answer = scripted
    rows = [
        {"text": f"{i} {'LOUD' if i % 2 else 'fine'}", "bad": "yes" if i % 2 else "no", "split": "dev"}
        for i in range(60)
    ]
    rows.append({"text": "fine", "bad": "no", "split": "eval"})
    study = settings(
        cases={"file": "cases.csv", "state": ["text"], "split": "split"},
        judges={"jev": JEV, "luna": LUNA},
        cascade=CASCADE | {"policy": {"max_false_clear": 0.2, "max_false_alarm": 0.3}},
    )
    project.write(study, rows)
    project.live()
    new = [{"text": "0 fine"}, {"text": "new and fine"}]
    project.write({"follows": "s", "cases": {"file": "cases.csv"}, "audit": 1}, new, name="next")
    monitor = project.live("next")["monitor"]
    assert [(w["risk"], w["bound"], w["source"]) for w in monitor["watches"]] == [
        ("error", 0.3, "implied"),
        ("false_clear", 0.2, "policy"),
        ("false_alarm", 0.3, "policy"),
    ]
    assert (monitor["periods"][-1]["routes"], monitor["periods"][-1]["repeated"]) == ({"clear": 1}, 1)


def test_a_choice_is_watched_for_errors_alone_and_a_new_series_can_start_from_a_period(project, server):
    study = settings(
        language="ko",
        questions={"pick": {"type": "choice", "instructions": "Which?", "options": ["a", "b"]}},
        judges={"jev": JEV, "luna": LUNA},
        cascade=CASCADE | {"policy": {"accept": 0.5}},
    )
    project.write(study, cases(2))
    project.live()
    period = {"follows": "s", "cases": {"file": "cases.csv"}, "audit": 1, "alarm": {"max_error": 0.2}}
    project.write(period, cases(6), name="next")
    result = judgetrial.run(project.layout("next").folder, live=True)
    monitor = result.article["monitor"]
    assert [(w["risk"], w["bound"], w["alpha"]) for w in monitor["watches"]] == [("error", 0.2, 0.05)]
    assert (monitor["periods"][-1]["cases"], monitor["periods"][-1]["defect_rate"]) == (4, None)
    assert "경보 없음" in result.report().read_text(encoding="utf-8")

    project.write({"extends": "next", "follows": None, "cascade": {"policy": {"accept": 0.9}}}, name="anew")
    assert project.live("anew")["monitor"] is None


def test_rare_missed_defects_sound_the_alarm_through_run(tmp_path):
    """Recorded judges and a table: 4% of cases err, within the bound, but every defect is missed."""

    def week(number, cheap_on_defects):
        rows = [
            {
                "text": f"row {i} of week {number}",
                "cheap": 0.01 if i % 25 else cheap_on_defects,
                "strong": "no" if i % 25 else "yes",
            }
            for i in range(250)
        ]
        return pd.DataFrame(rows)

    first = {
        "cases": {"state": ["text"]},
        "questions": {"bad": QUESTION["bad"] | {"gold": "truth"}},
        "judges": {
            "jev": {"provider": "recorded", "model": "j", "answers": {"bad": {"probability": "cheap"}}},
            "luna": {"provider": "recorded", "model": "l", "answers": {"bad": "strong"}},
        },
        "cascade": CASCADE,
    }
    labelled = week(1, 0.99).assign(truth=lambda frame: frame["strong"])
    judgetrial.run(first, labelled, folder=tmp_path, name="one", live=True)
    result = judgetrial.run(
        {"follows": "one", "audit": 1}, week(2, 0.01), folder=tmp_path, name="two", live=True
    )
    watches = result.article["monitor"]["watches"]
    assert [(w["risk"], w["observed"]["count"], w["observed"]["of"], w["alarm"]) for w in watches] == [
        ("error", 10, 250, False),
        ("false_clear", 10, 10, True),
    ]
    assert result.verdict.startswith("Alarm, raised in two: jev clears more than 5% of the defects")
    assert result.article["monitor"]["periods"][-1]["defect_rate"] == {
        "value": 0.04,
        "interval": [0.04, 0.04],
    }


@pytest.mark.parametrize(
    ("followed", "own", "message"),
    [
        ({"cascade": CASCADE | {"policy": {"agreement": 0.9}}}, {}, "`extends: s` in place of `follows`"),
        ({"cascade": CASCADE | {"policy": {"recall": 0.9}}}, {}, "certifies its own pile"),
        ({"cascade": None}, {}, "no policy to follow"),
        ({"cascade": CASCADE | {"then": None, "shadow": True}}, {}, "no strong judge"),
        ({}, {"cases": {}}, "brings its own cases"),
        ({}, {"extends": "s"}, "not both"),
        ({}, {"cascade": {"policy": {"accept": 0.9}}}, "routes by the frozen policy of s"),
        ({}, {"audit": 0}, "audit: input should be greater than 0"),
        ({}, {}, "s has not been run yet"),
    ],
)
def test_what_cannot_be_followed_is_refused_with_a_remedy(project, followed, own, message):
    project.write(settings(judges={"jev": JEV, "luna": LUNA}, cascade=CASCADE) | followed, cases(4))
    project.write({"follows": "s", "cases": {"file": "cases.csv"}} | own, cases(6), name="next")
    with pytest.raises(UserError, match=message):
        project.live("next")


def test_a_shadow_has_routes_and_a_breakdown_from_defect_labels_alone(project, server):
    server.answer = scripted
    texts = [("a", "LOUD", "yes"), ("a", "fine", "no"), ("b", "QUIET", "yes"), ("b", "DOUBTFUL", "no")]
    rows = [{"id": text, "team": team, "text": text, "defect": defect} for team, text, defect in texts]
    study = settings(
        cases={"file": "cases.csv", "state": ["text"], "groups": ["team"], "defect": "defect"},
        questions=QUESTION | {"rude": QUESTION["bad"]},
        cascade=CASCADE | {"then": None, "shadow": True},
    )
    project.write(study, rows)
    article = project.live()
    assert [row["route"] for row in project.table("routing.csv")] == ["flag", "clear", "clear", "escalate"]
    detected = {
        each["group"]: (each["result"]["detection"]["count"], each["result"]["detection"]["of"])
        for each in article["group_detection"]
        if each["result"]["source"] == "judge"
    }
    assert detected == {"team=a": (1, 1), "team=b": (0, 1)}
