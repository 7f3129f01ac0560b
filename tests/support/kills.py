"""Signals a live run of the real command at chosen moments, and counts at the server what that cost."""

import os
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress
from hashlib import sha256
from itertools import accumulate
from pathlib import Path

from support.calls import decide, entries


def until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)


def varied_answer(call, name, kind, labels):
    """Fixed by the request, so that a reply filed under another case would change the scores."""
    return sha256(call.body).digest()[0] % 101 / 100


class Run:
    """One live Snakemake, in a process group of its own."""

    def __init__(self, project, *options, targets=("results/s/scores.csv", "logs/s/closed"), cores=8):
        self.project, self.log = project, project.root / f"run-{time.monotonic_ns()}.log"
        command = project.command(*targets, "--cores", str(cores), *options, "--config", "live=s")
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.members():
            self.send("group", signal.SIGKILL)
        self.process.wait()

    def members(self):
        """Process id to command line, for all that still run in the group."""
        listed = subprocess.check_output(
            ["ps", "-A", "-ww", "-o", "pid=,pgid=,stat=,args="], errors="replace"
        )
        rows = (line.split(None, 3) for line in listed.splitlines())
        return {int(row[0]): row[-1] for row in rows if int(row[1]) == self.process.pid and row[2][0] != "Z"}

    def jobs(self):
        calling = {pid: line for pid, line in self.members().items() if line.endswith("respond.py")}
        return [
            pid for pid, line in calling.items() if Path(line.split()[0]).name.lower().startswith("python")
        ]

    def send(self, target, number):
        """Whether there was such a process."""
        pids = self.jobs() if target == "job" else [self.process.pid * (-1 if target == "group" else 1)]
        with suppress(ProcessLookupError, IndexError):
            os.kill(pids[0], number)
            return True
        return False

    def ended(self):
        return self.process.poll() is not None

    def finish(self):
        """Waits for orphans too. Returns what was printed."""
        self.process.wait(600)
        while self.members():
            time.sleep(0.05)
        return self.log.read_text(encoding="utf-8")


def journal_bytes(project):
    return {path: path.read_bytes() for path in project.layout().journals.glob("*/*.jsonl")}


def kill_round(project, server, random, targets):
    """Start a run, and SIGKILL these targets in turn. Returns the kills that landed, and the uncertain calls."""
    before, landed = journal_bytes(project), []
    with Run(project) as run:
        # Most kills land among the calls, the rest while Snakemake or its jobs are starting.
        if targets[0] != "job" and random.random() < 0.5:
            time.sleep(random.uniform(0, 8))
            moments = [0]
        else:
            moments = accumulate((random.randint(1, 30) for _ in targets), initial=len(server.calls))
            next(moments)
        for target, moment in zip(targets, moments, strict=True):
            until(lambda moment=moment: run.ended() or len(server.calls) >= moment)
            time.sleep(random.uniform(0, 0.05))
            if not run.ended() and run.send(target, signal.SIGKILL):
                landed.append(target)
        run.finish()
    after, layout = journal_bytes(project), project.layout()
    assert all(after[path].startswith(kept) for path, kept in before.items()), "a journal was rewritten"
    return landed, decide(project, "resend") if layout.lock.exists() and not layout.seal.exists() else 0


def audit(project, server):
    """Compares the server's count with the journal. For a server that never fails, both faults must be zero."""
    request = {intent["id"]: intent["request"] for intent in entries(project, "intent")}
    decided = Counter(request[decision["id"]] for decision in entries(project, "decision"))
    answered = Counter(
        outcome["id"] for outcome in entries(project, "outcome") if outcome.get("status") == 200
    )
    repeats = {sha256(body).hexdigest(): count - 1 for body, count in server.sent.items()}
    return {
        "repeated with a decision": sum(min(count, decided[key]) for key, count in repeats.items()),
        "repeated without a decision": sum(max(0, count - decided[key]) for key, count in repeats.items()),
        "journaled replies bought again": sum(count - 1 for count in answered.values()),
    }
