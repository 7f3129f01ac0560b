"""`judgetrial verify`: every hash from source to report. It downloads nothing and changes nothing."""

import filecmp
from argparse import Namespace
from collections import deque
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from judgetrial.analysis.article import read_article
from judgetrial.cli.studies import for_each
from judgetrial.common.errors import refuse
from judgetrial.common.hashing import file_sha256
from judgetrial.common.records import Manifest
from judgetrial.evidence.journal import is_torn
from judgetrial.evidence.lock import manifest_hash, policy_in, read_manifest, read_policy
from judgetrial.evidence.responses import Response
from judgetrial.evidence.seal import check_seal, evidence_files
from judgetrial.evidence.status import replayed
from judgetrial.plan.manifest import plan
from judgetrial.report.build import write_report
from judgetrial.scoring.results import Results, load_results
from judgetrial.scoring.routes import routed
from judgetrial.scoring.scores import Score
from judgetrial.scoring.tables import RoutingRow, routing_rows, write_table
from judgetrial.study.load import LoadedStudy, load_study, sources_of
from judgetrial.workflow.analysing import write_article

REBUILD = "Delete results/, which costs nothing, and build again."


def run(given: Namespace) -> None:
    for_each(given.directory, given.studies, partial(verify, mirror=given.mirror))


def verify(loaded: LoadedStudy, mirror: Path | None) -> None:
    layout = loaded.layout
    journaled = _evidence(loaded)
    planned = _sources(loaded, mirror)
    if layout.manifest.exists():
        manifest = read_manifest(layout.manifest, layout)
        expected = read_manifest(layout.lock, layout).sha256 if layout.lock.exists() else planned
        stale = [layout.shown(layout.manifest)] if expected not in (None, manifest.sha256) else []
        refuse("the plan on disk is not the study's:", stale + _requests(loaded, manifest), REBUILD)
        print(f"{layout.name}: the manifest and its request files match")
    if results := _results(loaded, mirror):
        _derived(results, journaled, mirror)
    else:
        print(f"{layout.name}: no results are built, so none were checked")


def _evidence(loaded: LoadedStudy) -> dict[str, Response]:
    layout = loaded.layout
    if not layout.lock.exists():
        refuse(
            "journals have no lock.json:",
            [layout.shown(path) for path in evidence_files(layout)],
            "Restore it.",
        )
        check_seal(layout)
        return {}
    responses = {
        found.id: found for _, found in replayed(layout, loaded.study, read_manifest(layout.lock, layout))
    }
    check_seal(layout)
    if layout.policy.exists():
        read_policy(layout.policy)
    for path in filter(is_torn, layout.journals.glob("*/*.jsonl")):
        print(f"{layout.name}: {layout.shown(path)} ends in a line that a kill tore. It counts as unwritten")
    print(
        f"{layout.name}: the lock and {len(evidence_files(layout)) - 1:,} evidence files match"
        + " their seal" * layout.seal.exists()
    )
    return responses


def _sources(loaded: LoadedStudy, mirror: Path | None) -> str | None:
    """The hash of the manifest that the sources give now."""
    layout = loaded.layout
    pinned = [source.sha256 for source in sources_of(loaded.study) if source.url and source.sha256]
    if loaded.study.restore or not (
        mirror or all((layout.downloads / pin.lower()).exists() for pin in pinned)
    ):
        print(
            f"{layout.name}: the sources were not checked; "
            + ("the import did that" if loaded.study.restore else "give --mirror")
        )
        return None
    manifest, _, requests = plan(loaded, mirror)
    deque(requests, maxlen=0)
    print(
        f"{layout.name}: the sources give {len(manifest.evaluations):,} requests"
        + ", all as frozen" * layout.lock.exists()
    )
    return manifest_hash(manifest)


def _requests(loaded: LoadedStudy, manifest: Manifest) -> list[str]:
    layout, judges = loaded.layout, loaded.study.judges
    files = (
        (Path(layout.request(e)), e.request) for e in manifest.evaluations if judges[e.judge].makes_calls
    )
    # A restored study has only the requests that could be rebuilt.
    return [
        layout.shown(path)
        for path, pin in files
        if (file_sha256(path) != pin if path.exists() else not manifest.restored)
    ]


def _results(loaded: LoadedStudy, mirror: Path | None) -> Results | None:
    layout, study = loaded.layout, loaded.study
    files = [layout.responses(*shard) for shard in study.response_shards()]
    plan_file = layout.lock if layout.lock.exists() else layout.manifest
    return (
        load_results(loaded, plan_file, files, mirror) if all(map(Path.exists, [plan_file, *files])) else None
    )


def _derived(results: Results, journaled: dict[str, Response], mirror: Path | None) -> None:
    layout, study = results.loaded.layout, results.study
    wrong = [
        key
        for key, found in results.responses.items()
        if found.status != "skipped" and journaled.get(key, found) != found
    ]
    refuse(f"{layout.shown(layout.results / 'responses')} differs from the journal for:", wrong, REBUILD)
    frozen = layout.policy if layout.policy.exists() else layout.results / "policy.json"
    policy = policy_in([str(frozen)] if frozen.exists() else [])
    extended = _results(load_study(layout.of(study.extends)), mirror) if study.extends else None
    with TemporaryDirectory() as scratch:
        again = Path(scratch)
        write_table(again / "scores.csv", Score, results.each_score())
        if study.cascade:
            write_table(again / "routing.csv", RoutingRow, routing_rows(routed(results, policy)))
        if (layout.results / "article.json").exists():
            write_article(results, policy, extended, again)
            write_report(read_article(again / "article.json"), again)
        pairs = [
            (path, layout.results / path.relative_to(again))
            for path in sorted(again.rglob("*"))
            if path.is_file()
        ]
        built = [(new, old) for new, old in pairs if old.exists()]
        wrong = [layout.shown(old) for new, old in built if not filecmp.cmp(new, old, shallow=False)]
    refuse("these differ from what the evidence gives:", wrong, REBUILD)
    print(f"{layout.name}: {len(built):,} tables, figures and reports rebuild byte for byte")
