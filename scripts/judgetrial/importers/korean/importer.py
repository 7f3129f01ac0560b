"""The manifest job of a restored study: import once, then rebuild what can be rebuilt."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from judgetrial.common.errors import UserError, say
from judgetrial.common.files import write_whole
from judgetrial.common.layout import Layout
from judgetrial.evidence.lock import read_manifest, start_evidence, write_manifest
from judgetrial.evidence.seal import check_seal, seal
from judgetrial.importers.korean.files import fetch
from judgetrial.importers.korean.journals import write_journals
from judgetrial.importers.korean.layouts import read_experiment
from judgetrial.importers.korean.locks import make_lock, pins
from judgetrial.importers.korean.rebuild import read_cases, rebuild_requests
from judgetrial.inputs.sources import Sources
from judgetrial.plan.manifest import write_plan, write_requests
from judgetrial.study.load import LoadedStudy


def plan_or_restore(loaded: LoadedStudy, mirror: Path | None) -> None:
    """Write any study's manifest, requests and case text."""
    if loaded.study.restore:
        restore_study(loaded, mirror)
    else:
        write_plan(loaded, mirror)


def restore_study(loaded: LoadedStudy, mirror: Path | None) -> None:
    """Write the manifest, requests and case text of a study that has `restore`.

    The first call also turns upstream's files into sealed evidence.
    """
    layout, study = loaded.layout, loaded.study
    assert study.restore
    if not layout.evidence.exists():
        _import(loaded, mirror)
    lock = read_manifest(layout.lock, layout) if layout.lock.exists() else None
    if not (lock and layout.seal.exists() and lock.design.get("restore") == pins(study.restore)):
        raise UserError(
            f"{layout.shown(layout.evidence)} is not a whole import of the files that `restore` names. "
            "Move it away, and they are imported again."
        )
    check_seal(layout)
    sources = Sources(layout, mirror)
    tasks = {
        name: read_cases(study, name, [case.id for case in lock.cases if case.task == name], {}, sources)
        for name, task in study.all_tasks.items()
        if task.has_cases and name in lock.shapes
    }
    write_requests(
        loaded, tasks, rebuild_requests(study, tasks, lock.design["instructions"], lock.evaluations)
    )
    shutil.copyfile(layout.lock, layout.manifest)
    facts = (f"  {fact}: {value}" for fact, value in (lock.restored or {}).items())
    say("\n".join([f"{layout.name}: restored", *facts]))


def _import(loaded: LoadedStudy, mirror: Path | None) -> None:
    """The evidence is made aside, and moved into place once it has passed every check."""
    layout, study = loaded.layout, loaded.study
    assert study.restore
    files = {str(role): fetch(file, mirror) for role, file in study.restore.files.items()}
    experiment = read_experiment(study.restore.layout, files)
    lock = make_lock(study, experiment, files, Sources(layout, mirror))
    layout.scratch.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=layout.scratch) as folder:
        aside = Layout(layout.name, Path(folder))
        start_evidence(aside)
        write_whole(aside.evidence / ".gitignore", b"# Upstream grants no licence.\n*\n")
        write_manifest(aside.lock, lock, durable=True)
        write_journals(aside, study, lock, experiment, files["attempts"].name)
        seal(aside)
        aside.evidence.rename(layout.evidence)
