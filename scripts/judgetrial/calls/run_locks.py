"""Locks and the totals file, through which the jobs of a run see each other on any machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from judgetrial.calls.run_budget import INTERRUPTED, RunBudget
from judgetrial.common.errors import UserError
from judgetrial.common.files import write_whole
from judgetrial.common.hashing import digest, encode
from judgetrial.common.layout import Layout
from judgetrial.study.schema import Study

_decode = msgspec.json.Decoder(RunBudget).decode


def is_held(path: Path) -> bool:
    """Whether someone holds this lock file. The operating system frees a lock when its holder dies."""
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True


def judges_digest(study: Study) -> str:
    """A hash of the judges' frozen settings and shards, to notice an edit during a run."""
    return digest(
        {name: (judge.frozen(), judge.shards, judge.code_version) for name, judge in study.judges.items()}
    )


class RunLocks:
    """The files through which a study's calling jobs exclude each other and share one budget."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.path = layout, layout.scratch / "totals"
        self.jobs = layout.scratch / "jobs"
        self.jobs.mkdir(parents=True, exist_ok=True)
        if not (ignore := layout.scratch / ".gitignore").exists():
            ignore.write_bytes(b"*\n")
        self.mutex = FileLock(layout.scratch / "mutex", poll_interval=0.0005)

    def is_running(self, job: str) -> bool:
        """Whether the job of this name is sending."""
        return is_held(self.jobs / job)

    def running_jobs(self) -> list[str]:
        """The names of the jobs that are sending."""
        return [path.name for path in self.jobs.iterdir() if is_held(path)]

    def busy(self) -> UserError:
        """The error for a run that finds another one sending."""
        return UserError(
            f"Another run of {self.layout.name} is sending. Wait for it, or stop it with Ctrl-C."
        )

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Keep all jobs from starting while the block runs. Raises a UserError if one is sending."""
        with self.mutex:
            if self.running_jobs():
                raise self.busy()
            yield

    def begin(self, budget: RunBudget) -> None:
        """Start a run with this budget. Jobs that hold an earlier run's token can no longer start."""
        write_whole(self.path, encode(budget))

    def interrupt(self) -> None:
        """Tell every job of the current run to finish its calls in flight and stop. It does not wait for them."""
        if self.path.exists():
            with self.totals() as budget:
                budget.halt(INTERRUPTED)

    @contextmanager
    def job(self, job: str, run: str) -> Iterator[None]:
        """Hold the sole right to send one job's calls. Raises a UserError if it is taken or `run` is over."""
        lock = FileLock(self.jobs / job, timeout=1)
        with self.totals() as budget:
            if budget.run != run:
                raise self.busy()
            try:
                lock.acquire()
            except Timeout:
                raise self.busy() from None
            budget.write_off({job} & budget.holdings.keys())
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def totals(self) -> Iterator[RunBudget]:
        """Lock and read the run's shared budget, and write back what the block changes in it."""
        with self.mutex, self.path.open("r+b", buffering=0) as file:
            before = file.readall()
            budget = _decode(before)
            yield budget
            # One write, padded and never truncated, so that a kill cannot leave half of it.
            file.seek(0)
            file.write(encode(budget).ljust(len(before)))
