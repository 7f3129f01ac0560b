"""Replies that commit 8a3dc40 could not read are scored now, and the routes that it took stand."""

import csv
import shutil
from pathlib import Path

import pytest

WRAPPED = Path(__file__).parent / "wrapped-replies"


@pytest.mark.parametrize("name", ["fitted", "pile"])
def test_a_rescued_answer_is_scored_and_changes_no_route(project, server, name):
    shutil.copytree(WRAPPED / name, project.layout(name).folder)
    with (WRAPPED / f"{name}-routing.csv").open(encoding="utf-8-sig", newline="") as file:
        released = list(csv.DictReader(file))
    assert any(not row["first"] for row in released)

    project.live(name)

    assert server.calls == []
    assert {row["status"] for row in project.table("scores.csv", name)} - {"skipped"} == {"ok"}
    for old, new in zip(released, project.table("routing.csv", name), strict=True):
        assert (new["case"], new["route"], new["score"]) == (old["case"], old["route"], old["score"])
        assert new["decision"] == old["decision"] or (new["decision"] and not old["decision"])
