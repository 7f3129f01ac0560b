"""The five restored studies, on upstream's sample records and on full-size files in its layout."""

import hashlib
import json
import math
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
import yaml

from judgetrial.common.errors import UserError
from judgetrial.importers.published import check_published, differing_figures, read_published
from judgetrial.study.load import load_study
from korean import sources
from korean.sources import STUDIES, edit, edit_rows, install, read_csv, read_lines, restore
from korean.upstream import document, full_size, wording
from support import shared

pytestmark = pytest.mark.slow

FIVE = ["korean-pilot", "korean-luna", "korean-medqa", "korean-order", "korean-repeat"]
LABELS = {"1": "yes", "0": "no"}
# What made-up replies cannot give: figures of whole vectors, timings and tokens, or of which cases flipped.
NEEDS_REAL_REPLIES = re.compile(r"brier|latency|ledger|total_variation|flip_contrasts paired\.interval")
ORDER_MANIFEST = "results/order-sensitivity-v1/manifest.json"
PILOT_ATTEMPTS = ["results/original-attempts.jsonl", "results/responses.jsonl"]


@pytest.fixture
def korean(project, server):
    install(project, server, full_size())
    return project


def keep_what_stand_ins_give(project):
    for name in FIVE:
        path = project.layout(name).folder / "published.yaml"
        published = yaml.load(path.read_text(), yaml.BaseLoader)
        for table in published["tables"]:
            kept = [not NEEDS_REAL_REPLIES.search(f"{table['of']} {figure}") for figure in table["figures"]]
            table["figures"] = [f for f, keep in zip(table["figures"], kept, strict=True) if keep]
            kept = [True] * len(table["by"]) + kept
            table["rows"] = [[v for v, keep in zip(row, kept, strict=True) if keep] for row in table["rows"]]
        path.write_text(yaml.safe_dump(published))


def compare(project, name):
    layout = project.layout(name)
    scores = [str(project.layout(n).results / "scores.csv") for n in (name, "korean-figures")]
    check_published(load_study(layout), layout.results / "article.json", scores, project.root / "done")


@pytest.fixture
def samples(project, server):
    folder = shared("data/korean-study/samples")
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.json*")}
    install(project, server, files)
    return files


def luna_on_its_own(project, server, files):
    """The samples lack the pilot's entries for Luna's cases, and with them Belebele's English instructions."""
    source = [
        entry
        | {
            "request_hash": entry["source_request_hash"],
            "option_ids": list("1234") * (entry["kind"] == "choice"),
        }
        | {"instructions": wording(entry["task"], entry["condition"])}
        for entry in json.loads(files["results/luna-none-v1/experiment-lock.json"])["evaluation_index"]
    ]
    server.files["results/source.json"] = document(source)
    edit(project, "korean-luna", "evaluation-index.json", "source.json")
    edit(project, "korean-luna", "judges:", "tasks: {belebele: {cases: null}}\njudges:")


@pytest.mark.parametrize(
    ("name", "file", "count"),
    [
        ("korean-pilot", "responses.jsonl", 9),
        ("korean-luna", "luna-none-v1/responses.jsonl", 4),
        ("korean-medqa", "medqa-english-v3/responses.jsonl", 2),
        ("korean-order", "order-sensitivity-v1/responses.jsonl", 3),
        ("korean-repeat", "order-repeat-v1/responses.jsonl", 1),
    ],
)
def test_every_real_record_imports_and_scores_as_upstream_scored_it(
    project, server, samples, name, file, count
):
    if name == "korean-luna":
        luna_on_its_own(project, server, samples)
    article, rows = project.build(name), read_lines(samples[f"results/{file}"])
    request = {e.id: e.request for e in restore(project, name).evaluations}
    scores = {request[score["evaluation"]]: score for score in project.table(name=name)}
    answered = [row for row in rows if row["status"] == "success"]
    assert len(scores) == len(answered)
    for row in answered:
        ours, theirs = scores[row["request_hash"]], row.get("score", row)
        assert ours["prediction"] == (LABELS if "pawsx" in row["eval_id"] else {}).get(
            *[theirs["prediction"]] * 2
        )
        assert bool(int(ours["correct"])) == theirs.get("correct", theirs["prediction"] == row.get("gold"))
        for own, key in (("brier", "brier"), ("log_loss", "log_loss"), ("p_yes", "probability")):
            if theirs.get(key) is not None:
                assert float(ours[own]) == pytest.approx(theirs[key], abs=1e-11)
    ledgers = [judge["ledger"] for judge in article["judges"]]
    assert sum(ledger["calls"] for ledger in ledgers) == len(rows) == count
    charged = math.fsum(row.get("budget_charge_usd", row.get("estimated_cost_usd", 0)) for row in rows)
    assert sum(x["cost_usd"] + x["unsettled_usd"] for x in ledgers) == pytest.approx(charged, abs=1e-11)


def test_the_failed_attempt_and_the_adjudication_are_kept(project, samples):
    article, journal = project.build("korean-pilot"), project.journal("korean-pilot")
    assert [entry["error"] for entry in journal if "error" in entry] == ["TypeSafeAPIConnectionError"]
    [decision] = [entry for entry in journal if entry["type"] == "decision"]
    assert (decision["id"][:16], decision["action"]) == ("kormed-2022-1-18", "accept")
    assert article["judges"][0]["adjudicated"] == 1


def test_the_made_manifests_are_upstreams_very_bytes():
    pins = "".join((STUDIES / name / "study.yaml").read_text("utf-8") for name in FIVE)
    for file in (ORDER_MANIFEST, "results/order-repeat-v1/manifest.json"):
        assert hashlib.sha256(full_size()[file]).hexdigest() in pins


@pytest.mark.parametrize("name", FIVE)
def test_full_size_files_give_the_published_table(korean, name):
    article, tables = korean.build(name), read_published(load_study(korean.layout(name))).tables
    for difference in (d for table in tables for d in differing_figures(table, article)):
        of, figure = re.fullmatch(r"(\w+) .*: (\S+) was published as \S+, but is \S+", difference).groups()
        assert NEEDS_REAL_REPLIES.search(f"{of} {figure}") and "pawsx" not in difference


@pytest.mark.parametrize("name", FIVE[:2])
def test_the_pilot_and_luna_agree_with_korean_figures_case_by_case(korean, name):
    keep_what_stand_ins_give(korean)
    korean.build("korean-figures")
    korean.build(name)
    compare(korean, name)
    assert (korean.root / "done").exists()


def test_the_group_checks_all_five_and_scores_korean_figures_for_it(korean):
    planned = korean.snakemake("--dry-run", "--summary", "--config", "studies=korean")
    assert all(f"logs/{name}/published" in planned for name in FIVE)
    assert "results/korean-figures/scores.csv" in planned


def test_after_the_import_the_report_needs_no_download(korean, server):
    keep_what_stand_ins_give(korean)
    restore(korean, "korean-medqa")
    server.files = {}
    for folder in ("results", "resources/sources"):
        shutil.rmtree(korean.root / folder)
    printed = korean.snakemake("report", "--config", "studies=korean-medqa", "--omit-from", "draw", "index")
    assert "12 figures are as published" in printed


def test_rebuilt_requests_have_the_hashes_of_upstreams_list(korean):
    built = {}
    for name in ("korean-pilot", "korean-medqa"):
        for e in restore(korean, name).evaluations:
            path = Path(korean.layout(name).request(e))
            if path.exists() and (e.judge, e.variant) == ("jev", ""):
                built[f"{e.case}__{e.condition}"] = hashlib.sha256(path.read_bytes()).hexdigest()[:12]
    listed = read_csv(shared("data/korean-study/request-hashes.csv"))
    assert len(listed) == 58
    assert [built[row["eval_id"].removeprefix("jev__")] for row in listed] == [
        row["request_hash_prefix"] for row in listed
    ]


def test_a_source_that_differs_by_one_character_is_refused_with_its_cases(project, server):
    exported = sources.parquet(list(sources.kormed(as_pinned=False).values()))
    install(project, server, full_size() | {sources.KORMED_FILE: exported})
    with pytest.raises(UserError, match="do not have upstream's hash") as refusal:
        restore(project, "korean-pilot")
    listed = read_csv(shared("data/korean-study/request-hashes.csv"))
    assert set(re.findall(r"kormed[\d-]+", str(refusal.value))) == {
        row["eval_id"].partition("__")[0] for row in listed if row["matches_local_rows"] == "false"
    }


def test_authored_cases_have_no_requests_and_stay_out_of_the_headline(korean):
    article, layout = korean.build("korean-pilot"), korean.layout("korean-pilot")
    assert Counter(path.parent.name for path in layout.requests.rglob("*.json")) == {
        "1": 600,
        "2": 200,
        "4": 60,
    }
    assert len(layout.texts.read_bytes().splitlines()) == 300
    assert [task["name"] for task in article["tasks"] if task["headline"]] == ["belebele", "pawsx", "kormed"]
    assert article["summary"]["cells"] == 5
    assert article["provenance"]["restored"]["requests rebuilt with upstream's hash"] == 860
    audits = {task["name"]: task["audit"]["eligible"] for task in article["tasks"] if task["audit"]}
    assert audits == {"belebele": 900, "pawsx": 1972, "kormed": 259}


def soften(rows):
    row = next(row for row in rows if row["eval_id"] == "pawsx-1160__en_en")
    row["raw_response"]["answers"]["answer"]["noul"] = 0.61


def test_a_reply_tampered_in_both_copies_fails_case_by_case(korean, server):
    edit_rows(server, PILOT_ATTEMPTS, soften)
    keep_what_stand_ins_give(korean)
    korean.build("korean-figures")
    korean.build("korean-pilot")
    with pytest.raises(UserError, match="jev, pawsx-1160, en_en: the answer is not that of korean-figures"):
        compare(korean, "korean-pilot")


def test_with_no_network_the_group_fails_and_names_each_file_and_the_mirror(project):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-n", "true"]).returncode:
        pytest.skip("the network cannot be taken away here")
    for folder in STUDIES.glob("korean*"):
        shutil.copytree(folder, project.layout(folder.name).folder, ignore=shutil.ignore_patterns("evidence"))
    printed = project.run(["unshare", "-n", *project.command("--config", "studies=korean")], ok=False)
    assert len(set(re.findall(r"\.json could not be downloaded from (\S+) .*\n.*mirror=DIR", printed))) == 5
