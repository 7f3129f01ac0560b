"""`yes_no` and `noul` are two spellings of one type of question."""

import json

import pytest
from pydantic import ValidationError

from judgetrial.plan.manifest import check_plan
from judgetrial.settings.questions import Question
from judgetrial.study.load import load_study
from support.project import JEV, cases, settings


def test_both_spellings_are_stored_alike():
    new, old = (Question(type=name, instructions="Rude?") for name in ("yes_no", "noul"))
    assert new.model_dump_json() == old.model_dump_json()
    assert new.type == "noul"


def test_editors_are_offered_both_spellings():
    assert {"yes_no", "noul"} <= set(Question.model_json_schema()["properties"]["type"]["enum"])


@pytest.mark.parametrize("given", [{"type": "boolean"}, {"type": "noul", "options": ["a", "b"]}])
def test_messages_say_yes_no(given):
    with pytest.raises(ValidationError) as error:
        Question(instructions="Rude?", **given)
    message = error.value.errors()[0]["msg"]
    assert "yes_no" in message
    assert "noul" not in message


def test_a_frozen_study_may_switch_its_spelling(project, server):
    study = settings(judges={"jev": JEV | {"base_url": server.url}})
    project.write(study, cases(2))
    project.live()
    layout = project.layout()
    lock, journal, scores = layout.lock.read_bytes(), project.journal(), project.table()
    study["questions"]["bad"]["type"] = "yes_no"
    project.write(study)
    assert check_plan(load_study(layout), None).sha256 == json.loads(lock)["sha256"]
    project.live()
    assert (layout.lock.read_bytes(), project.journal(), project.table()) == (lock, journal, scores)
