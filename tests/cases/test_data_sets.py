"""Public data sets and labelling tools' exports are read as they come."""

import gzip
import json
import shutil

import pytest

from judgetrial.common import limits
from judgetrial.common.errors import UserError
from judgetrial.evidence.manifests import read_manifest
from judgetrial.inputs.literals import as_container
from judgetrial.inputs.tables.read import read_table
from judgetrial.plan.manifest import read_texts, write_plan
from judgetrial.steps.build import Build, Options
from judgetrial.steps.planning import MANIFEST, show_plan
from judgetrial.steps.step import Job
from judgetrial.study.load import load_study
from support import shared
from support.project import cases, settings

TONES = ["Positive", "Negative"]
OWN = {"columns": "choices"}


def planned(project, rows, source=None, **question):
    """Plan one question about `rows`, which are saved as JSON Lines."""
    spec = {"file": "cases.jsonl", "state": ["text"]} | (source or {})
    question = {"type": "choice", "instructions": "Which?", "gold": "gold"} | question
    folder = project.write(settings(cases=spec, questions={"q": question}))
    (folder / "cases.jsonl").write_text("".join(json.dumps({"text": "x"} | row) + "\n" for row in rows))
    layout = project.layout()
    write_plan(load_study(layout), None)
    return read_manifest(layout.manifest, layout)


def golds(*args, **kwargs):
    return [case.gold.get("q") for case in planned(*args, **kwargs).cases]


def copy_example(project, name, setting=""):
    folder = project.layout().folder
    shutil.copytree(shared(f"failing/{name}"), folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    study = (folder / "study.yaml").read_text()
    (folder / "study.yaml").write_text(study.replace("q: {", "q: {" + setting))


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("nested-fields", ""),
        ("gzip", ""),
        ("options-as-parallel-lists", ""),
        ("options-as-python-list", ""),
        ("gold-is-index-0", "gold_as: index_from_0"),
        ("gold-in-list", "gold_list: votes"),
        ("letter-options-collide", "gold_as: text"),
        ("score-zero-based", "gold_as: index_from_1"),
    ],
)
def test_an_example_scores_two_of_two(project, caplog, name, setting):
    if setting:
        copy_example(project, name)
        try:
            write_plan(load_study(project.layout()), None)
        except UserError as error:
            said = str(error)
        else:
            said = caplog.text
        assert f"`{setting}`" in said
    copy_example(project, name, setting and f"{setting}, ")
    project.build()
    assert [float(row["correct"]) for row in project.table()] == [1, 1]


def test_a_path_reaches_into_lists_and_dotted_keys_and_may_be_absent(project):
    rows = [{"a": {"b.c": [{"D": "Negative"}]}}, {"a": {"b.c": []}}, {"a": "flat"}]
    assert golds(project, rows, options=TONES, gold="a.b.c.0.d") == ["Negative", None, None]


def test_a_misspelt_path_gets_a_hint(project):
    with pytest.raises(UserError, match=r"Did you mean 'meta\.tone'"):
        planned(project, [{"meta": {"tone": "Positive"}}], options=TONES, gold="meta.tome")


@pytest.mark.parametrize("state", ["meta", "meta.human", "META.Human.tone"])
def test_a_state_that_contains_the_gold_is_refused(project, state):
    rows = [{"meta": {"human": {"tone": "Positive"}}}]
    with pytest.raises(UserError, match="holds gold labels"):
        planned(project, rows, {"state": [state]}, options=TONES, gold="meta.human.tone")


@pytest.mark.parametrize(
    ("choices", "labels"),
    [
        ("['green', \"it's red\"]", "AB"),
        ("['green'\n \"it's red\"]", "AB"),
        ({"text": ["green", "it's red"], "label": [1, 2]}, "12"),
        ([{"key": "x", "value": "green"}, {"key": "y", "value": "it's red"}], "xy"),
        ("{'text': array(['green', \"it's red\"], dtype=object), 'label': array(['1', '2'])}", "12"),
    ],
)
def test_options_in_one_column(project, choices, labels):
    assert golds(project, [{"choices": choices, "gold": 1}], options=OWN, gold_as="index_from_0") == [
        labels[1]
    ]
    [text] = read_texts(project.layout().results / "case-text.jsonl")
    assert text.options["q"][""] == {labels[0]: "green", labels[1]: "it's red"}


@pytest.mark.parametrize("labels", [["A"], ["A", "A"]])
def test_parallel_lists_must_match(project, labels):
    with pytest.raises(UserError, match="a different label for each of its 2 options"):
        planned(project, [{"choices": {"text": ["a", "b"], "label": labels}, "gold": "A"}], options=OWN)


@pytest.mark.parametrize("text", ["[print(1)]", "{'a', 'b'}", "['\\ud800']", "[" * 5000, "(a)", "(1)"])
def test_other_text_is_no_list(text):
    assert as_container(text) == text


def test_an_empty_option_keeps_its_position(project):
    rows = [{"choices": ["a", None, "c"], "gold": gold} for gold in (3, "1.0", -1)]
    assert golds(project, rows, options=OWN, gold_as="index_from_1") == ["C", "A", None]
    with pytest.raises(UserError, match="'3' is no position from 0 to 2"):
        planned(project, rows, options=OWN, gold_as="index_from_0")


def test_lists_of_gold(project):
    rows = [{"gold": ["Negative", "Positive", "Negative"]}, {"gold": "['Positive']"}, {"gold": TONES}]
    assert golds(project, rows, options=TONES, gold_list="votes") == ["Negative", "Positive", None]
    assert golds(project, [rows[1], {"gold": []}], options=TONES) == ["Positive", None]
    assert golds(project, [{"gold": [0, 1]}], options=TONES, gold_list="one_hot") == ["Negative"]
    with pytest.raises(UserError, match="does not mark exactly one"):
        planned(project, [{"gold": [1, 1]}], options=TONES, gold_list="one_hot")


def test_a_label_that_looks_like_a_list_stays_a_label(project):
    assert golds(project, [{"gold": "[1]"}], options=["[1]", "[2]"]) == ["[1]"]


def test_a_column_of_labels_settles_a_cell_with_two_readings(project):
    rows = [{"choices": ["C", "D", "A"], "gold": "C"}, {"choices": ["black", "white"], "gold": "B"}]
    assert golds(project, rows, options=OWN) == ["C", "B"]
    with pytest.raises(UserError, match="also the text of option 'A'"):
        planned(project, rows[:1], options=OWN)


@pytest.mark.parametrize("given", [[0, 2], ["Fair", "Good"]])
def test_ratings_that_are_plain_get_no_warning(project, caplog, given):
    planned(project, [{"gold": gold} for gold in given], type="score", levels=["Poor", "Fair", "Good"])
    assert "counted from one" not in caplog.text


def test_fixed_options_may_be_named_like_columns(project, caplog):
    rows = [{"a": "one", "b": "two", "gold": "B"}]
    assert golds(project, rows, {"state": ["a", "b"]}, options=["A", "B"]) == ["B"]
    assert "also a column" not in caplog.text
    assert golds(project, rows, options=["A", "B"]) == ["B"]
    assert "also a column" in caplog.text
    with pytest.raises(UserError, match="also a column"):
        planned(project, rows, options=["a", "b"])


def test_plan_names_a_groups_column_with_too_many_values(project, caplog):
    project.write(settings(cases=settings()["cases"] | {"groups": ["text", "bad"]}), cases(200))
    write_plan(load_study(project.layout()), None)
    show_plan(Job(MANIFEST, Build(project.layout(), Options())))
    assert "`groups` column 'text' has 200 values" in caplog.text
    assert "column 'bad'" not in caplog.text


@pytest.mark.parametrize(
    ("names", "question", "expected"),
    [
        (["Negative", "Positive"], {"options": TONES}, ["Negative", "Positive", None]),
        (["Negative", "Positive"], {"options": ["-1", "0", "1"]}, ["0", "1", "-1"]),
        (["1", "2"], {"options": ["1", "2"]}, ["1", "2", None]),
        (["yes", "no"], {"type": "yes_no"}, ["yes", "no", None]),
        (["ham", "spam"], {"type": "yes_no"}, ["no", "yes", None]),
    ],
)
def test_hugging_face_class_numbers(project, names, question, expected):
    import pyarrow as pa
    import pyarrow.parquet as pq

    info = {"info": {"features": {"gold": {"names": names, "_type": "ClassLabel"}}}}
    table = pa.table(
        {"text": ["a", "b", "c"], "gold": [0, 1, -1]}, metadata={"huggingface": json.dumps(info)}
    )
    pq.write_table(table, project.write({}) / "cases.parquet")
    assert golds(project, [], {"file": "cases.parquet"}, **question) == expected


def annotation(*choices, **more):
    region = {"from_name": "tone", "type": "choices", "value": {"start": 0, "choices": ["Negative"]}}
    return {
        "result": [region, {"from_name": "tone", "type": "choices", "value": {"choices": choices}}]
    } | more


def test_label_studio_export(project):
    def tasks(*annotations):
        return [{"data": {"text": "Lovely."}, "annotations": each} for each in annotations]

    asked = {"options": TONES, "gold": "annotation.tone", "gold_list": "votes"}
    rows = tasks(
        [annotation("Positive"), annotation("Negative", was_cancelled=True)],
        [annotation("Positive"), annotation("Negative"), annotation("Negative")],
        [],
    )
    assert golds(project, rows, {"state": ["data.text"]}, **asked) == ["Positive", "Negative", None]
    with pytest.raises(UserError, match="holds gold labels"):
        planned(project, rows, {"state": ["annotations"]}, **asked)
    with pytest.raises(UserError, match="not a single value"):
        planned(project, tasks([annotation(*TONES)]), **asked)


def test_records_names_one_of_several_lists(tmp_path):
    path = tmp_path / "a.json"
    path.write_text('{"about": [{"id": 0}], "instances": [{"id": 1}, {"id": 2}]}')
    with pytest.raises(UserError, match="`records: instances`"):
        read_table(path, path.name)
    assert read_table(path, path.name, records="instances").rows == [{"id": 1}, {"id": 2}]


def test_gzip_is_read_up_to_the_limit(tmp_path, monkeypatch):
    path, packed = tmp_path / "a.CSV.GZ", gzip.compress(b"id,text\n1," + b"x" * 5000)
    path.write_bytes(packed[:-9])
    with pytest.raises(UserError, match="not a whole gzip file"):
        read_table(path, path.name)
    path.write_bytes(packed)
    assert read_table(path, path.name).rows == [{"id": "1", "text": "x" * 5000}]
    monkeypatch.setattr(limits, "FILE_BYTES", 4000)
    with pytest.raises(UserError, match="unpacks to more than the limit"):
        read_table(path, path.name)
