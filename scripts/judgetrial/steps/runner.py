"""Runs jobs in this process, in the order that the steps declare."""

from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from itertools import groupby

from judgetrial.steps.build import Build
from judgetrial.steps.step import Job


def in_order(goals: Iterable[Job], done: Collection[Job] = ()) -> list[Job]:
    """Return the goals and all that they need, each after its prerequisites, without the jobs that are done."""
    ordered: dict[Job, None] = {}

    def visit(job: Job) -> None:
        if job not in ordered and job not in done:
            for prerequisite in job.prerequisites():
                visit(prerequisite)
            ordered[job] = None

    for goal in goals:
        visit(goal)
    return list(ordered)


def run_in_turn(jobs: Iterable[Job]) -> None:
    """Run jobs one after another in this thread."""
    for job in jobs:
        # The other outputs are written over. A folder would keep files that are no longer made.
        if any(path.is_dir() for path in job.outputs()):
            job.remove_outputs()
        job.run()


def run_jobs(jobs: Iterable[Job]) -> None:
    """Run jobs in order, except that the judges and shards of one stage send at the same time."""
    for sending, group in groupby(jobs, key=_sending_stage):
        if sending:
            _send_together(list(group))
        else:
            run_in_turn(group)


def _sending_stage(job: Job) -> tuple[Build, str] | None:
    """Return the study and stage in which a job may make calls, or None if it makes none."""
    if job.shard and job.build.sends(job.shard.stage):
        return job.build, job.shard.stage
    return None


def _send_together(jobs: list[Job]) -> None:
    """Run one stage's calling jobs in threads, which also keeps them out of the caller's event loop."""
    from judgetrial.calls.run_locks import RunLocks

    build = jobs[0].build
    with ExitStack() as pools:
        remote = pools.enter_context(ThreadPoolExecutor(len(jobs)))
        # A model on this machine takes all of its cores, so such jobs take turns.
        local = pools.enter_context(ThreadPoolExecutor(1))
        futures = []
        try:
            for job in jobs:
                assert job.shard
                pool = local if build.study.judges[job.shard.judge].runs_on_this_machine else remote
                futures.append(pool.submit(job.run))
            wait(futures)
        except BaseException:
            # Leaving the pools then waits for the calls in flight, so that their replies are journaled.
            RunLocks(build.layout).interrupt()
            raise
    if errors := [error for future in futures if (error := future.exception())]:
        # Of the jobs that stop for one reason, only one states it.
        raise next((error for error in errors if str(error)), errors[0])
