"""Recorded answers are evidence too, once their study is frozen."""

import pytest

from judgetrial.common.errors import UserError
from judgetrial.evidence.manifests import read_manifest
from judgetrial.evidence.recorded import collect_responses
from judgetrial.study.load import load_study
from support.project import JEV, cases, settings


@pytest.fixture
def unfinished(project, server):
    """A frozen study of two cases that is not sealed, and a function that reads its recorded labels."""
    old = {"provider": "recorded", "file": "cases.csv"}
    project.write(settings(judges={"jev": JEV, "old": old}), cases(2))
    project.live(limit=1)
    layout = project.layout()

    def labels():
        responses = collect_responses(
            layout, load_study(layout).study, read_manifest(layout.lock, layout), []
        )
        return [response.answers["bad"].label for response in responses.values()]

    return layout, labels


def test_recorded_answers_are_kept_in_one_file_and_in_no_journal(unfinished):
    layout, labels = unfinished
    layout.recorded_answers.unlink()
    assert layout.frozen_recorded_answers.read_text().splitlines() == [
        '{"format":2}',
        '{"status":"ok","answers":{"bad":{"label":"yes"}}}',
        '{"status":"ok","answers":{"bad":{"label":"no"}}}',
    ]
    assert labels() == ["yes", "no"]
    assert not (layout.journals / "old").exists()


@pytest.mark.parametrize(("old", "new"), [(b'"no"', b'"yes"'), (b"\n", b"\r\n"), (b"}}}\n", b"}")])
def test_a_damaged_recorded_answer_is_refused_and_not_scored_as_unanswered(unfinished, old, new):
    layout, labels = unfinished
    path = layout.frozen_recorded_answers
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(UserError, match=r"recorded-answers\.jsonl was edited or damaged"):
        labels()
