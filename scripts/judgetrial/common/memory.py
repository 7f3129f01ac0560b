"""Keeps Arrow from holding more memory than its tables take."""

import os


def prefer_system_allocator() -> None:
    """Have Arrow, if it is not loaded yet, use the system's allocator. Its own holds on to some 40 MB more.

    This is for processes that judgetrial starts. `run()` leaves the caller's choice as it is.
    """
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def give_back_unused() -> None:
    """Return to the system what Arrow has freed, so that Python's objects can take its place."""
    import pyarrow

    pyarrow.default_memory_pool().release_unused()
