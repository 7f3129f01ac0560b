"""The part of a manifest that a calling job reads agrees with the whole."""

import json

import pytest
from msgspec.structs import replace

from judgetrial.common.errors import UserError
from judgetrial.evidence.amendments import ScopeChanged, append
from judgetrial.evidence.manifests import read_manifest, read_part
from support.calls import failing
from support.project import JEV, LUNA, cases, settings


def assert_agrees(layout, path, judge):
    whole, part = read_manifest(path, layout), read_part(path, layout, judge, "0")
    own = [evaluation for evaluation in whole.evaluations if evaluation.judge == judge]
    assert own and part.evaluations == own
    assert (part.sha256, part.design) == (whole.sha256, whole.design)
    assert [part.shapes_of(each.case) for each in own] == [whole.shapes_of(each.case) for each in own]


@pytest.fixture
def planned(project, server):
    """Two judges are asked about cases that have options of their own."""
    rows = [
        {"id": f"c{i}", "text": "é", "choices": json.dumps(["a", "b", "c"][: 2 + i % 2])} for i in range(4)
    ]
    question = {"type": "choice", "instructions": "Which?", "options": {"columns": "choices"}}
    project.write(settings(judges={"jev": JEV, "luna": LUNA}, questions={"which": question}), rows)
    project.step("manifest")
    return project.layout()


def test_a_part_has_one_judges_evaluations_and_each_cases_options(planned):
    assert_agrees(planned, planned.manifest, "luna")
    part = read_part(planned.manifest, planned, "luna", "0")
    assert [len(part.shapes_of(each.case)["which"].labels) for each in part.evaluations] == [2, 3, 2, 3]


def test_white_space_is_no_edit_but_a_change_to_another_judges_part_is(planned):
    manifest = json.loads(planned.manifest.read_bytes())
    planned.manifest.write_bytes(json.dumps(manifest, indent=2, ensure_ascii=False).encode())
    assert_agrees(planned, planned.manifest, "luna")
    next(each for each in manifest["evaluations"] if each["judge"] == "jev")["bytes"] += 1
    planned.manifest.write_bytes(json.dumps(manifest, ensure_ascii=False).encode())
    with pytest.raises(UserError, match="was edited"):
        read_part(planned.manifest, planned, "luna", "0")


def test_a_part_follows_the_amendments(project, server):
    project.write(settings(judges={"jev": JEV | {"model": "jve"}}), cases(2))
    server.fault = failing(lambda call: call.model == "jve", 404)
    with pytest.raises(UserError):
        project.live()
    project.write(settings())
    project.live()
    assert project.layout().amendment_files()
    assert_agrees(project.layout(), project.layout().lock, "jev")


def test_a_part_leaves_out_what_an_amendment_adds_for_another_judge(project, server):
    project.write(settings(), cases(2))
    project.live(limit=1)
    layout = project.layout()
    added = [
        replace(each, id=f"luna-{each.id}", judge="luna")
        for each in read_manifest(layout.lock, layout).evaluations
    ]
    append(layout, ScopeChanged(judge="luna", before="none", after="all", added=added))
    assert_agrees(layout, layout.lock, "jev")
    assert_agrees(layout, layout.lock, "luna")
