"""What runs inside Snakemake's own process."""

import gc
import logging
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
from judgetrial.workflow import ROOT

if TYPE_CHECKING:
    from filelock import BaseFileLock

P = ParamSpec("P")
T = TypeVar("T")
_held: dict[str, "BaseFileLock"] = {}


def briefly(function: Callable[P, T]) -> Callable[P, T]:
    """Ends Snakemake with a user's mistake alone, where it would add a traceback."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return function(*args, **kwargs)
        except UserError as error:
            print(f"Error: {error}", file=sys.stderr, flush=True)
            sys.exit(1)

    return call


@briefly
def hold_studies(names: Iterable[str]) -> None:
    """Unlike Snakemake's own lock, these go with the process, so a killed run needs no --unlock.

    Calling jobs stop when their study's lock is free. So a signal to Snakemake alone lets go of them.
    """
    from filelock import FileLock, Timeout

    for name in names:
        try:
            _held[name] = FileLock(Layout(name).build_lock, timeout=1, thread_local=False)
            _held[name].acquire()
        except Timeout:
            raise UserError(
                f"Another run of {name} is under way here. Wait for it, or stop it with Ctrl-C."
            ) from None
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _letting_go(signal.getsignal(number)))


def _letting_go(before: object) -> Callable[[int, FrameType | None], None]:
    def handle(number: int, frame: FrameType | None) -> None:
        from judgetrial.calls.run_locks import RunLocks

        # A second signal finds nothing held, and so does not wait.
        held = {name: _held.pop(name) for name in list(_held)}
        for lock in held.values():
            lock.release()
        # On a cluster Snakemake would now cancel the jobs, which kills them with their calls in flight.
        started = [RunLocks(layout) for layout in map(Layout, held) if (layout.scratch / "totals").exists()]
        while any(shared.running_jobs() for shared in started):
            time.sleep(0.1)
        if callable(before):
            before(number, frame)

    return handle


def is_news(record: logging.LogRecord) -> bool:
    """Leaves out the scheduler's chatter, and the command line of a job of ours that has said why it failed."""
    text = record.getMessage()
    explained = "CalledProcessError" in text and str(ROOT / "rules") in text and "exit status 1." in text
    return not (explained or text.startswith(("Select jobs", "Execute ")))


def point_to_reports(names: Iterable[str]) -> None:
    for page in filter(Path.exists, (Layout(name).results / "report.html" for name in names)):
        print(f"Report: {page.as_posix()}", file=sys.stderr)


def end_promptly() -> None:
    """The process would wait a second for the rate limiter's timers, then scan its heap for garbage."""
    gc.freeze()
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()


def explain_stop(name: str | None) -> None:
    """What a cluster's jobs print does not reach the terminal."""
    from judgetrial.calls.run_locks import RunLocks

    if name and Path("logs", name, "run").exists() and (Layout(name).scratch / "totals").exists():
        with RunLocks(Layout(name)).totals() as totals:
            reason = totals.stop or "A job failed."
        print(f"\n{name}: {reason}\nThe jobs' messages are in logs/{name}/.\n", file=sys.stderr, flush=True)
