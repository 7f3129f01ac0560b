"""What is done to save time and memory changes no result."""

import pandas as pd
import pytest

import judgetrial
from judgetrial.common import frame_files, frames
from judgetrial.common.sheets import write_csv
from judgetrial.scoring import outcomes
from judgetrial.scoring.tables import read_tables
from judgetrial.steps import build
from support.project import JEV, LUNA, cases, settings
from support.server import error

TRIAGE = {"first": "jev", "then": "luna", "policy": {"clear": 0.25, "flag": 0.9}}


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write_recorded_cascade(project):
    """The recorded strong judge has an answer for every case, and only the unsure ones are escalated."""
    recorded = {"provider": "recorded", "file": "cases.csv"}
    judges = {
        "jev": recorded | {"answers": {"bad": "p"}, "cost_usd": "cost"},
        "luna": recorded | {"answers": {"bad": "bad"}, "cost_usd": "cost"},
    }
    rows = [row | {"p": [0.95, 0.05, 0.5][i % 3], "cost": 0.001} for i, row in enumerate(cases(12))]
    project.write(settings(judges=judges, cascade=TRIAGE), rows)


def write_called_cascade(project):
    study = settings(
        judges={"jev": JEV, "luna": LUNA},
        cascade=TRIAGE | {"questions": ["bad"]},
        repeats=2,
        repricings={"later": {"luna": {"input": 0.1, "output": 0.5}}},
    )
    study["questions"]["kind"] = {"type": "choice", "instructions": "Which?", "options": ["a", "b", "c"]}
    project.write(study, cases(6))


@pytest.mark.parametrize("write", [write_recorded_cascade, write_called_cascade])
def test_tiny_batches_give_the_same_tables_as_one(project, server, monkeypatch, write):
    write(project)
    server.fault = lambda call, reply: error(413) if call.state["text"] == "case 3" else None
    project.live()
    results = project.layout().results
    whole, scores_csv = read_tables(results), (results / "scores.csv").read_bytes()
    for module in (frames, frame_files, outcomes):
        monkeypatch.setattr(module, "BATCH_ROWS", 7)
    project.step("score")
    assert len(whole.evaluations) > 3 * 7
    for name, table in vars(read_tables(results)).items():
        if name != "facts":
            pd.testing.assert_frame_equal(table, getattr(whole, name), check_exact=True)
    assert (results / "scores.csv").read_bytes() == scores_csv


@pytest.mark.slow
@pytest.mark.parametrize("large_evaluations", [0, build.LARGE_EVALUATIONS])
def test_steps_write_the_same_files_alone_as_in_one_process(project, monkeypatch, large_evaluations):
    write_recorded_cascade(project)
    monkeypatch.setattr(build, "LARGE_EVALUATIONS", large_evaluations)
    result = judgetrial.run(project.layout().folder / "study.yaml", live=True)
    result.report()
    together = files(result.folder)
    for step in ("score", "article", "browse"):
        project.step(step)
    assert [path for path, content in files(result.folder).items() if content != together[path]] == []


def test_a_table_is_written_as_its_rows_would_be(tmp_path):
    starts = [
        "",
        "a",
        "1",
        "-1",
        "-a",
        "=1",
        "+",
        "@",
        " =",
        "\ufeff=",
        "＝",
        "'=",
        "한",
        "é",
        "\t",
        "_",
        ".",
    ]
    ends = ["", " ", "\n", "\r", "\r\n", ",", ";", '"', "\0", "\u2028", "-"]
    texts = [None, *(start + end for start in starts for end in ends)]
    numbers = [None, -0.0, 0.1, 1e-20, 1e22, -3.0]
    rows = [(text, i, numbers[i % 6], i % 2 == 0) for i, text in enumerate(texts)]
    columns = ["text", "=whole", "number", "flag"]
    for some in (rows, []):
        write_csv(tmp_path / "rows.csv", columns, some)
        frame_files.write_table(pd.DataFrame(some, columns=columns), tmp_path, "table")
        assert (tmp_path / "table.csv").read_bytes() == (tmp_path / "rows.csv").read_bytes()
