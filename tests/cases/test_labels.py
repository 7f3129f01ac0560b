"""Second labellers, adjudications and labels that come later."""

import pytest

from judgetrial.common.errors import UserError
from judgetrial.evidence.manifests import read_manifest
from judgetrial.plan.review_packets import write_review_packets
from judgetrial.study.load import load_study
from support.project import JEV, LUNA, cases, settings

REVIEW = {"by": "a colleague", "sheet": {"file": "second.csv"}, "adjudications": {"file": "settled.csv"}}


@pytest.fixture
def packets(project, server):
    project.write(settings(), cases(8))
    project.live(limit=0)
    write_review_packets(load_study(project.layout()), project.layout().results / "review")
    return project.table("review/packets.csv")


def test_packets_are_shuffled_and_show_the_state_alone(packets):
    assert list(packets[0]) == ["packet", "seen: text", "bad", "ambiguous", "note"]
    texts = [row["seen: text"] for row in packets]
    assert sorted(texts) == [f"case {i}" for i in range(8)] != texts
    assert {row["bad"] for row in packets} == {""}


def test_disagreements_are_kept_and_an_adjudication_becomes_gold(project, packets):
    key = {row["seen: text"][-1]: row["packet"] for row in packets}
    second = {"0": "No", "1": "Yes", "2": "TRUE", "3": "no"}
    project.write_rows(
        "second.csv", [{"packet": key[i], "bad": x, "ambiguous": str(i == "3")} for i, x in second.items()]
    )
    project.write_rows(
        "settled.csv", [{"packet": key["0"], "question": "bad", "label": "no", "reason": "Slip."}]
    )
    project.write(settings(label_review=REVIEW))
    review = project.live()["label_review"]
    assert (review["agreement"]["count"], review["agreement"]["of"], review["ambiguous"]) == (2, 4, ["c3"])
    assert [tuple(row.values()) for row in review["disagreements"]] == [
        ("c0", "bad", "yes", "no", "no", True),
        ("c1", "bad", "no", "yes", "no", False),
    ]
    assert project.table()[0]["gold"] == "no"


def test_a_review_does_not_outlive_the_text_that_it_was_for(project, packets):
    project.write_rows("second.csv", [row | {"bad": "no"} for row in packets])
    review = {"by": "a colleague", "sheet": REVIEW["sheet"]}
    project.write(settings(label_review=review), [*cases(7), {"id": "c7", "text": "new", "bad": "no"}])
    with pytest.raises(UserError, match="its text has changed since the review"):
        project.live(limit=0)


def test_an_adjudication_cannot_name_a_case_that_has_no_state(project):
    judge = {"provider": "recorded", "file": "cases.csv", "answers": {"bad": "bad"}}
    study = settings(cases={"file": "cases.csv", "id": "id"}, judges={"old": judge})
    project.write(study, cases(4))
    project.build()
    packet = read_manifest(project.layout().manifest, project.layout()).cases[0].packet_id
    project.write_rows(
        "settled.csv", [{"packet": packet, "question": "bad", "label": "no", "reason": "Slip."}]
    )
    project.write(study | {"label_review": {"by": "a colleague", "adjudications": REVIEW["adjudications"]}})
    with pytest.raises(UserError, match="a packet names none of them"):
        project.build()


def test_any_judge_can_be_the_second_labeller(project, server):
    project.write(
        settings(judges={"jev": JEV, "luna": LUNA}, label_review={"by": "Luna", "judge": "luna"}), cases(4)
    )
    assert [row["case"] for row in project.live()["label_review"]["disagreements"]] == ["c1", "c3"]


def test_later_labels_are_joined_without_a_call_and_replace_none(project, server):
    study = settings(cascade={"first": "jev", "policy": {"clear": 0.25, "flag": 0.9}, "shadow": True})
    project.write(study, [row | {"bad": "yes" if row["id"] == "c0" else ""} for row in cases(4)])
    assert project.live()["cascade"]["replayed"]["routes"] == {"flag": 4}
    assert [row["route"] for row in project.table("routing.csv")] == ["flag"] * 4

    project.write(study | {"later_labels": [{"file": "later.csv", "by": "the team"}]})
    project.write_rows("later.csv", [{"ID": "c1", "Bad": "No"}, {"ID": "c2", "Bad": "Yes"}])
    article = project.build()
    assert [row["correct"] for row in project.table()] == ["1", "0", "1", ""]
    assert (article["later_labels"], len(server.calls)) == ([{"by": "the team", "cases": 2}], 4)

    project.write_rows("later.csv", [{"id": "c0", "bad": "no"}, {"id": "c9", "bad": "no"}])
    with pytest.raises(UserError, match=r"(?s)already has the label 'yes'.*no case has the id 'c9'"):
        project.build()
