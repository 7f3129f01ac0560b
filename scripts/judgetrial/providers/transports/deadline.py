"""The time limit of one call."""

import asyncio
import time
from typing import Any

# A timer that is late by more seconds than this shows that the process was suspended.
LATE = 0.1


async def ends_in_time(call: "asyncio.Future[Any]", timeout: float) -> bool:
    """Wait up to `timeout` seconds for a call, and say whether it ended.

    A process that was suspended past that time waits once more, to read a reply that came meanwhile.
    """
    due = time.monotonic() + timeout
    await asyncio.wait([call], timeout=timeout)
    if not call.done() and time.monotonic() - due > LATE:
        await asyncio.wait([call], timeout=min(timeout, 10))
    return call.done()
