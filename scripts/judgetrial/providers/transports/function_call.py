"""Calls to a user's own function, plain or async."""

import asyncio
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from judgetrial.common.errors import say
from judgetrial.common.hashing import encode
from judgetrial.providers.functions.failures import Redactor
from judgetrial.providers.functions.returns import as_json
from judgetrial.providers.transports import TIMED_OUT, RawReply, Transport
from judgetrial.providers.transports.deadline import within
from judgetrial.settings.judges import Judge

_STARTING_LOOP = threading.Lock()


@cache
def _shared_loop() -> asyncio.AbstractEventLoop:
    """The one event loop of all async judges, since a client or a semaphore stays bound to its first loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


class FunctionCall(Transport):
    """Calls a function away from the sender's loop, so that a slow one never holds up the journal."""

    def __init__(self, function: Callable[..., Any], name: str, judge: Judge, root: Path) -> None:
        self.function, self.name = function, name
        self.model, self.timeout = judge.model, judge.timeout
        self.redactor = Redactor(root)
        self.logged: set[tuple[str, ...]] = set()

    async def send(self, request: bytes) -> RawReply:
        """Call the function with a request's state. What it raises is a reply with the status 500."""
        state = msgspec.json.decode(request)["state"]
        reply: Future[RawReply] = Future()
        # A daemon, because a function that never returns cannot be stopped and must not keep the process alive.
        threading.Thread(target=lambda: reply.set_result(self._call(state)), daemon=True).start()
        try:
            return await within(self.timeout, asyncio.shield(asyncio.wrap_future(reply)))
        except TimeoutError:
            return RawReply(error=TIMED_OUT)

    def _call(self, state: dict[str, Any]) -> RawReply:
        """Run the function to its end in this thread, or wait here for its coroutine."""
        try:
            returned = self.function(state)
            if not inspect.isawaitable(returned):
                return self._reply(returned)
        except BaseException as error:  # Even sys.exit() fails only this case.
            return self._failure(error)
        with _STARTING_LOOP:
            loop = _shared_loop()
        return asyncio.run_coroutine_threadsafe(self._await(returned), loop).result()

    async def _await(self, awaitable: Any) -> RawReply:
        """Wait for an async function's value, and cancel it when its time is up."""
        limit = asyncio.timeout(self.timeout)
        try:
            async with limit:
                return self._reply(await awaitable)
        except BaseException as error:
            return RawReply(error=TIMED_OUT) if limit.expired() else self._failure(error)

    def _reply(self, returned: Any) -> RawReply:
        body = encode({"model": self.model, "returned": as_json(returned)})
        return RawReply(200, self.redactor(body.decode()).encode())

    def _failure(self, error: BaseException) -> RawReply:
        """Turn an exception into a reply. Its traceback is logged the first time that it comes from its place."""
        trace = self.redactor.traceback(error)
        place = (type(error).__name__, *(line for line in trace.splitlines() if line.startswith("  File ")))
        if place not in self.logged:
            self.logged.add(place)
            say(f"The function of {self.name} failed on a case:\n{trace}")
        return RawReply(500, encode({"raised": self.redactor.summary(error)}))
