"""How many other trials have been scored on a study's evaluation cases. Each is a chance to pass by luck."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from judgetrial.common.errors import UserError
from judgetrial.common.hashing import digest
from judgetrial.common.layout import Layout, study_names
from judgetrial.common.records import Manifest
from judgetrial.evidence.manifests import read_manifest
from judgetrial.inputs.cases.identity import identities
from judgetrial.study.ancestors import ancestors
from judgetrial.study.load import load_study
from judgetrial.study.schema import DEV


def count_looks(manifest: Manifest, others: Iterable[Manifest]) -> int:
    """Count the different trials among `others` that share an evaluation case with this manifest.

    Studies that put the same requests about the same cases, under the same cascade, are one trial.
    """
    own_cases, trials = None, set()
    for other in others:
        # Most studies have no others, and need not pay for this.
        own_cases = own_cases or _evaluation_cases(manifest)
        if not own_cases.items().isdisjoint(_evaluation_cases(other).items()):
            trials.add(_trial(other))
    return len(trials - {_trial(manifest)}) if trials else 0


def frozen_trials(layout: Layout) -> Iterator[Manifest]:
    """Yield the locks of the project's other studies that have answers beyond the development stage.

    A study that extends this one came after it, and is left out.
    """
    for name in study_names(layout.root):
        other = layout.of(name)
        if name == layout.name or not other.lock.exists():
            continue
        has_looked = other.seal.exists() or any(
            journal.name.partition(".")[0] not in (DEV, "model") for journal in other.journal_files()
        )
        if has_looked and not _extends(other, layout.name):
            # Damage is reported when that study is built, and should not stop this one.
            with suppress(UserError):
                yield read_manifest(other.lock, other)


def _extends(layout: Layout, name: str) -> bool:
    """Whether the study at `layout` extends the named one, directly or through others."""
    try:
        study = load_study(layout).study
    except UserError:
        return False
    return any(ancestor.layout.name == name for ancestor in ancestors(study, layout))


def _evaluation_cases(manifest: Manifest) -> dict[str, str]:
    """The identity of each case outside the development split, by id."""
    return {case: same for case, same in identities(manifest).items() if manifest.case[case].split != "dev"}


def _trial(manifest: Manifest) -> str:
    """A hash of what a study asked about its evaluation cases, and of how its cascade routed them."""
    cases = _evaluation_cases(manifest)
    asked = {(each.case, each.request) for each in manifest.evaluations if each.case in cases}
    return digest([manifest.design.get("cascade"), sorted(asked)])
