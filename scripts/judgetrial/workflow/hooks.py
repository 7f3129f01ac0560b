"""What runs inside Snakemake's own process: the build locks, and the messages at the end."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from judgetrial.common.errors import UserError
from judgetrial.common.layout import Layout
from judgetrial.steps.build_lock import acquire_build_lock
from judgetrial.workflow.job import ERROR_SUFFIX

if TYPE_CHECKING:
    from filelock import BaseFileLock

P = ParamSpec("P")
T = TypeVar("T")


def without_traceback(function: Callable[P, T]) -> Callable[P, T]:
    """Wrap a function so that a user's mistake ends Snakemake with its message alone."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return function(*args, **kwargs)
        except UserError as error:
            print(f"Error: {error}", file=sys.stderr, flush=True)
            sys.exit(1)

    return call


class BuildLocks:
    """The build locks that one Snakemake process holds until it ends.

    The rules take them as the graph is built. An `onstart` handler would not do: a user's own replaces it,
    and a module's is never run.
    """

    def __init__(self) -> None:
        self._locks: dict[str, BaseFileLock] = {}

    def hold(self, name: str) -> None:
        """Take a study's build lock, unless this run has taken it before."""
        if name not in self._locks:
            layout = Layout(name)
            self._locks[name] = acquire_build_lock(layout)
            layout.build_started.touch()
            for path in _error_files(name):
                path.unlink()

    def release_on_signal(self, name: str) -> None:
        """Make SIGINT or SIGTERM, when sent to Snakemake alone, stop the live study's calls too."""
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                previous = signal.getsignal(number)
                if not isinstance(previous, _StopCalls):
                    signal.signal(number, _StopCalls(Layout(name), self._locks[name], previous))

    def repeat_errors(self) -> None:
        """Print why this run's jobs failed, below Snakemake's own account. A cluster's jobs cannot print."""
        reasons = [path.read_text(encoding="utf-8") for name in self._locks for path in _error_files(name)]
        if reasons:
            print("\nWhy the run failed:", *dict.fromkeys(reasons), "", sep="\n", file=sys.stderr, flush=True)


class _StopCalls:
    """A signal handler that frees the build lock, which calling jobs watch, and then calls Snakemake's own."""

    def __init__(self, layout: Layout, lock: "BaseFileLock", previous: object) -> None:
        self.layout = layout
        self.lock = lock
        self.previous = previous

    def __call__(self, number: int, frame: FrameType | None) -> None:
        from judgetrial.calls.run_locks import RunLocks

        # A second signal finds the lock free, and so does not wait.
        if self.lock.is_locked:
            self.lock.release()
            # On a cluster Snakemake would now cancel the jobs, which kills them with their calls in flight.
            while RunLocks(self.layout).running_jobs():
                time.sleep(0.1)
        if callable(self.previous):
            self.previous(number, frame)


def _error_files(name: str) -> list[Path]:
    """Return the files in which a study's failed jobs left their reasons."""
    return sorted(Path("logs", name).rglob(f"*{ERROR_SUFFIX}"))


def point_to_reports(names: Iterable[str]) -> None:
    """Print the answer of each of these studies, in brief if there are several, and where its report is."""
    from judgetrial.analysis.article import read_article
    from judgetrial.report.summary import brief_lines, verdict_lines

    pages = [Layout(name).results / "report.html" for name in names]
    answer = verdict_lines if len(pages) == 1 else brief_lines
    for page in pages:
        article = read_article(page.with_name("article.json"))
        print("", article.title, *answer(article), f"Report: {page.as_posix()}", sep="\n", file=sys.stderr)
