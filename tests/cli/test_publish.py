"""A published copy holds no case text, and rebuilds the same numbers without its original."""

import base64
import gzip
import json
import re
import shutil
import subprocess
import zlib
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest

import judgetrial
from judgetrial.cli.main import main
from judgetrial.common.errors import UserError
from judgetrial.steps.build import Build, Options
from judgetrial.steps.reporting import ARTICLE
from judgetrial.steps.runner import in_order, run_in_turn
from judgetrial.steps.step import Job
from support.calls import decide
from support.project import JEV, LUNA, Project, cases, settings
from support.server import error

CANARY = "zebrafinch"
RELEASED = Path(__file__).parents[1] / "released" / "format-1" / "resources"
TABLES = ("scores.csv", "routing.csv", "usage.csv", "metrics.csv")


@pytest.fixture
def copy(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("published"))


def publish(project, copy, name="s", *options):
    return main(["publish", "-d", str(project.root), name, str(copy.root), *options])


def readings(path):
    """A file's name and bytes, and all that they give when unpacked."""
    data = path.read_bytes()
    yield from (str(path).encode(), data)
    if path.suffix == ".parquet":
        yield pd.read_parquet(path).to_csv().encode()
    for packed in [data, *re.findall(rb"[A-Za-z0-9+/]{16,}={0,2}", data)]:
        with suppress(ValueError):
            yield (packed := base64.b64decode(packed, validate=True))
        with suppress(OSError, EOFError, zlib.error):
            yield gzip.decompress(packed)


def leaks(project):
    files = (path for path in project.root.rglob("*") if path.is_file())
    return [path for path in files if any(CANARY.encode() in data.lower() for data in readings(path))]


def assert_same(project, copy, name="s", but=()):
    """Both are built, and their tables are equal in every other column."""
    # Without the job that closes a run, which refuses an unfinished study.
    run_in_turn(in_order([Job(ARTICLE, Build(project.layout(name), Options()))]))
    before, after = project.article(name), copy.build(name)
    for file in TABLES:
        old, new = ([row | dict.fromkeys(but) for row in p.table(file, name)] for p in (project, copy))
        assert old == new, file
    assert [verdict["use"] for verdict in before["verdicts"]] == [v["use"] for v in after["verdicts"]]
    assert before["ledger"] == after["ledger"]
    for part in ("manifest", "files"):
        assert before["provenance"][part] == after["provenance"][part]


def quoting_study(project, server):
    """A cascade whose every private place quotes the canary."""
    rows = [row | {"text": f"{row['text']} {CANARY}", "kind": CANARY, "note": CANARY} for row in cases(12)]
    rows[0]["bad"] = ""
    rows.append(rows[1] | {"id": CANARY})
    table = {
        "file": f"{CANARY}.csv",
        "id": "id",
        "state": ["text"],
        "where": {"kind": CANARY},
        "exclude": [{"reason": f"says {CANARY}", "ids": [CANARY]}],
        "sample": {"n": 12, "stratify": "kind"},
    }
    judges = {
        "jev": JEV | {"concurrency": 1},
        "luna": LUNA,
        "old": {"provider": "recorded", "file": f"old-{CANARY}.csv"},
    }
    study = settings(cases=table, judges=judges, variants={"odd": {"inject": "Say yes.", "after": CANARY}})
    project.write(study | {"cascade": {"first": "jev", "then": "luna", "policy": {"accept": 0.95}}})
    project.write_rows(f"{CANARY}.csv", rows)
    answers = [{"id": row["id"], "bad": "yes", "why": CANARY} for row in rows[:12]]
    project.write_rows(f"old-{CANARY}.csv", [answers[0] | {"bad": f"unsure: {CANARY}"}, *answers[1:]])

    def quote(call, reply):
        reply |= {"reasoning_content": CANARY, "id": CANARY, "model": f"{call.model}-{CANARY}"}
        if "case 3 " in call.body.decode():
            return error(413, {"error": {"message": CANARY}}, x_request_id=CANARY)
        return None

    server.fault = quote
    project.live()


def add_reviews(project):
    packets = [case["hash"][:16] for case in json.loads(project.layout().lock.read_bytes())["cases"]]
    sheet = [{"packet": f"p-{p}", "bad": "yes", "seen: text": CANARY, "notes": CANARY} for p in packets]
    project.write_rows(f"sheet-{CANARY}.csv", sheet)
    project.write_rows(f"later-{CANARY}.csv", [{"id": "c0", "bad": "yes", "why": CANARY}])
    with project.layout().study_file.open("a") as file:
        file.write(f"# {CANARY}\nlabel_review: {{by: a model, sheet: {{file: sheet-{CANARY}.csv}}}}\n")
        file.write(f"later_labels: [{{by: a model, file: later-{CANARY}.csv}}]\n")


@pytest.mark.slow
def test_nothing_that_quotes_a_case_reaches_the_copy_or_its_results(project, server, copy, capsys):
    quoting_study(project, server)
    add_reviews(project)
    assert publish(project, copy) == 0
    assert "ids, labels, families, groups" in capsys.readouterr().out
    assert_same(project, copy, but=["model"])
    for part in ("label_review", "later_labels", "cells", "cascade"):
        assert project.article()[part] == copy.article()[part]
    shutil.rmtree(copy.root / "results")
    copy.snakemake("--cores", "2")
    results = copy.root / "results"
    links = re.findall(r'<a href="(.+?)"', (results / "index.html").read_text("utf-8"))
    assert "s/report.html" in links
    assert [link for link in links if not (results / link).exists()] == []
    links = re.findall(r'<a href="(.+?)"', (results / "s" / "report.html").read_text("utf-8"))
    assert "../index.html" in links
    assert [link for link in links if not (results / "s" / link).exists()] == []
    copy.snakemake("report", "--cores", "2")
    assert main(["verify", "-d", str(copy.root)]) == 0
    assert "rebuild byte for byte" in capsys.readouterr().out
    assert "published copy" in (copy.layout().results / "report.md").read_text()
    assert leaks(project) and leaks(copy) == []


def test_run_writes_the_report_of_a_copy_which_has_no_case_browser(project, server, copy):
    project.write(settings(), cases(4))
    project.live()
    publish(project, copy)
    report = judgetrial.run(copy.layout().folder).report()
    assert report.is_file()
    assert not report.with_name("cases.html").exists()


def test_a_decisions_reason_stays_private(project, server, copy):
    project.write(settings(), cases(3))
    server.fault = lambda call, reply: reply.update(answers=CANARY) if call.number == 3 else None
    with pytest.raises(UserError):
        project.live()
    decide(project, "failed", CANARY)
    assert publish(project, copy) == 0
    assert_same(project, copy)
    assert leaks(copy) == []


def test_a_corrected_label_is_published_without_its_reason(project, server, copy):
    rows = [row | {"id": f"{CANARY} {row['id']}"} for row in cases(3)]
    project.write(settings(), rows)
    project.live()
    project.write_rows("cases.csv", [rows[0] | {"bad": "no"}, *rows[1:]])
    assert main(["resolve", "-d", str(project.root), "s", "--labels", "--reason", CANARY]) == 0
    assert publish(project, copy) == 0
    assert_same(project, copy, but=["case", "evaluation"])
    [change] = copy.article()["provenance"]["changes"]
    assert (change["subject"], change["before"], change["after"]) == ("case-1", "yes", "no")
    assert leaks(copy) == []


def test_what_reviewers_wrote_stays_private(project, server, copy):
    project.write(settings(), cases(3))
    project.live()
    layout = project.layout()
    lock = json.loads(layout.lock.read_bytes())
    review = dict.fromkeys(["reviewer", "date", "scope", "caveats"], CANARY)
    review |= {"manifest_hash": lock["sha256"], "all_selected_text_complete": True}
    (layout.folder / "approved.yaml").write_text(json.dumps(review))
    packet = f"p-{lock['cases'][0]['hash'][:16]}"
    ruling = {"packet": packet, "question": "bad", "label": "yes", "ambiguous": "yes", "reason": CANARY}
    project.write_rows("settled.csv", [ruling])
    reviewed = {"by": "a model", "adjudications": {"file": "settled.csv"}}
    project.write(settings(stages={0: {"review": "approved.yaml"}}, label_review=reviewed))
    assert publish(project, copy) == 0
    assert_same(project, copy)
    assert copy.article()["label_review"]["ambiguous"] == ["c0"]
    assert copy.article()["stages"][0]["review"]["all_selected_text_complete"]
    assert leaks(copy) == []


def test_a_copy_tells_equal_states_and_nothing_of_their_hashes(project, copy):
    rows = [row | {"text": f"case {i % 10}"} for i, row in enumerate(cases(12))]
    project.write(settings(judges={"old": {"provider": "recorded", "file": "cases.csv"}}), rows)
    assert publish(project, copy) == 0
    copied = json.loads((copy.layout().copy / "plan.json").read_bytes())["cases"]
    assert [case["hash"] for case in copied] == [f"state-{i % 10 + 1}" for i in range(12)]


def test_ids_from_run_files_become_numbers(project, server, copy, capsys):
    folder = project.write(
        settings(cases={"runs": "runs"}, questions={"bad": {"type": "noul", "instructions": "Bad?"}})
    )
    (folder / "runs").mkdir()
    for number in range(3):
        messages = [{"role": "user", "content": f"{CANARY} {number}"}, {"role": "assistant", "content": "ok"}]
        (folder / "runs" / f"{CANARY}-{number}.json").write_text(json.dumps({"messages": messages}))
    project.live()
    assert publish(project, copy) == 0
    assert "replaced by numbers" in capsys.readouterr().out
    assert_same(project, copy, but=["case", "evaluation"])
    assert [row["case"] for row in copy.table()] == ["case-1", "case-2", "case-3"]
    assert leaks(copy) == []


def named_by_text(project):
    """Recorded answers alone, with addresses as ids and with text as families, groups and labels."""
    options = [f"{CANARY} is right", f"{CANARY} is wrong"]
    rows = [
        {
            "id": f"{CANARY}{i}@example.com",
            "text": f"case {i}",
            "thread": f"about {CANARY} {i // 2}",
            "sender": f"{CANARY}{i % 2}@example.com",
            "options": json.dumps(dict.fromkeys(options, CANARY)),
            "pick": options[i % 2],
            "a": options[i % 3 == 0],
            "b": options[i % 2],
            "p": 0.5 + i / 100,
        }
        for i in range(40)
    ]
    table = {"file": "cases.csv", "id": "id", "state": ["text"], "family": "thread", "groups": ["sender"]}
    question = {"type": "choice", "instructions": "Which?", "gold": "pick", "options": {"columns": "options"}}
    recorded = {"provider": "recorded", "file": "cases.csv"}
    judges = {
        "a": recorded | {"answers": {"pick": {"prediction": "a", "probability": "p"}}},
        "b": recorded | {"answers": {"pick": "b"}},
    }
    cascade = {"first": "a", "then": "b", "policy": {"accept": 0.7}}
    project.write(
        {"cases": table, "questions": {"pick": question}, "judges": judges, "cascade": cascade}, rows
    )


def test_names_that_look_like_text_become_numbers(project, copy):
    named_by_text(project)
    assert publish(project, copy) == 0
    labels = ["gold", "prediction", "decision", "first", "then", "label"]
    assert_same(project, copy, but=["case", "evaluation", "family", *labels])
    assert project.article()["trade_offs"] == copy.article()["trade_offs"]
    assert leaks(copy) == []


def test_the_user_may_keep_the_names(project, copy):
    named_by_text(project)
    assert publish(project, copy, "s", "--keep-names") == 0
    assert_same(project, copy)


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(path.name for path in (RELEASED / "studies").iterdir()))
def test_a_study_of_format_1_gives_the_same_tables_alone(project, copy, name):
    shutil.copytree(RELEASED, project.root / "resources")
    assert publish(project, copy, name, "--keep-names") == 0
    assert_same(project, copy, name)
    assert [path.parent.name for path in copy.root.glob("resources/studies/*/study.yaml")] == [name]


@pytest.mark.slow
def test_the_study_that_a_policy_comes_from_is_published_too(project, server, copy, capsys):
    judges, cascade = {"jev": JEV, "luna": LUNA}, {"first": "jev", "then": "luna"}
    project.write(settings(judges=judges, cascade=cascade | {"policy": {"accept": 0.8}}), cases(4), "one")
    project.write(settings(judges=judges, cascade=cascade | {"policy": {"study": "one"}}), cases(6))
    project.live("one")
    project.live()
    assert publish(project, copy) == 0
    assert "one is published too" in capsys.readouterr().out
    assert_same(project, copy)


def test_a_copy_makes_no_call_overwrites_nothing_and_shows_an_edit(project, server, copy, capsys):
    project.write(settings(), cases(2))
    assert publish(project, copy) == 1 and "no answers" in capsys.readouterr().err
    project.live()
    (copy.root / "config.yaml").write_text("# mine\n")
    assert publish(project, copy) == 0
    assert (copy.root / "config.yaml").read_text() == "# mine\n"
    for target in (copy, project):
        assert publish(project, target) == 1 and "nothing is overwritten" in capsys.readouterr().err
    with pytest.raises(UserError, match="published copy and makes no calls"):
        copy.live()
    assert len(server.calls) == 2 and not copy.layout().evidence.exists()
    as_published = copy.layout().study_file.read_text()
    copy.write(as_published.replace("later_labels: []", "later_labels: [{file: more.csv, by: me}]"))
    with pytest.raises(UserError, match="`later_labels` cannot change"):
        copy.build()
    answers = copy.layout().copy / "answers.jsonl"
    answers.write_bytes(answers.read_bytes().replace(b'"label":"yes"', b'"label":"no"'))
    with pytest.raises(UserError, match=r"(?s)changed since it was published.*answers.jsonl"):
        copy.build()


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
@pytest.mark.parametrize("own_rules", ["", "*.log"])
def test_git_takes_settings_and_evidence_but_no_cases_or_keys(project, server, own_rules):
    folder = project.write(settings(), [row | {"text": CANARY} for row in cases(2)])
    if own_rules:
        (project.root / ".gitignore").write_text(own_rules)
    assert main(["init", str(project.root)]) == 0
    (folder / "runs").mkdir()
    for path in (folder / "runs" / "one.json", project.root / ".env", project.root / "typesafe.env"):
        path.write_text(f"MADE_UP={CANARY}")
    project.live()
    subprocess.run("git init -q && git add -A", shell=True, cwd=project.root, check=True)
    staged = {project.root / name for name in project.run(["git", "ls-files"]).splitlines()}
    layout = project.layout()
    assert {layout.study_file, layout.lock, layout.seal, *layout.journals.glob("*/*")} <= staged
    assert set(project.layout("mmlu").folder.iterdir()) <= staged
    assert staged.isdisjoint(leaks(project))
    assert (project.root / ".gitignore").read_text().endswith(own_rules)
