"""Damaged evidence and a full disk are each noticed and explained, before anything is paid for."""

import errno
import shutil
from types import SimpleNamespace

import pytest

from judgetrial.cli.verify import verify
from judgetrial.common.errors import UserError
from judgetrial.evidence import journal
from judgetrial.study.load import load_study
from support.calls import decide, evidence, lose_outcomes, send, statuses, study


def rewrite(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


def lines(change):
    return rewrite(lambda data: b"".join(change(data.splitlines(keepends=True))))


# What happens to the first of two journal files, and what the message says.
DAMAGE = {
    "edited": (rewrite(lambda data: data.replace(b"0.9", b"0.1")), r"line \d+: .* it was edited"),
    "line removed": (lines(lambda rows: rows[:1] + rows[3:]), "line 2: .* it was edited"),
    "reordered": (lines(lambda rows: [rows[0], *rows[3:], *rows[1:3]]), "line 2: .* it was edited"),
    "CRLF": (rewrite(lambda data: data.replace(b"\n", b"\r\n")), "line 1: .* line endings were converted"),
    "deleted": (lambda path: path.unlink(), r"0\.0001\.jsonl is missing"),
    "copied": (lambda path: shutil.copy(path, path.with_name("0.0001 (1).jsonl")), "hash chain breaks"),
    "cut at a line": (lines(lambda rows: rows[:-2]), "was truncated"),
    "cut in a line": (rewrite(lambda data: data[:-9]), "was truncated"),
    "emptied": (rewrite(lambda data: b""), "was truncated"),
}
# These need the seal, or the lengths that only the machine which wrote the file has.
CUTS = ("cut at a line", "cut in a line", "emptied")


def two_runs(project, *, sealed):
    study(project, 4, concurrency=1)
    send(project, limit=2)
    if sealed:
        project.live()
    else:
        send(project, limit=1)
    return project.layout().journals / "jev" / "0.0001.jsonl"


@pytest.mark.parametrize("sealed", [False, True], ids=["open", "sealed"])
@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_journal_is_refused_here_and_in_a_clone(project, server, kind, sealed):
    damage, message = DAMAGE[kind]
    damage(two_runs(project, sealed=sealed))
    calls = len(server.calls)
    attempts = (project.live, project.build, lambda: verify(load_study(project.layout()), None))
    for attempt in attempts:
        with pytest.raises(UserError, match=f"{message}.*Restore it"):
            attempt()
    shutil.rmtree(project.layout().scratch)
    for attempt in attempts if sealed or kind not in CUTS else ():
        with pytest.raises(UserError, match="changed since it was sealed" if kind in CUTS else message):
            attempt()
    assert len(server.calls) == calls


def test_a_deleted_journal_folder_is_not_paid_for_again(project, server):
    two_runs(project, sealed=False)
    shutil.rmtree(project.layout().journals)
    with pytest.raises(UserError, match="is missing"):
        project.live()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (rewrite(lambda data: data.replace(b'"yes"}', b'"no"}')), "was edited"),
        (rewrite(lambda data: data[:99]), "is damaged"),
        (lambda path: path.unlink(), r"lock\.json is missing"),
    ],
    ids=["edited", "truncated", "deleted"],
)
def test_a_damaged_lock_is_refused(project, server, damage, message):
    two_runs(project, sealed=False)
    damage(project.layout().lock)
    with pytest.raises(UserError, match=message):
        project.live()
    assert len(server.calls) == 3


def test_moving_the_evidence_away_starts_the_study_over_once_that_is_decided(project, server):
    two_runs(project, sealed=False)
    project.layout().evidence.rename(project.root / "old")
    study(project, 4, model="jev-1.14.0")
    with pytest.raises(UserError, match="resolve s --afresh"):
        project.live()
    project.judgetrial("resolve", "s", "--afresh", "--reason", "another model")
    project.live()
    assert (len(server.calls), statuses(project)) == (7, {"ok": 4})


def test_a_torn_last_line_is_explained_and_left_as_it_is(project, server, caplog):
    two_runs(project, sealed=False)
    lose_outcomes(project, 1, torn=30)
    before = evidence(project)
    with pytest.raises(UserError, match="uncertain: jev c2-"):
        project.live()
    assert "0.0002.jsonl ends in a line torn by a kill" in caplog.text
    decide(project, "resend")
    project.live()
    assert before.items() <= evidence(project).items() and statuses(project) == {"ok": 4}


def test_a_sealed_study_takes_no_decision_and_no_new_file(project, server):
    two_runs(project, sealed=True)
    with pytest.raises(UserError, match="it is sealed"):
        decide(project, "failed")
    journal.write_file(project.layout(), "jev", "0", [])
    with pytest.raises(UserError, match=r"0\.0003\.jsonl was added"):
        project.build()


def test_the_evidence_holds_no_case_text(project, server):
    two_runs(project, sealed=True)
    assert not any(b"case 1" in data for data in evidence(project).values())


def test_a_disk_that_is_nearly_full_stops_the_run_before_a_call(project, server, monkeypatch):
    study(project, 4)
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=100_000))
    with pytest.raises(UserError, match="is full"):
        project.live()
    assert not server.calls


def fill_disk(monkeypatch, server, failures):
    """From the first call on, so many writes to a journal fail, the first of them after a few bytes."""
    flush, left = journal.Writer.flush, iter(range(failures))

    def failing_flush(writer):
        if server.calls and (failure := next(left, None)) is not None:
            if failure == 0:
                writer.unwritten = writer.unwritten[writer.file.write(writer.unwritten[:25]) :]
            raise OSError(errno.ENOSPC, "No space left on device")
        flush(writer)

    monkeypatch.setattr(journal.Writer, "flush", failing_flush)
    monkeypatch.setattr("judgetrial.calls.recorder.time", SimpleNamespace(sleep=lambda _: None))


def test_replies_wait_in_memory_while_the_disk_is_full(project, server, monkeypatch, caplog):
    study(project, 8, concurrency=4)
    fill_disk(monkeypatch, server, 5)
    project.live()
    assert "Is the disk full?" in caplog.text
    assert (len(server.calls), statuses(project)) == (8, {"ok": 8})


def test_a_disk_that_stays_full_sends_no_more_and_leaves_the_calls_uncertain(project, server, monkeypatch):
    study(project, 8, concurrency=4)
    fill_disk(monkeypatch, server, 1000)
    with pytest.raises(UserError, match="No space left on device"):
        project.live()
    assert (len(server.calls), statuses(project)) == (4, {"uncertain": 4, "pending": 4})
