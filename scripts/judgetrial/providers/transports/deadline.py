"""The time limit of one call."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

T = TypeVar("T")
# A timer that is late by more seconds than this shows that the process was suspended.
LATE = 0.1
# The most seconds that a suspended process then waits again.
LONGEST_EXTENSION = 10


async def within(seconds: float, call: Awaitable[T]) -> T:
    """Wait for a call's result. After so many seconds, cancel the call and raise TimeoutError.

    A process that was suspended past that time waits once more, to read a reply that came meanwhile.
    """
    loop = asyncio.get_running_loop()
    due = loop.time() + seconds

    def time_is_up() -> None:
        now = loop.time()
        limit.reschedule(now + min(seconds, LONGEST_EXTENSION) if now - due > LATE else now)

    async with asyncio.timeout(None) as limit:
        timer = loop.call_at(due, time_is_up)
        try:
            return await call
        finally:
            timer.cancel()
