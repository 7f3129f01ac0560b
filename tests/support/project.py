"""A scratch project, built through the real commands or, for speed, job by job in this process."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import yaml

from judgetrial.common.layout import Layout
from judgetrial.steps.build import Build, Options
from judgetrial.steps.goals import STEPS, article_jobs
from judgetrial.steps.runner import in_order, run_in_turn
from judgetrial.steps.step import Job
from support import CHECKOUT

KEY = "sk-test-0123456789abcdef"
JEV = {"provider": "typesafe", "model": "jev-1.13.0", "price": {"input": 0.042}, "backoff": 0.01}
LUNA = {
    "provider": "openai",
    "model": "gpt-5.6-luna",
    "effort": "none",
    "backoff": 0.01,
    "price": {"input": 0.20, "cached": 0.02, "cache_write": 0.25, "output": 1.20},
}


def cases(count):
    """Every other one is bad."""
    return [{"id": f"c{i}", "text": f"case {i}", "bad": "no" if i % 2 else "yes"} for i in range(count)]


def settings(**changes):
    """One noul, asked of Jev about `cases(n)`."""
    return {
        "cases": {"file": "cases.csv", "id": "id", "state": ["text"]},
        "questions": {"bad": {"type": "noul", "instructions": "Is it bad?", "gold": "bad"}},
        "judges": {"jev": JEV},
        "budget_usd": 5,
    } | changes


class Project:
    def __init__(self, root):
        self.root = Path(root)

    def layout(self, name="s"):
        return Layout(name, self.root)

    def write(self, study, rows=None, name="s"):
        """`study` is a mapping or YAML text; `rows` become cases.csv."""
        folder = self.layout(name).folder
        folder.mkdir(parents=True, exist_ok=True)
        text = study if isinstance(study, str) else yaml.safe_dump(study, sort_keys=False, allow_unicode=True)
        (folder / "study.yaml").write_text(text, encoding="utf-8")
        if rows is not None:
            self.write_rows("cases.csv", rows, name)
        return folder

    def write_rows(self, file, rows, name="s"):
        with (self.layout(name).folder / file).open("w", newline="", encoding="utf-8") as stream:
            writer = csv.DictWriter(stream, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)

    def table(self, file="scores.csv", name="s"):
        with (self.layout(name).results / file).open(newline="", encoding="utf-8-sig") as stream:
            return list(csv.DictReader(stream))

    def article(self, name="s"):
        return json.loads((self.layout(name).results / "article.json").read_bytes())

    def journal(self, name="s"):
        files = sorted(self.layout(name).journals.glob("*/*.jsonl"))
        return [json.loads(line) for file in files for line in file.read_bytes().split(b"\n")[:-1]]

    def command(self, *args):
        return [
            sys.executable,
            "-m",
            "snakemake",
            "-s",
            str(CHECKOUT / "Snakefile"),
            "-d",
            str(self.root),
            *args,
        ]

    def snakemake(self, *args, ok=True, env=None):
        """Returns what it printed. `ok` is whether it must succeed, or fail."""
        return self.run(self.command(*args), ok, env)

    def judgetrial(self, *args, ok=True):
        return self.run([sys.executable, "-m", "judgetrial.cli.main", *args], ok)

    def run(self, command, ok=True, env=None):
        done = subprocess.run(
            command,
            cwd=self.root,
            env=os.environ | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=600,
        )
        assert (done.returncode == 0) == ok, done.stdout
        assert "Traceback" not in done.stdout, done.stdout
        return done.stdout

    def live(self, name="s", **config):
        return self.build(name, live=name, **config)

    def build(self, name="s", stage=None, mirror=None, **options):
        """The jobs up to the article data, one after another. Returns it; a user's mistake raises UserError."""
        options = Options(
            stage=None if stage is None else str(stage), mirror=mirror and Path(mirror), **options
        )
        run_in_turn(in_order(article_jobs(Build(self.layout(name), options))))
        return self.article(name)

    def step(self, step, name="s"):
        """Runs one step alone, by its name, on what earlier jobs left on disk."""
        run_in_turn([Job(STEPS[step], Build(self.layout(name), Options()))])
