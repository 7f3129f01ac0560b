"""From `labelling` to a sheet, and from the filled sheet to gold labels."""

import shutil
from collections import Counter

import pytest

from judgetrial.cli.main import main
from judgetrial.common.errors import UserError
from judgetrial.scoring.tables import read_tables
from judgetrial.stats.strata import allocate
from support.project import cases, settings

SHEET = "labelling/sheet.csv"
JUDGES = {
    "cheap": {
        "provider": "recorded",
        "file": "cases.csv",
        "id": "id",
        "answers": {"bad": {"probability": "p"}},
    },
    "strong": {"provider": "recorded", "file": "cases.csv", "id": "id", "answers": {"bad": "strong"}},
}
QUESTIONS = {"bad": {"type": "noul", "instructions": "Is it bad?"}}


def pile(count=200):
    """The cheap judge says yes from case 100 on, and the strong one from case 60."""
    return [
        {
            "id": f"{i:03d}",
            "text": f"=secret {i}",
            "p": (i + 0.5) / count,
            "strong": "yes" if i >= 60 else "no",
        }
        for i in range(count)
    ]


def write(project, goal="rate", n=30, rows=None, seed=0, **more):
    labelling = {"for": goal, "n": n, **more}
    project.write(
        settings(judges=JUDGES, questions=QUESTIONS, seed=seed, labelling=labelling), rows or pile()
    )


def build(project, *args, **more):
    write(project, *args, **more)
    project.build()
    return read_tables(project.layout().results).draw


def fill(project, labels):
    project.write_rows("labels.csv", [{"id": case, "bad": label} for case, label in labels])


def gold(project):
    return {row["case"]: row["gold"] for row in project.table() if row["gold"]}


def test_the_sheet_has_the_state_as_text_and_no_answer(project):
    draw = build(project)
    assert project.table(SHEET) == [
        {"id": case, "text": f"'=secret {int(case)}", "bad": ""} for case in draw.sheet
    ]
    assert (len(set(draw.sheet)), draw.judges, draw.rounds) == (30, ["cheap"], [30])
    assert (project.layout().labelling / "index.html").exists()


def test_every_tenth_row_is_near_the_allocation_and_strata_are_taken_in_order(project):
    draw = build(project, n=60)
    stratum = {case: number for number, ids in enumerate(draw.strata) for case in ids}
    allocation = allocate(list(map(len, draw.strata)), draw.mean_scores, 60)
    for rows in range(10, 61, 10):
        counts = Counter(map(stratum.get, draw.sheet[:rows]))
        assert all(abs(counts[number] - size * rows / 60) < 1 for number, size in enumerate(allocation))
    for ids, size in zip(draw.strata, allocation, strict=True):
        assert [case for case in draw.sheet if case in ids] == ids[:size]


def test_a_comparison_draws_the_disagreements_alone(project):
    draw = build(project, "comparison", 100)
    assert sorted(draw.sheet) == [f"{i:03d}" for i in range(60, 100)]
    assert (draw.judges, draw.population, draw.rounds) == (["cheap", "strong"], 200, [40])


def test_a_policy_is_drawn_from_the_development_cases_before_any_call(project):
    rows = [row | {"split": "dev" if i < 10 else "test"} for i, row in enumerate(cases(30))]
    study = settings(questions=QUESTIONS, labelling={"for": "policy", "n": 20})
    study["cases"]["split"] = "split"
    project.write(study, rows)
    with pytest.raises(UserError, match="no responses yet"):
        project.build()
    assert sorted(row["id"] for row in project.table(SHEET)) == [f"c{i}" for i in range(10)]


def test_no_draw_until_the_judge_has_finished(project, server, caplog):
    project.write(settings(questions=QUESTIONS, labelling={"for": "rate", "n": 5}), cases(12))
    project.live(limit=4)
    assert "no cases are drawn for labelling yet" in caplog.text
    assert not project.layout().draw_files()
    project.live()
    assert len(project.table(SHEET)) == 5


def test_a_sealed_study_gains_labels_and_keeps_its_evidence(project, server, caplog):
    project.write(settings(questions=QUESTIONS), cases(12))
    project.live()
    assert "add `labelling:" in caplog.text
    evidence = {path: path.read_bytes() for path in project.layout().evidence.rglob("*.json*")}
    project.write(settings(questions=QUESTIONS, labelling={"for": "rate", "n": 5}))
    project.build()
    labels = {row["id"]: "yes" for row in project.table(SHEET)}
    fill(project, labels.items())
    project.write(settings(questions=QUESTIONS, labelling={"for": "rate", "n": 5, "file": "labels.csv"}))
    project.build()
    assert gold(project) == labels
    assert evidence == {path: path.read_bytes() for path in evidence}


def test_a_recorded_draw_outlasts_the_results_the_seed_and_the_scores(project):
    first = build(project)
    shutil.rmtree(project.layout().results)
    assert build(project, rows=[row | {"p": 1 - row["p"]} for row in pile()], seed=5) == first


def strong_from(first):
    return [row | {"strong": "yes" if i >= first else "no"} for i, row in enumerate(pile())]


@pytest.mark.parametrize("before", [60, 100])
def test_a_comparison_is_drawn_anew_when_other_cases_differ_and_comes_back_with_them(project, before):
    for first in (before, 90, before):
        draw = build(project, "comparison", 100, rows=strong_from(first))
        assert sorted(draw.sheet) == [f"{i:03d}" for i in range(first, 100)]
        project.step("sheet")
        assert [row["id"] for row in (project.table(SHEET) if draw.sheet else [])] == draw.sheet
    assert len(project.layout().draw_files()) == 2


def test_a_comparisons_labels_are_refused_once_other_cases_differ(project):
    fill(project, [(case, "yes") for case in build(project, "comparison").sheet])
    same_answers = [row | {"p": round(row["p"], 3)} for row in pile()]
    assert len(build(project, "comparison", rows=same_answers, file="labels.csv").added) == 30
    with pytest.raises(UserError, match="the cases on which cheap and strong differ have changed"):
        build(project, "comparison", rows=strong_from(20), file="labels.csv")


def test_removing_labelling_removes_the_sheet_and_keeps_what_was_typed(project):
    build(project)
    layout = project.layout()
    typed = (layout.results / SHEET).read_bytes() + b"000,,yes\n"
    (layout.results / SHEET).write_bytes(typed)
    project.write(settings(judges=JUDGES, questions=QUESTIONS))
    project.build()
    assert not layout.labelling.exists()
    assert [path.read_bytes() for path in layout.folder.glob("labels-*.csv")] == [typed]


def test_an_edited_draw_is_refused(project):
    build(project)
    [path] = project.layout().draw_files()
    path.write_text(path.read_text().replace('"population": 200', '"population": 100'))
    with pytest.raises(UserError, match="was edited"):
        project.build()


def test_labels_do_not_outlive_their_goal_or_their_cases(project):
    fill(project, [(build(project).sheet[0], "yes")])
    for change in ({"goal": "policy"}, {"rows": [row | {"text": "other"} for row in pile()]}):
        with pytest.raises(UserError, match="changed since the sheet was drawn"):
            build(project, file="labels.csv", **change)


def test_blanks_are_skipped_before_the_last_label_whatever_the_files_order(project):
    a, b, c, d, *_ = build(project).sheet
    fill(project, [(d, "?"), (str(int(c)), " TRUE "), (b, ""), (a, "n"), (a, "No")])
    draw = build(project, file="labels.csv")
    assert (draw.labelled, draw.skipped) == ({"bad": [a, c]}, {"bad": [b, d]})
    assert gold(project) == {a: "no", c: "yes"}


@pytest.mark.parametrize(
    ("case", "label", "message"),
    [("999", "yes", "not among the 30"), (None, "no", "a second time"), (None, "perhaps", "perhaps")],
)
def test_a_bad_row_is_named(project, case, label, message):
    first = build(project).sheet[0]
    fill(project, [(first, "yes"), (case or first, label)])
    with pytest.raises(UserError, match=rf"labels.csv has problems:\n  (row|line) 3.*{message}"):
        build(project, file="labels.csv")


def test_a_second_round_continues_the_sheet_and_cannot_be_taken_back(project):
    first = build(project).sheet
    fill(project, [(case, "yes") for case in first])
    build(project, file="labels.csv")
    draw = build(project, n=50, file="labels.csv")
    assert (draw.sheet[:30], len(set(draw.sheet)), draw.rounds) == (first, 50, [30, 50])
    assert [row["bad"] for row in project.table(SHEET)] == ["yes"] * 30 + [""] * 20
    assert build(project, n=10, file="labels.csv") == draw


def test_a_size_at_which_no_label_was_scored_is_no_round(project):
    longer = build(project, n=50).sheet
    draw = build(project, n=20)
    assert (draw.sheet, draw.rounds) == (longer[:20], [20])


def test_labels_typed_into_the_results_are_never_lost(project):
    build(project)
    sheet = project.layout().results / SHEET
    typed = sheet.read_bytes().replace(b",\n", b",yes\n")
    sheet.write_bytes(typed)
    with pytest.raises(UserError, match="a rebuild may overwrite"):
        build(project, file=f"../../../results/s/{SHEET}")
    build(project)
    assert [path.read_bytes() for path in project.layout().folder.glob("labels-*.csv")] == [typed]


@pytest.mark.parametrize(
    ("goal", "said"),
    [("rate", "for the rate of about ±"), ("comparison", "differ on 40 of 200"), ("policy", "below 9.5%")],
)
def test_the_plan_says_what_the_labels_should_give(project, caplog, goal, said):
    write(project, goal)
    project.step("manifest")
    project.step("show_plan")
    assert said in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("goal", ["rate", "comparison", "policy"])
def test_verify_passes_and_a_copy_has_the_draw_but_no_text(project, tmp_path_factory, goal):
    sheet = build(project, goal).sheet
    project.write_rows("labels.csv", [{"id": case, "bad": "yes", "note": "secret"} for case in sheet[1:]])
    draw = build(project, goal, file="labels.csv")
    target = tmp_path_factory.mktemp("copy")
    assert not main(["verify", "-d", str(project.root)])
    assert not main(["publish", "s", str(target), "-d", str(project.root)])
    copied = b"".join(path.read_bytes() for path in (target / "resources").rglob("*") if path.is_file())
    assert b"secret" not in copied
    copy = type(project)(target)
    copy.build()
    assert read_tables(copy.layout().results).draw == draw


@pytest.mark.slow
def test_snakemake_writes_the_sheet_and_rebuilds_when_the_labels_change(project):
    write(project)
    goals = ("--cores", "1", "results/s/labelling/status.txt")
    assert "30 cases are drawn" in project.snakemake(*goals)
    first = project.table(SHEET)[0]["id"]
    write(project, file="labels.csv")
    for label in ("yes", "no"):
        fill(project, [(first, label)])
        project.snakemake(*goals)
        assert gold(project) == {first: label}
    assert "Nothing to be done" in project.snakemake(*goals)
