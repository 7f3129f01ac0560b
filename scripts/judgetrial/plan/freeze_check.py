"""A frozen study refuses every change to what was asked, and names it."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import msgspec

from judgetrial.common.errors import UserError, brief, listed, refuse
from judgetrial.common.layout import Layout
from judgetrial.common.records import CaseRecord, Manifest
from judgetrial.evidence.amendments import Labels, LabelsCorrected
from judgetrial.plan.judge_changes import can_be_unfrozen, is_free, may_restate
from judgetrial.plan.scopes import scope_changes
from judgetrial.settings.checks import RECORDED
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


class LabelsChanged(UserError):
    """Labels were mended in a frozen study, and the correction is not logged yet."""


def _refuse(layout: Layout, changes: list[str], advice: str = "") -> None:
    """Raise a UserError that lists these changes to a frozen study, if there are any."""
    remedy = (
        f"Undo this, or make a new study with `extends: {layout.name}`; with `reuse: true` it pays only for "
        "requests that differ."
    )
    if any("label" in change and "(unset) to" in change for change in changes):
        remedy += " Labels that arrive after the calls go in `later_labels`."
    heading = f"The study {layout.name} was frozen at its first call, and has changed since:"
    refuse(heading, changes, remedy + advice)


def differences(old: Any, new: Any, path: str) -> Iterator[tuple[str, Any, Any]]:
    """Yield the dotted name and both values of each place where two nested settings differ.

    `path` is the name of these two. Two mappings come as values only if their order matters and differs.
    """
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from differences(old.get(key), new.get(key), f"{path}.{key}" if path else key)
        ordered = path.rpartition(".")[2] in ("options", "levels", "columns", "questions")
        if ordered and old.keys() == new.keys() and list(old) != list(new):
            yield path, old, new
    elif old != new:
        yield path, old, new


def _described(old: Any, new: Any, path: str) -> Iterator[str]:
    """Describe each place where two nested settings differ."""
    for place, before, after in differences(old, new, path):
        was, now = ("(unset)" if value is None else brief(value) for value in (before, after))
        if before == after:
            yield f"{place} are in another order"
        else:
            # Long values can look alike once they are shortened.
            yield f"{place} changed" if was == now else f"{place} changed from {was} to {now}"


def refuse_changed_design(
    layout: Layout, lock: Manifest, study: Study, *, planning: bool = False
) -> list[str]:
    """Raise a UserError if the study file's frozen settings differ from the lock's.

    While `planning`, judges that are free, or spell out earlier defaults, may differ, and their names are returned.
    """
    if study.restore:
        return []
    design = _design_like(lock, study)
    frozen = lock.design["judges"]
    changed = [name for name, settings in design["judges"].items() if frozen.get(name, settings) != settings]
    free = [
        name
        for name in changed
        if is_free(layout, lock, study, name) or may_restate(layout, lock, study, name)
    ]
    advice = ""
    if not planning and scope_changes(layout, lock, study):
        advice += f"\nTo go on with these judges: {layout.live_command}"
    if study.cascade and study.cascade.policy.needs_dev_answers and not lock.design.get("cascade"):
        advice += _lines_to_certify(layout, study)
    for name in changed:
        if name in free and planning:
            design["judges"][name] = frozen[name]
        elif name in free:
            advice += f"\nTo go on with the new settings of {name}: {layout.live_command}"
        elif can_be_unfrozen(layout, lock, study, name):
            advice += f"\n{name} has no answer yet, so you can free its settings:"
            advice += f"\n  {layout.resolve_command(f'--unfreeze {name}')}"
    _refuse(layout, list(_described(lock.design, design, "")) or _lost_pairs(lock, study), advice)
    return free


def _lines_to_certify(layout: Layout, study: Study) -> str:
    """The whole study file that certifies this cascade from the answers of a study that froze without one."""
    assert study.cascade
    # A shadow replays the baselines, so that every request has an answer to reuse.
    cascade = study.cascade.model_dump(mode="json", exclude_defaults=True) | {"shadow": True}
    lines = [f"extends: {layout.name}", "reuse: true", f"cascade: {json.dumps(cascade, ensure_ascii=False)}"]
    if study.labelling:
        labelling = study.labelling.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        if study.labelling.file:
            labelling["file"] = str(Path("..", layout.name, study.labelling.file))
        lines.append(f"labelling: {json.dumps(labelling, ensure_ascii=False)}")
    file = layout.of(f"{layout.name}-policy").study_file
    return (
        f"\nTo certify the policy without a call, take `cascade` out of this study, leave the rest, and run "
        f"{layout.shown(file)} live with these lines:\n  " + "\n  ".join(lines)
    )


def _design_like(lock: Manifest, study: Study) -> dict[str, Any]:
    """The study's frozen settings, without any setting of a judge that is newer than the lock."""
    locked = lock.design["judges"]
    judges = {name: judge.frozen_like(locked.get(name, {})) for name, judge in study.judges.items()}
    return dict(msgspec.to_builtins(study.design() | {"judges": judges}))


def _lost_pairs(lock: Manifest, study: Study) -> list[str]:
    """Describe each swap that was asked for a `pair` which is gone, so that its answers would be misread."""
    known = {"", CASCADE, *written_variants(study)}
    asked = {(lock.case[e.case].task, e.variant) for e in lock.evaluations if e.variant not in known}
    return [
        f"the `pair` that was asked in both orders, as the variant {variant!r}, was removed"
        for task, variant in sorted(asked)
        if variant not in added_swaps(study, study.all_tasks[task])
    ]


def keep_frozen_packets(
    lock: Manifest, study: Study, cases: list[CaseRecord], same_sources: bool
) -> set[str]:
    """Where only today's code cuts a run's packet otherwise, put the lock's hash and checks back in its case.

    Returns the ids of the cases whose text is another for that reason.
    """
    recut = set()
    for case in cases:
        old, settings = lock.case.get(case.id), study.all_tasks[case.task].cases
        if not (old and old.packet and case.packet):
            continue
        if any(old.packet.get(key) != case.packet.get(key) for key in ("sha256", "run")):
            continue
        if RECORDED in old.checks and not settings.check:
            case.checks = case.checks | {RECORDED: old.checks[RECORDED]}
        # The rest of a state may come from a table, which the user may have changed.
        columns = set(settings.seen.values())
        if old.hash != case.hash and (columns == {"packet"} or ("packet" in columns and same_sources)):
            case.hash, case.packet, case.unread = old.hash, old.packet, old.unread
            case.checks = {name: old.checks.get(name, result) for name, result in case.checks.items()}
            recut.add(case.id)
    return recut


def refuse_clearing_cut_runs(layout: Layout, lock: Manifest, study: Study) -> None:
    """Refuse to go on with a cascade that the first release froze, and that would clear runs on a part of them."""
    if not study.cascade or layout.seal.exists():
        return
    refuse(
        f"The study {layout.name} is unfinished, and its cascade could clear these runs, which were cut:",
        [brief(case.id) for case in lock.cases if case.cut_share and not case.unread],
        f"Make a new study with `extends: {layout.name}` and `reuse: true`. It reads them whole, and pays only "
        "for the requests that differ. `snakemake report` shows the answers so far.",
    )


def corrected_labels(layout: Layout, lock: Manifest, manifest: Manifest) -> LabelsCorrected | None:
    """The correction that would give the lock a manifest's labels, or None if it has them.

    Raises a UserError if a case was added, removed or changed in any other way.
    """
    changes = [f"case {brief(case)} was removed" for case in lock.case if case not in manifest.case]
    correction = LabelsCorrected(before={}, after={}, fitted=[])
    for case in manifest.cases:
        if case == (old := lock.case.get(case.id)):
            continue
        if old and _is_correction(old, case):
            correction.before[case.id], correction.after[case.id] = _labels(old), _labels(case)
            if case.split == "dev" and case.gold != old.gold and layout.policy.exists():
                correction.fitted.append(case.id)
            case = msgspec.structs.replace(case, gold=old.gold, votes=old.votes)
        changes += _case_changes(old, case)
    _refuse(layout, changes)
    return correction if correction.after else None


def _labels(case: CaseRecord) -> Labels:
    return Labels(case.gold, case.overruled, case.votes)


def _is_correction(old: CaseRecord, new: CaseRecord) -> bool:
    """Whether a case's labels were changed or taken back. A question's first label is no correction."""
    was_labelled = new.gold.keys() <= old.gold.keys() | old.votes.keys()
    return was_labelled and (old.gold, old.votes) != (new.gold, new.votes)


def refuse_unlogged_labels(layout: Layout, correction: LabelsCorrected) -> None:
    """Raise the error that lists mended labels, and names the command that logs them."""
    changes = []
    for case, new in correction.after.items():
        old = correction.before[case]
        own = [*_described(old.gold, new.gold, "label"), *_described(old.votes, new.votes, "vote")]
        changes += [f"case {brief(case)}: {change}" for change in own]
    heading = f"The study {layout.name} was frozen at its first call, and these labels have changed since:"
    remedy = (
        f"Undo this, or make a new study with `extends: {layout.name}`. If the old labels were wrong, log the "
        f"correction, which the report will show:\n  {layout.resolve_command('--labels')}"
    )
    raise LabelsChanged(listed(heading, changes, remedy))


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
            f"{name}: {change}" for change in _described(getattr(old, part), getattr(new, part), word)
        )


def judges_to_replan(
    layout: Layout, lock: Manifest, study: Study, manifest: Manifest, recut: Collection[str]
) -> list[str]:
    """The free judges whose requests differ from the lock's. Raises a UserError for a change that cannot be.

    With settings and cases unchanged, a request differs because the code does, which a sealed study outlives.
    `recut` holds the cases whose packets today's code cuts otherwise.
    """
    old = {evaluation.id: evaluation for evaluation in lock.evaluations}
    new = {evaluation.id: evaluation for evaluation in manifest.evaluations}
    changed = [e for key, e in (old | new).items() if old.get(key) != new.get(key)]
    recorded = [e for e in changed if not study.judges[e.judge].makes_calls]
    _refuse(layout, [f"the recorded answer of {e.judge} for case {brief(e.case)} changed" for e in recorded])
    if layout.seal.exists():
        return []
    judges = list(dict.fromkeys(evaluation.judge for evaluation in changed))
    can_replan = not recut and old.keys() == new.keys()
    refuse(
        f"The study {layout.name} is unfinished, and this version of judgetrial would send other requests "
        "than those that were frozen, so no call is made:",
        [name for name in judges if not (can_replan and is_free(layout, lock, study, name))],
        "Finish it with the version that started it; once sealed, it opens in any later one. Or make a new "
        f"study with `extends: {layout.name}` and `reuse: true`, which pays only for the requests that differ. "
        "`snakemake report` shows the answers so far. To keep a `chat` judge's earlier defaults, give it "
        "`dialect: common` and, unless it has an `effort`, `thinks: false`.",
    )
    return judges
