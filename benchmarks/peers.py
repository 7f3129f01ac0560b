"""judgetrial and its peers on the same cases, each timed as a whole process, taking turns.

All call the same loopback judge; recorded.py times judgekeeper. A peer takes part if its executable is given.
promptfoo contacts its vendor whatever it is told, so run this where there is only loopback:

unshare -rn sh -c 'ip link set lo up && python benchmarks/peers.py --lm-eval PEERS/bin/python --work 100 2000'
"""

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import psutil
import yaml
from timing import (
    SNAKEMAKE,
    calls_made,
    four_option_cases,
    judge,
    loopback,
    measure,
    write_lines,
    write_study,
)

ASK = "Answer with one letter.\n"


class Work(NamedTuple):
    """One row of the table."""

    title: str
    cases: int
    latency: float = 0
    rerun: bool = False
    """Whether the timed run is a second one, from stored answers."""


class Commands(NamedTuple):
    """How a tool is started in a folder that was prepared for it."""

    first: list[str]
    again: list[str] | None = None
    """The rerun, where it differs from the first run."""
    env: dict[str, str] | None = None
    statuses: tuple[int, ...] = (0,)
    """The exit statuses of a run that did its work."""


WORK = {
    "100": Work("100 calls", 100),
    "2000": Work("2,000 calls", 2000),
    "10000": Work("10,000 calls", 10_000),
    "slow": Work("2,000 calls at 200 ms", 2000, latency=0.2),
    "rerun": Work("Offline rerun of 2,000", 2000, rerun=True),
}

RUN = """
import sys
import judgetrial
print(len(judgetrial.run("resources/studies/s", live="live" in sys.argv).scores))
"""
LM_EVAL = """
import json, sys
import lm_eval, lm_eval.tasks
url, cache = sys.argv[1], sys.argv[2] or None
settings = dict(model="mock", base_url=url + "/v1/chat/completions", num_concurrent=64, tokenizer_backend=None)
tasks = lm_eval.tasks.TaskManager(include_path="task", include_defaults=False)
results = lm_eval.simple_evaluate(
    "local-chat-completions", settings, ["letters"], task_manager=tasks, apply_chat_template=True, use_cache=cache
)
with open("results.json", "w") as file:
    json.dump(results, file, default=str)
"""
INSPECT = f"""
from inspect_ai import Task, dataset, scorer, solver, task

@task
def letters():
    cases = dataset.json_dataset("cases.jsonl", dataset.FieldSpec(id="id", input="question", target="gold"))
    steps = [solver.prompt_template({ASK + "{prompt}"!r}), solver.generate(cache=CACHE)]
    return Task(cases, solver=steps, scorer=scorer.match("exact"))
"""


def snakemake_to(target):
    def prepare(folder, rows, url, rerun, executable):
        write_study(folder, rows, {"mock": judge("chat", url)})
        return Commands([*SNAKEMAKE, target, "--config", "live=s"], again=[*SNAKEMAKE, target])

    return prepare


def run_to_scores(folder, rows, url, rerun, executable):
    write_study(folder, rows, {"mock": judge("chat", url)})
    return Commands([executable, "-c", RUN, "live"], again=[executable, "-c", RUN])


def lm_eval(folder, rows, url, rerun, executable):
    write_lines(folder / "cases.jsonl", rows)
    task = {
        "task": "letters",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": "cases.jsonl"}},
        "test_split": "test",
        "output_type": "generate_until",
        "doc_to_text": ASK + "{{question}}",
        "doc_to_target": "{{gold}}",
        "generation_kwargs": {"until": ["\n"], "max_gen_toks": 4, "do_sample": False},
        "metric_list": [{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}],
    }
    (folder / "task").mkdir()
    (folder / "task" / "letters.yaml").write_text(yaml.safe_dump(task))
    command = [executable, "-c", LM_EVAL, url, "cache" if rerun else ""]
    return Commands(
        command,
        env={"HF_HOME": str(folder / "hf"), "HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1"},
    )


def inspect(folder, rows, url, rerun, executable):
    write_lines(folder / "cases.jsonl", rows)
    (folder / "letters.py").write_text(INSPECT.replace("CACHE", str(rerun)))
    command = [
        executable,
        "eval",
        "letters.py",
        "--model",
        "openai-api/mock/mock",
    ]
    command += ["--max-connections", "64", "--display", "none", "--no-log-realtime"]
    return Commands(
        command,
        env={
            "MOCK_BASE_URL": f"{url}/v1",
            "MOCK_API_KEY": "loopback",
            "INSPECT_CACHE_DIR": str(folder / "cache"),
        },
    )


def promptfoo(folder, rows, url, rerun, executable):
    write_lines(folder / "cases.jsonl", [{"vars": row} for row in rows])
    provider = {"id": "openai:chat:mock", "config": {"apiBaseUrl": f"{url}/v1"}}
    settings = {
        "prompts": [ASK + "{{question}}"],
        "providers": [provider],
        "tests": "file://cases.jsonl",
        "sharing": False,
    }
    settings["defaultTest"] = {"assert": [{"type": "equals", "value": "{{gold}}"}]}
    (folder / "promptfooconfig.json").write_text(json.dumps(settings))
    command = [
        executable,
        "eval",
        "-j",
        "64",
        "--no-write",
        "--no-table",
        "--no-progress-bar",
    ]
    if not rerun:
        command.append("--no-cache")
    off = {f"PROMPTFOO_DISABLE_{name}": "1" for name in ("TELEMETRY", "UPDATE")}
    return Commands(
        command,
        env=off | {"PROMPTFOO_CONFIG_DIR": str(folder / "home"), "PROMPTFOO_FAILED_TEST_EXIT_CODE": "0"},
        # Its logger may fail as it exits. The count of calls shows that the work was done.
        statuses=(0, 1),
    )


# How a folder is prepared for each tool.
TOOLS = {
    "run": run_to_scores,
    "snakemake": snakemake_to("results/s/scores.csv"),
    "snakemake-report": snakemake_to("report"),
    "lm-eval": lm_eval,
    "promptfoo": promptfoo,
    "inspect": inspect,
}
OURS = ("run", "snakemake", "snakemake-report")
PEERS = {
    "lm-eval": "the Python of an environment with lm-eval[api]",
    "promptfoo": "its executable, which needs Node.js 22.22 or later",
    "inspect": "its executable, in an environment with openai",
}


def once(prepare, executable, work, rows, url):
    """Time one tool in a new folder, and check that it made each call once. Returns seconds and peak MB."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as state:
        folder, before = Path(scratch), calls_made(url)
        commands = prepare(folder, rows, url, work.rerun, executable)
        env = {"XDG_STATE_HOME": state} | (commands.env or {})
        os.sync()
        measured = measure(commands.first, folder, env, statuses=commands.statuses)
        if work.rerun:
            shutil.rmtree(folder / "results", ignore_errors=True)
            measured = measure(commands.again or commands.first, folder, env, statuses=commands.statuses)
        if (made := calls_made(url) - before) != len(rows):
            sys.exit(f"{commands.first} made {made} calls for {len(rows)} cases")
    return measured


def time_work(work, executables, rounds):
    """Return the median seconds and peak MB, as text, of each tool on this work."""
    runs = {name: [] for name in executables}
    rows = four_option_cases(work.cases)
    with loopback(work.latency) as url:
        for _ in range(rounds):
            for name, measured in runs.items():
                measured.append(once(TOOLS[name], executables[name], work, rows, url))
    medians = (map(statistics.median, zip(*measured, strict=True)) for measured in runs.values())
    return [f"{seconds:.2f} / {peak:.0f}" for seconds, peak in medians]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name, meaning in PEERS.items():
        parser.add_argument(f"--{name}", dest=name, metavar="PATH", help=meaning)
    parser.add_argument("--ours", nargs="*", choices=OURS, default=["run", "snakemake"])
    parser.add_argument("--work", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    if given.promptfoo and any(link.isup for name, link in psutil.net_if_stats().items() if name != "lo"):
        parser.error("run this where there is only loopback, as shown by --help")
    executables = dict.fromkeys(given.ours, sys.executable)
    executables |= {name: path for name in PEERS if (path := getattr(given, name))}
    print(f"| Median seconds / peak MB | {' | '.join(executables)} |\n|{'---|' * (len(executables) + 1)}")
    for work in map(WORK.get, given.work):
        cells = time_work(work, executables, given.rounds)
        print(f"| {work.title} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
