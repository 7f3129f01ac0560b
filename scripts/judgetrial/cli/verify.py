"""`judgetrial verify`: every hash from source to report. It downloads nothing and changes nothing.

Each check hands the next only hashes and ids, so that a large study's plans and answers are never held together.
"""

import filecmp
import shutil
from argparse import Namespace
from collections import deque
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from judgetrial.cli.studies import for_each
from judgetrial.common.errors import RESTORE, refuse
from judgetrial.common.hashing import file_sha256, sha256
from judgetrial.common.layout import Layout
from judgetrial.common.records import Manifest
from judgetrial.evidence.amendments import changes_of
from judgetrial.evidence.draws import read_draws
from judgetrial.evidence.journal import is_torn
from judgetrial.evidence.lock import read_policy
from judgetrial.evidence.manifests import read_manifest
from judgetrial.evidence.seal import check_seal, evidence_files
from judgetrial.evidence.status import histories
from judgetrial.plan.manifest import check_plan
from judgetrial.scoring.copies import read_record
from judgetrial.steps.build import Build, Options
from judgetrial.steps.goals import report_jobs
from judgetrial.steps.planning import MANIFEST
from judgetrial.steps.reporting import PUBLISHED
from judgetrial.steps.runner import in_order, run_in_turn
from judgetrial.steps.step import Job
from judgetrial.study.load import LoadedStudy, sources_of

REBUILD = "Delete results/, which costs nothing, and build again."


class Replanned(NamedTuple):
    """What planning a study again from its sources gave."""

    sha256: str
    """Of the manifest."""
    reworded: set[str]
    """The ids of the frozen evaluations whose requests today's code does not build."""


def run(arguments: Namespace) -> None:
    """Verify each of the named studies, or all."""
    for_each(arguments.directory, arguments.studies, partial(verify, mirror=arguments.mirror))


def verify(loaded: LoadedStudy, mirror: Path | None) -> None:
    """Check a study's evidence, sources, plan and results against each other, and print what was checked."""
    if loaded.layout.is_copy:
        original = read_record(loaded.layout).original.manifest
        print(
            f"{loaded.layout.name}: a published copy of the study with manifest {original}; its files match"
        )
        _check_results(loaded.layout, mirror)
        return
    lock_hash = _check_evidence(loaded)
    replanned = _check_sources(loaded, mirror)
    if loaded.layout.manifest.exists():
        _check_plan_on_disk(loaded, lock_hash, replanned)
    _check_results(loaded.layout, mirror)


def _check_evidence(loaded: LoadedStudy) -> str | None:
    """Check the lock, journals, frozen policy, recorded answers and seal. Returns the lock's hash, if any."""
    layout = loaded.layout
    if draws := read_draws(layout):
        print(f"{layout.name}: draws for labelling that match their hashes: {len(draws)}")
    if not layout.lock.exists():
        orphans = [layout.shown(path) for path in evidence_files(layout) if path.parent != layout.amendments]
        refuse("journals have no lock.json:", orphans, "Restore it.")
        check_seal(layout)
        return None
    lock = read_manifest(layout.lock, layout)
    # Reading a journal checks its chain of hashes.
    deque(histories(layout, loaded.study, lock), maxlen=0)
    _check_superseded_journals(loaded)
    check_seal(layout)
    if layout.policy.exists():
        read_policy(layout.policy)
    if layout.frozen_recorded_answers.exists():
        _check_recorded_answers(loaded, lock, layout.frozen_recorded_answers, RESTORE)
    for path in filter(is_torn, layout.journals.glob("*/*.jsonl")):
        print(f"{layout.name}: {layout.shown(path)} ends in a line that a kill tore. It counts as unwritten")
    sealed = " their seal" if layout.seal.exists() else ""
    print(f"{layout.name}: the lock and {len(evidence_files(layout)) - 1:,} evidence files match{sealed}")
    return lock.sha256


def _check_superseded_journals(loaded: LoadedStudy) -> None:
    """Check the journals of the calls that judges made before their settings changed."""
    layout, wrong = loaded.layout, []
    for judge in loaded.study.judges:
        for change in changes_of(layout, judge):
            paths = {layout.journals / judge / name: expected for name, expected in change.journals.items()}
            wrong += [layout.shown(path) for path, expected in paths.items() if not _has_hash(path, expected)]
    refuse("these journals were edited or removed:", wrong, RESTORE)


def _check_recorded_answers(loaded: LoadedStudy, manifest: Manifest, path: Path, remedy: str) -> None:
    """Check that a file holds the recorded judges' answers that the manifest names by hash, and no others."""
    judges = loaded.study.judges
    planned = {each.request for each in manifest.evaluations if not judges[each.judge].makes_calls}
    with path.open("rb") as lines:
        # The first line is a header.
        hashes = [sha256(line.removesuffix(b"\n")) for line in islice(lines, 1, None)]
    problems = [
        f"line {number} is no planned answer" for number, line in enumerate(hashes, 2) if line not in planned
    ]
    if lacking := planned.difference(hashes):
        problems.append(f"planned answers that are missing: {len(lacking):,}")
    refuse(f"{loaded.layout.shown(path)} was edited:", problems, remedy)


def _check_sources(loaded: LoadedStudy, mirror: Path | None) -> Replanned | None:
    """Plan the study again from its sources, and compare it with the lock. None if they are not at hand."""
    layout = loaded.layout
    if loaded.study.restore:
        print(f"{layout.name}: the sources were not checked; the import did that")
        return None
    pins = [source.sha256 for source in sources_of(loaded.study) if source.url and source.sha256]
    if not mirror and not all((layout.downloads / pin.lower()).exists() for pin in pins):
        print(f"{layout.name}: the sources were not checked; give --mirror")
        return None
    manifest_hash, requests = _plan_again(loaded, mirror)
    reworded, as_frozen = set(), ""
    if layout.lock.exists():
        frozen = read_manifest(layout.lock, layout).evaluations
        reworded = {each.id for each in frozen if requests.get(each.id) != each.request}
        as_frozen = f"; this version words {len(reworded):,} otherwise" if reworded else ", all as frozen"
    print(f"{layout.name}: the sources give {len(requests):,} requests{as_frozen}")
    return Replanned(manifest_hash, reworded)


def _plan_again(loaded: LoadedStudy, mirror: Path | None) -> tuple[str, dict[str, str]]:
    """Return the hash of the manifest that the sources give, and that of each evaluation's request."""
    manifest = check_plan(loaded, mirror)
    return manifest.sha256, {evaluation.id: evaluation.request for evaluation in manifest.evaluations}


def _check_plan_on_disk(loaded: LoadedStudy, lock_hash: str | None, replanned: Replanned | None) -> None:
    """Check the manifest in results/ against the lock or the sources, and the files that it names by hash."""
    layout, judges = loaded.layout, loaded.study.judges
    manifest = read_manifest(layout.manifest, layout)
    expected = lock_hash or (replanned and replanned.sha256)
    wrong = [layout.manifest] if expected and expected != manifest.sha256 else []
    is_sealed = layout.seal.exists()
    for evaluation in manifest.evaluations:
        if judges[evaluation.judge].makes_calls:
            path = layout.request(evaluation)
            try:
                with open(path, "rb", buffering=0) as request:  # noqa: PTH123
                    is_right = sha256(request.read()) == evaluation.request
            except FileNotFoundError:
                # A restored or sealed study has only the requests that could be rebuilt.
                is_right = is_sealed and (replanned is None or evaluation.id in replanned.reworded)
            if not is_right:
                wrong.append(Path(path))
    refuse("the plan on disk is not the study's:", [layout.shown(path) for path in wrong], REBUILD)
    if layout.recorded_answers.exists():
        _check_recorded_answers(loaded, manifest, layout.recorded_answers, REBUILD)
    print(f"{layout.name}: the manifest and its request files match")


def _has_hash(path: Path, expected: str) -> bool:
    return path.exists() and file_sha256(path) == expected


def _check_results(layout: Layout, mirror: Path | None) -> None:
    """Run the steps again into a temporary folder, and compare what they write with the project's files."""
    with TemporaryDirectory() as folder:
        again = Path(folder)
        build = Build(replace(layout, results_root=again), Options(mirror=mirror, read_only=True))

        def original(path: Path) -> Path:
            return layout.results.parent / path.relative_to(again)

        candidates = in_order(job for job in report_jobs(build) if job.step is not PUBLISHED)
        rebuildable = [job for job in candidates if job.step is not MANIFEST] if build.has_answers else []
        built = [job for job in rebuildable if any(original(path).exists() for path in job.outputs())]
        if not any(job.build is build for job in built):
            print(f"{layout.name}: no results are built, so none were checked")
            return
        for job in in_order(built):
            if job.step is MANIFEST:
                _copy_plan(job, layout.of(job.layout.name))
            else:
                run_in_turn([job])
        rebuilt = [path for path in sorted(build.layout.results.rglob("*")) if path.is_file()]
        compared = [path for path in rebuilt if original(path).exists()]
        wrong = [path for path in compared if not filecmp.cmp(path, original(path), shallow=False)]
    refuse(
        "these differ from what the evidence gives:",
        [layout.shown(original(path)) for path in wrong],
        REBUILD,
    )
    print(f"{layout.name}: {len(compared):,} responses, tables, figures and reports rebuild byte for byte")


def _copy_plan(job: Job, layout: Layout) -> None:
    """Stand in for the manifest job of a study without a lock, whose sources may not be at hand."""
    copies = {layout.manifest: job.output("manifest"), layout.recorded_answers: job.output("recorded")}
    missing = [layout.shown(path) for path in copies if not path.exists()]
    refuse("the results cannot be checked without:", missing, REBUILD)
    job.layout.results.mkdir(parents=True, exist_ok=True)
    for source, target in copies.items():
        shutil.copyfile(source, target)
