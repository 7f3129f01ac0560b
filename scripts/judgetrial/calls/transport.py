"""How a request's bytes reach a judge. A transport never retries, and never parses."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from judgetrial.calls.keys import access
from judgetrial.common.hashing import encode
from judgetrial.evidence.entries import Outcome
from judgetrial.settings.judges import CodexJudge, Judge, LocalJudge


class Transport:
    async def send(self, request: bytes, outcome: Outcome) -> None:
        """Fill in the outcome: a status and a body, or an error."""
        raise NotImplementedError

    async def close(self) -> None:
        pass


class InProcess(Transport):
    """A local model. The requests that are in flight together run as one batch."""

    def __init__(self, judge: LocalJudge) -> None:
        from judgetrial.providers.hf.model import LocalModel

        self.model = LocalModel(judge.model, judge.revision, judge.kind, judge.dtype)
        self.waiting: list[tuple[bytes, Outcome]] = []

    async def send(self, request: bytes, outcome: Outcome) -> None:
        self.waiting.append((request, outcome))
        await asyncio.sleep(0)
        batch, self.waiting = self.waiting, []
        if not batch:
            return
        start = time.perf_counter()
        replies = self.model.answer([msgspec.json.decode(body) for body, _ in batch])
        for (_, each), (status, reply) in zip(batch, replies, strict=True):
            each.status, each.ms = status, round((time.perf_counter() - start) * 1000 / len(batch), 1)
            each.keep(encode(reply))


def check_access(root: Path, name: str, judge: Judge) -> None:
    """Refuse a judge that lacks its key, program or sign-in."""
    if isinstance(judge, CodexJudge):
        open_transport(root, name, judge)
    else:
        access(root, name, judge)


def open_transport(root: Path, name: str, judge: Judge) -> Transport:
    if isinstance(judge, CodexJudge):
        from judgetrial.calls.codex_cli import CodexCli

        return CodexCli(root, name, judge)
    if found := access(root, name, judge):
        from judgetrial.calls.http import Http

        return Http(found, judge.timeout)
    assert isinstance(judge, LocalJudge)
    return InProcess(judge)


def retry_after(outcome: Outcome) -> float | None:
    """The seconds that the provider asks us to wait."""
    from email.utils import mktime_tz, parsedate_tz

    for name, scale in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if (seconds := float(outcome.headers[name]) * scale) >= 0:
                return seconds
    with suppress(ValueError, OverflowError):
        # A date without a zone is read as GMT, as HTTP has it.
        if date := parsedate_tz(outcome.headers.get("retry-after", "")):
            return max(0.0, mktime_tz(date) - time.time())
    return None
