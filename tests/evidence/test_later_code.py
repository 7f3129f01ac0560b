"""Evidence outlives the code that worded its requests and cut its packets."""

import json
import shutil

import pytest

from judgetrial.common.errors import UserError
from judgetrial.inputs.runs import read
from judgetrial.plan import builders
from judgetrial.providers import text_answers
from judgetrial.providers.typesafe import Typesafe
from support.calls import evidence, study
from support.project import LUNA, cases, settings


def reword(monkeypatch):
    request = Typesafe.request
    monkeypatch.setattr(Typesafe, "request", lambda *given: request(*given) | {"note": "new"})


def test_a_sealed_study_builds_verifies_and_says_so(project, server, monkeypatch, cli, report):
    study(project, 4)
    assert project.live()["provenance"]["outdated"] == []
    scores, before = project.table(), evidence(project)
    reword(monkeypatch)
    shutil.rmtree(project.root / "results")
    assert project.live()["provenance"]["outdated"] == ["jev"]
    assert (project.table(), evidence(project), len(server.calls)) == (scores, before, 4)
    assert list(project.layout().requests.rglob("*.json")) == []
    assert "builds requests for jev otherwise" in report()
    project.step("browse")
    assert "this version words 4 otherwise" in cli("verify")

    project.write_rows("cases.csv", [cases(1)[0] | {"text": "other"}, *cases(4)[1:]])
    with pytest.raises(UserError, match="case 'c0': its text changed"):
        project.build()


def test_an_unfinished_study_is_refused_and_resends_nothing(project, server, monkeypatch):
    study(project, 4)
    project.live(limit=2)
    reword(monkeypatch)
    with pytest.raises(UserError, match=r"(?s)unfinished.*jev.*version that started it.*extends: s"):
        project.live()
    assert len(server.calls) == 2


def test_a_sealed_study_outlives_its_packets_but_not_an_edited_run(project, server, monkeypatch):
    questions = {"bad": {"type": "noul", "instructions": "Is it bad?"}}
    folder = project.write(settings(cases={"runs": "runs"}, questions=questions)) / "runs"
    folder.mkdir()
    run = [{"role": "user", "content": "Do it."}, {"role": "assistant", "content": "Done."}]
    (folder / "a.json").write_text(json.dumps({"messages": run}))
    project.live()
    scores, pack = project.table(), read.whole_packet
    for module in (read, builders):
        monkeypatch.setattr(
            module, "whole_packet", lambda *given: (f"New. {pack(*given)[0]}", pack(*given)[1])
        )
    assert project.build()["provenance"]["outdated"] == ["(packets)"]
    assert project.table() == scores

    (folder / "a.json").write_text(json.dumps({"messages": run * 2}))
    with pytest.raises(UserError, match="case 'a': its text changed"):
        project.build()


def test_an_unfinished_study_goes_on_once_the_earlier_default_is_written_out(project, server, monkeypatch):
    project.write(settings(judges={"luna": LUNA}), cases(4))
    project.live(limit=2)
    cap = json.loads(server.calls[0].body)["max_output_tokens"]
    monkeypatch.setattr(text_answers, "output_cap", lambda judge, *_, **__: judge.max_output_tokens or 77)
    project.write(settings(judges={"luna": LUNA | {"max_output_tokens": cap + 1}}))
    with pytest.raises(UserError, match="would send other requests"):
        project.live()
    project.write(settings(judges={"luna": LUNA | {"max_output_tokens": cap}}))
    [change] = project.live()["provenance"]["changes"]
    assert (change["kind"], len(server.calls)) == ("restated", 4)
    assert [row["status"] for row in project.table()] == ["ok"] * 4


@pytest.mark.parametrize("first_release", [False, True])
def test_a_sealed_study_outlives_a_reader_for_a_file_that_it_passed_over(
    project, server, monkeypatch, caplog, first_release
):
    questions = {"bad": {"type": "noul", "instructions": "Is it bad?"}}
    folder = project.write(settings(cases={"runs": "runs"}, questions=questions)) / "runs"
    folder.mkdir()
    run = [{"role": "user", "content": "Do it."}, {"role": "assistant", "content": "Done."}]
    for name in ("a.json", "later.json"):
        (folder / name).write_text(json.dumps({"messages": run}))
    with monkeypatch.context() as earlier:
        earlier.setattr(read, "may_hold_runs", lambda file: file.name == "a.json")
        if first_release:
            (folder / "later.json").rename(folder / ".later")
            earlier.setattr("judgetrial.plan.manifest.fingerprints", lambda study: {})
        project.live()
    if first_release:
        (folder / ".later").rename(folder / "later.json")
    scores = project.table()
    project.live()
    assert (project.table(), len(server.calls)) == (scores, 1)
    assert "later.json is no part of this sealed study" in caplog.text


def test_a_sample_that_the_first_release_sealed_outlives_readers_for_more_files(project, server, monkeypatch):
    questions = {"bad": {"type": "noul", "instructions": "Is it bad?"}}
    folder = project.write(settings(cases={"runs": "runs", "sample": {"n": 2}}, questions=questions)) / "runs"
    folder.mkdir()

    def write_runs(names):
        for name in names:
            run = [{"role": "user", "content": f"Do {name}."}, {"role": "assistant", "content": "Done."}]
            (folder / f"{name}.json").write_text(json.dumps({"messages": run}))

    write_runs("abc")
    with monkeypatch.context() as earlier:
        earlier.setattr("judgetrial.plan.manifest.fingerprints", lambda study: {})
        project.live()
    scores = project.table()
    write_runs("defghijklmnopqrstuvwxyz")
    project.build()
    assert (project.table(), len(server.calls)) == (scores, 2)
