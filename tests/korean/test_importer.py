"""The importer, on all five layouts in miniature. These tests need no outside data."""

import hashlib
import shutil
from pathlib import Path

import pytest

from judgetrial.common.errors import UserError
from korean.miniature import miniature
from korean.sources import edit, edit_rows, restore, serve

FIVE = ["korean-pilot", "korean-luna", "korean-medqa", "korean-order", "korean-repeat"]
ORDER_MANIFEST = "results/order-sensitivity-v1/manifest.json"
PILOT_ATTEMPTS = ["results/original-attempts.jsonl", "results/responses.jsonl"]


def serve_studies(project, server, files):
    """Point the shipped studies at these files, for which the published figures do not hold."""
    serve(project, server, files)
    for name in FIVE:
        edit(project, name, "published: published.yaml\n", "")


@pytest.fixture
def korean(project, server):
    serve_studies(project, server, miniature())
    return project


def refused(project, name, message):
    with pytest.raises(UserError, match=message):
        restore(project, name)
    assert not project.layout(name).evidence.exists()


def evidence(project, name):
    folder = project.layout(name).evidence
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "evaluations", "calls", "wrong"),
    [
        ("korean-pilot", 12, 13, [("jev", "pawsx", "ko_ko", "")]),
        ("korean-luna", 12, 13, [("luna", "belebele", "en_en", ""), ("luna", "belebele", "ko_ko", "")]),
        ("korean-medqa", 4, 4, [("luna", "medqa", "en_en", "")]),
        ("korean-order", 16, 16, [("jev", "pawsx", "en_en", "reversed")]),
        ("korean-repeat", 4, 4, [("jev", "pawsx", "en_en", "")]),
    ],
)
def test_each_layout_is_scored_from_its_raw_replies(korean, server, name, evaluations, calls, wrong):
    article, scores = korean.build(name), korean.table(name=name)
    assert [row["status"] for row in scores] == ["ok"] * evaluations
    missed = [row for row in scores if row["correct"] == "0"]
    assert [(row["judge"], row["task"], row["condition"], row["variant"]) for row in missed] == wrong
    assert sum(judge["ledger"]["calls"] for judge in article["judges"]) == calls
    assert korean.layout(name).seal.exists() and server.calls == []


def test_the_pilot_keeps_its_failure_adjudication_exclusion_review_and_reruns(korean):
    article, journal = korean.build("korean-pilot"), korean.journal("korean-pilot")
    assert [entry["error"] for entry in journal if "error" in entry] == ["ConnectionError"]
    assert article["judges"][0]["adjudicated"] == 1
    assert article["judges"][0]["ledger"]["unsettled_usd"] == 0.0001
    manifest = restore(korean, "korean-pilot")
    assert manifest.audit["pawsx"].excluded["too easy"] == ["pawsx-2"]
    assert manifest.restored["inputs reviewed by"] == "a test, 2026-09-17"
    reruns = [(e.variant, e.repeat) for e in manifest.evaluations if e.stage == "4"]
    assert reruns == [("", 1), ("variant2", 0), ("variant1", 0)]


def test_only_cases_with_published_text_get_request_files(korean):
    manifest, layout = restore(korean, "korean-pilot"), korean.layout("korean-pilot")
    written = [hashlib.sha256(path.read_bytes()).hexdigest() for path in layout.requests.rglob("*.json")]
    public = [e.request for e in manifest.evaluations if e.case not in ("dev-0", "note-0")]
    assert sorted(written) == sorted(public)
    assert manifest.restored["requests rebuilt with upstream's hash"] == 10


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("layout: order", "layout: ordre", r"restore\.layout: .*'ordre'\. Did you mean 'order'"),
        ("layout: order", "layout: repeat", r"restore\.files: this layout needs these too: source"),
        (
            "    attempts:",
            "    atempts:",
            r"restore\.files: unknown role 'atempts'\. Did you mean 'attempts'",
        ),
    ],
)
def test_a_mistaken_layout_or_role_is_refused_before_any_download(korean, server, old, new, message):
    server.files = {}
    edit(korean, "korean-order", old, new)
    refused(korean, "korean-order", rf"korean-order/study\.yaml, {message}")


@pytest.mark.parametrize(
    ("name", "file", "old", "new", "message"),
    [
        ("korean-medqa", "phrases_no_exclude_test.jsonl", b"pumps", b"moves", "do not have upstream's hash"),
        (
            "korean-medqa",
            "results/medqa-english-v3/source-manifest-index.json",
            b"5555",
            b"6666",
            "its source's hash is",
        ),
        ("korean-repeat", ORDER_MANIFEST, b'"gold": "1"', b'"gold": "0"', "differ in label"),
    ],
)
def test_a_pinned_file_that_does_not_fit_the_others_is_refused(
    project, server, name, file, old, new, message
):
    serve_studies(project, server, miniature() | {file: miniature()[file].replace(old, new, 1)})
    refused(project, name, message)


def test_a_tampered_reply_fails_its_pin(korean, server):
    file = "results/order-repeat-v1/responses.jsonl"
    server.files[file] = server.files[file].replace(b'"noul":0.9', b'"noul":0.8', 1)
    refused(korean, "korean-repeat", "responses.jsonl is not the pinned file")


def test_a_tampered_reply_of_the_pilot_differs_from_its_other_copy(korean, server):
    edit_rows(
        server, PILOT_ATTEMPTS[:1], lambda rows: rows[1]["raw_response"]["answers"]["answer"].update(noul=0.6)
    )
    refused(korean, "korean-pilot", "attempt 2 of 'dev-0__en_en' differs")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.pop(), "variant1' has no row"),
        (lambda rows: rows.pop(0), r"has the attempts \[2\]"),
        (lambda rows: rows.pop(1), "have no valid reply"),
        (lambda rows: rows.append(rows[-1]), r"has the attempts \[1, 1\]"),
        (lambda rows: rows[5].update(eval_id="other"), "'other' is not in the index"),
        (lambda rows: rows[5].update(request_hash="0" * 64), "has another request hash"),
        (lambda rows: rows[5].update(manifest_hash="0" * 64), "has another manifest hash"),
        (lambda rows: rows[5].update(raw_response={"answers": {}}), "have no valid reply"),
        (lambda rows: rows[5].pop("latency_ms"), "line 6 is not in upstream's layout"),
        (
            lambda rows: [row.update(latency_ms=1) for row in rows],
            "lack the hash that their adjudication gives",
        ),
    ],
)
def test_files_without_a_pin_are_checked_row_by_row(korean, server, change, message):
    edit_rows(server, PILOT_ATTEMPTS, change)
    refused(korean, "korean-pilot", message)


@pytest.mark.parametrize(
    ("name", "file", "old", "new", "message"),
    [
        ("korean-pilot", "experiment-lock.json", b"3f1b", b"0000", "does not approve the manifest"),
        (
            "korean-pilot",
            "evaluation-index.json",
            b'"gold": "2"',
            b'"gold": "3"',
            "labels are not the source's",
        ),
        ("korean-pilot", "evaluation-index.json", b'"stage": 0', b'"stage": 7', "the study file lacks"),
        (
            "korean-luna",
            "evaluation-index.json",
            b'"gold": "absent"',
            b'"gold": "present"',
            "differ in label",
        ),
    ],
)
def test_an_altered_index_is_refused(korean, server, name, file, old, new, message):
    server.files[f"results/{file}"] = server.files[f"results/{file}"].replace(old, new, 1)
    refused(korean, name, message)


def test_another_manifest_hash_is_refused(korean):
    edit(korean, "korean-medqa", "manifest_hash: 9cc7", "manifest_hash: 0000")
    refused(korean, "korean-medqa", "is of the manifest 9cc7")


def test_lf_and_crlf_give_the_same_evidence_byte_for_byte(korean, server):
    restore(korean, "korean-order")
    first = evidence(korean, "korean-order")
    shutil.rmtree(korean.layout("korean-order").evidence)
    server.files[ORDER_MANIFEST] = server.files[ORDER_MANIFEST].replace(b"\r\n", b"\n")
    restore(korean, "korean-order")
    assert evidence(korean, "korean-order") == first
    assert first[Path(".gitignore")].endswith(b"\n*\n")


def test_the_import_happens_once_and_notices_other_pins(korean, server):
    first = restore(korean, "korean-medqa")
    server.files = {}
    assert restore(korean, "korean-medqa") == first
    edit(korean, "korean-medqa", "manifest_hash: 9cc7", "manifest_hash: 0000")
    with pytest.raises(UserError, match="not a whole import"):
        restore(korean, "korean-medqa")


def test_a_mirror_serves_files_by_their_hash_or_else_by_their_path(korean, server):
    for name, data in server.files.items():
        (path := korean.root / "mirror" / name.replace("v1/", "v1-")).parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_bytes(data)
    server.files = {}
    assert [len(restore(korean, name, korean.root / "mirror").evaluations) for name in FIVE[:2]] == [12, 12]


def test_a_failed_download_names_the_file_and_the_mirror(korean, server):
    server.files = {}
    refused(korean, "korean-pilot", r"(?s)experiment-lock.json could not be downloaded.*mirror=DIR")
