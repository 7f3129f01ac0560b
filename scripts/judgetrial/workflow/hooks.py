"""What runs inside Snakemake's own process."""

import signal
import sys
from collections.abc import Callable, Iterable
from functools import wraps
from types import FrameType
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from judgetrial.common.errors import UserError
from judgetrial.common.layout import Layout

if TYPE_CHECKING:
    from filelock import BaseFileLock

P = ParamSpec("P")
T = TypeVar("T")
_held: list["BaseFileLock"] = []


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
            _held.append(lock := FileLock(Layout(name).build_lock, timeout=1, thread_local=False))
            lock.acquire()
        except Timeout:
            raise UserError(
                f"Another run of {name} is under way here. Wait for it, or stop it with Ctrl-C."
            ) from None
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _letting_go(signal.getsignal(number)))


def _letting_go(before: object) -> Callable[[int, FrameType | None], None]:
    def handle(number: int, frame: FrameType | None) -> None:
        for lock in _held:
            lock.release()
        if callable(before):
            before(number, frame)

    return handle
