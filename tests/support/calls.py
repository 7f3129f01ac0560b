"""Shorthands for tests of live runs, and a clock that skips every wait."""

import asyncio
import json
import selectors
from collections import Counter
from hashlib import sha256
from random import Random

from aiohttp import web

from judgetrial.calls.job import Job, respond
from judgetrial.calls.preflight import open_run
from judgetrial.calls.resolve import resolve
from judgetrial.evidence.manifests import read_manifest
from judgetrial.evidence.status import cached_status
from judgetrial.plan.manifest import write_plan
from judgetrial.providers.transports import RawReply, Transport
from judgetrial.study.load import load_study
from support.project import JEV, LUNA, cases, settings
from support.server import error


def study(project, count, *, study=None, **jev):
    """Jev, with these settings, is asked about so many cases."""
    project.write(settings(judges={"jev": JEV | jev}) | (study or {}), cases(count))


def send(project, limit=None):
    """A live run of a one-stage study that stops at the journal. Scoring would take most of a test's time."""
    loaded = load_study(project.layout())
    write_plan(loaded, None)
    manifest = read_manifest(loaded.layout.manifest, loaded.layout)
    token = open_run(loaded, manifest, limit)
    for shard in loaded.study.response_shards():
        respond(Job(loaded, manifest, *shard), loaded.layout.responses(*shard), token)


def number(call):
    return int(call.state["text"].split()[1])


def failing(condition, status=500, body=None, **headers):
    return lambda call, reply: error(status, body, **headers) if condition(call) else None


def heal(server):
    server.fault = lambda call, reply: None


def tally(project, name="s", judge="jev"):
    layout = project.layout(name)
    return cached_status(layout, load_study(layout).study)[judge]


def statuses(project, name="s", judge="jev"):
    return dict(tally(project, name, judge).statuses)


def entries(project, kind, name="s"):
    return [entry for entry in project.journal(name) if entry["type"] == kind]


def decide(project, action, reason="a test", **more):
    return resolve(load_study(project.layout()), action, reason, **more)


def evidence(project):
    return {path: path.read_bytes() for path in project.layout().evidence.rglob("*") if path.is_file()}


def holding(project, text):
    """The project's files that hold this text."""
    return [path for path in project.root.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def lose_outcomes(project, count, *, torn=0):
    """As a kill would have left a journal whose last lines are outcomes. `torn` bytes of one were written."""
    path = sorted(project.layout().journals.glob("jev/0.*"))[-1]
    lines = path.read_bytes().splitlines(keepends=True)
    kept = b"".join(lines[:-count])
    path.write_bytes(kept + lines[-count][:torn])
    (project.layout().heads / "jev" / path.name).write_bytes(b"%020d" % len(kept))


def unlogged_repeats(project, server):
    """Requests that the server got more often than the journal says that they were sent."""
    logged = Counter(intent["request"] for intent in entries(project, "intent"))
    return sum(max(0, count - logged[sha256(body).hexdigest()]) for body, count in server.sent.items())


def billed_usd(server):
    """What the server would charge at the prices of JEV and LUNA. It reports no cached tokens."""
    prices = {judge["model"]: judge["price"] for judge in (JEV, LUNA)}
    return sum(
        usage[f"{kind}_tokens"] * prices[call.model].get(kind, 0) / 1e6
        for call, usage in server.billed
        for kind in ("input", "output")
    )


def mixed_faults(share):
    """A `Server.fault` that strikes this share of calls, fixed by the request and its attempt."""

    def fault(call, reply):
        random = Random(b"%d %b" % (call.attempt, call.body))
        kind = random.choice([429, 500, 529, "drop", "half", "hang"]) if random.random() < share else None
        return error(kind) if isinstance(kind, int) else kind

    return fault


class Bucket:
    """A token-bucket rate limit, as a `Server.fault`. `hint` turns the wait for a token into headers."""

    def __init__(self, clock, rate, burst, hint):
        self.clock, self.rate, self.burst, self.hint = clock, rate, burst, hint
        self.tokens, self.at, self.passed = burst, clock(), []

    def __call__(self, call, reply):
        now = self.clock()
        self.tokens, self.at = min(self.burst, self.tokens + (now - self.at) * self.rate), now
        if self.tokens < 1:
            return error(429, **self.hint((1 - self.tokens) / self.rate))
        self.tokens -= 1
        self.passed.append(now)
        return None

    @property
    def share(self):
        """Of the allowed rate, beyond the first burst."""
        return (len(self.passed) - self.burst) / (self.passed[-1] - self.passed[0]) / self.rate


class Clock:
    """Stands in for `time` in the sender. It jumps to the next timer, so tests of waits are exact and quick."""

    START = 1_800_000_000

    def __init__(self):
        self.now = 0.0

    def time(self):
        return self.START + self.now

    perf_counter = time

    def run(self, coroutine):
        clock = self

        class Selector(selectors.SelectSelector):
            def select(self, timeout=None):
                # A turn of the loop takes a little time, as it does in life.
                clock.now += timeout + 1e-5
                assert clock.now < 20_000, "the run hangs"
                return []

        class Loop(asyncio.SelectorEventLoop):
            def time(self):
                return clock.now

        with asyncio.Runner(loop_factory=lambda: Loop(Selector())) as runner:
            return runner.run(coroutine)


class Socketless(Transport):
    """Hands Jev's requests to the scripted server directly, and notes on each call when it came."""

    def __init__(self, server, clock):
        self.server, self.clock = server, clock

    async def send(self, request):
        call, reply = self.server.receive("/v1/systemone", request, {})
        call.at = self.clock.now
        fault = self.server.fault(call, reply)
        await asyncio.sleep(self.server.latency)
        if fault == "refuse":
            return RawReply(error="ClientConnectorError", sent=False)
        if isinstance(fault, web.Response):
            headers = {name.lower(): value for name, value in fault.headers.items()}
            return RawReply(fault.status, fault.body, headers)
        return RawReply(200, json.dumps(reply).encode())
