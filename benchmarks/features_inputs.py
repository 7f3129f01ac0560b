"""The processor time and memory of reading each kind of input, at its usual size and at ten times that.

python benchmarks/features_inputs.py [--only TEXT] [--scales 1 10]

Each cell is measured in a new process. At ten times, the agent runs need about 700 MB of disk.
"""

import argparse
import csv
import inspect
import json
import resource
import secrets
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from http import client, cookiejar, server
from pathlib import Path
from typing import Any
from urllib import request

from timing import CHECKOUT, four_option_cases, judge, write_study

from judgetrial.common.layout import Layout
from judgetrial.common.windows import split_into_windows
from judgetrial.inputs.cases.reader import build_task
from judgetrial.inputs.redaction.redactor import Redactor
from judgetrial.inputs.runs.messages import read_run
from judgetrial.inputs.runs.model import Run, Step
from judgetrial.inputs.runs.packets import pack, whole_packet
from judgetrial.inputs.sources import Sources
from judgetrial.inputs.tables.read import read_table
from judgetrial.plan.manifest import write_plan
from judgetrial.settings.redaction import Redaction
from judgetrial.study.load import load_study
from judgetrial.study.schema import MAIN

LOGS = CHECKOUT / "tests" / "logs" / "fixtures"
RUNS_STUDY = """
cases: {runs: runs}
rubric: review-signal
judges:
  jev: {provider: typesafe, model: jev-1.13.0, price: {input: 0.042}}
budget_usd: 100
"""
BOUND = 16_000
# A run of 100 KB has so many tool results, of so many characters.
CALLS, RESULT_CHARACTERS = 50, 2_000
# Each function below writes its input into a folder, and returns the work to time.
Work = Callable[[], object]


def cases(suffix: str, folder: Path, count: int) -> Work:
    """Read a table of cases of 600 characters."""
    rows, layout = four_option_cases(count), Layout("s", folder)
    settings = {"file": f"cases.{suffix}", "state": "question"}
    write_study(folder, rows, {"jev": judge("typesafe", "http://127.0.0.1")}, cases=settings)
    with (layout.folder / "cases.csv").open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    study = load_study(layout).study
    return lambda: build_task(MAIN, study.all_tasks[MAIN], study, Sources(layout))


def messages(number: int, calls: int) -> list[dict[str, Any]]:
    """Make a run's messages, whose text no run with another number has."""
    made: list[dict[str, Any]] = [{"role": "user", "content": f"Fix build {number}."}]
    for i in range(calls):
        call = {"id": str(i), "function": {"name": "shell", "arguments": f'{{"command": "cat log{i}"}}'}}
        output = f"build {number:06} wrote a line of output to the log numbered {i:03}\n" * 30
        made.append({"role": "assistant", "tool_calls": [call]})
        made.append({"role": "tool", "tool_call_id": str(i), "content": output})
    return [*made, {"role": "assistant", "content": "It builds."}]


def planned_runs(folder: Path, count: int) -> Work:
    """Plan a folder of runs of 100 KB for one judge, request files included."""
    layout = Layout("s", folder)
    (layout.folder / "runs").mkdir(parents=True)
    layout.study_file.write_text(RUNS_STUDY)
    for number in range(count):
        (layout.folder / "runs" / f"{number}.json").write_text(json.dumps(messages(number, CALLS)))
    return partial(write_plan, load_study(layout), None)


def windows(folder: Path, calls: int) -> Work:
    """Split one long run into windows."""
    run = read_run(messages(0, calls))
    return lambda: split_into_windows(whole_packet(run)[0], BOUND)


def cut_packet(folder: Path, calls: int) -> Work:
    """Cut one long run to a packet."""
    return partial(pack, read_run(messages(0, calls)), BOUND, ())


def masked_runs(settings: Redaction, folder: Path, count: int) -> Work:
    """Mask runs of 100 KB whose tool results are stretches of code, and a key."""
    # Code about HTTP is a hard case: it is full of the words that send a text on to the patterns.
    code = "".join(map(inspect.getsource, (client, cookiejar, server, request)))
    redactor = Redactor(settings)

    def mask_all() -> None:
        for number in range(count):
            steps = [Step("result", f"GITHUB_TOKEN=ghp_{secrets.token_hex(18)}", 0)]
            for at in range(CALLS):
                start = (number * CALLS + at) * RESULT_CHARACTERS % (len(code) - RESULT_CHARACTERS)
                steps.append(Step("result", code[start : start + RESULT_CHARACTERS], at))
            redactor.mask_run(Run(steps))

    return mask_all


def log(name: str, path: list[str], key: str, folder: Path, count: int) -> Work:
    """Read a tool's own log, whose list at `path` is filled up with copies that differ in `key`."""
    document = records = json.loads((LOGS / name).read_bytes())
    for step in path:
        records = records[step]
    own = list(records)
    records[:] = [own[i % len(own)] | {key: type(own[0][key])(i)} for i in range(count)]
    with (folder / name).open("w") as file:
        json.dump(document, file)
    return partial(read_table, folder / name, name)


FEATURES: dict[str, tuple[int, Callable[[Path, int], Work]]] = {
    "Cases from CSV": (10_000, partial(cases, "csv")),
    "Cases from JSON Lines": (10_000, partial(cases, "jsonl")),
    "Agent runs of 100 KB, planned": (100, planned_runs),
    "Tool calls in one run, in windows": (2_000, windows),
    "Tool calls in one run, cut": (2_000, cut_packet),
    "Runs of 100 KB, keys masked": (100, partial(masked_runs, Redaction())),
    "Runs of 100 KB, personal data masked too": (100, partial(masked_runs, Redaction(personal=True))),
    "promptfoo results": (1_000, partial(log, "promptfoo.json", ["results", "results"], "testIdx")),
    "Inspect samples": (1_000, partial(log, "inspect.json", ["samples"], "id")),
    "DeepEval test cases": (1_000, partial(log, "deepeval.json", ["testCases"], "order")),
    "Langfuse scores": (1_000, partial(log, "langfuse.json", ["data"], "traceId")),
}


def measure(title: str, scale: int) -> str:
    """Time one feature, and give the table's cell. The peak includes making the input."""
    usual, prepare = FEATURES[title]
    with tempfile.TemporaryDirectory() as folder:
        work = prepare(Path(folder), usual * scale)
        start = time.process_time()
        work()
        seconds = time.process_time() - start
    return f"{seconds:.2f} / {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f}"


def main() -> None:
    """Print a table with a row for each feature and a column for each size."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", default="", help="time only the features with this text in their title")
    parser.add_argument("--scales", type=int, nargs="+", default=[1, 10], help="multiples of the usual size")
    arguments = parser.parse_args()
    print("| Processor seconds / peak MB | Usual size |", *(f"{scale} times |" for scale in arguments.scales))
    print("|---|---|", *("---|" for _ in arguments.scales))
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for title, (usual, _) in FEATURES.items():
            if arguments.only in title:
                cells = [pool.submit(measure, title, scale).result() for scale in arguments.scales]
                print(f"| {title} | {usual:,} |", *(f"{cell} |" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
