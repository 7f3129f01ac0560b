"""Resuming, freezing, stages and reuse: what is paid for once stays paid for."""

import shutil
from pathlib import Path

import pytest

from judgetrial.analysis.article import read_article
from judgetrial.analysis.project_ledger import project_ledger
from judgetrial.common.errors import UserError
from judgetrial.scoring.results import load_results
from judgetrial.study.load import load_study
from support.calls import billed_usd, evidence, failing, heal, number, statuses, study, tally
from support.project import JEV, LUNA, cases, settings


def sampled(seed):
    return settings()["cases"] | {"sample": {"n": 5, "seed": seed}}


def test_a_run_that_is_not_live_makes_no_call(project, server):
    study(project, 4)
    project.live(limit=1)
    with pytest.raises(UserError, match="lacks 3 responses"):
        project.build()
    assert len(server.calls) == 1


def test_repeats_are_separate_calls_and_a_rerun_makes_none(project, server):
    study(project, 1, concurrency=1, study={"repeats": 3})
    server.answer = lambda call, *_: 0.1 if call.attempt == 2 else 0.9
    for _ in range(2):
        project.live()
        assert ([row["prediction"] for row in project.table()], len(server.calls)) == (
            ["yes", "no", "yes"],
            3,
        )


def test_a_failed_resume_hides_no_earlier_result(project, server):
    study(project, 10, concurrency=1)
    for last in (6, 11):
        server.fault = failing(lambda call, last=last: call.number > last, 401)
        with pytest.raises(UserError):
            project.live()
    heal(server)
    before = len(server.calls)
    project.live()
    assert (len(server.calls) - before, len(project.table())) == (3, 10)


def test_deleting_everything_but_the_evidence_costs_nothing(project, server):
    study(project, 6)
    project.live(limit=4)
    for folder in (project.root / "results", project.root / "logs", project.layout().scratch):
        shutil.rmtree(folder)
    project.live()
    assert len(server.calls) == 6


def test_another_number_of_shards_repeats_no_call(project, server):
    for shards in (3, 1, 4):
        study(project, 12, shards=shards)
        project.live(limit=4)
    assert (len(server.calls), statuses(project)) == (12, {"ok": 12})


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"judges": {"luna": LUNA | {"effort": "high"}}}, "judges.luna.effort changed from 'none' to 'high'"),
        ({"judges": {"luna": LUNA | {"model": "other"}}}, "judges.luna.model changed"),
        (
            {"questions": {"bad": {"type": "noul", "instructions": "Bad?", "gold": "bad"}}},
            "instructions changed",
        ),
        ({"cases": sampled(2)}, "sample.seed changed"),
    ],
)
def test_a_frozen_study_names_the_change_and_the_way_to_a_new_one(project, server, change, named):
    first = settings(judges={"luna": LUNA}, cases=sampled(1))
    project.write(first, cases(50))
    project.live(limit=1)
    project.write(first | change)
    with pytest.raises(UserError, match=f"(?s){named}.*`extends: s`"):
        project.live()
    assert len(server.calls) == 1


@pytest.mark.parametrize("column", ["text", "bad"])
def test_a_frozen_study_refuses_an_edited_case_or_label(project, server, column):
    study(project, 2)
    project.live(limit=1)
    project.write_rows("cases.csv", [cases(2)[0] | {column: "no"}, cases(2)[1]])
    with pytest.raises(UserError, match=r"case 'c0': (its text|label\.bad) changed"):
        project.live()


def test_a_new_price_timeout_or_concurrency_is_accepted_and_makes_no_call(project, server):
    study(project, 2)
    cost = project.live()["judges"][0]["ledger"]["cost_usd"]
    before = evidence(project)
    study(project, 2, price={"input": 0.084}, timeout=5, concurrency=1, study={"budget_usd": 1})
    assert project.live()["judges"][0]["ledger"]["cost_usd"] == pytest.approx(2 * cost)
    assert (len(server.calls), evidence(project)) == (2, before)


def test_scoring_names_the_responses_that_a_partial_file_lacks(project, server):
    study(project, 5)
    project.live()
    file = project.layout().responses("jev", "0", 0)
    file.write_bytes(b"".join(file.read_bytes().splitlines(keepends=True)[:3]))
    with pytest.raises(
        UserError, match=r"(?s)requests:\n  jev, case 'c3'[^\n]*\n  jev, case 'c4'[^\n]*\nDelete"
    ):
        load_results(load_study(project.layout()), project.layout().lock, [file])


def two_stages(project, **stages):
    plain = settings()
    tasks = {
        name: {
            "cases": plain["cases"] | {"file": f"{name}.csv"},
            "questions": plain["questions"],
            "stage": stage,
        }
        for stage, name in enumerate(["pilot", "rest"])
    }
    project.write({"tasks": tasks, "judges": plain["judges"], "budget_usd": 1} | stages)
    project.write_rows("pilot.csv", cases(2))
    project.write_rows("rest.csv", cases(5)[2:])


def test_stage_stops_after_that_stage(project, server):
    two_stages(project)
    project.live(stage=0)
    assert sorted(map(number, server.calls)) == [0, 1] and not project.layout().seal.exists()
    project.live()
    assert len(server.calls) == 5 and project.layout().seal.exists()


def test_a_gated_stage_sends_nothing_without_its_review(project, server):
    two_stages(project, stages={1: {"review": "review.yaml"}})
    with pytest.raises(UserError, match="Stage 1 waits for the review"):
        project.live()
    assert len(server.calls) == 2


def test_a_cascade_run_in_small_steps_makes_each_call_once(project, server):
    cascade = {"first": "jev", "then": "luna", "policy": {"clear": 0.25, "flag": 0.75}}
    judges = {"jev": JEV | {"shards": 2}, "luna": LUNA | {"shards": 2}}
    project.write(settings(judges=judges, baselines=[], cascade=cascade), cases(6))
    server.answer = lambda call, *_: 0.5 if number(call) < 3 else 0.9
    for _ in range(4):
        project.live(limit=2)
    assert sorted(number(call) for call in server.calls if call.model == LUNA["model"]) == [0, 1, 2]
    assert len(server.calls) == 9 and project.layout().seal.exists()


def test_a_policy_is_frozen_even_where_every_answer_is_reused(project, server):
    cascade = {"first": "jev", "then": "luna", "policy": {"clear": 0.25, "flag": 0.75}}
    project.write(settings(judges={"jev": JEV, "luna": LUNA}, baselines=[], cascade=cascade), cases(2))
    project.live()
    project.write({"extends": "s", "reuse": True}, name="t")
    project.live("t")
    assert len(server.calls) == 2 and project.layout("t").policy.exists()


def ledger_of(project, *names):
    return project_ledger(read_article(Path(project.layout(name).results, "article.json")) for name in names)


def test_reuse_matches_by_request_and_the_ledger_counts_each_call_once(project, server):
    project.write(settings(cases=sampled(1)), cases(9))
    project.live()
    project.write({"extends": "s", "reuse": True, "cases": {"sample": {"n": 5, "seed": 2}}}, name="t")
    project.live("t")
    old, new = ({row["case"] for row in project.table(name=name)} for name in "st")
    assert old & new and {f"c{number(call)}" for call in server.calls[5:]} == new - old
    ledger = ledger_of(project, "s", "t")
    assert (ledger.calls, ledger.cost_usd) == (len(old | new), pytest.approx(billed_usd(server)))
    assert tally(project, "t").calls == len(new - old)


def test_extends_without_reuse_makes_fresh_calls(project, server):
    study(project, 3)
    project.live()
    project.write({"extends": "s"}, name="t")
    project.live("t")
    assert len(server.calls) == ledger_of(project, "s", "t").calls == 6


def test_reuse_asks_again_only_what_failed_and_a_third_study_pays_nothing(project, server):
    study(project, 6)
    server.fault = failing(lambda call: number(call) == 1)
    with pytest.raises(UserError, match="waits for your decision"):
        project.live()
    heal(server)
    for name, parent, budget in (("t", "s", 1), ("u", "t", 0)):
        project.write({"extends": parent, "reuse": True, "budget_usd": budget}, name=name)
        project.live(name)
        assert (len(server.calls), statuses(project, name)) == (9, {"ok": 6})
    assert ledger_of(project, *"stu").calls == 9


def test_a_resume_does_not_hand_out_a_reused_answer_again(project, server):
    study(project, 1)
    project.live()
    twins = [cases(1)[0] | {"id": name} for name in "ab"]
    project.write({"extends": "s", "reuse": True, "cases": {"file": "cases.csv"}}, twins, name="t")
    project.live("t", limit=0)
    project.live("t")
    assert len(server.calls) == 2


def test_a_reused_study_notices_that_the_model_has_changed_since(project, server):
    project.write(settings(judges={"jev": JEV | {"model": "jev-latest"}}), cases(2))
    project.live()
    project.write({"extends": "s", "reuse": True, "repeats": 2}, name="t")
    server.fault = lambda call, reply: reply.update(model="jev-2")
    with pytest.raises(UserError, match="model changed"):
        project.live("t")
