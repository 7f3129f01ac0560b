"""The shipped studies, offline."""

import shutil
import sys

import pytest

from support import CHECKOUT, shared
from support.project import Project


def copied(root, *names):
    for name in names:
        shutil.copytree(CHECKOUT / "resources" / "studies" / name, root / "resources" / "studies" / name)
    return Project(root)


def files(project):
    folder = project.root / "results"
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
def test_the_report_is_the_same_bytes_in_another_folder_locale_and_time_zone(tmp_path):
    names = ("korean-figures", "notes", "review-pilot", "review-traces")
    here, there = copied(tmp_path / "here", *names), copied(tmp_path / "다른 곳", *names)
    chosen = ("--config", "studies=korean-figures,notes,review-traces")
    here.snakemake("--cores", "4", *chosen, env={"TZ": "UTC", "PYTHONHASHSEED": "1"})
    elsewhere = {"TZ": "Asia/Seoul", "LC_ALL": "C", "PYTHONHASHSEED": "2"}
    there.snakemake("report", *chosen, env=elsewhere)
    whole, rebuilt = files(here), files(there)
    assert {".svg", ".png", ".pdf", ".html", ".md", ".csv", ".parquet"} <= {path.suffix for path in rebuilt}
    assert [path for path, data in rebuilt.items() if whole[path] != data] == []
    assert [path for path, data in whole.items() if str(tmp_path).encode() in data] == []
    # The pages that hold the cases' text are no part of `report`.
    there.snakemake("--cores", "4", *chosen, env=elsewhere)
    assert [path for path, data in files(there).items() if whole[path] != data] == []


@pytest.mark.parametrize("name", ["notes", "review-pilot", "review-traces", "review-continuation"])
def test_recorded_studies_still_give_their_frozen_requests(tmp_path, name):
    project = copied(tmp_path, *{name, "review-pilot", "review-traces"})
    article = project.build(name)
    assert project.layout(name).seal.exists()
    assert all(judge["counts"]["answered"] == judge["counts"]["planned"] for judge in article["judges"])
    assert all("@" in judge["resolved_models"][0] for judge in article["judges"])


def test_the_notes_stay_out_of_every_headline(tmp_path):
    article = copied(tmp_path, "notes").build("notes")
    assert (article["verdicts"], article["summary"], article["trade_offs"]) == ([], None, [])


def test_the_studies_for_jev_and_luna_run(tmp_path, server):
    names = ["review-pilot", "review-traces", "review-continuation"]
    project = copied(tmp_path, *names, *(f"{name}-jev" for name in names))
    articles = [project.live(f"{name}-jev") for name in names]
    assert [article["judges"][1]["settings"] for article in articles] == [{"effort": "medium"}] * 3
    assert articles[1]["cascade"]["policy"] == articles[2]["cascade"]["policy"]


def test_the_airline_runs_are_scored_without_their_reward(tmp_path, server):
    article = copied(tmp_path, "airline-shadow").live("airline-shadow", mirror=str(shared("data/traces")))
    planned = {cell["group"]: cell["counts"]["planned"] for cell in article["cells"]}
    assert planned == {"": 200, "reward=0": 116, "reward=1": 84}
    assert not any(b"reward" in call.body for call in server.calls)


@pytest.mark.slow
def test_a_module_runs_the_example_from_an_empty_folder(tmp_path):
    project = copied(tmp_path, "korean-figures")
    module = f"module trial:\n    snakefile: {str(CHECKOUT / 'Snakefile')!r}\n\nuse rule * from trial\n"
    (tmp_path / "Snakefile").write_text(module)
    project.run([sys.executable, "-m", "snakemake", "--cores", "2"])
    assert project.article("korean-figures")["cells"][0]["accuracy"]["count"] == 97
