"""Runs steps into a temporary folder for `verify` and `publish`, with no more in memory than the next needs."""

from judgetrial.steps.reporting import SCORE
from judgetrial.steps.runner import run_in_turn
from judgetrial.steps.step import Job


def run_job(job: Job) -> None:
    """Run one job. Once a study is scored, its plan and responses are let go: later steps read the tables."""
    job.layout.results.mkdir(parents=True, exist_ok=True)
    run_in_turn([job])
    if job.step is SCORE:
        job.build.forget_answers()
