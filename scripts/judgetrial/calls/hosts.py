"""The host is evidence: another server's answers are another judge's, unless the user decides otherwise."""

from collections.abc import Iterable

from judgetrial.common.errors import UserError, suggest
from judgetrial.common.records import Manifest
from judgetrial.evidence.amendments import HostChanged, append, read_amendments
from judgetrial.plan.judge_changes import judge_histories
from judgetrial.providers import provider_of
from judgetrial.study.load import LoadedStudy


def host_change(loaded: LoadedStudy, manifest: Manifest, name: str) -> HostChanged | None:
    """The change of a judge's host that awaits a decision, if there is one.

    A host that has billed nothing does not count, so a mistyped address is simply corrected.
    """
    layout, judge = loaded.layout, loaded.study.judges[name]
    now = provider_of(judge).origin(layout.root)
    used = {
        attempt.opened.host
        for history in judge_histories(layout, manifest, name, judge)
        for attempts in history.attempts.values()
        for attempt in attempts.values()
        if attempt.opened and attempt.opened.host and (attempt.reply is None or attempt.reply.billable)
    }
    accepted = {a.after for a in read_amendments(layout) if isinstance(a, HostChanged) and a.judge == name}
    if now is None or not used or now in used | accepted:
        return None
    return HostChanged(judge=name, before=sorted(used), after=now)


def refuse_changed_hosts(loaded: LoadedStudy, manifest: Manifest, judges: Iterable[str]) -> None:
    """Raise a UserError if one of these judges would go on at another host than it has used so far."""
    layout = loaded.layout
    for name in judges:
        if change := host_change(loaded, manifest, name):
            raise UserError(
                f"{layout.name}: the calls of {name} went to {', '.join(change.before)}, and would now go to "
                f"{change.after}. Put its `base_url` or URL variable back, or make a new study with "
                f"`extends: {layout.name}`. If the new host serves the same model, log that:\n"
                f"  {layout.resolve_command(f'--host {name}')}"
            )


def accept_host(loaded: LoadedStudy, manifest: Manifest, name: str, reason: str) -> HostChanged:
    """Log the decision that a judge goes on at the host that its settings name now."""
    judges = [judge for judge, settings in loaded.study.judges.items() if settings.makes_calls]
    if name not in judges:
        raise UserError(f"--host: no judge that makes calls is named {name!r}. {suggest(name, judges)}")
    if loaded.layout.seal.exists() or (change := host_change(loaded, manifest, name)) is None:
        raise UserError(f"No change of host waits for a decision. Set the address of {name} first.")
    change.reason = reason
    append(loaded.layout, change)
    return change
