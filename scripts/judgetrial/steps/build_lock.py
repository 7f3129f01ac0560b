"""The lock that lets one run at a time build a study."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import BaseFileLock, FileLock, Timeout

from judgetrial.common.errors import UserError
from judgetrial.common.layout import Layout


def acquire_build_lock(layout: Layout) -> BaseFileLock:
    """Take a study's build lock, or refuse if another run holds it. The caller releases it.

    The lock dies with its process, so a killed run needs no unlocking. Calling jobs stop once it is free.
    """
    lock = FileLock(layout.build_lock, timeout=1, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(
            f"Another run of {layout.name} is under way here. Wait for it, or stop it with Ctrl-C."
        ) from None
    return lock


@contextmanager
def holding_build_lock(layout: Layout) -> Iterator[None]:
    """Hold a study's build lock for the length of a `with` block."""
    lock = acquire_build_lock(layout)
    try:
        yield
    finally:
        lock.release()
