"""The host is evidence: another server's answers are another judge's, unless the user decides otherwise."""

from collections.abc import Iterable

from judgetrial.common.errors import UserError, say, suggest
from judgetrial.common.records import Manifest
from judgetrial.evidence import journal
from judgetrial.evidence.amendments import HostChanged, append, read_amendments
from judgetrial.evidence.history import Attempt
from judgetrial.plan.judge_changes import judge_histories
from judgetrial.providers import provider_of
from judgetrial.settings.judges import Judge
from judgetrial.study.load import LoadedStudy


def host_change(loaded: LoadedStudy, manifest: Manifest, name: str) -> HostChanged | None:
    """The change of a judge's host that awaits a decision, if there is one.

    A host that has billed nothing does not count, so a mistyped address is simply corrected.
    """
    layout, judge = loaded.layout, loaded.study.judges[name]
    now = provider_of(judge).origin(layout.root)
    # Each file's first line names its host, which spares reading the replies while there has been no other.
    if now is None or journal.hosts(layout, name) <= {now}:
        return None
    used = {
        attempt.opened.host
        for history in judge_histories(layout, manifest, name, judge)
        for attempts in history.attempts.values()
        for attempt in attempts
        if attempt.opened and attempt.opened.host and _binds(judge, attempt)
    }
    accepted = {a.after for a in read_amendments(layout) if isinstance(a, HostChanged) and a.judge == name}
    if not used or now in used | accepted:
        return None
    return HostChanged(judge=name, before=sorted(used), after=now)


def _binds(judge: Judge, attempt: Attempt) -> bool:
    """Whether a call ties a judge to its host. The user's own code may be mended until it has given an answer."""
    if judge.code_version:
        return bool(attempt.reply and any(answer.label for answer in attempt.reply.answers.values()))
    return attempt.reply is None or attempt.reply.billable


def note_changed_code(loaded: LoadedStudy, manifest: Manifest) -> None:
    """Tell the user of each judge whose function is no longer the one that gave the study's answers."""
    for name, judge in loaded.study.judges.items():
        if judge.code_version and host_change(loaded, manifest, name):
            say(
                f"{loaded.layout.name}: the function of {name} has changed since it answered. These results are "
                "the earlier version's. To try the new one, make a study under another name, with `reuse: true`."
            )


def refuse_changed_hosts(loaded: LoadedStudy, manifest: Manifest, judges: Iterable[str]) -> None:
    """Raise a UserError if one of these judges would go on at another host than it has used so far."""
    layout = loaded.layout
    for name in judges:
        change = host_change(loaded, manifest, name)
        if change and loaded.study.judges[name].code_version:
            raise UserError(
                f"{layout.name}: the function of {name} has changed since it answered, from "
                f"{', '.join(change.before)} to {change.after}. Undo that, or make a study under another name, "
                "with `reuse: true`. If the answers so far would be the same, log that:\n"
                f"  {layout.resolve_command(f'--code {name}')}"
            )
        if change:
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
