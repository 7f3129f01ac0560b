"""Evidence that has gone stops the run, and a project that only looks like an earlier one does not."""

import shutil
import subprocess

import pytest

from judgetrial.common.errors import UserError
from support.calls import send, study
from support.project import Project

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


def git(project, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", *identity, *arguments], cwd=project.root, check=True, capture_output=True)


def commit(project):
    git(project, "add", "resources")
    git(project, "commit", "-m", "work")


def in_git(project):
    study(project, 6)
    git(project, "init")
    commit(project)


@pytest.mark.parametrize("command", [("stash", "-u"), ("clean", "-fdx")], ids=" ".join)
def test_git_cannot_make_a_study_pay_again(project, server, cli, command):
    in_git(project)
    send(project, limit=4)
    git(project, *command)
    with pytest.raises(UserError, match=r"(?s)0\.0001\.jsonl is missing.*resolve s --afresh"):
        send(project)
    assert len(server.calls) == 4
    cli("resolve", "s", "--afresh", "--reason", "it is gone")
    [change] = project.live()["provenance"]["changes"]
    assert (change["kind"], change["reason"], len(server.calls)) == ("afresh", "it is gone", 10)


def test_an_older_commit_stops_the_run_until_the_newer_is_back(project, server):
    in_git(project)
    for _ in range(2):
        send(project, limit=2)
        commit(project)
    git(project, "checkout", "HEAD~1")
    git(project, "clean", "-fdx")
    with pytest.raises(UserError, match=r"0\.0002\.jsonl is missing"):
        send(project)
    git(project, "checkout", "-")
    send(project)
    assert len(server.calls) == 6


@pytest.mark.parametrize("loss", ["folder", "last file", "end"])
def test_a_loss_is_noticed_without_git_and_without_the_scratch_folder(project, server, loss):
    study(project, 6)
    send(project, limit=2)
    send(project, limit=2)
    layout = project.layout()
    last = layout.journals / "jev" / "0.0002.jsonl"
    shutil.rmtree(layout.scratch)
    if loss == "folder":
        shutil.rmtree(layout.evidence)
    elif loss == "last file":
        last.unlink()
    else:
        last.write_bytes(last.read_bytes().splitlines(keepends=True)[0])
    with pytest.raises(UserError, match="evidence is gone"):
        send(project)
    assert len(server.calls) == 4


def test_a_new_project_at_the_same_path_is_no_loss(project, server):
    for _ in range(2):
        shutil.rmtree(project.root)
        study(project, 3)
        send(project)
    assert len(server.calls) == 6


@pytest.mark.parametrize("how", ["copy", "move", "clone"])
def test_a_project_goes_on_elsewhere(tmp_path, server, how):
    first, second = Project(tmp_path / "first"), Project(tmp_path / "second")
    in_git(first)
    send(first, limit=2)
    commit(first)
    if how == "clone":
        git(first, "clone", ".", str(second.root))
    else:
        {"copy": shutil.copytree, "move": shutil.move}[how](first.root, second.root)
    send(second)
    assert len(server.calls) == 6


def test_a_run_needs_no_state_folder(project, server, monkeypatch):
    (project.root / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(project.root / "file"))
    study(project, 2)
    send(project)
    assert len(server.calls) == 2


def test_starting_afresh_pays_only_for_a_file_that_is_lost(project, server, cli):
    study(project, 6)
    send(project, limit=2)
    send(project, limit=2)
    (project.layout().journals / "jev" / "0.0001.jsonl").unlink()
    cli("resolve", "s", "--afresh", "--reason", "it is gone")
    send(project)
    assert len(server.calls) == 8
