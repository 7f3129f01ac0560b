"""`judgetrial.run()`: from a DataFrame to a report, with the guarantees of the workflow."""

import asyncio
import json
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import judgetrial
from judgetrial.calls.run_locks import RunLocks
from judgetrial.steps.build_lock import acquire_build_lock
from support.kills import until
from support.project import JEV, LUNA, cases, settings

FRAME = pd.DataFrame(cases(6))
STUDY = settings(cases={"id": "id", "state": ["text"]})
RECORDED = STUDY | {"judges": {"old": {"provider": "recorded", "answers": {"bad": "old"}}}}
ANSWERED = FRAME.assign(old=["yes", "no", "yes", "no", "no", "no"])


@pytest.fixture
def run(project):
    def call(study=STUDY, frame=FRAME, **options):
        return judgetrial.run(study, cases=frame, folder=project.root, name="s", **options)

    return call


def files_under(folder):
    return {
        path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".run" not in path.parts
    }


@pytest.mark.slow
def test_a_frame_becomes_a_report_in_an_event_loop_and_snakemake_then_sends_nothing(project, server, run):
    async def notebook():
        return run(STUDY | {"judges": {"jev": JEV, "luna": LUNA}}, live=True).report()

    assert asyncio.run(notebook()) == project.layout().results / "report.html"
    before = files_under(project.layout().results)
    assert {"report.html", "cases.html", "scores.parquet", "metrics.csv"} <= {path.name for path in before}
    project.run([sys.executable, "-m", "snakemake", "--cores", "2", "--forceall"])
    after = files_under(project.layout().results)
    assert len(server.calls) == 12
    assert [path for path in before if before[path] != after[path]] == []


@pytest.mark.slow
def test_snakemake_finishes_what_a_limited_run_began(project, server, run):
    assert run(live=True, limit=2).scores["status"].value_counts().to_dict() == {"pending": 4, "ok": 2}
    project.snakemake("results/s/scores.csv", "--config", "live=s")
    assert (len(server.calls), {row["status"] for row in project.table()}) == (6, {"ok"})


def test_recorded_answers_give_tables_and_a_verdict_and_no_figure(project, run):
    result = run(RECORDED, ANSWERED)
    assert result.scores["correct"].tolist() == [1, 1, 1, 1, 0, 1]
    assert result.metrics.query("metric == 'accuracy'")["value"].tolist() == [pytest.approx(5 / 6)]
    assert result.routing.empty and len(result.usage) == 6
    assert result.article == project.article()
    assert repr(result.verdict) == str(result.verdict) != ""
    assert "<table" in result._repr_html_()
    assert not (result.folder / "figures").exists()


def test_nothing_is_sent_without_live_and_nothing_twice(project, server, run):
    with pytest.raises(judgetrial.UserError, match=r"has no responses yet(.|\n)*live=True"):
        run()
    run(live=True, limit=4)
    with pytest.raises(judgetrial.UserError, match=r"lacks 2 responses(.|\n)*live=True"):
        run()
    with ThreadPoolExecutor() as pool:
        scores = pool.submit(run, live=True).result().scores
    for again in (run(live=True), run(), judgetrial.run(project.layout().folder)):
        pd.testing.assert_frame_equal(again.scores, scores)
    assert len(server.calls) == 6


def test_the_judges_and_shards_of_a_stage_send_at_the_same_time(server, run):
    server.latency = 0.2
    judges = {"jev": JEV | {"shards": 2, "concurrency": 2}, "luna": LUNA | {"concurrency": 1}}
    assert set(run(STUDY | {"judges": judges}, live=True).scores["status"]) == {"ok"}
    assert (server.most_in_flight, len(server.calls)) == (3, 12)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_lets_the_calls_in_flight_finish(project, server, run):
    def stopping():
        with RunLocks(project.layout()).totals() as totals:
            return totals.stop

    def interrupt(call, reply):
        if call.number == 1:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        until(stopping, 20)

    study = STUDY | {"judges": {"jev": JEV | {"concurrency": 2}}}
    server.fault = interrupt
    with pytest.raises(KeyboardInterrupt):
        run(study, live=True)
    assert 1 <= len(server.calls) <= 2
    server.fault = lambda call, reply: None
    assert set(run(study, live=True).scores["status"]) == {"ok"}
    assert len(server.calls) == 6


def test_the_budget_stops_a_run_with_its_reason(server, run):
    server.tokens = lambda call: 2000
    study = STUDY | {"judges": {"jev": JEV | {"shards": 2, "price": {"input": 1}}}, "budget_usd": 0.005}
    with pytest.raises(judgetrial.UserError, match="budget"):
        run(study, pd.DataFrame(cases(200)), live=True)
    assert len(server.calls) < 200


@pytest.mark.parametrize(
    ("study", "frame"),
    [
        (STUDY, FRAME.assign(text="other")),
        (STUDY, FRAME.head(3)),
        (STUDY | {"judges": {"jev": JEV | {"model": "jev-1.14.0"}}}, FRAME),
        (STUDY | {"repeets": 2}, FRAME),
    ],
)
def test_a_frozen_study_is_not_overwritten_by_a_change_that_it_refuses(project, server, run, study, frame):
    run(live=True)
    before = files_under(project.root)
    with pytest.raises(judgetrial.UserError, match="The saved study is as it was") as refusal:
        run(study, frame, live=True)
    assert ".draft" not in str(refusal.value)
    assert (files_under(project.root), len(server.calls)) == (before, 6)


def test_a_frozen_study_takes_a_change_that_asks_nothing_new(project, server, run):
    run(live=True)
    run(STUDY | {"budget_usd": 7}, FRAME.assign(note="unseen"))
    assert "budget_usd: 7" in project.layout().study_file.read_text()


def test_a_study_that_extends_another_is_compared_with_it(project, server, run):
    run(live=True)
    newer = {"extends": "s", "judges": {"jev": {"concurrency": 1}}}
    result = judgetrial.run(newer, folder=project.root, name="newer", live=True)
    assert (len(result.scores), len(server.calls)) == (6, 12)
    assert result.article == project.build("newer")


def test_the_users_own_files_are_never_replaced(project, run):
    (project.root / "Snakefile").write_text("# mine")
    run(RECORDED, ANSWERED)
    edited = project.layout().study_file.read_text() + "title: Mine\n"
    project.layout().study_file.write_text(edited)
    with pytest.raises(judgetrial.UserError, match=r"would be lost:\n.*study\.yaml"):
        run(RECORDED, ANSWERED)
    assert (project.layout().study_file.read_text(), (project.root / "Snakefile").read_text()) == (
        edited,
        "# mine",
    )


def test_an_outdated_report_is_removed_and_an_outdated_result_writes_none(project, run):
    first = run(RECORDED, ANSWERED)
    (page := first.folder / "report.html").write_text("of the first")
    run(RECORDED, ANSWERED.assign(old="yes"))
    assert not page.exists()
    with pytest.raises(judgetrial.UserError, match="has changed since"):
        first.report()


def test_a_rival_run_is_refused_before_it_writes(project, run):
    lock = acquire_build_lock(project.layout())
    with pytest.raises(judgetrial.UserError, match="Another run of s"):
        run(RECORDED, ANSWERED)
    lock.release()
    assert not project.layout().folder.exists()


def test_a_frame_as_users_have_it_gives_the_right_cases(project, server, run):
    frame = pd.DataFrame(
        {
            "text": ["a\u2028b", None, "010"],
            "turns": [[{"n": 1}], {"k": (0.5, float("nan"))}, []],
            "when": pd.to_datetime(["2024-01-02", None, "2024-01-03"]),
            "share": pd.Series([0.1, 0.2, 0.3], dtype="float32"),
            "bad": pd.array([True, None, False], dtype="boolean"),
            "stars": [1.0, float("nan"), 3.0],
            "desk": pd.Categorical(["billing", "post", None]),
        }
    ).set_index(pd.Index([30, 10, 2**53 + 1], name="ticket"))
    questions = {
        "bad": {"type": "noul", "instructions": "Bad?\x85\n  Say: #1 ", "gold": "bad"},
        "stars": {"type": "score", "instructions": "Stars?", "levels": range(1, 4), "gold": "stars"},
        "desk": {"type": "choice", "instructions": "Desk?", "options": ("billing", "post"), "gold": "desk"},
    }
    study = settings(cases={"state": ["text", "turns", "when", "share"]}, questions=questions, reuse=False)
    gold = run(study, frame, live=True).scores.set_index(["case", "question"])["gold"].dropna().to_dict()
    last = str(2**53 + 1)
    assert gold == {
        ("30", "bad"): "yes",
        ("30", "stars"): "1",
        ("30", "desk"): "billing",
        ("10", "desk"): "post",
        (last, "bad"): "no",
        (last, "stars"): "3",
    }
    rows = [json.loads(line) for line in (project.layout().folder / "cases.jsonl").read_bytes().splitlines()]
    assert [[row[key] for key in ("text", "turns", "when", "share")] for row in rows] == [
        ["a\u2028b", [{"n": 1}], "2024-01-02T00:00:00", 0.1],
        [None, {"k": [0.5, None]}, None, 0.2],
        ["010", [], "2024-01-03T00:00:00", 0.3],
    ]
    assert server.calls[0].request["questions"]["bad"]["instructions"].startswith("Bad?\x85\n  Say: #1")


@pytest.mark.parametrize(
    ("index", "ids"),
    [(range(3), ["0", "1", "2"]), ([7, 3, 9], ["7", "3", "9"]), ([0, 1, 0], ["1", "2", "3"])],
)
def test_without_an_id_the_index_names_the_cases(run, index, ids):
    frame = ANSWERED.head(3).drop(columns="id").set_axis(index)
    scores = run(RECORDED | {"cases": {"state": "text"}}, frame).scores
    assert dict(zip(scores["case"], scores["prediction"], strict=True)) == dict(
        zip(ids, frame["old"], strict=True)
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"frame": cases(2)}, "takes a pandas DataFrame"),
        ({"frame": FRAME.head(0)}, "empty"),
        ({"frame": FRAME.assign(x=float("inf"))}, "column 'x', index '0': an infinite"),
        ({"frame": FRAME.assign(x=b"raw")}, "type bytes"),
        ({"frame": pd.concat([FRAME, FRAME], axis=1)}, "same name"),
        ({"study": settings()}, "would not be used"),
        ({"study": STUDY | {"budget": 1}}, "Did you mean 'budget_usd'"),
        ({"study": "elsewhere"}, "go with a mapping"),
        ({"live": "no"}, "True or False"),
        ({"limit": 1}, "Add live=True"),
        ({"live": True, "limit": -1}, "whole number"),
        ({"live": True, "stage": 4}, "no such stage"),
    ],
)
def test_a_mistake_is_named_before_any_call(server, run, arguments, message):
    with pytest.raises(judgetrial.UserError, match=message):
        run(**arguments)
    assert not server.calls


def test_importing_the_package_loads_none_of_its_parts():
    code = "import sys, judgetrial; print(*(name for name in sys.modules if name.startswith('judgetrial.')))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
