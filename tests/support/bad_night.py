"""A server that mixes every kind of trouble, and a user who only runs the commands that a run prints."""

import re
import time
from collections import Counter
from random import Random

from aiohttp import web

from support.calls import number, statuses
from support.project import JEV, LUNA, cases, settings
from support.server import error


class BadNight:
    """A `Server.fault`. From call number `begins`, half of all calls fail for so many `seconds`."""

    def __init__(self, begins, seconds):
        self.begins, self.seconds, self.ends = begins, seconds, None
        self.random, self.failed = Random(0), 0

    def __call__(self, call, reply):
        if call.number >= self.begins:
            self.ends = self.ends or time.monotonic() + self.seconds
            if time.monotonic() < self.ends and self.random.random() < 0.5:
                self.failed += 1
                return self.random.choice([error(503), error(529), "drop"])
        is_jev, trouble = "answers" in reply, number(call) % 100
        if trouble == 17:
            return error(400, {"error": {"message": "The gnomes object.", "code": "gnomes"}})
        if trouble == 41 and is_jev:
            return web.Response(status=403, text="<html>Blocked</html>", content_type="text/html")
        if trouble == 73:
            reply.update({"answers": {"bad": {"type": "noul", "noul": 1.7}}} if is_jev else {"choices": []})
        elif not is_jev and trouble % 3 == 0:
            message = reply["choices"][0]["message"]
            message["content"] = [{"type": "text", "text": message["content"]}]
        if not is_jev:
            reply["model"] += self.random.choice(["", "-eu", "-us"])
        return None


def run_bad_night(project, server, count, *, seconds, backoff):
    """Run two judges through the real command, deciding as it asks, until it succeeds. Returns the counts."""
    both = {"concurrency": 16, "backoff": backoff}
    chat = {"provider": "chat", "model": "m", "price": LUNA["price"], "base_url": f"{server.url}/v1"}
    judges = {"jev": JEV | both | {"base_url": server.url}, "chat": chat | both | {"logprobs": False}}
    project.write(settings(judges=judges, budget_usd=50), cases(count))
    server.fault = night = BadNight(count // 5, seconds)
    command, start = ("--cores", "4", "--config", "live=s"), time.monotonic()
    printed = project.snakemake(*command, ok=False)
    counts = {
        "seconds of the first run": round(time.monotonic() - start),
        "after it": {judge: statuses(project, judge=judge) for judge in judges},
        "wrote a report": (project.layout().results / "report.html").exists(),
        "sealed unasked": project.layout().seal.exists(),
        "calls that the outage failed": night.failed,
        "decisions": list(dict.fromkeys(re.findall(r"judgetrial resolve s (--\S+)", printed))),
    }
    calls = len(server.calls)
    for flag in counts["decisions"]:
        project.judgetrial("resolve", "s", flag, "--reason", "as asked")
    project.snakemake(*command)
    return counts | {
        "at the end": {judge: statuses(project, judge=judge) for judge in judges},
        "calls after the decisions": len(server.calls) - calls,
        "evaluations by times sent": dict(sorted(Counter(server.sent.values()).items())),
        "sealed": project.layout().seal.exists(),
    }
