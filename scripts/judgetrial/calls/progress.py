"""A line now and then while a job sends."""

import time
from datetime import timedelta

from judgetrial.calls.run_budget import RunBudget
from judgetrial.common.errors import say
from judgetrial.evidence.status import usd

FIRST_AFTER, EVERY = 1.0, 5.0


class Progress:
    def __init__(self, job: str) -> None:
        self.job, self.done = job, 0
        self.started = time.monotonic()
        self.due = self.started + FIRST_AFTER

    def update(self, finished: int, left: int, totals: RunBudget) -> None:
        self.done += finished
        now = time.monotonic()
        if now < self.due and (left or not finished):
            return
        self.due = now + EVERY
        budget = "" if totals.budget_usd is None else f" of {usd(totals.budget_usd)}"
        remaining = (
            timedelta(seconds=round(left * (now - self.started) / self.done)) if self.done else "unknown"
        )
        say(
            f"{self.job}: {self.done:,} calls made, {left:,} to go; "
            f"spent {usd(totals.spent_usd)}{budget}; time left {remaining}"
        )
