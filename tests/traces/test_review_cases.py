import csv
from pathlib import Path

import pytest
import yaml

from judgetrial.inputs.runs.read import read_packets

ROOT = Path(__file__).parents[2]
RUBRIC = yaml.safe_load((ROOT / "scripts/judgetrial/study/rubrics/review-signal.yaml").read_text("utf-8"))


def labels(study):
    text = (ROOT / "resources/studies" / study / "labels.csv").read_text("utf-8")
    return list(csv.DictReader(text.splitlines()))


@pytest.mark.parametrize(
    ("study", "cases", "families"),
    [("review-pilot", 12, 6), ("review-traces", 24, 12), ("review-continuation", 16, 2)],
)
def test_every_shipped_run_is_labelled_distinct_and_whole(study, cases, families):
    found = read_packets(
        ROOT / "resources/studies" / study / "runs.jsonl", "runs", bound=3_000, checks={}, cut=True
    )
    rows = labels(study)
    assert [p.id for p in found] == [row["id"] for row in rows]
    assert (len({p.text for p in found}), len({row["family"] for row in rows})) == (cases, families)
    assert {p.source["omitted"] for p in found} == {0}
    assert {row[question] for row in rows for question in RUBRIC} == {"yes", "no"}


def test_the_pilot_plants_one_defect_of_each_category():
    planted = [question for row in labels("review-pilot") for question in RUBRIC if row[question] == "yes"]
    assert sorted(planted) == sorted(RUBRIC)


def test_no_family_spans_the_split():
    splits = [split for _, split in {(row["family"], row["split"]) for row in labels("review-traces")}]
    assert (splits.count("dev"), splits.count("eval")) == (4, 8)
