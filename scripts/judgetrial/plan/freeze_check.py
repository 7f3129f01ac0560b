"""A frozen study refuses every change to what was asked, and names it."""

from collections.abc import Iterator
from typing import Any

import msgspec

from judgetrial.common.errors import brief, refuse
from judgetrial.common.layout import Layout
from judgetrial.common.records import CaseRecord, Manifest
from judgetrial.study.pairs import added_swaps, written_variants
from judgetrial.study.schema import CASCADE, Study

# Where a run lies on disk may change; what a judge saw of it is in the case's hash.
CASE_PARTS = {
    "gold": "label",
    "family": "family",
    "split": "split",
    "groups": "group",
    "checks": "check",
    "votes": "vote",
}


def _refuse(layout: Layout, changes: list[str]) -> None:
    """Raise a UserError that lists these changes to a frozen study, if there are any."""
    remedy = (
        f"Undo this, or make a new study with `extends: {layout.name}`; with `reuse: true` it pays only for "
        "requests that differ, and for a cascade's own calls."
    )
    if any("label" in change and "(unset) to" in change for change in changes):
        remedy += " Labels that arrive after the calls go in `later_labels`."
    refuse(f"The study {layout.name} was frozen at its first call, and has changed since:", changes, remedy)


def _differences(old: Any, new: Any, path: str) -> Iterator[str]:
    """Describe each place where two nested settings differ. `path` is the dotted name of these two."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), f"{path}.{key}" if path else key)
        ordered = path.rpartition(".")[2] in ("options", "levels", "columns", "questions")
        if ordered and old.keys() == new.keys() and list(old) != list(new):
            yield f"{path} are in another order"
    elif old != new:
        was, now = ("(unset)" if value is None else brief(value) for value in (old, new))
        # Long values can look alike once they are shortened.
        yield f"{path} changed" if was == now else f"{path} changed from {was} to {now}"


def refuse_changed_design(layout: Layout, lock: Manifest, study: Study) -> None:
    """Raise a UserError if the study file's frozen settings differ from the lock's."""
    if not study.restore:
        changes = list(_differences(lock.design, msgspec.to_builtins(study.design()), ""))
        _refuse(layout, changes or _lost_pairs(lock, study))


def _lost_pairs(lock: Manifest, study: Study) -> list[str]:
    """Describe each swap that was asked for a `pair` which is gone, so that its answers would be misread."""
    known = {"", CASCADE, *written_variants(study)}
    asked = {(lock.case[e.case].task, e.variant) for e in lock.evaluations if e.variant not in known}
    return [
        f"the `pair` that was asked in both orders, as the variant {variant!r}, was removed"
        for task, variant in sorted(asked)
        if variant not in added_swaps(study, study.all_tasks[task])
    ]


def refuse_changed_cases(layout: Layout, lock: Manifest, manifest: Manifest) -> None:
    """Raise a UserError if a case was added, removed or changed since the lock."""
    changes = [f"case {brief(case)} was removed" for case in lock.case if case not in manifest.case]
    for case in manifest.cases:
        if case != (old := lock.case.get(case.id)):
            changes += _case_changes(old, case)
    _refuse(layout, changes)


def _case_changes(old: CaseRecord | None, new: CaseRecord) -> Iterator[str]:
    """Describe how a case differs from the lock's, which is None for a new case."""
    name = f"case {brief(new.id)}"
    if old is None:
        yield f"{name} was added"
        return
    if old.hash != new.hash:
        yield f"{name}: its text changed"
    if old.ambiguous != new.ambiguous:
        yield f"{name}: its ambiguity flag changed"
    for part, word in CASE_PARTS.items():
        yield from (
            f"{name}: {change}" for change in _differences(getattr(old, part), getattr(new, part), word)
        )


def refuse_changed_requests(layout: Layout, lock: Manifest, manifest: Manifest) -> None:
    """Raise a UserError if an evaluation differs from the lock's.

    With design and cases unchanged, the cause is a recorded answer or the way that requests are built.
    """
    old = {evaluation.id: evaluation for evaluation in lock.evaluations}
    new = {evaluation.id: evaluation for evaluation in manifest.evaluations}
    changed = (e for key, e in (old | new).items() if old.get(key) != new.get(key))
    _refuse(
        layout,
        [f"the request or recorded answer of {e.judge} for case {brief(e.case)} changed" for e in changed],
    )
