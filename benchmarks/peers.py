"""judgetrial, lm-eval, Inspect and promptfoo on the same cases against the same loopback judge, taking turns.

promptfoo contacts its vendor whatever it is told, so run this where there is only loopback:

unshare -rn sh -c 'ip link set lo up && python benchmarks/peers.py --python PEERS/bin/python --promptfoo PATH'
"""

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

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
# Name: cases, seconds of latency, and whether the timed run is a rerun from stored answers.
WORK = {
    "100": (100, 0, False),
    "2000": (2000, 0, False),
    "10000": (10_000, 0, False),
    "slow": (2000, 0.2, False),
    "rerun": (2000, 0, True),
}

LM_EVAL = """
import json, sys
import lm_eval, lm_eval.tasks
url, cache = sys.argv[1], sys.argv[2] or None
settings = dict(model="mock", base_url=url + "/v1/chat/completions", num_concurrent=64, tokenizer_backend=None)
tasks = lm_eval.tasks.TaskManager(include_path="task", include_defaults=False)
found = lm_eval.simple_evaluate(
    "local-chat-completions", settings, ["letters"], task_manager=tasks, apply_chat_template=True, use_cache=cache
)
with open("results.json", "w") as file:
    json.dump(found, file, default=str)
"""
INSPECT = f"""
from inspect_ai import Task, dataset, scorer, solver, task

@task
def letters():
    cases = dataset.json_dataset("cases.jsonl", dataset.FieldSpec(id="id", input="question", target="gold"))
    steps = [solver.prompt_template({ASK + "{prompt}"!r}), solver.generate(cache=CACHE)]
    return Task(cases, solver=steps, scorer=scorer.match("exact"))
"""


def judgetrial(target):
    def prepare(folder, rows, url, rerun, given):
        write_study(folder, rows, {"mock": judge("chat", url)})
        command = [*SNAKEMAKE, target]
        return [*command, "--config", "live=s"], command, {}

    return prepare


def lm_eval(folder, rows, url, rerun, given):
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
    command = [given.python, "-c", LM_EVAL, url, "cache" if rerun else ""]
    return (
        command,
        command,
        {"HF_HOME": str(folder / "hf"), "HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1"},
    )


def inspect(folder, rows, url, rerun, given):
    write_lines(folder / "cases.jsonl", rows)
    (folder / "letters.py").write_text(INSPECT.replace("CACHE", str(rerun)))
    command = [
        str(Path(given.python).with_name("inspect")),
        "eval",
        "letters.py",
        "--model",
        "openai-api/mock/mock",
    ]
    command += ["--max-connections", "64", "--display", "none", "--no-log-realtime"]
    return (
        command,
        command,
        {
            "MOCK_BASE_URL": f"{url}/v1",
            "MOCK_API_KEY": "loopback",
            "INSPECT_CACHE_DIR": str(folder / "cache"),
        },
    )


def promptfoo(folder, rows, url, rerun, given):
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
        given.promptfoo,
        "eval",
        "-j",
        "64",
        "--no-write",
        "--no-table",
        "--no-progress-bar",
        *["--no-cache"] * (not rerun),
    ]
    off = {f"PROMPTFOO_DISABLE_{name}": "1" for name in ("TELEMETRY", "UPDATE")}
    return (
        command,
        command,
        off | {"PROMPTFOO_CONFIG_DIR": str(folder / "home"), "PROMPTFOO_FAILED_TEST_EXIT_CODE": "0"},
    )


TOOLS = {
    "judgetrial to scores.csv": judgetrial("results/s/scores.csv"),
    "judgetrial to the report": judgetrial("report"),
    "lm-eval": lm_eval,
    "promptfoo": promptfoo,
    "Inspect": inspect,
}


def once(prepare, rows, url, rerun, given):
    with tempfile.TemporaryDirectory() as scratch:
        folder, before = Path(scratch), calls_made(url)
        first, again, env = prepare(folder, rows, url, rerun, given)
        os.sync()
        found = measure(first, folder, env)
        if rerun:
            shutil.rmtree(folder / "results", ignore_errors=True)
            found = measure(again, folder, env)
        if (made := calls_made(url) - before) != len(rows):
            sys.exit(f"{first} made {made} calls for {len(rows)} cases")
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--python", help="of an environment with lm-eval[api], inspect-ai and openai")
    parser.add_argument("--promptfoo", help="its executable, which needs Node.js 22.22 or later")
    parser.add_argument("--work", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--without", nargs="+", choices=TOOLS, default=[])
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    if given.promptfoo and any(link.isup for name, link in psutil.net_if_stats().items() if name != "lo"):
        parser.error("run this where there is only loopback, as shown by --help")
    absent = {"lm-eval": given.python, "Inspect": given.python, "promptfoo": given.promptfoo}
    tools = {
        name: prepare
        for name, prepare in TOOLS.items()
        if absent.get(name, True) and name not in given.without
    }
    print(f"| Median seconds / peak MB | {' | '.join(tools)} |\n|{'---|' * (len(tools) + 1)}")
    for work in given.work:
        count, latency, rerun = WORK[work]
        rows = four_option_cases(count)
        with loopback(latency) as url:
            rounds = [
                [once(prepare, rows, url, rerun, given) for prepare in tools.values()]
                for _ in range(given.rounds)
            ]
        medians = (
            [statistics.median(part) for part in zip(*tool, strict=True)]
            for tool in zip(*rounds, strict=True)
        )
        title = f"{'Rerun of ' * rerun}{count:,} cases" + (f" at {latency * 1000:.0f} ms" if latency else "")
        print(
            f"| {title} | {' | '.join(f'{seconds:.1f} / {peak:.0f}' for seconds, peak in medians)} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
