"""Only real evidence supports a rate or a bound: distinct cases, random labels, and each answer once."""

import json
import random
import shutil

import msgspec
import pytest

from judgetrial.analysis.article import read_article
from judgetrial.common.files import write_json
from judgetrial.common.records import FORMAT
from judgetrial.evidence.manifests import read_manifest
from judgetrial.policy import Policy, load_policy
from judgetrial.report.pages import StudyPages
from judgetrial.scoring.tables import read_tables
from support import shared
from support.project import JEV, LUNA, cases, settings

CERTIFIED = {"max_false_clear": 0.10}


def pile(size=400, seed=0, name="a"):
    """Half defects, half development cases, a good cheap judge and a perfect strong one."""
    rng, rows = random.Random(seed), []
    for i in range(size):
        bad = "yes" if i % 2 else "no"
        rows.append(
            {
                "id": f"c{i}",
                "text": f"{name} {i}",
                "family": "",
                "split": "dev" if i < size // 2 else "eval",
                "bad": bad,
                "cheap": round(rng.uniform(0.4, 1) if bad == "yes" else rng.uniform(0, 0.45), 4),
                "strong": bad,
                "cheap_usd": 0.001,
                "strong_usd": round(0.01 + i / 10_000, 4),
            }
        )
    return rows


def recorded(policy=None, **changes):
    """A study of `pile()`, with a cascade if a policy is given."""

    def judge(name, answer):
        return {
            "provider": "recorded",
            "file": "cases.csv",
            "answers": {"bad": answer},
            "cost_usd": f"{name}_usd",
        }

    study = settings(
        cases={"file": "cases.csv", "id": "id", "state": ["text"], "split": "split", "family": "family"},
        judges={"cheap": judge("cheap", {"probability": "cheap"}), "strong": judge("strong", "strong")},
    )
    if policy:
        study["cascade"] = {"first": "cheap", "then": "strong", "policy": policy}
    return study | changes


def tables(project, name="s"):
    return read_tables(project.layout(name).results)


def report(project, name="s"):
    return StudyPages(read_article(project.layout(name).results / "article.json"), "markdown").report()


def label_only_the_highest(rows, split, count):
    ranked = sorted((row for row in rows if row["split"] == split), key=lambda row: -row["cheap"])
    for row in ranked[count:]:
        row["bad"] = ""
    return rows


def test_equal_states_join_declared_families(project):
    rows = pile(8)
    rows[4]["family"] = rows[5]["family"] = "one"
    rows[6]["family"] = rows[7]["family"] = "other"
    rows[6]["text"], rows[1]["text"] = rows[5]["text"], rows[0]["text"]
    project.write(recorded(), rows)
    assert "repeated_states" in project.build()["warnings"]
    assert tables(project).cases["family"].factorize()[0].tolist() == [0, 0, 1, 2, 3, 3, 3, 3]
    assert {row["case"]: row["family"] for row in project.table()}["c6"] == "other"


def test_cases_without_a_state_are_not_duplicates(project):
    project.write(recorded(cases={"file": "cases.csv", "id": "id"}), pile(8))
    assert "repeated_states" not in project.build()["warnings"]
    assert tables(project).cases["family"].nunique() == 8


def test_four_texts_copied_over_both_splits_certify_nothing(project):
    rows = [row | {"text": f"text {i % 4}"} for i, row in enumerate(pile())]
    project.write(recorded(CERTIFIED), rows)
    article = project.build()
    assert article["cascade"]["policy"]["bounds"]["false_clear"]["units"] == 0
    assert article["cascade"]["live"]["routes"] == {"escalate": 200}
    assert article["tasks"][0]["in_both_splits"] == 200
    assert "not used to certify" in report(project)


def test_a_development_case_that_is_also_evaluated_is_left_out_of_the_bound(project):
    rows = pile()
    rows[1]["text"] = rows[399]["text"]
    project.write(recorded(CERTIFIED), rows)
    cascade = project.build()["cascade"]
    assert (cascade["policy"]["bounds"]["false_clear"]["units"], cascade["withdrawn"]) == (99, None)


def test_labels_on_the_highest_scores_give_coverage_by_route_and_no_rate(project):
    study = recorded({"clear": 0.25, "flag": 0.9})
    study["cascade"]["shadow"] = True
    project.write(study, label_only_the_highest(pile(), "eval", 30))
    article = project.build()
    summary = article["cascade"]["replayed"]
    assert summary["labels_chosen"] and "clear" not in summary["labelled"]
    assert sum(summary["labelled"].values()) == 30
    assert summary["realised"]["false_clear"]["value"] is None and summary["accuracy"]["value"] is None
    measured = {row["split"] for row in article["detection"] if row["false_clears"]["of"]}
    assert measured == {"dev"}
    assert [curve["quality"] for curve in article["trade_offs"]] == ["agreement"]
    assert "label a random draw" in report(project)


def test_random_labels_keep_their_rates(project):
    rng = random.Random(1)
    rows = [row if rng.random() < 0.3 else row | {"bad": ""} for row in pile()]
    project.write(recorded({"clear": 0.25, "flag": 0.9}), rows)
    article = project.build()
    assert "chosen_labels" not in article["warnings"]
    assert article["cascade"]["live"]["realised"]["false_clear"]["value"] == 0


def freeze_with_policy(project, rows, clear):
    """Leave a study frozen with a policy such as an earlier release might have certified."""
    project.write(recorded(CERTIFIED), rows)
    project.live()
    layout = project.layout()
    today = load_policy(layout.policy)
    bound = {"risk": 0.1, "delta": 0.05, "bound": 0.0432, "units": 100, "errors": 1, "needed": 29}
    fields = {"provider": today.provider, "model": today.model, "manifest": today.manifest, "clear": clear}
    fields |= {"questions": msgspec.to_builtins(today.questions), "bounds": {"false_clear": bound}}
    old = msgspec.convert({"format": FORMAT, "kind": "triage", "confidence": 0.95} | fields, Policy).hashed()
    layout.seal.unlink()
    write_json(layout.policy, old)
    return old


@pytest.mark.parametrize(
    ("rows", "clear", "reason"),
    [
        (pile(), 0.3, None),
        (pile(), 0.6, "not_certified_today"),
        ([row | {"text": f"text {i % 4}"} for i, row in enumerate(pile())], 0.3, "not_certified_today"),
        (label_only_the_highest(pile(), "dev", 50), 0.3, "chosen_labels"),
    ],
    ids=["stricter than today", "looser than today", "copies", "chosen labels"],
)
def test_a_frozen_policy_stays_and_a_bound_without_evidence_is_withdrawn(project, rows, clear, reason):
    old = freeze_with_policy(project, rows, clear)
    cascade = project.build()["cascade"]
    assert (cascade["withdrawn"], cascade["policy"]["clear"]) == (reason, clear)
    assert load_policy(project.layout().fitted_policy) == old
    assert ("4.4%" in report(project)) == (reason is None)
    assert ("bound is withdrawn" in report(project)) == (reason is not None)


def reuse(project, rows):
    """Route new, unlabelled cases with the policy of the study `s`."""
    unlabelled = [row | {"bad": "", "split": "eval"} for row in rows]
    project.write(recorded({"study": "s"}), unlabelled, "next")
    return project.live("next")["cascade"]


@pytest.fixture
def certified(project):
    project.write(recorded(CERTIFIED), pile())
    project.live()
    return project


def test_a_reused_bound_stands_on_like_cases_and_is_unchecked_without_its_source(certified):
    cascade = reuse(certified, pile(seed=1, name="b"))
    assert (cascade["withdrawn"], cascade["unchecked"]) == (None, None)
    shutil.rmtree(certified.layout().folder)
    cascade = certified.build("next")["cascade"]
    assert (cascade["withdrawn"], cascade["unchecked"]) == (None, "source_missing")
    assert "bound is unchecked" in report(certified, "next")


def test_a_reused_bound_is_withdrawn_when_the_cheap_answers_are_inverted(certified):
    rows = pile(seed=1, name="b")
    for row in random.Random(2).sample(rows, 160):
        row["cheap"] = round(1 - row["cheap"], 4)
    cascade = reuse(certified, rows)
    assert (cascade["withdrawn"], cascade["policy"].get("bounds")) == ("agreement_fell", None)


def test_a_reused_bound_is_withdrawn_when_the_scores_shift(certified):
    rows = [row | {"cheap": 0.99 if row["bad"] == "yes" else 0.01} for row in pile(name="b")]
    assert reuse(certified, rows)["withdrawn"] == "scores_shifted"


def test_a_bound_withdrawn_at_its_source_is_withdrawn_where_it_is_reused(project):
    freeze_with_policy(project, pile(), 0.6)
    assert reuse(project, pile(seed=1, name="b"))["withdrawn"] == "withdrawn_at_source"


@pytest.mark.parametrize("frozen", [False, True])
def test_pairs_and_later_labels_are_bound_to_the_case_and_not_its_id(project, frozen):
    rows = [row | {"bad": ""} for row in pile(8)]
    project.write(recorded(later_labels=[{"file": "later.csv", "by": "the team"}]), rows)
    project.write_rows("later.csv", [{"id": row["id"], "bad": "yes"} for row in rows])
    project.build(live="s" if frozen else None)
    mixed = [*rows[:3], *(row | {"text": f"other {row['id']}"} for row in rows[3:6])]
    here = {"file": "cases.csv"}
    project.write({"extends": "s", "cases": here, "judges": {"cheap": here, "strong": here}}, mixed, "child")
    article = project.build("child")
    assert {comparison["flips"]["of"] for comparison in article["comparisons"]} == {3}
    assert {row["case"] for row in project.table(name="child") if row["gold"]} == {"c0", "c1", "c2"}


def test_cases_without_a_state_pair_only_within_one_file(project):
    project.write(recorded(cases={"file": "cases.csv", "id": "id"}), pile(8))
    project.write({"extends": "s"}, name="same")
    project.write({"extends": "s", "cases": {"file": "cases.csv"}}, pile(8, seed=1), "other")
    assert {comparison["flips"]["of"] for comparison in project.build("same")["comparisons"]} == {8}
    assert project.build("other")["comparisons"] == []


def test_a_recorded_answer_counts_once(project):
    rows = pile(40)
    project.write(recorded({"clear": 0.25, "flag": 0.9}), rows)
    cheap, strong = project.build()["judges"]
    assert (cheap["ledger"]["calls"], strong["ledger"]["calls"]) == (40, 40)
    assert (cheap["ledger"]["cost_usd"], cheap["cost_per_1000_usd"]) == (0.04, 1)
    recorded_usd = sum(row["cheap_usd"] + row["strong_usd"] for row in rows)
    assert sum(float(row["cost_usd"]) for row in project.table("usage.csv")) == pytest.approx(recorded_usd)


def test_a_piles_saving_uses_the_known_costs_of_cases_that_were_not_escalated(project):
    rows = [row | {"split": "eval"} for row in pile()]
    project.write(recorded({"agreement": 0.8}), rows)
    article = project.build()
    live = article["cascade"]["live"]
    assert live["strong_cost_usd"] == pytest.approx(sum(row["strong_usd"] for row in rows))
    assert not live["strong_cost_is_estimated"]
    assert article["judges"][1]["ledger"]["calls"] == live["calls"]["strong"] < 400


@pytest.mark.slow
def test_mmlu_costs_what_was_recorded(project):
    file = str(shared("data/scores/mmlu.csv"))
    judges = {
        name: {
            "provider": "recorded",
            "file": file,
            "answers": {"q": {"prediction": f"{name}_answer", "probability": f"{name}_confidence"}},
            "cost_usd": f"{name}_cost_usd",
        }
        for name in ("gpt-4o-mini", "gpt-4o")
    }
    question = {"type": "choice", "instructions": "Which?", "options": list("ABCD"), "gold": "gold"}
    cascade = {"first": "gpt-4o-mini", "then": "gpt-4o", "policy": {"max_error": 0.05}}
    study = {"cases": {"file": file, "split": "split"}, "questions": {"q": question}, "judges": judges}
    project.write(study | {"cascade": cascade})
    assert [round(entry["ledger"]["cost_usd"], 3) for entry in project.build()["ledger"]] == [0.051, 0.856]

    audit = cascade | {"policy": {"agreement": 0.95}}
    project.write(study | {"cases": {"file": file}, "cascade": audit}, name="pile")
    live = project.build("pile")["cascade"]["live"]
    assert (round(live["strong_cost_usd"], 3), live["strong_cost_is_estimated"]) == (0.856, False)


def asking(wording, **changes):
    question = {"type": "noul", "instructions": wording, "gold": "bad"}
    return settings(questions={"bad": question}, **changes)


def test_other_trials_on_the_same_cases_are_counted_and_the_count_freezes(project, server):
    wordings = {"one": "Bad?", "again": "Bad?", "two": "Is it bad?", "three": "Is it wrong?"}
    for name, wording in wordings.items():
        project.write(asking(wording), cases(4), name)
        project.live(name)
    project.write(asking("Awful?"), [row | {"text": "other " + row["id"]} for row in cases(4)], "elsewhere")
    project.live("elsewhere")
    project.build("one")
    looks = [tables(project, name).facts.earlier_looks for name in [*wordings, "elsewhere"]]
    assert looks == [0, 0, 1, 2, 0]


def test_a_look_does_not_change_the_hash_that_a_review_approves(project, server):
    project.write(asking("Bad?"), cases(4))
    layout = project.layout()
    project.step("manifest")
    before = read_manifest(layout.manifest, layout)
    project.write(asking("Is it bad?"), cases(4), "other")
    project.live("other")
    project.step("manifest")
    assert "earlier_looks" not in json.loads(project.layout("other").lock.read_bytes())
    after = read_manifest(layout.manifest, layout)
    assert (after.earlier_looks, after.sha256) == (1, before.sha256)


def test_a_study_that_has_only_answered_dev_has_not_looked(project, server):
    rows = [row | {"split": "dev" if i < 4 else "eval"} for i, row in enumerate(cases(8))]
    staged = {
        "cases": settings()["cases"] | {"split": "split"},
        "judges": {"jev": JEV, "luna": LUNA},
        "cascade": {"first": "jev", "then": "luna", "policy": CERTIFIED},
    }
    project.write(asking("Bad?", **staged), rows, "draft")
    project.live("draft", stage="dev")
    project.write(asking("Is it bad?", **staged), rows)
    project.live()
    assert tables(project).facts.earlier_looks == 0


def test_each_ancestor_of_a_growing_recorded_study_is_a_look(project):
    here = {"file": "cases.csv"}
    rows = [row | {"split": "eval"} for row in pile(12)]
    project.write(recorded(), rows[:4])
    for name, parent, size in (("second", "s", 8), ("third", "second", 12)):
        study = {"extends": parent, "cases": here, "judges": {"cheap": here, "strong": here}}
        project.write(study, rows[:size], name)
    project.build("third")
    assert [tables(project, name).facts.earlier_looks for name in ("second", "third")] == [1, 2]


def test_chosen_labels_meet_no_requirement(project):
    rows = pile(600)
    label_only_the_highest(rows, "eval", 30)
    project.write(recorded(require=[{"judge": "cheap", "min_accuracy": 0.5, "min_recall": 0.5}]), rows)
    assert {(row["value"], row["met"]) for row in project.build()["requirements"]} == {(None, False)}


@pytest.mark.parametrize(("reference", "then"), [(None, "dear"), ("strong", "strong")])
def test_trade_offs_escalate_to_the_named_reference_and_else_to_the_dearest(project, reference, then):
    study = recorded(reference=reference)
    study["judges"]["dear"] = study["judges"]["strong"] | {"cost_usd": "dear_usd"}
    project.write(study, [row | {"dear_usd": 1} for row in pile(40)])
    assert [(curve["first"], curve["then"]) for curve in project.build()["trade_offs"]] == [("cheap", then)]
