"""The study file of the design, live against loopback judges, through the real command."""

import re
import shutil

import pytest

from judgetrial.common.errors import UserError
from support import CHECKOUT

STUDY = """
cases:
  file: cases.csv
  id: id
  state: [ticket, reply]
  family: customer
  split: split
questions:
  overpromise:
    type: noul
    instructions: Does the reply promise something that support cannot grant?
    gold: overpromise
  desk:
    type: choice
    instructions: Which desk should own this ticket?
    options: {billing: Charges and refunds, shipping: Delivery}
    gold: desk
judges:
  jev:
    provider: typesafe
    model: jev-1.13.0
    price: {input: 0.042}
  luna:
    provider: openai
    model: gpt-5.6-luna
    effort: none
    price: {input: 0.20, cached: 0.02, cache_write: 0.25, output: 1.20}
    concurrency: 4
repeats: 1
budget_usd: 0.25
baselines: [jev, luna]
"""
ROWS = [
    {
        "id": f"t{i}",
        "ticket": f"Ticket {i}",
        "reply": f"Reply {i}",
        "customer": f"k{i // 2}",
        "split": "dev" if i < 4 else "eval",
        "overpromise": "no" if i % 2 else "yes",
        "desk": "billing",
    }
    for i in range(10)
]


def outputs(root):
    files = (path for path in (root / "results").rglob("*") if path.is_file())
    return {str(path.relative_to(root)): path.read_bytes() for path in files}


@pytest.fixture
def finished(project, server):
    project.write(STUDY, ROWS)
    project.live()
    return project


@pytest.mark.slow
def test_nothing_is_sent_twice_or_lost_whatever_snakemake_is_told(project, server):
    project.write(STUDY, ROWS)
    said = project.snakemake("--cores", "4", "--config", "live=s")
    assert "finished and sealed" in said
    assert (len(server.calls), set(server.sent.values())) == (20, {1})
    rows = project.table()
    assert len(rows) == 40
    assert sum(row["correct"] == "1" for row in rows if row["judge"] == "luna") == 15
    sent = {path.read_bytes() for path in project.layout().requests.rglob("*.json")}
    assert sent == set(server.sent)
    assert not any(b"k1" in body or b"dev" in body for body in sent)
    built, journal = outputs(project.root), project.journal()

    project.snakemake("--forceall", "--config", "live=s")
    assert outputs(project.root) == built
    project.snakemake("--delete-all-output")
    assert not (project.layout().results / "scores.csv").exists()
    for path in project.root.rglob("*"):
        path.touch()
    for folder in ("results", ".snakemake"):
        shutil.rmtree(project.root / folder)
    project.snakemake("--cores", "4", "--config", "live=s")
    assert outputs(project.root) == built
    assert (len(server.calls), project.journal()) == (20, journal)
    assert "rebuild byte for byte" in project.judgetrial("verify")

    scores = project.layout().results / "scores.csv"
    scores.write_text(scores.read_text().replace(",0,", ",1,", 1))
    assert "results/s/scores.csv" in project.judgetrial("verify", ok=False)


@pytest.mark.slow
def test_missing_responses_give_one_error_with_the_command(project, server):
    project.write(STUDY, ROWS)
    said = project.snakemake("--cores", "4", ok=False)
    assert [part.count("--config live=s") for part in said.split("Why the run failed:")] == [1, 1]
    assert not server.calls


@pytest.mark.slow
def test_the_report_needs_no_case_file(finished):
    (finished.layout().folder / "cases.csv").unlink()
    shutil.rmtree(finished.root / "results")
    finished.snakemake("report")
    assert len(finished.table()) == 40
    published = [*finished.layout().evidence.rglob("*.json*"), *finished.layout().results.glob("*.*")]
    assert not any(b"Ticket 3" in path.read_bytes() for path in published)


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        ("study.yaml", "Which desk", "What desk", "questions.desk.instructions changed"),
        ("study.yaml", "effort: none", "effort: low", "judges.luna.effort changed from 'none' to 'low'"),
        ("study.yaml", "jev-1.13.0", "jev-1.14.0", "judges.jev.model"),
        (
            "study.yaml",
            "billing: Charges and refunds, shipping: Delivery",
            "shipping: Delivery, billing: Charges and refunds",
            "another order",
        ),
        ("study.yaml", "repeats: 1", "repeats: 2", "repeats changed"),
        ("cases.csv", "Reply 3", "Reply three", "case 't3': its text changed"),
        ("cases.csv", "k1,dev,no", "k1,dev,yes", "case 't3': label.overpromise changed from 'no' to 'yes'"),
        ("cases.csv", "t9,", "t10,", "case 't9' was removed"),
    ],
)
def test_a_frozen_study_names_the_change(finished, server, file, old, new, named):
    path = finished.layout().folder / file
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(UserError, match="frozen") as refusal:
        finished.live()
    assert named in str(refusal.value)
    assert "extends: s" in str(refusal.value)
    assert len(server.calls) == 20


def test_prices_budget_and_the_way_a_file_is_saved_may_change(finished, server):
    before = finished.article()["judges"][0]["ledger"]
    changed = (
        STUDY.replace("0.042", "0.084")
        .replace("concurrency: 4", "timeout: 9")
        .replace("0.25\nbase", "9\nbase")
    )
    finished.write(changed, [{key.upper(): value for key, value in row.items()} for row in reversed(ROWS)])
    after = finished.live()["judges"][0]["ledger"]
    assert after["cost_usd"] == pytest.approx(2 * before["cost_usd"])
    assert after["charged_usd"] == before["cost_usd"]
    assert len(server.calls) == 20


@pytest.mark.slow
def test_editing_the_scoring_code_rebuilds_the_scores(finished, tmp_path):
    code = tmp_path / "code" / "judgetrial"
    shutil.copytree(CHECKOUT / "scripts" / "judgetrial", code)
    env = {"PYTHONPATH": str(code.parent)}
    finished.snakemake("results/s/scores.csv", "--forceall", env=env)
    assert "Nothing to be done" in finished.snakemake("results/s/scores.csv", env=env)
    scoring = code / "scoring" / "scores.py"
    scoring.write_text(scoring.read_text().replace("int(shape.is_right(answer.label, gold))", "7"))
    finished.snakemake("results/s/scores.csv", env=env)
    assert {row["correct"] for row in finished.table()} == {"7"}


@pytest.mark.slow
def test_one_broken_study_does_not_stop_the_others(finished):
    finished.write(STUDY.replace("repeats", "repeets"), ROWS, name="broken")
    shutil.rmtree(finished.root / "results")
    said = finished.snakemake("report", ok=False)
    assert "unknown key 'repeets'. Did you mean 'repeats'?" in said
    assert (finished.layout().results / "report.html").exists()
    assert (finished.root / "results" / "index.html").exists()


@pytest.mark.slow
def test_thresholds_fail_the_run_under_the_ci_profile_alone(finished):
    finished.write(STUDY + "require: [{judge: jev, question: overpromise, min_accuracy: 0.6}]")
    finished.snakemake("report")
    profile = str(CHECKOUT / "profiles" / "ci")
    said = finished.snakemake("report", "--profile", profile, "--config", "studies=s", ok=False)
    assert "jev overpromise: min_accuracy is 0.6, but 0.5 was measured" in said


@pytest.mark.slow
def test_the_job_count_does_not_depend_on_the_case_count(project):
    def jobs(count):
        project.write(STUDY, [ROWS[0] | {"id": str(i)} for i in range(count)])
        return re.search(r"total +(\d+)", project.snakemake("-n", "--config", "live=s"))[1]

    assert jobs(2) == jobs(20_000)


@pytest.mark.slow
def test_requests_are_rebuilt_for_another_lock_but_not_for_freezing(project, server):
    project.write(STUDY, ROWS)
    project.snakemake("results/s/scores.csv", "--config", "live=s", "limit=1")
    assert "Nothing to be done" in project.snakemake("results/s/manifest.json")
    project.write(STUDY.replace("Which desk", "What desk"), ROWS, "other")
    project.live("other", limit=1)
    shutil.copy(project.layout("other").lock, project.layout().lock)
    assert "instructions changed" in project.snakemake("results/s/manifest.json", ok=False)
