"""How much of AgentRx's labelled defects a packet keeps, and how long packets take.

python benchmarks/packets.py FOLDER, where FOLDER has tau_dataset_failed.json and tau_ground_truth.json
from microsoft/AgentRx.
"""

import json
import re
import sys
import tempfile
import time
from collections import Counter
from itertools import accumulate
from pathlib import Path

from judgetrial.inputs.runs.messages import read_run
from judgetrial.inputs.runs.packets import pack
from judgetrial.inputs.runs.read import read_packets


def survival(folder: Path, bound: int) -> None:
    file = folder / "tau_dataset_failed.json"
    truth = json.loads((folder / "tau_ground_truth.json").read_bytes())
    defects = {str(run["trajectory_id"]): [f["step_number"] for f in run["failures"]] for run in truth}
    packets = read_packets(file, file.name, bound=bound, checks={}, cut=True)
    tally: Counter[tuple[str, str, str]] = Counter()
    over = 0
    for record, packet in zip(json.loads(file.read_bytes()), packets, strict=True):
        # The baseline cuts the same rendering, and pays nothing for a mark.
        run = read_run(record)
        text = pack(run, sys.maxsize, ())[0]
        over += len(text) > bound
        ends = list(accumulate(len(part) + 2 for part in text.split("\n[")))
        head, tail = (bound // 2, len(text) - bound // 2) if len(text) > bound else (len(text), len(text))
        baseline = [
            "whole"
            if end - 2 <= head or start >= tail
            else "part"
            if start < head or end - 2 > tail
            else "lost"
            for start, end in zip([0, *(end - 1 for end in ends)], ends, strict=False)
        ]
        ours = ["lost"] * len(run.steps)
        for first, last in packet.source["whole_steps"]:
            ours[first - 1 : last] = ["whole"] * (last - first + 1)
        for number in re.findall(r"(?m)^\[(\d+)\] [^:]+: \[\.\.\. same as step", packet.text):
            ours[int(number) - 1] = "part"
        for excerpt in packet.source["excerpts"]:
            ours[excerpt["step"] - 1] = "part"
        for method, kept in (("packet", ours), ("head and tail", baseline)):
            for message in defects[str(record["task_id"])]:
                (state, *others) = {kept[i] for i, step in enumerate(run.steps) if step.at == message}
                tally[method, "defect steps", "part" if others else state] += 1
            for state, step in zip(kept, run.steps, strict=True):
                tally[method, "tool results", state] += step.kind == "result"
    print(f"bound {bound:,}: {over} of {len(packets)} runs are longer")
    for what in ("defect steps", "tool results"):
        for method in ("packet", "head and tail"):
            counts = ", ".join(f"{tally[method, what, state]} {state}" for state in ("whole", "part", "lost"))
            print(f"  {what}, {method}: {counts}")


def timing(runs: int, calls: int) -> None:
    messages = [{"role": "user", "content": "Fix the build."}]
    for i in range(calls):
        call = {"id": str(i), "function": {"name": "shell", "arguments": f'{{"command": "pytest t{i}.py"}}'}}
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": str(i), "content": f"line {i} of output\n" * 60})
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "runs.jsonl")
        file.write_text((json.dumps({"messages": messages}) + "\n") * runs)
        start = time.process_time()
        read_packets(file, file.name, bound=16_000, checks={}, cut=True)
        seconds = time.process_time() - start
        print(f"{runs:,} x {calls:,} calls, {file.stat().st_size / 1e6:.2f} MB: {seconds:.3f} s of CPU")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for size in (16_000, 8_000):
        survival(Path(sys.argv[1]), size)
    for shape in ((1, 20), (200, 20), (2_000, 20), (1, 4_000), (1, 40_000)):
        timing(*shape)
