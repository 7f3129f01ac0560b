"""Improving the cheap judge: its own wording, the `dev` stage, and the comparison of wordings."""

import json
import shutil
from collections import Counter

import pytest

from judgetrial.analysis.article import read_article
from judgetrial.common.errors import UserError
from judgetrial.policy import load_policy
from judgetrial.report.pages import StudyPages
from support import CHECKOUT
from support.project import JEV, LUNA, Project, settings

CASES = {"file": "cases.csv", "id": "id", "state": ["text"], "split": "split"}
# The numbers of the cases that each wording gets wrong. The strong judge is always right.
MISTAKES = {"Is it bad?": {0, 1, 2, 50}, "Second": {2, 3}, "Third": {0, 1, 2, 4, 5}}


def rows(count, dev=40):
    return [
        {
            "id": f"c{i}",
            "text": f"{i}",
            "bad": "no" if i % 2 else "yes",
            "split": "dev" if i < dev else "eval",
        }
        for i in range(count)
    ]


def worded(instructions):
    return JEV | {"questions": {"bad": {"instructions": instructions}}}


def study(*names, **changes):
    judges = {"v1": JEV, "v2": worded("Second"), "v3": worded("Third")}
    chosen = {name: judges[name] for name in names or judges}
    return settings(cases=CASES, judges={"strong": LUNA} | chosen) | changes


@pytest.fixture
def calls(server):
    """Scripts the judges, and gives a function that counts the calls by wording."""

    def asker(call):
        return call.request["questions"]["bad"]["instructions"] if "state" in call.request else "strong"

    def answer(call, name, kind, labels):
        number = int(call.state["text"])
        is_wrong = number in MISTAKES.get(asker(call), ())
        return 0.9 if (number % 2 == 0) != is_wrong else 0.1

    server.answer = answer
    return lambda: Counter(map(asker, server.calls))


def requests_of(project, judge):
    return [path.read_bytes() for path in sorted((project.layout().requests / judge).rglob("*.json"))]


def markdown(project, name="s"):
    return StudyPages(read_article(project.layout(name).results / "article.json"), "markdown").report()


@pytest.mark.parametrize(
    "judge",
    [
        JEV,
        LUNA,
        {"provider": "openai-decisions", "model": "m"},
        {"provider": "chat", "model": "m", "base_url": "http://127.0.0.1:9/v1"},
        {"provider": "codex", "model": "m"},
    ],
    ids=lambda judge: judge["provider"],
)
def test_a_wording_reaches_its_own_judge_alone(project, judge):
    questions = {
        "bad": {"type": "noul", "instructions": "OLD-1", "criteria": {"yes": "OLD-2", "no": "KEPT-1"}},
        "kind": {"type": "choice", "instructions": "KEPT-2", "options": {"a": "OLD-3", "b": "KEPT-3"}},
        "grade": {"type": "score", "instructions": "KEPT-4", "levels": ["OLD-4", "OLD-5"]},
    }
    own = {
        "bad": {"instructions": "NEW-1", "criteria": {"yes": "NEW-2"}},
        "kind": {"options": {"a": "NEW-3"}},
        "grade": {"levels": ["NEW-4", "NEW-5"]},
    }
    both = settings(questions=questions, variants={"turned": {"rotate": 1}})
    project.write(both | {"judges": {"one": judge, "other": judge}}, rows(2))
    project.step("manifest")
    before = requests_of(project, "other")
    project.write(both | {"judges": {"one": judge | {"questions": own}, "other": judge}})
    project.step("manifest")

    assert len(before) == 4
    assert requests_of(project, "other") == before
    assert sorted(requests_of(project, "one")) == sorted(body.replace(b"OLD-", b"NEW-") for body in before)


@pytest.mark.parametrize(
    ("wording", "message"),
    [
        ({"bda": {"instructions": "x"}}, "judges.v1.questions: no question is named 'bda'"),
        ({"bad": {"type": "choice"}}, "unknown key 'type'"),
        ({"bad": {"options": {"a": "x"}}}, "a yes_no question takes `criteria`, not `options`"),
        ({"kind": {"options": {"c": "x"}}}, "kind.options: a wording cannot add the label 'c'"),
        ({"grade": {"levels": ["x"]}}, "give 2 descriptions"),
        ({"bad": {"instructions": {"en": "x"}}}, "has a wording per language"),
    ],
)
def test_a_wording_cannot_change_labels_or_types(project, wording, message):
    broken = settings(judges={"v1": JEV | {"questions": wording}})
    broken["questions"] |= {
        "kind": {"type": "choice", "instructions": "Which?", "options": ["a", "b"]},
        "grade": {"type": "score", "instructions": "How good?", "levels": ["poor", "good"]},
    }
    project.write(broken, rows(2))
    with pytest.raises(UserError, match=message):
        project.step("manifest")


@pytest.mark.parametrize(
    "judge",
    [
        {"provider": "recorded", "file": "cases.csv"},
        {"provider": "python", "function": "judges.py:grade"},
        LUNA | {"prompt": [{"role": "user", "content": "{{ text }}"}], "extract": {"bad": {"path": "bad"}}},
    ],
    ids=lambda judge: judge["provider"],
)
def test_a_wording_that_would_not_be_sent_is_refused(project, judge):
    project.write(settings(judges={"j": judge | {"questions": {"bad": {"instructions": "x"}}}}), rows(2))
    with pytest.raises(UserError, match="is sent no wording"):
        project.step("manifest")


def test_a_bound_allows_for_the_choice_among_wordings(project, calls):
    def certified(name, others, confidence):
        cascade = {"first": "v2", "then": "strong", "policy": {"max_error": 0.3, "confidence": confidence}}
        project.write(study("v2", *others, dev_only=others, cascade=cascade), rows(44), name=name)
        result = project.live(name)["cascade"]
        assert (result["policy"]["confidence"], result["withdrawn"]) == (confidence, None)
        (bound,) = result["policy"]["bounds"].values()
        return bound["bound"]

    among_three = certified("three", ["v1", "v3"], 0.94)
    assert among_three == certified("stricter", [], 0.98)
    assert among_three != certified("alone", [], 0.94)


def test_the_manual_s_study_plans_three_wordings(project):
    manual = (CHECKOUT / "docs/improving.md").read_text(encoding="utf-8")
    example = manual.partition("```yaml\n")[2].partition("```")[0]
    project.write(example, [{"id": "c0", "text": "No.", "rude": "no", "split": "dev"}])
    project.step("manifest")
    assert (
        len({body for judge in ("plain", "direct", "defined") for body in requests_of(project, judge)}) == 3
    )


def test_a_wording_freezes_with_its_judge(project, calls):
    project.write(study("v2"), rows(8, dev=4))
    project.live(stage="dev")
    project.write(study(judges={"strong": LUNA, "v2": worded("Third")}))
    with pytest.raises(UserError, match=r"judges\.v2\.questions\.bad\.instructions changed"):
        project.live()
    assert calls() == {"strong": 4, "Second": 4}


def test_a_policy_holds_the_wording_that_it_was_certified_for(project, server, calls):
    cascade = {"first": "v2", "then": "strong", "policy": {"max_error": 0.2}}
    project.write(study("v2", cascade=cascade), rows(44))
    project.live()
    assert load_policy(project.layout().policy).request({"text": "41"}) in server.sent

    reusing = study(
        judges={"strong": LUNA, "v2": worded("Third")}, cascade=cascade | {"policy": {"study": "s"}}
    )
    project.write(reusing, rows(50)[44:], name="next")
    with pytest.raises(UserError, match="certified for another state, wording or setting"):
        project.live("next")


@pytest.mark.parametrize(
    "cascade",
    [None, {"first": "v2", "then": "strong", "policy": {"max_error": 0.2}, "shadow": True}],
    ids=["alone", "shadow cascade"],
)
def test_three_wordings_and_forty_more_cases_call_the_strong_judge_160_times(project, calls, cascade):
    project.write(study(cascade=cascade), rows(120))
    project.live(stage="dev")
    assert calls() == {"strong": 40, "Is it bad?": 40, "Second": 40, "Third": 40}
    project.live()
    project.write({"extends": "s", "reuse": True, "cases": {"file": "cases.csv"}}, rows(160), name="more")
    article = project.live("more")

    assert calls() == {"strong": 160, "Is it bad?": 160, "Second": 160, "Third": 160}
    assert article["earlier_looks"] == 1
    assert "looked at before, by 1 earlier trial" in markdown(project, "more")


def test_wordings_are_added_and_dropped_in_one_file(project, calls):
    project.write(study("v1"), rows(120))
    project.live(stage="dev")
    lock = project.layout().lock.read_bytes()
    project.write(study())
    project.live(stage="dev")
    assert calls() == {"strong": 40, "Is it bad?": 40, "Second": 40, "Third": 40}

    project.write(study(dev_only=["v1", "v3"]))
    article = project.live()
    assert calls() == {"strong": 120, "Is it bad?": 40, "Second": 120, "Third": 40}
    assert project.layout().lock.read_bytes() == lock
    assert project.layout().seal.exists()
    (verdict,) = article["verdicts"]
    assert (verdict["cheap"], verdict["cases"], verdict["options_tried"]) == ("v2", 80, 1)
    changes = [(change["kind"], change["subject"]) for change in article["provenance"]["changes"]]
    assert changes == [("added", "v2"), ("added", "v3"), ("dropped", "v1"), ("dropped", "v3")]
    assert "v3 was kept to the development cases" in markdown(project)
    assert project.build() == article

    project.write({"extends": "s", "reuse": True, "cases": {"file": "cases.csv"}}, rows(160), name="more")
    project.live("more")
    assert calls() == {"strong": 160, "Is it bad?": 40, "Second": 160, "Third": 40}


def test_a_dev_only_wording_can_go_on_and_an_uncalled_one_can_leave(project, calls):
    project.write(study("v1", "v2", dev_only=["v1", "v2"]), rows(8, dev=4))
    project.live(stage="dev")
    project.write(study(dev_only=["v1", "v2"]))
    project.step("manifest")
    project.write(study("v1", "v2", dev_only=["v1"]))
    project.live()
    assert calls() == {"strong": 8, "Is it bad?": 4, "Second": 8}
    assert project.layout().seal.exists()


def test_a_wording_that_was_called_cannot_be_hidden(project, calls):
    project.write(study(), rows(12, dev=4))
    project.live(stage="dev")
    project.write(study("v1", "v2"))
    with pytest.raises(UserError, match=r"v3 has been called\. Keep it under `judges`"):
        project.live()
    project.write(study())
    project.live(limit=1)
    project.write(study(dev_only=["v3"]))
    with pytest.raises(UserError, match="v3 has been asked about evaluation cases"):
        project.live()
    project.write(study())
    assert project.live()["verdicts"][0]["options_tried"] == 3


@pytest.mark.parametrize("against", [None, "strong"])
def test_wordings_are_compared_case_by_case_after_dev_alone(project, calls, against):
    unlabelled = {"questions": {"bad": {"type": "noul", "instructions": "Is it bad?"}}}
    project.write(study(**(unlabelled if against else {})), rows(120))
    (comparison,) = project.live(stage="dev")["wordings"]

    assert comparison["against"] == against
    assert [(w["judge"], w["right"]["count"], w["fixed"], w["broke"]) for w in comparison["wordings"]] == [
        ("v1", 37, [], []),
        ("v2", 38, ["c0", "c1"], ["c3"]),
        ("v3", 35, [], ["c4", "c5"]),
    ]
    assert [missed["case"] for missed in comparison["missed"]] == ["c0", "c1", "c3", "c4", "c5", "c2"]
    assert "No answer about the 80 evaluation cases has come yet." in markdown(project)
    assert "| c3 | no | no | yes (broke) | no |" in markdown(project).replace("\\", "")


def test_evaluation_results_leave_out_the_development_cases(project, calls):
    project.write(study("v1", require=[{"judge": "v1", "min_accuracy": 0.98}]), rows(120))
    article = project.live()

    cells = {cell["group"]: cell["accuracy"] for cell in article["cells"] if cell["judge"] == "v1"}
    assert {group: (rate["count"], rate["of"]) for group, rate in cells.items()} == {
        "": (116, 120),
        "split=dev": (37, 40),
        "split=eval": (79, 80),
    }
    metrics = project.table("metrics.csv")
    (accuracy,) = (row for row in metrics if (row["judge"], row["metric"]) == ("v1", "accuracy"))
    assert (float(accuracy["value"]), accuracy["cases"]) == (79 / 80, "80")
    assert [contrast["paired"]["cases"] for contrast in article["contrasts"]] == [80]
    assert [(need["value"], need["met"]) for need in article["requirements"]] == [(79 / 80, True)]
    report = markdown(project)
    assert "79/80" in report
    assert "116/120" not in report


def test_a_split_study_of_the_first_release_keeps_its_stages_and_resumes(project, calls):
    shutil.copytree(CHECKOUT / "tests/released/split-unfinished", project.layout().folder)
    lock = json.loads(project.layout().lock.read_bytes())
    article = project.live()

    assert calls() == {"Is it bad?": 5}
    assert [stage["name"] for stage in article["stages"]] == ["0"]
    assert {row["evaluation"] for row in project.table("usage.csv")} == {e["id"] for e in lock["evaluations"]}
    assert project.layout().seal.exists()


@pytest.mark.slow
def test_the_commands_try_add_drop_verify_and_publish(project, calls):
    project.write(study("v1", "v2"), rows(12, dev=6))
    project.snakemake("--cores", "2", "--config", "live=s", "stage=dev")
    assert "(fixed)" in (project.layout().results / "report.html").read_text(encoding="utf-8")
    project.write(study(dev_only=["v1", "v3"]))
    project.snakemake("--cores", "2", "--config", "live=s")
    assert calls() == {"strong": 12, "Is it bad?": 6, "Second": 12, "Third": 6}
    project.judgetrial("verify", "s")
    project.judgetrial("publish", "s", "copy")
    (comparison,) = Project(project.root / "copy").build()["wordings"]
    assert [len(wording["fixed"]) for wording in comparison["wordings"]] == [0, 2, 0]
