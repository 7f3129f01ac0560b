"""Evidence written by commit 8a3dc40 opens whole, and its unfinished studies resume."""

import csv
import gzip
import io
import json
import shutil
from hashlib import sha256
from pathlib import Path

import pytest

from judgetrial.common.errors import UserError
from judgetrial.evidence.manifests import read_manifest
from judgetrial.plan.builders import outdated_builders
from judgetrial.steps.build import Build, Options
from judgetrial.steps.goals import report_jobs
from judgetrial.steps.runner import in_order, run_in_turn
from judgetrial.study.load import load_study
from released.scripted import answer

RELEASED = Path(__file__).parent / "format-1"
SEALED = ["judges", "certified", "max-error", "agreement", "runs", "mixed", "parent", "child"]
UNFINISHED = ["mixed-unfinished", "limited", "chat-unfinished"]

# The parts of article.json that evidence alone decides: each list, what tells its rows apart, and their numbers.
ARTICLE_PARTS = {
    "cells": (
        ["judge", "task", "question", "condition", "group"],
        ["counts", "accuracy", "accuracy_of_planned"],
    ),
    "judges": (["name"], ["counts", "ledger", "adjudicated", "resolved_models"]),
    "stages": (["name"], ["counts", "ledgers"]),
    "ledger": (["paid_by", "judge"], ["ledger"]),
}
ROUTING_NUMBERS = ["cases", "pending", "undecided", "routes", "calls", "accuracy", "cost_usd"]


@pytest.fixture
def released(project):
    shutil.copytree(RELEASED / "resources", project.root / "resources")
    return project


def expected_text(name, file):
    return gzip.decompress((RELEASED / "expected" / name / f"{file}.gz").read_bytes()).decode("utf-8-sig")


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def cut_to(expected, actual):
    """`actual` without the fields that `expected` lacks, since later versions may add some."""
    if isinstance(expected, dict) and isinstance(actual, dict) and expected:
        return {key: cut_to(expected[key], value) for key, value in actual.items() if key in expected}
    return actual


def assert_same_rows(actual, expected):
    assert len(actual) == len(expected)
    assert [cut_to(old, new) for old, new in zip(expected, actual, strict=True)] == expected


def article_numbers(article):
    numbers = {}
    for part, (keys, fields) in ARTICLE_PARTS.items():
        for row in article[part]:
            numbers[part, *(row[key] for key in keys)] = {field: row[field] for field in fields}
    for routing in ("live", "replayed"):
        if summary := (article["cascade"] or {}).get(routing):
            numbers["cascade", routing] = {field: summary[field] for field in ROUTING_NUMBERS}
    return numbers


def count_recorded_answers_once(name, usage, numbers):
    """Commit 8a3dc40 counted a recorded answer again where a cascade replayed it. Take the replays out."""
    for row in usage:
        if (row["judge"], row["stage"]) == ("old", "cascade"):
            row.update(calls="0", input_tokens="", output_tokens="", cost_usd="0.0")
    if name == "mixed":
        # The recorded judge's counts and ledger are now those of its one baseline stage.
        numbers["judges", "old"]["counts"] = numbers["stages", "0"]["counts"]["old"]
        numbers["judges", "old"]["ledger"] = numbers["stages", "0"]["ledgers"]["old"]
        numbers["ledger", name, "old"]["ledger"] = numbers["stages", "0"]["ledgers"]["old"]
        replays = numbers["stages", "cascade"]["ledgers"]["old"]
        replays.update({key: 0 for key in replays if key != "repriced_usd"})


def assert_results_as_released(project, name):
    assert_same_rows(project.table("scores.csv", name), rows_of(expected_text(name, "scores.csv")))
    article = json.loads(expected_text(name, "article.json"))
    if article["cascade"]:
        assert_same_rows(project.table("routing.csv", name), rows_of(expected_text(name, "routing.csv")))
    usage, expected = rows_of(expected_text(name, "usage.csv")), article_numbers(article)
    count_recorded_answers_once(name, usage, expected)
    assert_same_rows(project.table("usage.csv", name), usage)
    assert cut_to(expected, article_numbers(project.article(name))) == expected


def resumed_scores(name):
    return rows_of((RELEASED / "resumed" / name / "scores.csv").read_text("utf-8-sig"))


def assert_recorded_answers_route_before_the_run_ends(project, name):
    """Commit 8a3dc40 left a recorded judge's cascade answers pending until a live run reached them.

    They now count at once, so its rows are those of the finished study, and the live judge's are as they were.
    """
    partial = {row["evaluation"]: row for row in rows_of(expected_text(name, "scores.csv"))}
    expected = [row if row["judge"] == "old" else partial[row["evaluation"]] for row in resumed_scores(name)]
    assert_same_rows(project.table("scores.csv", name), expected)
    finished_routes = [row["route"] for row in rows_of(expected_text("mixed", "routing.csv"))]
    assert [row["route"] for row in project.table("routing.csv", name)] == finished_routes
    live_judge = article_numbers(json.loads(expected_text(name, "article.json")))["ledger", name, "luna"]
    assert cut_to(live_judge, article_numbers(project.article(name))["ledger", name, "luna"]) == live_judge


def evidence_files(project):
    paths = (project.root / "resources" / "studies").glob("*/evidence/**/*")
    return {path: path.read_bytes() for path in paths if path.is_file()}


@pytest.mark.parametrize("name", SEALED)
def test_a_sealed_study_gives_the_same_results(released, name):
    before = evidence_files(released)
    released.build(name)
    assert_results_as_released(released, name)
    assert evidence_files(released) == before


@pytest.mark.parametrize("name", SEALED)
def test_a_live_run_of_a_sealed_study_sends_nothing(released, server, name):
    before = evidence_files(released)
    released.live(name)
    assert server.calls == []
    assert evidence_files(released) == before


@pytest.mark.parametrize("cloned", [False, True], ids=["in place", "from a clone"])
@pytest.mark.parametrize("name", UNFINISHED)
def test_an_unfinished_study_resumes_with_no_repeat(released, server, name, cloned):
    layout, resumed = released.layout(name), RELEASED / "resumed" / name
    if cloned:
        shutil.rmtree(layout.scratch)
    before = evidence_files(released)
    server.answer = answer
    if name == "chat-unfinished":
        with pytest.raises(UserError, match="`thinks: false`"):
            released.live(name)
        # The upgrade step: these settings give the requests that were the default.
        upgraded = "provider: chat\n    dialect: common\n    thinks: false"
        layout.study_file.write_text(layout.study_file.read_text().replace("provider: chat", upgraded))

    released.live(name)

    sent = sorted(sha256(call.body).hexdigest() for call in server.calls)
    assert sent == (resumed / "requests.txt").read_text().split()
    assert before.items() <= evidence_files(released).items()
    assert layout.seal.exists()
    assert_same_rows(released.table("scores.csv", name), resumed_scores(name))


@pytest.mark.slow
def test_every_study_reports_the_same_without_its_case_files(released):
    studies = released.root / "resources" / "studies"
    for path in [*studies.glob("*/*.csv"), *studies.glob("*/*.jsonl")]:
        path.unlink()
    names = SEALED + UNFINISHED
    # Snakemake runs these same jobs, each in a process of its own, which for so many studies takes a minute.
    for name in names:
        run_in_turn(in_order(report_jobs(Build(released.layout(name), Options()))))
    for name in names:
        if name == "mixed-unfinished":
            assert_recorded_answers_route_before_the_run_ends(released, name)
        else:
            assert_results_as_released(released, name)
        assert (released.layout(name).results / "report.html").exists()
    shutil.rmtree(released.root / "results")
    released.snakemake("report", "--cores", "2", "--config", f"studies={SEALED[0]},{UNFINISHED[0]}")
    assert_results_as_released(released, SEALED[0])


@pytest.mark.parametrize("name", SEALED)
def test_only_the_chat_judges_requests_are_built_otherwise_today(released, name):
    study = load_study(released.layout(name)).study
    lock = read_manifest(released.layout(name).lock, released.layout(name))
    chat_judges = [judge for judge, settings in study.judges.items() if settings.provider == "chat"]
    # A run that was cut then is read in windows today.
    recut = ["(packets)"] if any(case.cut_share for case in lock.cases) else []
    assert outdated_builders(study, lock) == chat_judges + recut
