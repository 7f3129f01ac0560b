"""A table of recorded verdicts turned into a report, timed as whole processes beside judgekeeper.

python benchmarks/recorded.py [ROWS ...] [--judgekeeper PROGRAM] [--checkout FOLDER] [--judges 2] [--distinct]

judgekeeper 0.1.3 is installed apart, and reads the same table. `--checkout` is another checkout of this
project, with its own `.venv`. Every run starts in an empty folder.
"""

import argparse
import csv
import random
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import yaml
from timing import SNAKEMAKE, measure, prose, snakemake_of

STUDY = Path("resources", "studies", "s")
# Each judge's column, and how often it agrees with the label.
ACCURACY = {"verdict": 0.9, "second": 0.95}
RUN = f"import judgetrial; result = judgetrial.run('{STUDY}'); print(result.verdict)"
OURS = {
    "`run()` to the verdict": [sys.executable, "-c", RUN],
    "`run()` to the report and case browser": [sys.executable, "-c", f"{RUN}; result.report()"],
    "`snakemake report`": [*SNAKEMAKE, "report", "--config", "studies=s"],
}


def write_study(root: Path, rows: int, judges: int, *, distinct: bool) -> None:
    """Write a table with a label and each judge's verdict for every case, and a study that reads it.

    With `distinct`, each verdict has a probability of its own, so that no two rows are scored alike.
    """
    draw, columns = random.Random(rows), list(ACCURACY)[:judges]
    probabilities = {column: f"{column}_probability" for column in columns if distinct}
    (root / STUDY).mkdir(parents=True)
    with (root / STUDY / "cases.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "input", "output", "label", *columns, *probabilities.values()])
        for number in range(rows):
            label, other = draw.sample(["pass", "fail"], 2)
            verdicts = [label if draw.random() < ACCURACY[column] else other for column in columns]
            case = [f"q{number}", f"{number} {prose(draw, 60)}", prose(draw, 120)]
            table.writerow([*case, label, *verdicts, *(draw.uniform(0.5, 1) for _ in probabilities)])
    question = {
        "type": "choice",
        "instructions": "Is it right?",
        "options": ["pass", "fail"],
        "gold": "label",
    }
    answers = {column: {"prediction": column, "probability": probabilities.get(column)} for column in columns}
    study = {
        "cases": {"file": "cases.csv", "id": "id", "state": ["input", "output"]},
        "questions": {"right": question},
        "judges": {
            column: {"provider": "recorded", "file": "cases.csv", "answers": {"right": answers[column]}}
            for column in columns
        },
    }
    (root / STUDY / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))


def commands(arguments: argparse.Namespace) -> Iterator[tuple[str, list[str]]]:
    """List what is timed, each with its title."""
    yield "Importing pandas and `scipy.special`", [sys.executable, "-c", "import pandas, scipy.special"]
    if arguments.judgekeeper:
        yield "judgekeeper", [str(arguments.judgekeeper.absolute()), "check", str(STUDY / "cases.csv")]
    yield from OURS.items()
    if arguments.checkout:
        report = [*snakemake_of(arguments.checkout), "report", "--config", "studies=s"]
        yield "`snakemake report` of the other checkout", report


def timed(command: list[str], rows: int, arguments: argparse.Namespace) -> tuple[float, float]:
    """Run a command on a new study, and return its seconds and peak megabytes."""
    with tempfile.TemporaryDirectory() as scratch:
        write_study(Path(scratch), rows, arguments.judges, distinct=arguments.distinct)
        seconds, peak = measure(command, scratch)
    return seconds, peak


def main() -> None:
    """Print a table with a row for each command and a column for each size."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", type=int, nargs="*", default=[1_000, 100_000])
    parser.add_argument("--judgekeeper", type=Path, help="the judgekeeper program")
    parser.add_argument("--checkout", type=Path, help="another checkout, whose snakemake is timed too")
    parser.add_argument("--judges", type=int, choices=(1, 2), default=1, help="judgekeeper reads the first")
    parser.add_argument("--distinct", action="store_true", help="give each verdict a probability of its own")
    parser.add_argument("--repeats", type=int, default=1, help="the median time of so many runs is shown")
    parser.add_argument("--only", default="", help="time only the commands with this text in their title")
    arguments = parser.parse_args()
    print("| Seconds / peak MB |", *(f"{rows:,} rows |" for rows in arguments.rows))
    print("|---|", *("---|" for _ in arguments.rows))
    for title, command in commands(arguments):
        if arguments.only not in title:
            continue
        print(f"| {title} |", end="", flush=True)
        for rows in arguments.rows:
            runs = [timed(command, rows, arguments) for _ in range(arguments.repeats)]
            seconds, peaks = zip(*runs, strict=True)
            print(f" {statistics.median(seconds):.2f} / {max(peaks):.0f} |", end="", flush=True)
        print()


if __name__ == "__main__":
    main()
