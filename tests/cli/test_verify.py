"""`judgetrial verify` notices edits, and changes nothing."""

import pytest

from judgetrial.cli.verify import verify
from judgetrial.common.errors import UserError
from judgetrial.common.hashing import file_sha256
from judgetrial.study.load import load_study
from support.project import JEV, cases, settings

RECORDED = {"provider": "recorded", "file": "cases.csv"}


def edit(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new, 1))


def test_a_mirror_is_read_where_it_lies(project, capsys):
    folder = project.write(settings(), cases(4))
    (mirror := project.root / "mirror").mkdir()
    pin = file_sha256((folder / "cases.csv").rename(mirror / "cases.csv"))
    source = {"url": "http://127.0.0.1:9/cases.csv", "sha256": pin, "id": "id", "state": ["text"]}
    project.write(settings(cases=source))
    before = set(project.root.rglob("*"))
    verify(load_study(project.layout()), mirror)
    assert "the sources give 4 requests" in capsys.readouterr().out
    assert set(project.root.rglob("*")) == before


@pytest.mark.parametrize("file", ["recorded_answers", "frozen_recorded_answers"])
def test_an_edited_recorded_answer_is_noticed(project, server, file):
    project.write(settings(judges={"jev": JEV, "old": RECORDED}), cases(4))
    project.live(limit=1)
    verify(load_study(project.layout()), None)
    edit(getattr(project.layout(), file), b'"yes"', b'"no"')
    with pytest.raises(UserError, match=r"recorded-answers\.jsonl was edited"):
        verify(load_study(project.layout()), None)


def test_an_edited_and_a_missing_request_are_both_named(project, server):
    project.write(settings(), cases(4))
    project.live()
    edited, missing, *_ = sorted(project.layout().requests.rglob("*.json"))
    edit(edited, b"case", b"tale")
    missing.unlink()
    with pytest.raises(UserError, match=rf"(?s)plan on disk.*{edited.name}.*{missing.name}"):
        verify(load_study(project.layout()), None)


def test_an_edited_response_is_noticed(project, server):
    project.write(settings(), cases(4))
    project.live()
    edit(project.layout().responses("jev", "0", 0), b'"status":"ok"', b'"status":"refused"')
    with pytest.raises(UserError, match=r"results/s/responses/jev/0-0\.jsonl"):
        verify(load_study(project.layout()), None)


@pytest.mark.parametrize("live", [None, "s"])
def test_a_study_of_recorded_answers_rebuilds_whether_frozen_or_not(project, capsys, live):
    project.write(settings(judges={"old": RECORDED}), cases(4))
    project.build(live=live)
    verify(load_study(project.layout()), None)
    assert "rebuild byte for byte" in capsys.readouterr().out
