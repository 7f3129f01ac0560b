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
    """The operating system frees a lock when its holder dies, however it dies."""
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True


def judges_digest(study: Study) -> str:
    return digest({name: (judge.frozen(), judge.shards) for name, judge in study.judges.items()})


class RunLocks:
    def __init__(self, layout: Layout) -> None:
        self.layout, self.path = layout, layout.scratch / "totals"
        self.jobs = layout.scratch / "jobs"
        self.jobs.mkdir(parents=True, exist_ok=True)
        if not (ignore := layout.scratch / ".gitignore").exists():
            ignore.write_bytes(b"*\n")
        self.mutex = FileLock(layout.scratch / "mutex", poll_interval=0.0005)

    def is_running(self, job: str) -> bool:
        return is_held(self.jobs / job)

    def running_jobs(self) -> list[str]:
        return [path.name for path in self.jobs.iterdir() if is_held(path)]

    def busy(self) -> UserError:
        return UserError(
            f"Another run of {self.layout.name} is sending. Wait for it, or stop it with Ctrl-C."
        )

    @contextmanager
    def alone(self) -> Iterator[None]:
        """No job is sending, and none can start."""
        with self.mutex:
            if self.running_jobs():
                raise self.busy()
            yield

    def begin(self, totals: RunBudget) -> None:
        write_whole(self.path, encode(totals))

    def interrupt(self) -> None:
        """Tell every job of the current run to finish its calls in flight and stop. It does not wait for them."""
        if self.path.exists():
            with self.totals() as totals:
                totals.halt(INTERRUPTED)

    @contextmanager
    def job(self, job: str, run: str) -> Iterator[None]:
        """The sole right to send one shard's evaluations. A run that a later one has replaced has none."""
        lock = FileLock(self.jobs / job, timeout=1)
        with self.totals() as totals:
            if totals.run != run:
                raise self.busy()
            try:
                lock.acquire()
            except Timeout:
                raise self.busy() from None
            totals.write_off({job} & totals.holdings.keys())
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def totals(self) -> Iterator[RunBudget]:
        with self.mutex, self.path.open("r+b", buffering=0) as file:
            before = file.readall()
            totals = _decode(before)
            yield totals
            # One write, padded and never truncated, so that a kill cannot leave half of it.
            file.seek(0)
            file.write(encode(totals).ljust(len(before)))
