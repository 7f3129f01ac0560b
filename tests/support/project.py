"""A scratch project, built through the real commands or, for speed, job by job in this process."""

import csv
import json
import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import yaml

from judgetrial.analysis.build import build_article, write_article
from judgetrial.calls.preflight import open_run
from judgetrial.common.layout import Layout
from judgetrial.evidence.lock import policy_in
from judgetrial.importers.korean.importer import plan_or_restore
from judgetrial.scoring.results import load_results
from judgetrial.scoring.score import score_study
from judgetrial.scoring.tables import write_tables
from judgetrial.workflow import calling
from judgetrial.workflow.project import Project as Graph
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

    def build(self, name="s", **config):
        """The jobs up to the article data, one after another. Returns it; a user's mistake raises UserError."""
        with chdir(self.root):
            graph = Graph({"studies": name, **config})
            parent = graph[name].study.extends
            has_parent = graph.extended(name)["extended_plan"]
            extended = _answer(graph[parent]) if has_parent else None
            files = graph[name]
            plan_or_restore(files.loaded, graph.options.mirror)
            results, policy = _answer(files), policy_in(files.policy)
            write_tables(tables := score_study(results, policy), files.layout.results)
            calling.close(files.loaded, files.plan, files.responses(), f"logs/{name}/closed", live=files.live)
            extended = extended and score_study(extended, policy_in(graph[parent].policy))
            write_article(build_article(files.loaded, tables, policy, extended), files.layout.results)
        return self.article(name)


def _answer(files):
    loaded = files.loaded
    if not Path(files.plan).exists():
        plan_or_restore(loaded, files.options.mirror)
    if files.run:
        (token := Path("logs", files.name, "run")).parent.mkdir(parents=True, exist_ok=True)
        token.write_text(open_run(loaded, files.options.limit))
    unfitted = list(files.policy)
    for stage, judges in files.study.stage_judges.items():
        if unfitted and stage != "dev":
            calling.write_policy(loaded, files.plan, files.fitting_responses, unfitted.pop())
        for judge in judges:
            inputs = files.call_inputs(judge, stage)
            for shard, output in enumerate(files.responses(stage, judge)):
                given = (inputs[key] for key in ("run", "previous", "policy"))
                calling.write_responses(loaded, (judge, stage, shard), files.plan, *given, output)
    if unfitted:
        calling.write_policy(loaded, files.plan, files.fitting_responses, unfitted.pop())
    return load_results(loaded, files.plan, files.responses(), files.options.mirror)
