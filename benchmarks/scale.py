"""Every command, timed whole, on small and large studies of several shapes.

python benchmarks/scale.py [SHAPE ...] [--checkout FOLDER]

The shape `shipped` is the README's first run. `--checkout` is another checkout of this project, with its own
`.venv`, whose first run is timed too.
"""

import argparse
import random
import shutil
import sys
import tempfile
from pathlib import Path

from timing import (
    CHECKOUT,
    JUDGETRIAL,
    SNAKEMAKE,
    four_option_cases,
    judge,
    loopback,
    measure,
    prose,
    snakemake_of,
    write_study,
)

LIVE = ["--config", "live=s"]
RUN_LIVE = [
    sys.executable,
    "-c",
    "import judgetrial; judgetrial.run('resources/studies/s', live=True).report()",
]


def plain(count):
    return lambda: (four_option_cases(count), {})


def long_states():
    draw = random.Random(0)
    return [row | {"question": prose(draw, 100_000)} for row in four_option_cases(1000)], {}


def many_options():
    options = {f"o{i}": f"The option numbered {i}" for i in range(50)}
    question = {"type": "choice", "instructions": "Which?", "options": options, "gold": "gold"}
    return [row | {"gold": f"o{i % 3}"} for i, row in enumerate(four_option_cases(10_000))], {
        "questions": {"q": question}
    }


def many_questions():
    questions = {
        f"q{i}": {"type": "noul", "instructions": f"Is it so, number {i}?", "gold": "gold"} for i in range(20)
    }
    return [row | {"gold": i % 2} for i, row in enumerate(four_option_cases(10_000))], {
        "questions": questions
    }


def certified():
    rows = [
        row | {"family": i // 4, "split": "dev" if i < 10_000 else "eval"}
        for i, row in enumerate(four_option_cases(20_000))
    ]
    cases = {"file": "cases.jsonl", "state": "question", "family": "family", "split": "split"}
    return rows, {
        "cases": cases,
        "cascade": {"first": "cheap", "then": "strong", "policy": {"max_error": 0.2}},
    }


def pile():
    return four_option_cases(20_000), {
        "cascade": {"first": "cheap", "then": "strong", "policy": {"agreement": 0.9}}
    }


SHAPES = {
    "100": ("100 cases", plain(100)),
    "10000": ("10,000 cases", plain(10_000)),
    "100000": ("100,000 cases", plain(100_000)),
    "long": ("1,000 states of 100 KB", long_states),
    "options": ("10,000 cases, 50 options", many_options),
    "questions": ("10,000 cases, 20 questions", many_questions),
    "families": ("20,000 cases in 5,000 families, certified cascade", certified),
    "pile": ("20,000 cases, pile", pile),
}
STEPS = (
    "Live, to the report",
    "status",
    "Dry run",
    "Offline rebuild",
    "cases.html",
    "verify",
    "plan",
    "Resume after 99% of a pass",
    "`run()`, live, to all pages",
)


def study(shape, url):
    rows, settings = shape()
    judges = {"cheap": judge("typesafe", url), "strong": judge("chat", url)}
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        write_study(root, rows, judges, **settings)
        yield measure([*SNAKEMAKE, "report", "logs/s/closed", *LIVE], root)
        yield measure([*JUDGETRIAL, "status"], root)
        yield measure([*SNAKEMAKE, "-n"], root)
        yield measure([*SNAKEMAKE, "report", "--forceall"], root)
        yield measure([*SNAKEMAKE, "results/s/cases.html"], root)
        yield measure([*JUDGETRIAL, "verify"], root)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        write_study(root, rows, judges, **settings)
        yield measure([*SNAKEMAKE, "plan"], root)
        measure([*SNAKEMAKE, "results/s/scores.csv", *LIVE, f"limit={len(rows) * 99 // 100}"], root)
        yield measure([*SNAKEMAKE, "results/s/scores.csv", *LIVE], root)
    with tempfile.TemporaryDirectory() as scratch:
        write_study(Path(scratch), rows, judges, **settings)
        yield measure(RUN_LIVE, scratch)


def copy_shipped(checkout, root):
    shutil.copytree(checkout / "resources" / "studies", root / "resources" / "studies")
    shutil.copy(checkout / "config.yaml", root)


def shipped(other):
    if other:
        with tempfile.TemporaryDirectory() as scratch:
            copy_shipped(other, Path(scratch))
            yield "The other checkout's shipped studies", measure(snakemake_of(other), scratch)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        copy_shipped(CHECKOUT, root)
        yield "The shipped studies", measure(SNAKEMAKE, root)
        yield "Nothing to do", measure(SNAKEMAKE, root)
        yield "status", measure([*JUDGETRIAL, "status"], root)
        (root / "resources" / "studies" / "notes" / "study.yaml").write_text("repeets: 2")
        yield (
            "A mistake in a study file",
            measure([*SNAKEMAKE, "--config", "studies=notes"], root, statuses=(1,)),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "shapes", nargs="*", default=["shipped", *SHAPES], help=", ".join(["shipped", *SHAPES])
    )
    parser.add_argument("--checkout", type=Path)
    arguments = parser.parse_args()
    names = arguments.shapes
    if "shipped" in names:
        for title, (seconds, peak) in shipped(arguments.checkout):
            print(f"{title}: {seconds:.1f} s, {peak:.0f} MB", flush=True)
    print(f"| Seconds / peak MB, two judges | {' | '.join(STEPS)} |\n|{'---|' * (len(STEPS) + 1)}")
    with loopback() as url:
        for title, shape in (SHAPES[name] for name in names if name != "shipped"):
            print(f"| {title} |", end="")
            for seconds, peak in study(shape, url):
                print(f" {seconds:.1f} / {peak:.0f} |", end="", flush=True)
            print()


if __name__ == "__main__":
    main()
