"""The studies that run afresh, against loopback judges."""

import json
from collections import Counter

import pytest

from judgetrial.common.errors import UserError
from judgetrial.evidence.manifests import read_manifest
from judgetrial.plan.manifest import write_plan
from judgetrial.study.load import load_study
from korean.sources import belebele, edit, install, medqa
from korean.upstream import medqa_cases

pytestmark = pytest.mark.slow

PILOT, ORDER, REPEAT = "korean-pilot-fresh", "korean-order-fresh", "korean-repeat-fresh"


@pytest.fixture
def fresh(project, server):
    install(project, server)
    return project


def planned(project, name):
    layout = project.layout(name)
    write_plan(load_study(layout), None)
    return read_manifest(layout.manifest, layout)


def review(project, name, manifest_hash, complete=True):
    form = {"manifest_hash": manifest_hash, "all_selected_text_complete": complete, "reviewer": "a test"}
    path = project.layout(name).folder / "medical-input-review.json"
    path.write_text(json.dumps(form | {"date": "2026-09-17", "scope": "all inputs", "caveats": []}))


def test_the_pilots_samples_are_drawn_as_declared(fresh):
    manifest = planned(fresh, PILOT)
    paws, exam = manifest.audit["pawsx"], manifest.audit["kormed"]
    assert (paws.rows, paws.matched, paws.eligible, paws.selected) == (2000, 1989, 1972, 100)
    assert {why: len(ids) for why, ids in paws.excluded.items()} == {
        "labels differ between languages": 11,
        "missing text": 17,
    }
    assert Counter(case.gold["answer"] for case in manifest.cases if case.task == "pawsx") == {
        "yes": 50,
        "no": 50,
    }
    assert (exam.rows, exam.eligible) == (435, 434)
    assert all(abs(drawn - eligible * 100 / 434) < 1 for eligible, drawn in exam.strata.values())
    assert (
        len({belebele()["en"][case.id]["link"] for case in manifest.cases if case.task == "belebele"}) == 100
    )


def test_the_medqa_ids_give_upstreams_100_questions(fresh, server):
    questions = {medqa()[case]["question"] for case in medqa_cases()}
    server.latency = 0.005
    article = fresh.live("korean-medqa-fresh")
    assert len(questions) == 100
    assert Counter(call.state["question"] for call in server.calls) == dict.fromkeys(questions, 2)
    assert [judge["concurrency"] for judge in article["judges"]] == [[4], [4]]
    assert server.most_in_flight == 4


def test_the_pilot_runs_stage_by_stage_and_stage_2_waits_for_its_review(fresh, server):
    def calls_of(stage):
        before = len(server.calls)
        article = fresh.live(PILOT, stage=stage)
        assert [bool(s["counts"]["jev"]["answered"]) for s in article["stages"]] == [
            n <= stage for n in range(5)
        ]
        return len(server.calls) - before

    assert [calls_of(0), calls_of(1)] == [36, 600]
    own = planned(fresh, PILOT).sha256
    with pytest.raises(UserError, match="Stage 2 waits for the review"):
        calls_of(2)
    for given, message in ((("0" * 64, True), "for another manifest"), ((own, False), "is not true")):
        review(fresh, PILOT, *given)
        with pytest.raises(UserError, match=message):
            calls_of(4)
    assert len(server.calls) == 636
    review(fresh, PILOT, own)
    assert [calls_of(2), calls_of(3), calls_of(4)] == [200, 120, 80]
    assert fresh.layout(PILOT).seal.exists()
    article = fresh.article(PILOT)
    assert [task["name"] for task in article["tasks"] if task["headline"]] == ["belebele", "pawsx", "kormed"]
    # This judge always takes the first option, so each rotation flips it and no repeat does.
    flips = {
        f["against"]: (f["flips"]["count"], f["flips"]["of"])
        for f in article["flips"]
        if f["task"] == "kormed"
    }
    assert flips == {"repeat": (0, 10), "reordered-1": (5, 5), "reordered-2": (5, 5)}


def test_luna_gets_the_pilots_cases_one_by_one_behind_a_review_of_its_own(fresh, server):
    pilot, luna = planned(fresh, PILOT), planned(fresh, "korean-luna-fresh")
    slots = [
        [(e.case, e.stage, e.condition, e.variant, e.repeat) for e in m.evaluations] for m in (pilot, luna)
    ]
    assert slots[0] == slots[1]
    review(fresh, PILOT, pilot.sha256)
    with pytest.raises(UserError, match=r"korean-luna-fresh/medical-input-review\.json"):
        fresh.live("korean-luna-fresh")
    assert (len(server.calls), server.most_in_flight) == (636, 1)
    assert {call.request["reasoning"]["effort"] for call in server.calls} == {"none"}


def test_the_order_study_makes_800_calls_and_its_control_resends_200(fresh, server):
    with pytest.raises(UserError, match="has not been run"):
        fresh.live(REPEAT)

    def shorter_first(call, *_):
        return 0.8 if len(call.state["sentence1"]) < len(call.state["sentence2"]) else 0.3

    server.answer = shorter_first
    flips = fresh.live(ORDER)["flips"]
    sent = [call.body for call in server.calls]
    texts = [json.loads(line) for line in fresh.layout(ORDER).texts.read_bytes().splitlines()]
    unequal = sum(len({*map(len, text["states"]["en"].values())}) - 1 for text in texts)
    english = next(f for f in flips if (f["judge"], f["condition"]) == ("jev", "en_en"))
    assert (len(sent), english["flips"]["count"], sum(english["directions"].values())) == (
        800,
        unequal,
        unequal,
    )
    assert english["total_variation"] == pytest.approx(unequal * 0.5 / 100)
    assert {text["id"] for text in texts} == {c.id for c in planned(fresh, PILOT).cases if c.task == "pawsx"}

    comparisons = fresh.live(REPEAT)["comparisons"]
    assert len(server.calls) == 1000
    assert {call.body for call in server.calls[800:]} < set(sent)
    assert [(c["flips"]["count"], c["flips"]["of"]) for c in comparisons] == [(0, 100), (0, 100)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("control: {}", f"control: {{manifest_hash: {'a' * 64}}}", "its manifest hash is"),
        ("luna: null", "luna: null, jev: {model: jev-latest}", "the request of jev for case .* differs"),
    ],
)
def test_the_control_refuses_unless_the_manifest_and_every_request_match(fresh, server, old, new, message):
    fresh.live(ORDER, limit=1)
    edit(fresh, REPEAT, old, new)
    with pytest.raises(UserError, match=message):
        fresh.live(REPEAT)
    assert len(server.calls) == 2


def test_only_a_restored_study_may_have_a_task_without_cases(fresh):
    edit(fresh, REPEAT, "variants: null", "variants: null\ntasks: {pawsx: {cases: null}}")
    with pytest.raises(UserError, match=r"tasks\.pawsx\.cases: is missing"):
        planned(fresh, REPEAT)
