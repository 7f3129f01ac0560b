"""How much of AgentRx's labelled defects a packet keeps.

python benchmarks/packets.py FOLDER, where FOLDER has tau_dataset_failed.json and tau_ground_truth.json
from microsoft/AgentRx.
"""

import json
import re
import sys
from collections import Counter
from itertools import accumulate
from pathlib import Path

from judgetrial.inputs.runs.messages import read_run
from judgetrial.inputs.runs.packets import pack
from judgetrial.inputs.runs.read import read_packets


def survival(folder: Path, bound: int) -> None:
    """Print what packets of this bound keep, beside what keeping a run's head and tail would."""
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


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for size in (16_000, 8_000):
        survival(Path(sys.argv[1]), size)
