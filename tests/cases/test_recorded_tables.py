"""From a recorded judge's table to the answers that a study keeps."""

import json

import pytest

from judgetrial.common.errors import UserError
from judgetrial.inputs import sources
from judgetrial.plan.manifest import write_plan
from judgetrial.study.load import load_study
from support.project import cases, settings

ROWS = [row | {"said": row["bad"], "sure": 0.75, "margin": 2} for row in cases(2)]


def recorded(answer="said", file="cases.csv"):
    return {"provider": "recorded", "file": file, "answers": {"bad": answer}}


def answers(project, study, rows=ROWS):
    """Plan a study, and give each evaluation's answer."""
    project.write(study, rows)
    layout = project.layout()
    write_plan(load_study(layout), None)
    replies = map(json.loads, layout.recorded_answers.read_bytes().splitlines()[1:])
    return [reply["answers"]["bad"] for reply in replies]


@pytest.mark.parametrize("columns", [{"prediction": "said"}, {"score": "margin", "yes_above": 0}])
def test_a_yes_or_no_answer_keeps_its_confidence(project, columns):
    project.write(settings(judges={"old": recorded(columns | {"confidence": "sure"})}), ROWS)
    project.build()
    assert [float(row["confidence"]) for row in project.table()] == [0.75, 0.75]


@pytest.mark.parametrize(("frozen_with_it", "kept"), [(False, ""), (True, "0.75")])
def test_frozen_answers_stay_as_they_were_with_or_without_confidence(
    project, monkeypatch, frozen_with_it, kept
):
    project.write(settings(judges={"old": recorded({"prediction": "said", "confidence": "sure"})}), ROWS)
    with monkeypatch.context() as earlier:
        earlier.setattr("judgetrial.plan.recorded_table._keeps_yes_no_confidence", lambda *_: frozen_with_it)
        project.live()
    assert project.layout().seal.exists()
    project.build()
    assert [row["confidence"] for row in project.table()] == [kept, kept]


def test_ids_that_differ_by_a_last_slash_are_two_rows(project):
    rows = [ROWS[0] | {"id": "docs"}, ROWS[1] | {"id": "docs/"}]
    assert answers(project, settings(judges={"old": recorded()}), rows) == [{"label": "yes"}, {"label": "no"}]


def test_a_file_that_the_cases_and_two_judges_name_is_read_once(project, monkeypatch):
    read, read_table = [], sources.read_table

    def counted(path, *arguments, **settings):
        read.append(path.name)
        return read_table(path, *arguments, **settings)

    monkeypatch.setattr(sources, "read_table", counted)
    answers(project, settings(judges={"old": recorded(), "older": recorded("bad")}))
    assert read == ["cases.csv"]


def test_masks_in_the_state_do_not_reach_another_reader_of_the_file(project):
    spec = settings()["cases"] | {"state": ["text", "said"], "redact": {"patterns": {"word": "^no$"}}}
    assert answers(project, settings(cases=spec, judges={"old": recorded()}))[1] == {"label": "no"}
    assert '"said":"[masked word]"' in project.layout().texts.read_text()


def test_a_judge_does_not_take_the_cases_list_where_its_file_has_two(project):
    spec = settings()["cases"] | {"file": "all.json"}
    project.write(settings(cases=spec, judges={"old": recorded(file="all.json")}))
    layout = project.layout()
    (layout.folder / "all.json").write_text(
        json.dumps({"cases": ROWS, "later": [{"id": "c0", "said": "no"}]})
    )
    with pytest.raises(UserError, match="holds several lists"):
        write_plan(load_study(layout), None)


def test_true_is_not_taken_for_the_number_one_of_an_earlier_row(project):
    judge = recorded({"prediction": "said", "score": "margin"}, "old.jsonl")
    project.write(settings(judges={"old": judge}), ROWS)
    rows = [{"id": "c0", "said": "yes", "margin": 1}, {"id": "c1", "said": "yes", "margin": True}]
    (project.layout().folder / "old.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(UserError, match="line 2, column 'margin': 'true' is not a number"):
        write_plan(load_study(project.layout()), None)


@pytest.mark.parametrize("other", ["choice", "name"])
def test_another_question_does_not_bring_confidence_to_frozen_answers(project, monkeypatch, other):
    """The word "confidence" is in the frozen answers, as a choice's own figure or as a question's name."""
    name = "confidence" if other == "name" else "desk"
    old = recorded({"prediction": "said", "confidence": "sure"})
    old["answers"][name] = {"prediction": "said"} | ({"confidence": "sure"} if other == "choice" else {})
    choice = {"type": "choice", "instructions": "Which?", "options": ["yes", "no", "maybe"]}
    project.write(settings(judges={"old": old}, questions=settings()["questions"] | {name: choice}), ROWS)
    with monkeypatch.context() as earlier:
        earlier.setattr("judgetrial.plan.recorded_table._keeps_yes_no_confidence", lambda *_: False)
        project.live()
    scores = project.table()
    project.live()
    assert project.table() == scores
    assert [row["confidence"] for row in scores if row["question"] == "bad"] == ["", ""]
