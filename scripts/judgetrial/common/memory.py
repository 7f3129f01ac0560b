"""How a process that judgetrial starts gets its memory. `run()` leaves the caller's process as it is."""

import os


def prefer_system_allocator() -> None:
    """Have Arrow, if it is not loaded yet, use the system's allocator. Its own holds on to some 40 MB more."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
