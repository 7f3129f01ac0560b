"""The rules inside a user's own workflow, and what a job leaves in its log."""

import signal
import subprocess
import sys
import threading

import pytest

from judgetrial.calls.run_locks import is_held
from judgetrial.common.errors import UserError
from judgetrial.steps.goals import STEPS
from judgetrial.workflow.options import read_options
from judgetrial.workflow.project import Project as Graph
from support import CHECKOUT
from support.kills import Run, until
from support.project import JEV, Project, cases, settings

SNAKEFILE = repr(str(CHECKOUT / "Snakefile"))
HOSTS = {
    "own-onstart": f"include: {SNAKEFILE}\n\nonstart:\n    print('mine')\n",
    "module": f"module trial:\n    snakefile: {SNAKEFILE}\n    config: config\n\nuse rule * from trial as trial_*\n",
}


class Host(Project):
    """A project with a Snakefile of its own."""

    def command(self, *args):
        return [
            sys.executable,
            "-m",
            "snakemake",
            "-d",
            str(self.root),
            "-s",
            str(self.root / "Snakefile"),
            *args,
        ]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and ps")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
@pytest.mark.parametrize("host", HOSTS)
def test_a_host_keeps_the_build_lock_and_its_end_stops_the_calls(tmp_path, server, host, name):
    project = Host(tmp_path)
    project.write(settings(judges={"jev": JEV | {"concurrency": 2}}), cases(20))
    (tmp_path / "Snakefile").write_text(HOSTS[host])
    (tmp_path / "config.yaml").write_text("storage: s3\nlimits: {cpu: 4}\n")
    released = threading.Event()

    def stall(call, reply):
        released.wait(60)

    server.fault = stall
    with Run(project, "--nolock") as run:
        try:
            until(lambda: server.calls or run.ended())
            assert is_held(project.layout().build_lock), run.log.read_text()
            run.send("snakemake", getattr(signal, name))
            until(lambda: "stopping once" in (tmp_path / "logs/s/respond/jev.0-0.log").read_text(), 20)
        finally:
            released.set()
        run.finish()
    assert len(server.calls) <= 2


@pytest.mark.parametrize("as_module", [False, True])
def test_a_hosts_own_settings_are_left_alone(project, monkeypatch, as_module):
    (project.root / "config.yaml").write_text("storage: s3\nlimits: {cpu: 4}\nstages: [a]\n")
    monkeypatch.chdir(project.root)
    config = {"live": "s", "storage": "s3", "limits": {"cpu": 4}}
    assert read_options(config, ["live"], as_module=as_module)[0] == ["s"]
    with pytest.raises(UserError, match="Did you mean 'limit'"):
        read_options(config | {"limt": 5}, ["live", "limt"], as_module=as_module)


def test_a_job_is_told_its_mirror_as_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graph = Graph(*read_options({"studies": "s", "mirror": "copies"}))
    assert graph.job_params(STEPS["manifest"], "s")["options"] == {"mirror": "copies"}


def in_a_job(log, statement):
    code = f"import atexit\nfrom judgetrial.workflow.job import logged\nwith logged({str(log)!r}):\n    {statement}"
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)


def test_an_unexpected_error_reaches_the_jobs_log(tmp_path):
    assert in_a_job(log := tmp_path / "job.log", "{}['lost']").returncode == 1
    assert "Traceback" in log.read_text() and "KeyError: 'lost'" in log.read_text()


def test_a_job_ends_like_any_python_program(tmp_path):
    assert in_a_job(tmp_path / "job.log", "atexit.register(print, 'bye')").stdout == "bye\n"


@pytest.mark.slow
def test_every_step_is_a_rule(project):
    project.write(settings(), cases(2))
    listed = project.snakemake("--list-rules")
    assert set(STEPS) <= {line.split()[0] for line in listed.splitlines() if line.strip()}
