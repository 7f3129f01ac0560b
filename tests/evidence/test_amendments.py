"""What may change after the first call, and how each change is logged."""

import shutil
from contextlib import suppress

import pandas as pd
import pytest

import judgetrial
from judgetrial.common.errors import UserError
from support.calls import billed_usd, evidence, failing, heal, number, study, tally
from support.project import JEV, LUNA, cases, settings
from support.server import Server


def kinds(article):
    return [change["kind"] for change in article["provenance"]["changes"]]


def test_a_mistyped_model_is_corrected_and_other_judges_keep_their_answers(project, server, cli):
    project.write(settings(judges={"luna": LUNA, "jev": JEV | {"model": "jve"}}), cases(4))
    server.fault = failing(lambda call: call.model == "jve", 404)
    with pytest.raises(UserError):
        project.live()
    before = evidence(project)
    project.write(settings(judges={"luna": LUNA | {"effort": "low"}, "jev": JEV}))
    with pytest.raises(UserError, match=r"judges\.luna\.effort changed") as refusal:
        project.live()
    assert "judges.jev" not in str(refusal.value)

    project.write(settings(judges={"luna": LUNA, "jev": JEV}))
    [change] = project.live()["provenance"]["changes"]
    assert (change["part"], change["before"], change["after"]) == ("model", "jve", "jev-1.13.0")
    assert [row["status"] for row in project.table()] == ["ok"] * 8
    assert len(server.billed) == 8
    assert before.items() <= evidence(project).items()
    assert "all as frozen" in cli("verify")


def test_a_frozen_policy_follows_the_cheap_judges_corrected_model(project, server):
    cascade = {"first": "jev", "then": "luna", "policy": {"clear": 0.25, "flag": 0.75}}
    project.write(settings(judges={"jev": JEV | {"model": "jve"}, "luna": LUNA}, cascade=cascade), cases(2))
    server.fault = failing(lambda call: call.model == "jve", 404)
    with pytest.raises(UserError):
        project.live()
    project.write(settings(judges={"jev": JEV, "luna": LUNA}, cascade=cascade))
    assert project.live()["cascade"]["policy"]["model"] == "jev-1.13.0"
    assert "jve" not in project.layout().policy.read_text()


def test_a_fruitless_start_is_freed_by_one_decision_and_stays_in_the_spend(project, server, cli, report):
    project.write(settings(judges={"luna": LUNA}), cases(6))
    cut_off = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}, "output": []}
    server.fault = lambda call, reply: reply.update(cut_off)
    with suppress(UserError):
        project.live(limit=2)
    heal(server)
    project.write(settings(judges={"luna": LUNA | {"max_output_tokens": 4000}}))
    with pytest.raises(UserError, match="resolve s --unfreeze luna"):
        project.live()
    cli("resolve", "s", "--unfreeze", "luna", "--reason", "it thinks")

    article = project.live()
    assert [row["status"] for row in project.table()] == ["ok"] * 6
    ledger = article["judges"][0]["ledger"]
    assert (ledger["calls"], ledger["cost_usd"]) == (8, pytest.approx(billed_usd(server)))
    assert tally(project, judge="luna").spent_usd == pytest.approx(billed_usd(server))
    assert kinds(article) == ["unfrozen", "judge"]
    assert "Reason: it thinks" in report()
    cli("verify")


def test_a_judge_with_an_answer_cannot_be_unfrozen(project, server, cli):
    study(project, 4)
    project.live(limit=1)
    assert "has answers" in cli("resolve", "s", "--unfreeze", "jev", "--reason", "x", ok=False)
    assert "Did you mean 'jev'" in cli("resolve", "s", "--unfreeze", "jevv", "--reason", "x", ok=False)


@pytest.mark.parametrize("through", ["base_url", "variable"])
def test_another_host_needs_a_decision(project, server, cli, monkeypatch, through):
    study(project, 4)
    project.live(limit=2)
    with Server() as other:
        if through == "base_url":
            study(project, 4, base_url=other.url)
        else:
            monkeypatch.setenv("TYPESAFE_BASE_URL", other.url)
        with pytest.raises(UserError, match=f"(?s)went to {server.url}.*{other.url}.*--host jev"):
            project.live()
        assert other.calls == []
        cli("resolve", "s", "--host", "jev", "--reason", "the server moved")
        assert kinds(project.live()) == ["host"]
        assert len(other.calls) == 2


def test_a_host_that_billed_nothing_is_simply_corrected(project, server):
    with Server() as wrong:
        wrong.fault = failing(lambda call: True, 404)
        study(project, 2, base_url=wrong.url)
        with pytest.raises(UserError):
            project.live()
    study(project, 2)
    assert kinds(project.live()) == []
    assert len(server.calls) == 2


def test_a_label_of_a_sealed_study_is_corrected(project, server, cli, report):
    study(project, 4)
    project.live()
    before, rows = evidence(project), cases(4)
    assert "No label" in cli("resolve", "s", "--labels", "--reason", "x", ok=False)
    rows[1]["bad"] = "yes"
    project.write_rows("cases.csv", rows)
    with pytest.raises(UserError, match=r"(?s)'c1': label.bad changed.*judgetrial resolve s --labels"):
        project.build()
    cli("resolve", "s", "--labels", "--reason", "misread")

    project.build()
    assert [row["correct"] for row in project.table()] == ["1", "1", "1", "0"]
    assert "bad of case c1 was corrected from no to yes. Reason: misread" in report()
    assert before.items() < evidence(project).items()
    cli("verify")
    scores = project.table()
    (project.layout().folder / "cases.csv").unlink()
    project.step("score")
    assert project.table() == scores

    [path] = project.layout().amendment_files()
    path.write_text(path.read_text().replace("misread", "other"))
    with pytest.raises(UserError, match=r"0001\.json was edited"):
        project.step("score")


@pytest.mark.parametrize(("case", "withdrawn"), [(0, "corrected_label"), (70, None)], ids=["dev", "eval"])
def test_a_bound_that_was_fitted_on_a_wrong_label_is_withdrawn(project, server, cli, case, withdrawn):
    rows = [row | {"split": "dev" if i < 70 else "eval"} for i, row in enumerate(cases(74))]
    given = settings(
        judges={"jev": JEV, "luna": LUNA},
        baselines=["jev"],
        cascade={"first": "jev", "then": "luna", "policy": {"max_error": 0.2}},
    )
    given["cases"]["split"] = "split"
    server.answer = lambda call, *question: 0.01 if number(call) % 2 else 0.99
    project.write(given, rows)
    assert project.live()["cascade"]["policy"]["bounds"]
    rows[case]["bad"] = "no"
    project.write_rows("cases.csv", rows)
    cli("resolve", "s", "--labels", "--reason", "misread")
    assert project.build()["cascade"]["withdrawn"] == withdrawn


@pytest.mark.slow
def test_snakemake_takes_a_corrected_model_and_then_a_corrected_label(project, server, cli):
    study(project, 4, model="jve")
    server.fault = failing(lambda call: call.model == "jve", 404)
    project.snakemake("--config", "live=s", ok=False)
    study(project, 4)
    project.snakemake("results/s/scores.csv", "logs/s/closed", "--config", "live=s")
    project.write_rows("cases.csv", [row | {"bad": "yes"} for row in cases(4)])
    assert "judgetrial resolve s --labels" in project.snakemake("--config", "studies=s", ok=False)
    cli("resolve", "s", "--labels", "--reason", "misread")
    project.snakemake("--config", "studies=s")
    assert [row["correct"] for row in project.table()] == ["1"] * 4
    cli("verify", "s")

    page = (project.layout().results / "report.html").read_bytes()
    (project.layout().folder / "cases.csv").unlink()
    shutil.rmtree(project.root / "results")
    project.snakemake("report", "--config", "studies=s")
    assert (project.layout().results / "report.html").read_bytes() == page


def test_a_label_is_corrected_from_python(project, server, cli):
    def run(rows):
        given = settings(cases={"id": "id", "state": ["text"]})
        return judgetrial.run(given, cases=pd.DataFrame(rows), folder=project.root, name="s", live=True)

    run(cases(2))
    mended = [row | {"bad": "yes"} for row in cases(2)]
    with pytest.raises(UserError, match=r"resolve s -d .* --labels"):
        run(mended)
    cli("resolve", "s", "--labels", "--reason", "misread")
    assert run(mended).scores["correct"].tolist() == [1, 1]
