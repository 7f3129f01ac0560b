"""Logs of evaluation tools, from `init` to the scores. The expected pass rates are those that the tools printed."""

import csv
import json
import zipfile
from collections import Counter
from pathlib import Path

import pytest
import yaml

from judgetrial.cli.main import main
from judgetrial.common import limits
from judgetrial.common.errors import UserError
from judgetrial.inputs.logs.eval_archive import unpack
from judgetrial.inputs.tables.read import read_table
from judgetrial.steps.build import Build, Options
from judgetrial.steps.goals import plan_jobs
from judgetrial.steps.runner import in_order, run_in_turn
from support.project import JEV

FIXTURES = Path(__file__).parent / "fixtures"
ERROR = "(error)"


def table(file, **settings):
    return read_table(FIXTURES / file, str(file), **settings)


def column(log, name):
    return [row[name] for row in log.with_repeats.rows]


def edited(tmp_path, name, change):
    """A copy of a JSON log, after `change` has altered it in place."""
    log = json.loads((FIXTURES / name).read_text())
    change(log)
    (tmp_path / name).write_text(json.dumps(log))
    return tmp_path / name


def init(project, file):
    assert main(["init", str(project.root), "--cases", str(FIXTURES / file), "--name", "s"]) == 0
    return yaml.safe_load(project.layout().study_file.read_text())


def recorded_scores(project, study):
    """The rows of scores.csv for the old judge alone."""
    study["judges"].pop("jev", None)
    project.write(study)
    project.build()
    return project.table()


@pytest.mark.parametrize("file", ["promptfoo.json", "promptfoo.jsonl"])
def test_promptfoo_printed_2_passed_and_8_failed_with_2000_and_400_grading_tokens(file):
    log = table(file)
    assert Counter(column(log, "all_passed")) == {"yes": 2, "no": 8}
    assert Counter(column(log, "correct")) == {"yes": 6, "no": 2, ERROR: 2}
    assert Counter(column(log, "llm_rubric_1")) == {"yes": 4, "no": 4, ERROR: 2}
    for measure, printed in (("input_tokens", 2000), ("output_tokens", 400)):
        assert sum(column(log, f"correct.{measure}") + column(log, f"llm_rubric_1.{measure}")) == printed
    assert column(log, "id")[:3] == ["test-1-1", "test-1-2", "test-2-1"]
    assert len(set(column(log, "family"))) == 5


@pytest.mark.parametrize("file", ["inspect.eval", "inspect.json"])
def test_inspect_printed_accuracies_of_075_and_080_with_1000_and_200_grader_tokens(file):
    log = table(file)
    assert len(log.rows) == 5
    assert Counter(column(log, "model_graded_qa")) == {"yes": 6, "no": 2, ERROR: 2}
    assert Counter(column(log, "includes")) == {"yes": 8, "no": 2}
    assert sum(column(log, "model_graded_qa.input_tokens")) == 1000
    assert sum(column(log, "model_graded_qa.output_tokens")) == 200
    assert set(column(log, "includes.input_tokens")) == {None}


@pytest.mark.parametrize("file", ["deepeval.json", "deepeval-latest.json"])
def test_deepeval_printed_pass_rates_of_60_40_and_20_percent_and_its_cost(file):
    log = table(file)
    assert Counter(column(log, "correct")) == {"yes": 3, "no": 1, ERROR: 1}
    assert Counter(column(log, "polite")) == {"yes": 2, "no": 2, ERROR: 1}
    assert Counter(column(log, "all_passed")) == {"yes": 1, "no": 4}
    assert sum(column(log, "correct.cost_usd") + column(log, "polite.cost_usd")) == pytest.approx(0.0008)


@pytest.mark.parametrize("file", ["langfuse.json", "langfuse-v3.json", "langfuse.jsonl", "langfuse.csv"])
def test_langfuse_keeps_the_latest_score_and_people_apart_from_the_judge(file):
    log = table(file)
    assert column(log, "id") == ["t1", "t2"]
    assert column(log, "correct") == ["yes", "no"]
    assert column(log, "correct.human") == ["yes", "yes"]
    assert column(log, "helpfulness.score") == [0.9, 0.25]
    assert column(log, "tone") == ["warm", "curt"]


@pytest.mark.parametrize(
    ("file", "question", "labels", "tokens"),
    [
        ("promptfoo.json", "correct", {"yes": 6, "no": 2, "": 2}, 200),
        ("inspect.eval", "model_graded_qa", {"yes": 6, "no": 2, "": 2}, 100),
        ("deepeval.json", "polite", {"yes": 2, "no": 2, "": 1}, 200),
        ("langfuse.csv", "helpfulness", {"yes": 1, "no": 1}, None),
    ],
)
def test_a_drafted_study_scores_the_past_verdicts_and_errors_are_failures(
    project, file, question, labels, tokens
):
    rows = [row for row in recorded_scores(project, init(project, file)) if row["question"] == question]
    assert Counter(row["prediction"] for row in rows) == labels
    assert {row["status"] for row in rows if not row["prediction"]} <= {"unparsed"}
    assert {row["input_tokens"] for row in project.table("usage.csv")} == {str(tokens or "")}


def test_cost_covers_only_the_questions_that_are_asked(project):
    study = init(project, "deepeval.json")
    del study["questions"]["polite"]
    recorded_scores(project, study)
    assert sum(float(row["cost_usd"]) for row in project.table("usage.csv")) == pytest.approx(0.0004)


@pytest.mark.parametrize("file", ["promptfoo.jsonl", "inspect.eval", "deepeval.json"])
def test_the_cheap_judge_sees_the_input_and_output_and_nothing_of_the_verdict(project, server, file):
    study = init(project, file)
    assert study["judges"][study["reference"]]["provider"] == "recorded"
    assert set(study["cases"]["state"]) - {"expected"} == {"input", "output"}
    project.live()
    sent = b"".join(call.body for call in server.calls).decode()
    assert "capital of Peru" in sent and "Gladly: Cusco" in sent
    assert not any(leak in sent for leak in ("Scripted reason", "GRADE", "0.9", "attachment://"))


@pytest.mark.parametrize("file", ["promptfoo.json", "inspect.eval", "deepeval.json", "langfuse.json"])
def test_a_draft_is_planned_with_no_edit(project, file):
    init(project, file)
    run_in_turn(in_order(plan_jobs(Build(project.layout(), Options()))))
    assert (project.root / "results/s/manifest.json").exists()


def test_epochs_with_other_outputs_are_cases_of_one_family_and_attachments_are_read(tmp_path):
    def change(log):
        sample = log["samples"][0]
        sample["output"]["completion"] = "attachment://other"
        sample["attachments"]["other"] = "Another answer."

    log = table(edited(tmp_path, "inspect.json", change))
    assert [(row["id"], row["family"]) for row in log.rows[:2]] == [
        ("chad-epoch-1", "chad"),
        ("chad-epoch-2", "chad"),
    ]
    assert (len(log.rows), log.rows[0]["output"]) == (10, "Another answer.")


def test_a_rubric_for_each_test_joins_the_state_and_ungraded_outputs_are_left_out(project, tmp_path):
    def change(log):
        results = log["results"]["results"]
        for result in results:
            result["gradingResult"]["componentResults"][0]["assertion"]["value"] = (
                f"Says {result['vars']['city']}"
            )
        results[0].update(gradingResult=None, response=None, success=False, failureReason=2)

    study = init(project, edited(tmp_path, "promptfoo.json", change))
    assert study["cases"]["state"]["correct_rubric"] == "correct.rubric"
    assert len([row for row in recorded_scores(project, study) if row["question"] == "correct"]) == 9


def test_a_failed_verdict_stays_a_failure_under_a_pass_mark(project, tmp_path):
    study = init(project, "promptfoo.json")
    study["judges"]["promptfoo"]["answers"] = {"correct": {"score": "correct.score", "yes_above": 0.1}}
    rows = [row for row in recorded_scores(project, study) if row["question"] == "correct"]
    assert Counter(row["prediction"] or row["status"] for row in rows) == {"yes": 8, "unparsed": 2}


@pytest.mark.parametrize("settings", [{"format": "csv"}, {"wanted": ["traceId", "value"]}])
def test_a_log_can_still_be_read_as_a_plain_table(settings):
    assert len(table("langfuse.csv", **settings).rows) == 9


def test_a_langfuse_csv_with_json_in_its_cells_reads_alike(tmp_path):
    scores = [json.loads(line) for line in (FIXTURES / "langfuse.jsonl").read_text().splitlines()]
    with (tmp_path / "scores.csv").open("w", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow(scores[0])
        writer.writerows(
            [json.dumps("" if cell is None else cell) for cell in score.values()] for score in scores
        )
    assert table(tmp_path / "scores.csv").rows == table("langfuse.csv").rows


def test_langfuse_scores_join_a_table_of_traces(project, server):
    study = init(project, "langfuse.csv")
    study["cases"] = {"file": "cases.csv", "state": ["output"], "labels": {"file": "langfuse.csv"}}
    study["judges"]["jev"] = JEV
    project.write(study, [{"id": "t1", "output": "Paris"}, {"id": "t2", "output": "Lima"}])
    project.live()
    rows = [row for row in project.table() if (row["judge"], row["question"]) == ("langfuse", "correct")]
    assert [(row["gold"], row["prediction"]) for row in rows] == [("yes", "yes"), ("yes", "no")]
    assert len(server.calls) == 2


def test_a_deflated_archive_of_an_unfinished_run_reads_alike(tmp_path):
    log = unpack(FIXTURES / "inspect.eval", "log")
    with zipfile.ZipFile(tmp_path / "old.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_journal/start.json", json.dumps({"eval": log["eval"]}))
        for number, sample in enumerate(log["samples"]):
            archive.writestr(f"samples/{number}.json", json.dumps(sample))
    assert table(tmp_path / "old.eval").rows == table("inspect.eval").rows


def test_an_archive_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 100_000)
    with pytest.raises(UserError, match="unpacks to more than"):
        table("inspect.eval")


@pytest.mark.parametrize(
    "damage", [lambda data: data[:9000], lambda data: data[:2000] + bytes(50) + data[2050:]]
)
def test_a_damaged_archive_is_refused(tmp_path, damage):
    (tmp_path / "log.eval").write_bytes(damage((FIXTURES / "inspect.eval").read_bytes()))
    with pytest.raises(UserError, match="not a readable Inspect log"):
        table(tmp_path / "log.eval")


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("inspect.json", lambda log: log.pop("samples"), "holds no samples"),
        ("promptfoo.json", lambda log: log["results"]["results"][3].pop("prompt"), "'prompt' is missing"),
        ("deepeval.json", lambda log: log["testCases"][0].update(input="\ud800"), "surrogate"),
    ],
)
def test_a_log_that_cannot_be_used_says_why(tmp_path, file, change, message):
    with pytest.raises(UserError, match=message):
        table(edited(tmp_path, file, change))
