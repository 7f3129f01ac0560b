"""While wordings are tried on `dev`, judges may join a frozen study, or be kept off its evaluation cases."""

from typing import Any

import msgspec

from judgetrial.common.errors import refuse
from judgetrial.common.layout import Layout
from judgetrial.common.records import Manifest
from judgetrial.evidence.amendments import Scope, ScopeChanged
from judgetrial.plan.builders import fingerprints
from judgetrial.providers import PROVIDERS
from judgetrial.study.schema import DEV, Study


def scope_changes(layout: Layout, lock: Manifest, study: Study) -> list[ScopeChanged]:
    """The judges that the study file adds, removes, or moves in or out of `dev_only`, where it may do so.

    Their evaluations are not filled in yet. Raises a UserError for a change that would hide calls.
    Any other change is left to the freeze check.
    """
    has_dev_stage = any(evaluation.stage == DEV for evaluation in lock.evaluations)
    if layout.seal.exists() or layout.is_copy or not has_dev_stage:
        return []
    design = msgspec.to_builtins(study.design())
    changes, problems = [], []
    for name, settings in (lock.design["judges"] | design["judges"]).items():
        before, after = _scope(lock.design, name), _scope(design, name)
        if before == after or not PROVIDERS[settings["provider"]].settings.makes_calls:
            continue
        stages = _called_stages(layout, name)
        if before == "all" and stages - {DEV}:
            problems.append(f"{name} has been asked about evaluation cases, so it stays among the options")
        elif before and stages and after in ("none", None):
            problems.append(f"{name} has been called. Keep it under `judges`, and list it in `dev_only`")
        elif before and after:
            changes.append(ScopeChanged(judge=name, before=before, after=after))
            if before == "none":
                changes[-1].settings, changes[-1].builder = settings, fingerprints(study)[name]
    refuse(
        f"The study {layout.name} was frozen at its first call, and cannot drop these judges:",
        problems,
        f"Or make a new study with `extends: {layout.name}` and `reuse: true`, and set them to null there.",
    )
    return changes


def _scope(design: dict[str, Any], name: str) -> Scope | None:
    """Which cases a design puts to a judge. None for a judge that is asked only what a cascade needs."""
    if name not in design["judges"]:
        return "none"
    if name in design.get("dev_only", ()):
        return "dev"
    return "all" if name in design["baselines"] else None


def _called_stages(layout: Layout, name: str) -> set[str]:
    """The stages in which a judge has a journal."""
    journals = layout.journal_files(name)
    return {journal.name.partition(".")[0] for journal in journals} - {"model", "batches"}


def add_evaluations(lock: Manifest, planned: Manifest, changes: list[ScopeChanged]) -> None:
    """Give each change the planned evaluations that its judge gains, and add them to the lock in memory."""
    for change in changes:
        frozen = {each.id for each in lock.evaluations if each.judge == change.judge}
        change.added = [e for e in planned.evaluations if e.judge == change.judge and e.id not in frozen]
        lock.evaluations += change.added
