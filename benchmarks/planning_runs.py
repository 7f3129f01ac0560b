"""The time and memory that planning takes for many long agent runs.

python benchmarks/planning_runs.py 1000, for so many runs of 100 KB. It needs about 0.7 MB of disk for each.
"""

import json
import resource
import sys
import tempfile
import time
from pathlib import Path

from judgetrial.common.layout import Layout
from judgetrial.steps.build import Build, Options
from judgetrial.steps.goals import plan_jobs
from judgetrial.steps.runner import in_order, run_in_turn

STUDY = """
cases: {runs: runs}
rubric: review-signal
judges:
  jev: {provider: typesafe, model: jev-1.13.0, price: {input: 0.042}}
budget_usd: 100
"""
CALLS = 50


def write_run(file: Path, number: int) -> None:
    """Write a run of about 100 KB, whose text no other run has."""
    messages: list[dict[str, object]] = [{"role": "user", "content": f"Fix build {number}."}]
    for i in range(CALLS):
        call = {"id": str(i), "function": {"name": "shell", "arguments": f'{{"command": "cat log{i}"}}'}}
        output = f"build {number:06} wrote a line of output to the log numbered {i:03}\n" * 30
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": str(i), "content": output})
    file.write_text(json.dumps([*messages, {"role": "assistant", "content": "It builds."}]))


def measure(runs: int) -> None:
    """Plan a study of so many runs in a temporary folder, and print what it took."""
    with tempfile.TemporaryDirectory() as root:
        layout = Layout("runs", Path(root))
        folder = layout.folder / "runs"
        folder.mkdir(parents=True)
        layout.study_file.write_text(STUDY)
        for number in range(runs):
            write_run(folder / f"{number}.json", number)
        size = sum(file.stat().st_size for file in folder.iterdir())
        start = time.process_time()
        run_in_turn(in_order(plan_jobs(Build(layout, Options()))))
        seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{runs:,} runs, {size / 1e6:,.0f} MB: {seconds:.1f} s of CPU, {peak:,.0f} MiB at the peak")


if __name__ == "__main__":
    measure(int(sys.argv[1]))
