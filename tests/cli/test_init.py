"""Projects and drafted study files."""

import pytest
from openpyxl import Workbook

from judgetrial.cli.main import main
from judgetrial.study.load import load_study

ROWS = [
    ["Ticket ID", "Customer", "Ticket: text", "Over-promise?", "Desk", "Reviewer notes"],
    ["010", "k1", "I was charged twice, sadly", "No", "billing", "clearly fine"],
    ["011", "k1", "Where is my parcel now", "YES", "no desk", "a wild promise"],
    ["012", "k2", "The box came crushed today", "no", "Billing", ""],
    ["013", "k3", "Send my invoice again please", "yes", "no desk", "too much"],
]


def test_a_workbook_becomes_a_study_that_runs_and_hides_its_labels(project, server):
    book = Workbook()
    for row in [["March tickets"], [], *ROWS]:
        book.active.append(row)
    book.save(file := project.root / "내 표 (1).xlsx")
    assert main(["init", str(project.root), "--cases", str(file)]) == 0
    study = load_study(project.layout("내-표-1")).study
    assert (study.cases.id, study.cases.state, study.cases.family) == (
        "Ticket ID",
        ["Ticket: text"],
        "Customer",
    )
    assert {name: q.type for name, q in study.questions.items()} == {"over_promise": "noul", "desk": "choice"}
    project.live("내-표-1")
    assert {row["case"] for row in project.table(name="내-표-1")} == {"010", "011", "012", "013"}


def test_init_overwrites_nothing_and_copies_no_rule(project, capsys):
    (project.root / "config.yaml").write_text("mine")
    (file := project.root / "a.csv").write_text("text\nhello there\n")
    assert main(["init", str(project.root), "--cases", str(file)]) == 0
    assert main(["init", str(project.root), "--cases", str(file)]) == 1
    assert "exists already" in capsys.readouterr().err
    assert (project.root / "config.yaml").read_text() == "mine"
    assert "rule " not in (project.root / "Snakefile").read_text()
    assert not list(project.root.rglob("*.smk"))


def test_a_file_that_needs_a_setting_says_which_and_takes_it(project, capsys):
    (file := project.root / "a.csv").write_bytes("글,정답\n안녕하세요,예\n".encode("cp949"))
    assert main(["init", str(project.root), "--cases", str(file)]) == 1
    assert "--encoding cp949" in capsys.readouterr().err
    assert main(["init", str(project.root), "--cases", str(file), "--encoding", "cp949"]) == 0
    study = load_study(project.layout("a")).study
    assert (study.cases.encoding, study.cases.state, list(study.questions)) == ("cp949", ["글"], ["정답"])


def test_a_folder_of_runs_is_never_copied_into_itself(tmp_path, capsys):
    (tmp_path / "one.json").write_text('{"messages": [{"role": "user", "content": "Hello"}]}')
    (root := tmp_path / "trial").mkdir()
    init = ["init", str(root), "--cases", str(tmp_path), "--name"]
    assert main([*init, "first"]) == 0
    assert [path.name for path in (root / "resources/studies/first" / tmp_path.name).iterdir()] == [
        "one.json"
    ]
    assert main([*init, "second"]) == 1
    assert "holds the project itself" in capsys.readouterr().err


def test_a_wrong_option_is_named_as_it_is_typed(project, capsys):
    (file := project.root / "a.csv").write_text("text\nhello there\n")
    assert main(["init", str(project.root), "--cases", str(file), "--header-row", "top"]) == 1
    assert "--header-row: " in capsys.readouterr().err


@pytest.mark.parametrize("command", ["status", "verify"])
def test_outside_a_project_the_commands_say_so(tmp_path, capsys, command):
    assert main([command, "-d", str(tmp_path)]) == 1
    assert "holds no study" in capsys.readouterr().err


def test_the_draft_knows_a_ticket_number_a_rating_and_an_address(project):
    rows = "".join(
        f"{i},user{i // 2}@example.org,This is ticket text number {i},{(1, 2, 5)[i % 3]}\n" for i in range(8)
    )
    (file := project.root / "a.csv").write_text(f"Ticket #,Customer email,Text,Rating\n{rows}")
    assert main(["init", str(project.root), "--cases", str(file)]) == 0
    study = load_study(project.layout("a")).study
    assert (study.cases.id, study.cases.family, study.cases.state) == ("Ticket #", None, ["Text"])
    assert study.questions["rating"].levels == list("12345")


@pytest.mark.parametrize(
    ("columns", "kind"), [([0, 2], "recall"), ([0, 2, 3], "recall"), ([0, 2, 4], "pile")]
)
def test_the_drafted_cascade_aims_at_recall_for_a_defect_question(project, columns, kind):
    file = project.root / "a.csv"
    file.write_text("".join(",".join(f'"{row[i]}"' for i in columns) + "\n" for row in ROWS))
    assert main(["init", str(project.root), "--cases", str(file)]) == 0
    study_file = project.layout("a").study_file
    settings, cascade = study_file.read_text().split("# cascade:")
    study_file.write_text(settings + "cascade:" + cascade.replace("\n# ", "\n"))
    assert load_study(project.layout("a")).study.cascade.policy.name == kind
