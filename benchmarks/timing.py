"""What the timing benchmarks share: the loopback judge, made-up cases, and one process measured whole."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import yaml

CHECKOUT = Path(__file__).resolve().parents[1]
SNAKEMAKE = [
    str(Path(sys.executable).with_name("snakemake")),
    "-s",
    str(CHECKOUT / "Snakefile"),
    "--cores",
    "4",
]
JUDGETRIAL = [str(Path(sys.executable).with_name("judgetrial"))]
WORDS = "order parcel refund late charge account card invoice broken missing please help again twice today".split()  # noqa: SIM905


def snakemake_of(checkout):
    """The Snakemake command of another checkout. It has no PYTHONPATH, so that it imports its own package."""
    folder = checkout.absolute()
    return [
        "env",
        "-u",
        "PYTHONPATH",
        f"{folder}/.venv/bin/snakemake",
        "-s",
        f"{folder}/Snakefile",
        "--cores",
        "4",
    ]


@contextmanager
def loopback(latency=0.0):
    command = [sys.executable, str(Path(__file__).with_name("loopback.py")), "0", str(latency)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


def calls_made(url):
    with urllib.request.urlopen(url) as reply:
        return int(reply.read())


def prose(draw, characters):
    return " ".join(draw.choices(WORDS, k=characters // 5))[:characters]


def four_option_cases(count):
    draw = random.Random(count)
    options = "\nA. billing\nB. shipping\nC. returns\nD. other"
    return [
        {"id": f"q{i}", "question": f"{i} {prose(draw, 550)}{options}", "gold": draw.choice("ABCD")}
        for i in range(count)
    ]


def write_lines(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def write_study(root, rows, judges, **settings):
    folder = root / "resources" / "studies" / "s"
    write_lines(folder / "cases.jsonl", rows)
    question = {
        "type": "choice",
        "instructions": "Answer with one letter.",
        "options": list("ABCD"),
        "gold": "gold",
    }
    study = {
        "cases": {"file": "cases.jsonl", "state": "question"},
        "questions": {"answer": question},
        "judges": judges,
    }
    (folder / "study.yaml").write_text(
        yaml.safe_dump(study | {"budget_usd": 1000} | settings, sort_keys=False)
    )


def judge(provider, url):
    own = {"base_url": f"{url}/v1", "logprobs": False} if provider == "chat" else {"base_url": url}
    return {
        "provider": provider,
        "model": "mock",
        "price": {"input": 0.2, "output": 1.2},
        "concurrency": 64,
        **own,
    }


def measure(command, folder, env=None, *, statuses=(0,)):
    """Wall seconds, and the peak of the summed resident memory of the whole process tree in MB."""
    keys = {"OPENAI_API_KEY": "loopback", "TYPESAFE_API_KEY": "loopback"}
    # Without bytecode every tool's imports are several times slower than its users see them.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryFile() as output:
        start, peak = time.perf_counter(), 0
        process = subprocess.Popen(
            command, cwd=folder, env=environment | keys | (env or {}), stdout=output, stderr=output
        )
        top, ticks = psutil.Process(process.pid), 0
        while process.poll() is None:
            time.sleep(0.01)
            if (ticks := ticks + 1) % 10 == 1:
                with suppress(psutil.Error):
                    peak = max(
                        peak, sum(each.memory_info().rss for each in [top, *top.children(recursive=True)])
                    )
        seconds = time.perf_counter() - start
        if process.returncode not in statuses:
            output.seek(0)
            sys.exit(f"{command} failed:\n{output.read().decode()[-3000:]}")
    return seconds, peak / 1e6
