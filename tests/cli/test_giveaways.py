"""`plan` refuses a state that gives gold away, and no other."""

import pytest

from judgetrial.common.errors import UserError
from support.project import cases, settings


def write(project, count, extra, state=("text", "extra"), **more):
    study = settings()
    study["cases"] |= {"state": list(state), **more}
    project.write(study, [row | {"extra": extra(row)} for row in cases(count)])


def copy(row):
    return row["bad"].upper()


def code(row):
    return {"yes": "red", "no": "green"}[row["bad"]]


@pytest.mark.parametrize("extra", [copy, code])
def test_a_copy_or_a_code_of_gold_is_refused_unless_it_is_meant(project, extra):
    write(project, 30, extra)
    with pytest.raises(UserError, match=r"'extra' gives away the answer.*reveals_gold: \[extra\]"):
        project.step("manifest")
    write(project, 30, extra, reveals_gold=["extra"])
    project.step("manifest")
    assert project.layout().manifest.exists()


@pytest.mark.parametrize(
    ("count", "extra", "state"),
    [
        (6, copy, ["text", "extra"]),
        (12, code, ["text", "extra"]),
        (200, code, ["extra"]),
        (200, lambda row: row["id"], ["text", "extra"]),
        (200, lambda row: "no", ["text", "extra"]),
    ],
)
def test_few_cases_and_short_texts_are_not_refused(project, count, extra, state):
    write(project, count, extra, state)
    project.step("manifest")
    assert project.layout().manifest.exists()


def test_a_frozen_study_is_not_refused(project, server):
    write(project, 10, copy, reveals_gold=["extra"])
    project.live()
    write(project, 10, copy)
    project.step("manifest")
    assert project.layout().manifest.read_bytes() == project.layout().lock.read_bytes()
