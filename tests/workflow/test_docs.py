"""The docs' commands, run as they are shown, against a loopback judge."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import judgetrial
from judgetrial.study.load import load_study
from support import CHECKOUT
from support.project import Project

DOCS = CHECKOUT / "docs"
BLOCK = re.compile(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```$", re.DOTALL | re.MULTILINE)
# The rules that write pages, which take most of a small build's time.
PAGES = ("draw", "browse", "index", "queue", "queue_review")


def blocks(page, language=None):
    return [
        block for block in BLOCK.findall(page.read_text(encoding="utf-8")) if language in (None, block[0])
    ]


def anchors(page):
    """The addresses that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.+)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def follow(project, steps, omit=()):
    """Writes each block that names a file, and runs each shell block, in one shell.

    Each `snakemake` command leaves out the rules in `omit`, and those that need their outputs.
    """
    lines = ["set -e"]
    if omit:
        lines.append(f'snakemake() {{ command snakemake "$@" --omit-from {shlex.join(omit)}; }}')
    for language, file, text in steps:
        if file:
            lines.append(f"mkdir -p {Path(file).parent}; printf %s {shlex.quote(text)} > {file}")
        elif language == "sh":
            lines.append(text)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return project.run(["bash", "-c", "\n".join(lines)], env={"PATH": path})


@pytest.mark.slow
def test_the_tutorial(project, server, monkeypatch):
    *first_steps, require, other_workflow, run_other = blocks(DOCS / "tutorial.md")
    # The README's test runs the same study to its pages.
    follow(project, first_steps, omit=["article", *PAGES])
    trial = Project(project.root / "trial")
    assert len(server.calls) == 6 * 2 + 6
    assert [row["route"] for row in trial.table("routing.csv", "routed")] == ["flag"] * 6
    follow(trial, [require], omit=PAGES)
    assert [each["met"] for each in trial.article("tickets")["requirements"]] == [True]
    (trial.layout("tickets").results / "article.json").unlink()
    follow(trial, [other_workflow, run_other], omit=[f"trial_{rule}" for rule in PAGES])
    assert trial.article("tickets")["verdicts"]

    monkeypatch.chdir(trial.root)
    exec(blocks(DOCS / "cascades.md", "python")[0][2], names := {})
    assert (names["route"], names["decision"], names["score"]) == ("clear", "clean", 0.03)


@pytest.mark.slow
def test_the_readmes_way_from_a_spreadsheet_to_a_report(project, server):
    [table] = blocks(DOCS / "tutorial.md", "csv")
    language, file, commands = blocks(CHECKOUT / "README.md", "sh")[1]
    follow(project, [table, (language, file, commands.replace(". .venv/bin/activate", ""))])
    assert {tuple(call.state) for call in server.calls} == {("ticket", "reply")}
    trial = Project(project.root / "trial")
    assert len(trial.table(name="tickets")) == 6 * 2 * 2
    assert all((trial.layout("tickets").results / page).exists() for page in ("report.html", "cases.html"))


@pytest.mark.slow
def test_a_folder_of_runs_becomes_a_shadow_report(project, server):
    (project.root / "runs").mkdir()
    shutil.copy(
        CHECKOUT / "resources/studies/review-pilot/runs.jsonl", project.root / "runs" / "monday.jsonl"
    )
    live_run, *labelling = blocks(DOCS / "review-signal.md")
    follow(project, [live_run], omit=["score"])
    follow(shadow := Project(project.root / "shadow"), labelling, omit=PAGES)
    article = shadow.article("runs")
    assert (len(server.calls), article["cascade"]["replayed"]["routes"]) == (12, {"flag": 12})
    assert article["later_labels"][0]["cases"] == 2


@pytest.mark.slow
def test_recorded_scores_and_drawn_labels_give_a_true_rate(project):
    rows = [f"r{i},Reply number {i}.,{0.9 if i < 50 else 0.1}" for i in range(500)]
    (project.root / "replies.csv").write_text("\n".join(["id,reply,p_rude", *rows]), encoding="utf-8")
    study, build, handed_in = blocks(DOCS / "labelling.md")[:3]
    init = ("sh", "", "judgetrial init trial --cases replies.csv\ncd trial")
    follow(project, [init, study, build], omit=["article", *PAGES])

    trial = Project(project.root / "trial")
    drawn = [row["id"] for row in trial.table("labelling/sheet.csv", "replies")]
    labels = [f"{case},{'yes' if int(case[1:]) < 100 else 'no'}" for case in drawn]
    edited = study[2].partition("labelling:")[0] + handed_in[2]
    filled = ("csv", "resources/studies/replies/labels.csv", "\n".join(["id,rude", *labels]))
    follow(trial, [filled, ("yaml", study[1], edited), build], omit=PAGES)
    [rate] = [row for row in trial.table("rates.csv", "replies") if row["label"] == "yes"]
    assert len(drawn) == 200
    assert float(rate["judge_share"]) == 0.1 < float(rate["low"]) <= 0.2 <= float(rate["high"])


@pytest.mark.slow
def test_a_second_week_follows_the_first(project, server):
    runs = (CHECKOUT / "resources/studies/review-pilot/runs.jsonl").read_text(encoding="utf-8").splitlines()
    init, study, first_week, second_week = blocks(DOCS / "monitoring.md")[:4]
    monday = ("jsonl", "week-01/monday.jsonl", "\n".join(runs[:4]))
    grown = ("jsonl", "incoming/both.jsonl", "\n".join(runs))
    follow(project, [monday, init, study, first_week], omit=["score"])
    watch = Project(project.root / "watch")
    follow(watch, [grown, second_week], omit=PAGES)
    assert watch.article("week-02")["monitor"]["alarm"] is False
    assert len(watch.table("routing.csv", "week-02")) == len(runs) - 4


@pytest.mark.slow
def test_the_readme_shows_the_shipped_verdict_and_its_figure(project):
    folder = shutil.copytree(CHECKOUT / "resources/studies/mmlu", project.layout("mmlu").folder)
    report = judgetrial.run(folder).report()
    verdict = report.with_suffix(".md").read_text(encoding="utf-8")
    quoted = re.findall(
        r"^> (?:- )?(.+)$", (CHECKOUT / "README.md").read_text(encoding="utf-8"), re.MULTILINE
    )
    assert quoted
    assert [line for line in quoted if line not in verdict] == []
    figure = report.parent / "figures/options.png"
    assert (DOCS / "mmlu-options.png").read_bytes() == figure.read_bytes(), f"Copy {figure} over it"


def test_the_references_example_is_a_valid_study(project):
    project.write(next(text for *_, text in blocks(DOCS / "studies.md", "yaml") if "tasks:" in text))
    assert list(load_study(project.layout()).study.stage_judges) == ["2", "4"]


@pytest.mark.parametrize(
    "page", [CHECKOUT / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    targets = [(page.parent / (file or page.name), anchor) for file, anchor in links]
    assert [path for path, _ in targets if not path.exists()] == []
    assert [(path, anchor) for path, anchor in targets if anchor and anchor not in anchors(path)] == []
