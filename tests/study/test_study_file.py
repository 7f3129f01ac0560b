"""Study files as people type them, and their mistakes."""

import json

import jsonschema
import pytest
import yaml

from judgetrial.cli.schemas import write_schemas
from judgetrial.common.errors import UserError
from judgetrial.common.layout import Layout, study_names
from judgetrial.common.yaml_text import read_yaml
from judgetrial.study.load import load_study
from judgetrial.workflow.options import read_options
from support import CHECKOUT

STUDY = """\
cases: {file: cases.csv, state: [text]}
questions:
  pick:
    type: choice
    instructions: Pick one.
    options: [yes, no, 010, 1e5, null]
judges:
  jev:
    provider: typesafe
    model: jev-1.13.0
"""


def load(project, text, name="s"):
    project.write(text, name=name)
    return load_study(project.layout(name)).study


def test_labels_stay_the_strings_typed(project):
    assert list(load(project, STUDY).questions["pick"].fixed_options) == ["yes", "no", "010", "1e5", "null"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same_study(project, encoding):
    clean = load(project, STUDY)
    project.layout().study_file.write_bytes(STUDY.replace("\n", "\r\n").encode(encoding))
    assert load_study(project.layout()).study == clean


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("model:", "modle:", "line 10, judges.jev.modle: unknown key 'modle'. Did you mean 'model'?"),
        ("typesafe", "typesave", "'typesave' is not allowed. Did you mean 'typesafe'?"),
        (
            "type: choice",
            "type: choise",
            "line 4, questions.pick.type: 'choise' is not allowed. Did you mean 'choice'?",
        ),
        ("    instructions: Pick one.\n", "", "questions.pick.instructions: is missing"),
        ("Pick one.", "Pick: one", "line 5: not valid YAML"),
        ("judges:", "repeats: two\njudges:", "line 7, repeats: input should be a valid integer"),
        ("judges:", "baselines: [jv]\njudges:", "no judge is named 'jv'. Did you mean 'jev'?"),
        ("judges:", "cases: {}\njudges:", "line 7: the key 'cases' is given twice"),
        ("[yes, no, 010, 1e5, null]", "[a, a]", "needs 2 to 255 different `options`"),
        ("[yes, no, 010, 1e5, null]", str(list(range(256))), "needs 2 to 255"),
        ("[text]", "[" * 40 + "]" * 40, "past the limit of 32 levels"),
        ("file: cases.csv", "url: 'https://example.org/c.csv'", "a `url` needs the file's `sha256`"),
        ("  jev:", "  ../jev:", "a name holds only letters"),
        (", state: [text]", "", "list the columns that a judge may see"),
        ("Pick one.", "한글 ticket #3 closed?", "line 5: YAML reads the rest from # on as a comment"),
        ("[yes, no, 010, 1e5, null]", "{a: Charges, refunds, b: Post}", "a comma makes 'refunds' a key"),
        ("judges:", "---\njudges:", "splits it in two"),
        ("judges:", "extends: s\njudges:", "goes in a circle"),
    ],
)
def test_a_mistake_is_named_with_its_place(project, old, new, message):
    with pytest.raises(UserError) as refusal:
        load(project, STUDY.replace(old, new))
    assert message in str(refusal.value)
    assert "resources/studies/s/study.yaml" in str(refusal.value)


def test_aliases_cannot_blow_a_small_file_up(project):
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, 40))
    with pytest.raises(UserError, match="past the limit"):
        load(project, bomb)


@pytest.mark.parametrize(
    "line", ["key_env: sk-secret-123", "base_url: 'https://me:sk-secret-123@host'", "api_key: sk-secret-123"]
)
def test_a_key_pasted_into_the_file_is_not_repeated(project, line):
    with pytest.raises(UserError) as refusal:
        load(project, f"{STUDY}    {line}\n")
    assert "sk-secret" not in str(refusal.value)


def test_extends_merges_removes_and_keeps_paths(project):
    load(project, STUDY + "title: Old\nrepeats: 3\n", "old")
    new = load(project, "extends: old\nrepeats: null\njudges: {jev: {model: jev-1.14.0}}", "new")
    assert (new.cases.file, new.title, new.repeats) == ("../old/cases.csv", None, 1)
    assert (new.judges["jev"].provider, new.judges["jev"].model) == ("typesafe", "jev-1.14.0")


@pytest.mark.parametrize(
    ("saved", "given", "message"),
    [
        ("live: s", {}, "remove `live`"),
        ("", {"live": "s", "limt": 5}, "Did you mean 'limit'?"),
        ("", {"limit": 5}, "Add live=NAME"),
        ("", {"live": "s", "limit": -1}, "whole number"),
    ],
)
def test_run_settings_that_could_cost_money_are_checked(project, monkeypatch, saved, given, message):
    project.write(STUDY)
    (project.root / "config.yaml").write_text(saved)
    monkeypatch.chdir(project.root)
    with pytest.raises(UserError) as refusal:
        read_options(given)
    assert message in str(refusal.value)


@pytest.mark.parametrize("name", study_names(CHECKOUT))
def test_each_shipped_study_loads_and_fits_the_published_schema(name):
    layout = Layout(name, CHECKOUT)
    assert load_study(layout).study.judges
    plain = json.loads(json.dumps(yaml.safe_load(layout.study_file.read_bytes()), default=str))
    jsonschema.validate(plain, json.loads((CHECKOUT / "schemas" / "study.schema.json").read_bytes()))


def test_the_published_schemas_are_current(tmp_path):
    write_schemas(tmp_path)
    for path in tmp_path.iterdir():
        published = (CHECKOUT / "schemas" / path.name).read_bytes()
        assert path.read_bytes() == published, "run: python -m judgetrial.cli.schemas schemas"


def test_a_rubric_is_inherited_trimmed_or_replaced(project):
    load(project, STUDY + "rubric: review-signal\n", "old")
    (project.write("extends: old\nrubric: mine.yaml", name="own") / "mine.yaml").write_text(
        "rude: {type: noul, instructions: Rude?}"
    )
    assert list(load(project, "extends: own", "new").questions) == ["rude", "pick"]
    assert len(load(project, "extends: old\nquestions: {excessive_work: null}", "new").questions) == 6


@pytest.mark.parametrize("name", ["type", "provider", "price", "options", "state", "file", "url", "runs"])
def test_a_question_named_like_a_setting_is_overridden_like_any_other(project, name):
    questions = f"questions:\n  {name}: {{type: noul, instructions: Old, gold: g}}\n"
    questions += "  languages: {type: noul, instructions: Kept}\n"
    load(project, STUDY.replace("questions:\n", questions), "old")
    new = load(project, f"extends: old\nquestions: {{{name}: {{instructions: New}}}}", "new")
    assert list(new.questions) == [name, "languages", "pick"]
    assert (new.questions[name].instructions, new.questions[name].gold) == ("New", "g")


def test_columns_and_judges_named_like_settings_are_inherited_like_any_other(project):
    old = STUDY.replace("state: [text]", "state: [text], where: {type: a, file: b, kind: c}")
    load(project, old + "  gold: {provider: recorded, file: answers.csv, answers: {pick: file}}\n", "old")
    new = load(project, "extends: old\ncases: {where: {type: z, url: y}}", "new")
    assert new.cases.where == {"type": ["z"], "file": ["b"], "kind": ["c"], "url": ["y"]}
    assert new.judges["gold"].file == "../old/answers.csv"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("{<<: *a, y: own}", {"x": "1", "y": "own"}),
        ("{<<: [*a, *b], z: own}", {"x": "1", "y": "1", "z": "own"}),
        ("{<<: [{<<: *b}, *a]}", {"x": "1", "y": "2", "z": "2"}),
        ("[&a again, *a, <<, !!int 010, ~]", ["again", "again", "<<", "010", "~"]),
    ],
)
def test_yaml_merges_and_anchors_follow_the_standard(tmp_path, text, value):
    (tmp_path / "a.yaml").write_text(f"a: &a {{x: 1, y: 1}}\nb: &b {{y: 2, z: 2}}\nc: {text}\n")
    assert read_yaml(tmp_path / "a.yaml", "a.yaml").value["c"] == value


@pytest.mark.parametrize("text", ["a: &a [*a]", pytest.param("a: " + "[" * 100_000, id="deep")])
def test_endless_nesting_is_refused(tmp_path, text):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(UserError, match=r"line 1: .*(past the limit|nesting depth)"):
        read_yaml(tmp_path / "a.yaml", "a.yaml")
