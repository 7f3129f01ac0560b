"""When two cases are the same case, within a study and from one study to another."""

from judgetrial.common.hashing import digest
from judgetrial.common.records import Manifest
from judgetrial.study.schema import MAIN


def tasks_with_state(manifest: Manifest) -> set[str]:
    """The tasks in which a case's hash stands for its text.

    It does not where recorded answers came without the cases' text, or where results were restored.
    """
    if manifest.restored:
        return set()
    tasks = manifest.design.get("tasks", {MAIN: manifest.design})
    return {name for name, task in tasks.items() if task["state"]}


def identities(manifest: Manifest) -> dict[str, str]:
    """For each case's id, a hash that another study's case of that id has only if it is the same case.

    It is the hash of the case's state or, for a case without one, of the file that the case came from.
    """
    with_state = tasks_with_state(manifest)
    # A study's first source holds its first task's cases. Which holds a later task's is not recorded.
    sources = manifest.sources[:1] if len(manifest.shapes) == 1 else manifest.sources
    origin = digest([source.sha256 for source in sources])
    return {case.id: case.hash if case.task in with_state else origin for case in manifest.cases}


def joined_families(manifest: Manifest) -> dict[str, str]:
    """For each case's id, its unit of independent evidence: its family, joined with all that share a state."""
    with_state = tasks_with_state(manifest)
    joined_to: dict[str, str] = {}

    def root(family: str) -> str:
        while (parent := joined_to.get(family, family)) != family:
            # Pointing past the parent keeps later searches short.
            joined_to[family] = joined_to.get(parent, parent)
            family = joined_to[family]
        return family

    families = {case.id: case.cluster for case in manifest.cases}
    first_with_state: dict[str, str] = {}
    for case, family in zip(manifest.cases, families.values(), strict=True):
        if case.task in with_state and (first := first_with_state.setdefault(case.hash, family)) != family:
            joined_to[root(family)] = root(first)
    return {case: root(family) for case, family in families.items()} if joined_to else families
