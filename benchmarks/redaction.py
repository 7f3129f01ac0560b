"""How quickly runs are masked: python benchmarks/redaction.py"""

import inspect
import secrets
import time
from http import client, cookiejar, server
from urllib import request

from judgetrial.inputs.redaction.redactor import Redactor
from judgetrial.inputs.runs.model import Run, Step
from judgetrial.settings.redaction import Redaction

RUNS, STEPS, STEP_CHARACTERS = 200, 50, 2_000


def made_up_run(code: str, number: int) -> Run:
    """Make a run of 100 KB whose tool results are stretches of code, and a key."""
    steps = [Step("result", f"GITHUB_TOKEN=ghp_{secrets.token_hex(18)}", 0)]
    for at in range(STEPS):
        start = (number * STEPS + at) * STEP_CHARACTERS % (len(code) - STEP_CHARACTERS)
        steps.append(Step("result", code[start : start + STEP_CHARACTERS], at))
    return Run(steps)


if __name__ == "__main__":
    # Code about HTTP is a hard case: it is full of the words that send a text on to the patterns.
    code = "".join(map(inspect.getsource, (client, cookiejar, server, request)))
    runs = [made_up_run(code, number) for number in range(RUNS)]
    for name, settings in {
        "keys and tokens": Redaction(),
        "with personal data": Redaction(personal=True),
    }.items():
        redactor = Redactor(settings)
        start = time.process_time()
        for run in runs:
            redactor.mask_run(run)
        seconds = time.process_time() - start
        print(f"{name}: {RUNS * STEPS * STEP_CHARACTERS / 1e6 / seconds:.0f} MB/s")
