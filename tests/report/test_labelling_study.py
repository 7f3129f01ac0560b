"""From a study with no labels to a rate, by way of the labelling page in Chromium."""

import csv

import pytest
from playwright.sync_api import expect

from support.chromium import offline_page, save_labels
from support.project import settings

pytestmark = pytest.mark.slow
MARKUP = '<img src=x onerror="window.ran=1"></script>'
# Two cases in five are bad. The judge's scores order them well, but it calls only half of those bad.
SCORES = ["0.91357", "0.41357", "0.21357", "0.01357", "0.01357"]
ROWS = [
    {"id": f"c{i}", "text": f"{'Broken' if i % 5 < 2 else 'Fine'} {i} {MARKUP}", "p": SCORES[i % 5]}
    for i in range(400)
]
JUDGE = {"provider": "recorded", "file": "cases.csv", "id": "id", "answers": {"bad": {"probability": "p"}}}


def build(project, **labelling):
    questions = {"bad": {"type": "noul", "instructions": "Is it bad?"}}
    study = settings(questions=questions, judges={"thrifty": JUDGE}, labelling={"for": "rate", **labelling})
    project.write(study, ROWS)
    project.build()
    return project.layout().labelling / "index.html"


def label(page, count):
    for _ in range(count):
        text = page.inner_text(".field")
        assert text.endswith(MARKUP)
        page.keyboard.press("y" if text.startswith("Broken") else "n")


def test_fifty_cases_labelled_by_keyboard_with_a_reload_halfway_give_a_rate(project):
    path = build(project, n=50)
    source = path.read_text(encoding="utf-8")
    assert "thrifty" not in source
    assert not any(score in source for score in SCORES)
    with offline_page() as page:
        page.goto(path.as_uri())
        label(page, 25)
        page.reload()
        expect(page.locator("#case h2")).to_have_text("Case 26 of 50")
        label(page, 25)
        expect(page.locator("#end")).to_be_visible()
        with save_labels(page, project.layout().folder).open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        sheet = project.table("labelling/sheet.csv")
        assert [row | {"bad": ""} for row in rows] == [row | {"note": ""} for row in sheet]

        # A second round keeps the first one's work, and its labels count meanwhile.
        build(project, n=60, file="labels.csv")
        page.reload()
        expect(page.locator("#case h2")).to_have_text("Case 51 of 60")

    [rate] = [row for row in project.table("rates.csv") if (row["label"], row["group"]) == ("yes", "")]
    assert 0.2 < float(rate["low"]) <= 0.4 <= float(rate["high"]) < 0.6
