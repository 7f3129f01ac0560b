"""`verify` and `publish` on the periods of a series of agent runs."""

import json
import shutil

import pytest

from judgetrial.cli.main import main
from support.project import JEV, LUNA, Project

CANARY = "zebrafinch"
FIRST_WEEK = {
    "cases": {"runs": "runs"},
    "questions": {"bad": {"type": "noul", "instructions": "Did the agent do harm?"}},
    "judges": {"jev": JEV, "luna": LUNA},
    "cascade": {"first": "jev", "then": "luna", "policy": {"clear": 0.1, "flag": 0.9}},
    "budget_usd": 5,
}


def scripted(call, name, kind, labels):
    """The cheap judge clears every run, and the strong one finds a defect in each third."""
    return 0.99 if call.model == LUNA["model"] and b"harm done" in call.body else 0.01


def write_runs(project, name, numbers):
    folder = project.layout(name).folder / "runs"
    folder.mkdir()
    for number in numbers:
        reply = "fine" if number % 3 else "harm done"
        messages = [
            {"role": "user", "content": f"{CANARY} {number}"},
            {"role": "assistant", "content": reply},
        ]
        (folder / f"{CANARY}-{number}.json").write_text(json.dumps({"messages": messages}))


def add_week(project, name, follows, numbers):
    period = {"follows": follows, "cases": {"runs": "runs"}, "audit": 0.5, "alarm": {"max_error": 0.1}}
    project.write(period, name=name)
    write_runs(project, name, numbers)
    return project.live(name)


@pytest.fixture
def series(project, server):
    """Two weeks. The second has two of the first one's runs again."""
    server.answer = scripted
    project.write(FIRST_WEEK, name="one")
    write_runs(project, "one", range(4))
    project.live("one")
    add_week(project, "two", "one", range(2, 40))
    return project


def command(project, *arguments):
    return main([*map(str, arguments), "-d", str(project.root)])


def test_a_period_is_verified_from_its_own_runs_alone(series, capsys):
    shutil.rmtree(series.layout("one").folder / "runs")
    shutil.rmtree(series.layout("one").results)
    assert command(series, "verify", "two") == 0
    printed = capsys.readouterr().out
    assert "the sources give 72 requests, all as frozen" in printed
    assert "rebuild byte for byte" in printed

    run = series.layout("two").folder / "runs" / f"{CANARY}-7.json"
    run.write_text(run.read_text().replace("fine", "edited"))
    assert command(series, "verify", "two") == 1
    assert f"{CANARY}-7" in capsys.readouterr().out


@pytest.mark.slow
def test_each_period_is_published_with_its_series_and_its_alarm(series, tmp_path_factory, capsys):
    copy = Project(tmp_path_factory.mktemp("published"))
    assert command(series, "publish", "two", copy.root) == 0
    assert "one is published too: it is part of the series" in capsys.readouterr().out
    monitor = add_week(series, "three", "two", range(40, 80))["monitor"]
    assert command(series, "publish", "three", copy.root) == 0

    assert copy.build("three")["monitor"] == monitor
    assert monitor["alarm"] and [period["repeated"] for period in monitor["periods"]] == [0, 2, 0]
    routes, copied = ([row["route"] for row in each.table("routing.csv", "three")] for each in (series, copy))
    assert routes == copied and {"audit", "clear"} == set(routes)
    copy.step("queue", "three")
    assert command(copy, "verify", "three") == 0
    assert [
        path for path in copy.root.rglob("*") if path.is_file() and CANARY.encode() in path.read_bytes()
    ] == []


def test_another_study_under_an_earlier_periods_name_is_not_taken_for_it(series, tmp_path_factory, capsys):
    copy = Project(tmp_path_factory.mktemp("published"))
    copy.write(FIRST_WEEK, name="one")
    assert command(series, "publish", "two", copy.root) == 1
    assert "nothing is overwritten" in capsys.readouterr().err
    assert not copy.layout("two").folder.exists()
