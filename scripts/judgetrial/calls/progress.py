"""A line now and then while a job sends."""

import time
from datetime import timedelta

from judgetrial.calls.run_budget import RunBudget
from judgetrial.common.errors import say
from judgetrial.evidence.status import usd

FIRST_AFTER, EVERY = 1.0, 5.0


class Progress:
    """Prints a job's calls, spend and time left every few seconds."""

    def __init__(self, job: str) -> None:
        self.job, self.done = job, 0
        self.started = time.monotonic()
        self.due = self.started + FIRST_AFTER

    def update(self, finished: int, left: int, budget: RunBudget) -> None:
        """Count newly finished calls, and print a line if one is due or the job has ended."""
        self.done += finished
        now = time.monotonic()
        if now < self.due and (left or not finished):
            return
        self.due = now + EVERY
        of_budget = "" if budget.budget_usd is None else f" of {usd(budget.budget_usd)}"
        remaining = (
            timedelta(seconds=round(left * (now - self.started) / self.done)) if self.done else "unknown"
        )
        say(
            f"{self.job}: {self.done:,} calls made, {left:,} to go; "
            f"spent {usd(budget.spent_usd)}{of_budget}; time left {remaining}"
        )
