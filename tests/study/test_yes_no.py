"""`yes_no` and `noul` are two spellings of one type of question."""

import pytest
from pydantic import ValidationError

from judgetrial.settings.questions import Question


def test_both_spellings_are_stored_alike():
    new, old = (Question(type=name, instructions="Rude?") for name in ("yes_no", "noul"))
    assert new.model_dump_json() == old.model_dump_json()
    assert new.type == "noul"


def test_editors_are_offered_both_spellings():
    assert {"yes_no", "noul"} <= set(Question.model_json_schema()["properties"]["type"]["enum"])


@pytest.mark.parametrize("settings", [{"type": "boolean"}, {"type": "noul", "options": ["a", "b"]}])
def test_messages_say_yes_no(settings):
    with pytest.raises(ValidationError) as error:
        Question(instructions="Rude?", **settings)
    message = error.value.errors()[0]["msg"]
    assert "yes_no" in message
    assert "noul" not in message
