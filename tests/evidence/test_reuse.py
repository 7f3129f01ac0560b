"""`reuse` across a whole project."""

import shutil

import pytest

from judgetrial.analysis.article import read_article
from judgetrial.analysis.project_ledger import project_ledger
from judgetrial.calls.estimate import estimate_cost
from judgetrial.evidence.manifests import read_manifest
from judgetrial.plan.manifest import write_plan
from judgetrial.study.load import load_study
from support import CHECKOUT
from support.calls import billed_usd
from support.project import JEV, LUNA, cases, settings
from support.server import Server

RELEASED = CHECKOUT / "tests" / "released" / "format-1" / "resources" / "studies"


def run(project, name, **changes):
    project.write(settings(reuse=True) | changes, cases(3), name)
    return project.live(name)


def worded(text):
    return {"bad": {"type": "noul", "instructions": text, "gold": "bad"}}


def test_going_back_to_an_earlier_wording_sends_nothing(project, server):
    for name, text in {"a": "Is it bad?", "b": "Is it awful?", "c": "Is it bad?"}.items():
        run(project, name, questions=worded(text))
    ledger = project_ledger(read_article(project.layout(name).results / "article.json") for name in "abc")
    assert (len(server.calls), ledger.calls, ledger.cost_usd) == (6, 6, pytest.approx(billed_usd(server)))


def test_copies_of_one_call_do_not_pass_for_repeats(project, server):
    run(project, "a")
    run(project, "b")
    run(project, "c", repeats=3)
    assert len(server.calls) == 9


def test_no_answer_crosses_hosts(project, server):
    run(project, "a")
    with Server() as other:
        run(project, "b", judges={"jev": JEV | {"base_url": other.url}})
        assert len(other.calls) == 3


def test_a_broken_sibling_blocks_nothing(project, server, caplog):
    run(project, "a")
    run(project, "b")
    (project.layout("a").journals / "jev" / "0.0001.jsonl").write_text("damaged\n")
    run(project, "c")
    assert len(server.calls) == 3
    assert "the answers of a are left out" in caplog.text


@pytest.mark.parametrize(("baselines", "calls"), [([], 3), (["jev"], 6)])
def test_a_cascade_takes_a_baselines_answer_unless_its_own_baseline_has_it(project, server, baselines, calls):
    run(project, "a")
    cascade = {"first": "jev", "then": "luna", "policy": {"clear": 0.25, "flag": 0.75}}
    run(project, "b", judges={"jev": JEV, "luna": LUNA}, baselines=baselines, cascade=cascade)
    assert len(server.calls) == calls


def test_a_mistake_in_a_siblings_study_file_does_not_hide_its_answers(project, server):
    run(project, "a")
    project.write("judges: [", name="a")
    run(project, "b")
    assert len(server.calls) == 3


@pytest.mark.parametrize("moved", [False, True], ids=["same address", "another address"])
def test_released_evidence_is_reused_unless_the_study_files_name_other_addresses(project, server, moved):
    shutil.copytree(RELEASED / "parent", project.layout("parent").folder)
    names = load_study(project.layout("parent")).study.judges
    judges = {name: {"base_url": "http://127.0.0.1:9/v1"} for name in names if moved}
    project.write({"extends": "parent", "reuse": True, "judges": judges})
    loaded = load_study(project.layout())
    write_plan(loaded, None)
    manifest = read_manifest(loaded.layout.manifest, loaded.layout)
    assert bool(estimate_cost(loaded.layout, loaded.study, manifest).reusable) != moved
