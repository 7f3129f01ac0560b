"""Live runs of the real command against a loopback server, counted at the server.

python benchmarks/live_runs.py [night|faults|ceiling|rate]. The part `slurm` is for benchmarks/slurm.sh.
"""

import math
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import CHECKOUT
from support.bad_night import run_bad_night
from support.calls import Bucket, billed_usd, holding, mixed_faults, statuses, unlogged_repeats
from support.kills import Run, until, varied_answer
from support.project import JEV, KEY, LUNA, Project, cases, settings
from support.server import Server


def run(project: Project, *options: str, ok: bool = True) -> str:
    with Run(project, *options) as running:
        printed = running.finish()
    cluster_logs = (project.root / ".snakemake" / "slurm_logs").rglob("*.log")
    assert (running.process.returncode == 0) == ok, "\n".join([printed, *map(Path.read_text, cluster_logs)])
    return printed


def judges(server: Server, **both: object) -> dict[str, dict[str, object]]:
    usual = {"backoff": 0.5, **both}
    return {
        "jev": JEV | usual | {"base_url": server.url},
        "luna": LUNA | usual | {"base_url": f"{server.url}/v1"},
    }


def night(project: Project, server: Server) -> None:
    """5,000 cases on two judges, with bad cases, varying model names and a minute in which half the calls fail."""
    server.latency = 0.1
    for name, value in run_bad_night(project, server, 5000, seconds=60, backoff=0.5).items():
        print(f"night: {name}: {value}")


def faults(project: Project, server: Server) -> None:
    server.latency, server.fault = 0.02, mixed_faults(0.05)
    project.write(settings(judges={"jev": judges(server, concurrency=32, timeout=3)["jev"]}), cases(2000))
    run(project)
    sends = dict(sorted(Counter(server.sent.values()).items()))
    print(f"faults: {statuses(project)}; evaluations by times sent {sends}")
    print(f"faults: {unlogged_repeats(project, server)} sends are not in the journal")


def ceiling(project: Project, server: Server) -> None:
    """The server bills a token for every byte, and the cases are long, so that reservations have little slack."""
    server.latency, server.tokens = 1.0, lambda call: len(call.body)
    rows = [row | {"text": f"{row['text']} {'x' * 40_000}"} for row in cases(1200)]
    both = judges(server, concurrency=32, shards=4)
    for budget in (2, 5, 20):
        project.write(settings(judges=both, budget_usd=budget), rows)
        printed = run(project, ok=budget == 20)
        state = "stopped at the ceiling" if "is reached" in printed else "finished"
        print(
            f"ceiling ${budget}: {state}; the server billed ${billed_usd(server):.4f} for {len(server.calls):,} calls, "
            f"{server.most_in_flight} in flight at most, {len(server.calls) - len(server.sent)} repeated"
        )


def rate(project: Project, server: Server) -> None:
    server.latency = 0.1
    server.fault = bucket = Bucket(time.monotonic, 40, 40, lambda wait: {"retry_after": math.ceil(wait)})
    project.write(settings(judges={"jev": judges(server, concurrency=64, shards=4)["jev"]}), cases(1500))
    run(project)
    refused = len(server.calls) - len(bucket.passed)
    print(
        f"rate: {statuses(project)}; {bucket.share:.0%} of the allowed 40 calls a second; {refused} turned away"
    )


def slurm(project: Project, server: Server) -> None:
    server.answer, server.latency = varied_answer, 1.0
    local, study = Project(project.root / "local"), settings(judges=judges(server, shards=2))
    for each in (project, local):
        each.write(study, cases(400))
    # This cluster keeps no accounts, and its jobs are short.
    options = [
        "--slurm-no-account",
        "--slurm-status-command=squeue",
        "--slurm-init-seconds-before-status-checks=3",
    ]
    options += ["--profile", str(CHECKOUT / "profiles" / "slurm")]
    stops = {
        "Ctrl-C": lambda running: running.send("group", signal.SIGINT),
        "the signal before a time limit": lambda _: subprocess.run(
            ["scancel", "--signal=TERM", "--me"], check=True
        ),
    }
    for name, stop in stops.items():
        enough = len(server.calls) + 30
        with Run(project, *options) as running:
            until(lambda enough=enough: running.ended() or len(server.calls) >= enough)
            stop(running)
            printed = running.finish()
        assert "Interrupted" in printed, printed
        print(
            f"slurm: after {name}: jev {statuses(project)}, luna {statuses(project, judge='luna')}",
            flush=True,
        )
    server.latency = 0.1
    run(project, *options)
    jobs = subprocess.check_output(["squeue", "--noheader", "--states=all", "--format=%T"], text=True).split()
    print(f"slurm: jobs {dict(Counter(jobs))}; {len(server.calls)} calls for {len(server.sent)} requests")
    assert len(server.calls) == len(server.sent) and not holding(project, KEY)
    server.latency = 0
    run(local)
    clustered, alone = ((each.layout().results / "scores.csv").read_bytes() for each in (project, local))
    assert clustered == alone
    print(f"slurm: the {len(project.table())} rows of scores.csv equal a local run's, byte for byte")


if __name__ == "__main__":
    os.environ.update(TYPESAFE_API_KEY=KEY, OPENAI_API_KEY=KEY)
    parts = {part.__name__: part for part in (night, faults, ceiling, rate, slurm)}
    for name in sys.argv[1:] or ["night", "faults", "ceiling", "rate"]:
        with tempfile.TemporaryDirectory() as scratch, Server() as loopback:
            parts[name](Project(scratch), loopback)
