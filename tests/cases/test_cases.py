"""From a user's table to cases, requests and the manifest."""

import json

import pytest

from judgetrial.common.errors import UserError
from judgetrial.common.hashing import sha256
from judgetrial.evidence.manifests import read_manifest
from judgetrial.plan.manifest import write_plan
from judgetrial.study.load import load_study
from support import shared
from support.project import cases, settings

SPEC = settings()["cases"]


def planned(project, study, rows=None, mirror=None):
    project.write(study, rows)
    layout = project.layout()
    write_plan(load_study(layout), mirror)
    return read_manifest(layout.manifest, layout)


def refusal(project, study, rows=None, mirror=None):
    with pytest.raises(UserError) as caught:
        planned(project, study, rows, mirror)
    return str(caught.value)


def choice(options, **more):
    return settings(
        questions={"q": {"type": "choice", "instructions": "Which?", "options": options, "gold": "gold"}},
        **more,
    )


def request(project, evaluation):
    with open(project.layout().request(evaluation), "rb") as file:  # noqa: PTH123
        return json.load(file)


@pytest.mark.parametrize("state", [["text", "bad"], ["text", "BAD "], {"text": "text", "hint": "bad"}])
def test_gold_in_the_state_is_refused(project, state):
    assert "'bad' holds gold labels" in refusal(project, settings(cases=SPEC | {"state": state}), cases(2))


def test_all_problems_come_together_by_row(project):
    rows = cases(5)
    rows[1]["bad"], rows[2]["id"], rows[4]["text"] = "maybe", "c0", ""
    said = refusal(project, settings(), rows)
    assert "row 3, column 'bad': 'maybe' is neither yes nor no" in said
    assert "row 4: the id 'c0' is also that of row 2" in said
    assert "row 6: every `state` column is empty" in said


def test_a_bad_label_is_reported_in_every_row_that_has_it(project):
    rows = [row | {"bad": "maybe"} for row in cases(3)]
    assert refusal(project, settings(), rows).count("'maybe' is neither yes nor no") == 3


def test_a_gold_index_is_no_label(project):
    assert "'2' is not one of the labels" in refusal(
        project, choice(["red", "blue"]), [{"id": 1, "text": "x", "gold": "2"}]
    )


def test_a_spreadsheet_export_gives_the_clean_requests_and_labels(project):
    clean = planned(project, settings(), cases(2))
    (project.layout().folder / "cases.csv").write_bytes(
        "\ufeffMy cases;;\r\n ID ;Text;Bad\r\nc0;case 0;TRUE\r\n;;\r\nc1;case 1;0\r\n".encode()
    )
    saved = planned(project, settings())
    assert (saved.cases, saved.evaluations) == (clean.cases, clean.evaluations)


def test_the_hash_covers_the_order_of_options(project):
    rows = [{"id": 1, "text": "x", "gold": "red"}]
    one, other = (planned(project, choice(options), rows) for options in (["red", "blue"], ["blue", "red"]))
    assert one.evaluations[0].request != other.evaluations[0].request
    assert one.sha256 != other.sha256 == planned(project, choice(["blue", "red"])).sha256


def test_repeats_share_a_request_hash_but_not_an_identity(project):
    evaluations = planned(project, settings(repeats=3), cases(1)).evaluations
    assert (len({e.id for e in evaluations}), len({e.request for e in evaluations})) == (3, 1)


def test_options_can_differ_from_case_to_case(project):
    rows = [
        {"id": "1", "text": "x", "A": "ant", "B": "bee", "C": "", "gold": "b"},
        {"id": "2", "text": "y", "A": "asp", "B": "bat", "C": "cow", "gold": "Cow"},
    ]
    manifest = planned(project, choice({"columns": ["A", "B", "C"]}), rows)
    assert [case.gold for case in manifest.cases] == [{"q": "B"}, {"q": "C"}]
    assert request(project, manifest.evaluations[0])["questions"]["q"]["criteria"] == {"A": "ant", "B": "bee"}
    assert manifest.shapes_of("2")["q"].labels == ("A", "B", "C")
    assert b"bee" not in project.layout().manifest.read_bytes()
    assert "options: {columns" in refusal(project, choice(["A", "B", "C"]))


def test_no_id_places_a_file_outside_its_folder(project):
    ids = ["../../x", "/etc/x", "..", "CON", "a" * 500, "A", "a", "한글", "x\\y", "=2+3"]
    planned(project, settings(), [{"id": name, "text": "x", "bad": "no"} for name in ids])
    files = [path for path in project.layout().requests.rglob("*") if path.is_file()]
    assert {path.parent for path in files} == {project.layout().requests / "jev" / "0"}
    assert len({path.name.lower() for path in files}) == len(ids)


def test_a_family_in_both_splits_is_refused(project):
    rows = [
        row | {"who": who, "split": split}
        for row, who, split in zip(cases(2), ("Acme", "acme "), ("dev", "Eval"), strict=True)
    ]
    study = settings(cases=SPEC | {"family": "who", "split": "split"})
    assert "in both dev and eval:\n  'Acme'" in refusal(project, study, rows)


@pytest.mark.parametrize(
    ("sample", "drawn"),
    [
        ({"n": 6, "balance": "kind"}, {"a": 3, "b": 3}),
        ({"n": 5, "stratify": "kind"}, {"a": 4, "b": 1}),
        ({"n": 2, "one_per": "kind"}, {"a": 1, "b": 1}),
    ],
)
def test_a_draw_follows_its_rule_whatever_the_order_of_rows(project, sample, drawn):
    rows = [row | {"kind": "a" if i < 15 else "b"} for i, row in enumerate(cases(20))]
    study = settings(cases=SPEC | {"sample": sample, "groups": "kind"})
    taken = planned(project, study, rows).cases
    assert {kind: sum(case.groups["kind"] == kind for case in taken) for kind in "ab"} == drawn
    assert {case.id for case in planned(project, study, rows[::-1]).cases} == {case.id for case in taken}


def test_an_oversized_case_is_refused(project):
    assert "larger than the limit of 4 MiB" in refusal(
        project, settings(), [{"id": 1, "text": "x" * (5 << 20), "bad": "no"}]
    )


def test_a_pinned_source_is_downloaded_once_and_checked(project, server):
    data = b"id,text,bad\n1,x,no\n"
    server.files["c.csv"] = data.replace(b"x,", b"y,")
    study = settings(cases={"url": f"{server.url}/files/c.csv", "sha256": sha256(data), "state": "text"})
    assert "is not the pinned file" in refusal(project, study)
    del server.files["c.csv"]
    assert "mirror=DIR" in refusal(project, study)
    server.files["c.csv"] = data
    planned(project, study)
    del server.files["c.csv"]
    assert planned(project, study).sources[0].sha256 == sha256(data)


def test_medqa_from_its_pin_scores_as_published(project, tmp_path):
    folder, name = shared("data/medqa"), "phrases_no_exclude_test.jsonl"

    def recorded(model):
        file = str(folder / f"{model}-medqa-test-zero_shot.json")
        return {
            "provider": "recorded",
            "file": file,
            "id": "realidx",
            "answers": {"q": "predicted_answer"},
            "input_tokens": "token_usage.prompt_tokens",
        }

    pin = "c3b905ccfa66152dc25afbcb2c10e86c0bdb208824f0658fcdb2c040f60a2beb"
    project.write(
        {
            "cases": {
                "url": f"http://127.0.0.1:9/{name}",
                "sha256": pin,
                "id": "{_row}",
                "state": "question",
            },
            "questions": {
                "q": {
                    "type": "choice",
                    "instructions": "Best?",
                    "options": {"columns": "options"},
                    "gold": "answer_idx",
                }
            },
            "judges": {"mini": recorded("gpt-4o-mini"), "full": recorded("gpt-4o")},
        }
    )
    article = project.build(mirror=str(folder))
    assert [(c["accuracy"]["count"], c["counts"]["planned"]) for c in article["cells"]] == [
        (934, 1273),
        (1118, 1273),
    ]
    assert article["judges"][0]["ledger"]["cost_usd"] is None

    (tmp_path / "bad").mkdir()
    (tmp_path / "bad" / name).write_bytes((folder / name).read_bytes().replace(b"junior", b"Junior", 1))
    with pytest.raises(UserError, match="is not the pinned file"):
        project.build(mirror=str(tmp_path / "bad"))


def test_too_many_options_are_counted_and_refused(project):
    rows = [{"id": 1, "text": "x", "o": json.dumps(list(map(str, range(1000)))), "gold": ""}]
    assert "holds 1,000 options, past the limit of 255" in refusal(project, choice({"columns": "o"}), rows)
