"""Calls to a model that is loaded in this process."""

import asyncio
import time

import msgspec

from judgetrial.common.hashing import encode
from judgetrial.providers.hf.model import LocalModel
from judgetrial.providers.transports import RawReply, Transport


class InProcess(Transport):
    """Runs the requests that are in flight together through a local model, as one batch."""

    def __init__(self, model: LocalModel) -> None:
        self.model = model
        self.waiting: list[tuple[bytes, RawReply]] = []

    async def send(self, request: bytes) -> RawReply:
        """Join the next batch, and return this request's reply."""
        reply = RawReply()
        self.waiting.append((request, reply))
        # Lets the other calls join. The first to wake answers them all.
        await asyncio.sleep(0)
        if self.waiting:
            self._answer_waiting()
        return reply

    def _answer_waiting(self) -> None:
        batch, self.waiting = self.waiting, []
        start = time.perf_counter()
        results = self.model.answer([msgspec.json.decode(request) for request, _ in batch])
        ms_each = round((time.perf_counter() - start) * 1000 / len(batch), 1)
        for (_, reply), (status, body) in zip(batch, results, strict=True):
            reply.status, reply.body, reply.ms = status, encode(body), ms_each
