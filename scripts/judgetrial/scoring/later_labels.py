"""Which cases a file of later labels is about, where a study has it from one that it extends."""

from judgetrial.common.layout import Layout
from judgetrial.common.records import Manifest
from judgetrial.evidence.manifests import read_manifest
from judgetrial.inputs.cases.identity import identities
from judgetrial.inputs.cases.reader import build_task
from judgetrial.inputs.sources import Sources
from judgetrial.plan.manifest import draft_manifest
from judgetrial.settings.cases import LaterLabels, Source
from judgetrial.study.ancestors import ancestors
from judgetrial.study.load import LoadedStudy
from judgetrial.study.schema import Study


def other_cases(later: LaterLabels, study: Study, manifest: Manifest, sources: Sources) -> set[str]:
    """The ids that stood for other cases than this study's, in the study that the labels were given for.

    That is the first ancestor to name the file. For a file of this study's own there are no such ids.
    """
    place = _place(later, sources.layout)
    owners = [
        ancestor
        for ancestor in ancestors(study, sources.layout)
        if any(_place(labels, ancestor.layout) == place for labels in ancestor.study.later_labels)
    ]
    if not owners:
        return set()
    owner = owners[-1]
    if owner.layout.lock.exists():
        theirs = read_manifest(owner.layout.lock, owner.layout)
    elif _case_settings(owner.study, owner.layout) == _case_settings(study, sources.layout):
        # No need to read the cases, which a published copy may lack.
        return set()
    else:
        theirs = _read_cases(owner, sources)
    own = identities(manifest)
    return {case for case, identity in identities(theirs).items() if own.get(case) != identity}


def _place(source: Source, layout: Layout) -> object:
    """Where a source lies, in a form that is the same from every study's folder."""
    file = source.file or getattr(source, "runs", None)
    return layout.local(file) if file else source.sha256


def _case_settings(study: Study, layout: Layout) -> list[object]:
    """Everything that says which cases a study has."""
    return [
        (_place(task.cases, layout), task.cases.model_dump(exclude={"file", "runs"}))
        for task in study.all_tasks.values()
    ]


def _read_cases(loaded: LoadedStudy, like: Sources) -> Manifest:
    """A manifest with the cases of a study that was never frozen, and no evaluations."""
    study, sources = loaded.study, Sources(loaded.layout, like.mirror, read_only=like.read_only)
    tasks = {name: build_task(name, task, study, sources) for name, task in study.all_tasks.items()}
    manifest = draft_manifest(study, tasks)
    manifest.sources = list(sources.records.values())
    return manifest
