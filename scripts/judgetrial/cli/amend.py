"""The decisions of `judgetrial resolve` that amend a frozen study: its judges, hosts, labels or lost evidence."""

import shutil
from argparse import Namespace

from judgetrial.calls.hosts import accept_host
from judgetrial.calls.run_locks import RunLocks
from judgetrial.common.errors import UserError
from judgetrial.common.layout import Layout
from judgetrial.evidence import journal, marker
from judgetrial.evidence.amendments import StartedAfresh, append
from judgetrial.evidence.lock import start_evidence
from judgetrial.evidence.manifests import read_manifest
from judgetrial.plan.judge_changes import unfreeze
from judgetrial.plan.manifest import label_corrections
from judgetrial.steps.build_lock import holding_build_lock
from judgetrial.study.load import LoadedStudy, load_study


def is_asked_for(arguments: Namespace) -> bool:
    """Whether the arguments of `resolve` ask for an amendment, and not for a decision about calls."""
    return arguments.afresh or arguments.labels or (arguments.unfreeze, arguments.host) != (None, None)


def run(arguments: Namespace) -> None:
    """Log the amendment that the arguments ask for, and say what to do next."""
    loaded = load_study(Layout(arguments.study, arguments.directory))
    if not arguments.reason.strip():
        raise UserError("Give a reason. It is kept with the evidence.")
    with holding_build_lock(loaded.layout), RunLocks(loaded.layout).alone():
        print(f"{arguments.study}: {_decide(loaded, arguments)}")


def _decide(loaded: LoadedStudy, arguments: Namespace) -> str:
    """Log the decision, and return what to tell the user."""
    layout, reason = loaded.layout, arguments.reason
    go_on = f"To go on: {layout.live_command}"
    if arguments.afresh:
        _start_afresh(layout, reason)
        return f"the lost calls will be made again. {go_on}"
    if not layout.lock.exists():
        raise UserError(f"{layout.name} has made no call, so nothing is frozen. Just edit it.")
    lock = read_manifest(layout.lock, layout)
    if arguments.unfreeze is not None:
        unfreeze(layout, lock, loaded.study, arguments.unfreeze, reason)
        return f"the settings of {arguments.unfreeze} may change until its next billed call. {go_on}"
    if arguments.host is not None:
        change = accept_host(loaded, lock, arguments.host, reason)
        return f"{change.judge} may go on at {change.after}. {go_on}"
    correction = label_corrections(loaded, arguments.mirror)
    if correction is None:
        raise UserError(f"No label of {layout.name} has changed. Mend it in the table first.")
    correction.reason = reason
    append(layout, correction)
    return f"corrected labels are logged for {len(correction.after):,} of its cases. Build it again."


def _start_afresh(layout: Layout, reason: str) -> None:
    """Log that lost journals are given up, and stop looking for them."""
    lost = {*marker.missed_by_markers(layout, None), *marker.lost_journals(layout, layout.heads)}
    lost |= journal.gaps(layout)
    if not lost:
        raise UserError(f"No evidence of {layout.name} is known to be lost, so there is nothing to decide.")
    if layout.seal.exists():
        raise UserError(f"{layout.name} is sealed. To start it over, move its evidence folder away first.")
    start_evidence(layout)
    append(layout, StartedAfresh(lost=sorted(lost), reason=reason))
    marker.forget(layout)
    shutil.rmtree(layout.heads, ignore_errors=True)
