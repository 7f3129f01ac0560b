"""Restore a published study: import its evidence once, and rebuild its requests from the data sets."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from judgetrial.common.errors import UserError, say
from judgetrial.common.files import write_whole
from judgetrial.common.layout import Layout
from judgetrial.evidence.lock import start_evidence
from judgetrial.evidence.manifests import read_manifest, write_manifest
from judgetrial.evidence.seal import check_seal, seal
from judgetrial.importers.korean.files import fetch_upstream
from judgetrial.importers.korean.journals import write_journals
from judgetrial.importers.korean.layouts import check_layout, read_experiment
from judgetrial.importers.korean.locks import make_lock, pinned_inputs
from judgetrial.importers.korean.rebuild import read_drawn_cases, rebuild_requests
from judgetrial.inputs.sources import Sources
from judgetrial.plan.manifest import write_requests
from judgetrial.study.load import LoadedStudy


def restore_study(loaded: LoadedStudy, mirror: Path | None) -> None:
    """Write the manifest, requests and case text of a study that has `restore`.

    The first call also turns upstream's files into sealed evidence.
    """
    layout, study = loaded.layout, loaded.study
    assert study.restore
    check_layout(study.restore, layout.shown(layout.study_file))
    if not layout.evidence.exists():
        _import_evidence(loaded, mirror)
    lock = read_manifest(layout.lock, layout) if layout.lock.exists() else None
    if not lock or not layout.seal.exists() or lock.design.get("restore") != pinned_inputs(study.restore):
        raise UserError(
            f"{layout.shown(layout.evidence)} is not a whole import of the files that `restore` names. "
            "Move it away, and they are imported again."
        )
    check_seal(layout)
    sources = Sources(layout, mirror)
    tasks = {
        name: read_drawn_cases(
            study, name, [case.id for case in lock.cases if case.task == name], {}, sources
        )
        for name, task in study.all_tasks.items()
        if task.has_cases and name in lock.shapes
    }
    write_requests(
        loaded, tasks, rebuild_requests(study, tasks, lock.design["instructions"], lock.evaluations)
    )
    shutil.copyfile(layout.lock, layout.manifest)
    facts = (f"  {fact}: {value}" for fact, value in (lock.restored or {}).items())
    say("\n".join([f"{layout.name}: restored", *facts]))


def _import_evidence(loaded: LoadedStudy, mirror: Path | None) -> None:
    """Turn upstream's files into sealed evidence, which is moved into place only once every check has passed."""
    layout, study = loaded.layout, loaded.study
    assert study.restore
    files = {role: fetch_upstream(file, mirror) for role, file in study.restore.files.items()}
    experiment = read_experiment(study.restore.layout, files)
    lock = make_lock(study, experiment, files, Sources(layout, mirror))
    layout.scratch.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=layout.scratch) as folder:
        staging = Layout(layout.name, Path(folder))
        start_evidence(staging)
        write_whole(staging.evidence / ".gitignore", b"# Upstream grants no licence.\n*\n")
        write_manifest(staging.lock, lock, durable=True)
        write_journals(staging, study, lock, experiment, files["attempts"].name)
        seal(staging)
        staging.evidence.rename(layout.evidence)
