"""`judgetrial status`: progress, spend, and the calls that wait for a decision."""

from argparse import Namespace

from judgetrial.calls.question import blocked_lines, question, resolve_hint
from judgetrial.calls.run_locks import RunLocks
from judgetrial.cli.studies import for_each
from judgetrial.evidence.status import cached_status, describe
from judgetrial.study.load import LoadedStudy
from judgetrial.study.schema import Study


def run(arguments: Namespace) -> None:
    """Show the status of each of the named studies, or of all."""
    for_each(arguments.directory, arguments.studies, show)


def show(loaded: LoadedStudy) -> None:
    """Print a study's progress and spend, and what the user can do next."""
    layout, study = loaded.layout, loaded.study
    if layout.is_copy:
        print(f"{layout.name}: a published copy, which makes no calls")
        return
    if not layout.lock.exists():
        print(f"{layout.name}: {_why_no_evidence(study)}")
        return
    status = cached_status(layout, study)
    sealed = layout.seal.exists()
    running = not sealed and RunLocks(layout).running_jobs()
    unsealed_state = "sending now" if running else "frozen, not sealed"
    lines = [f"{layout.name}: {'finished and sealed' if sealed else unsealed_state}"]
    lines += describe(status, study.budget_usd)
    if running:
        lines.append("  While it is sending, the calls in flight show as uncertain.")
    elif blocked := blocked_lines(status):
        lines += [f"  {line}" for line in blocked]
        lines += [f"  The raw replies are in {layout.shown(layout.journals)}.", resolve_hint(layout)]
    elif waiting := question(layout, status):
        for name, judge in status.items():
            lines += [f"  {state}: {name} {key} ({why})" for key, state, why in judge.set_aside]
        lines += [f"  The raw replies are in {layout.shown(layout.journals)}.", waiting]
    elif not sealed:
        lines.append(f"  To go on: {layout.live_command}")
    print("\n".join(lines))


def _why_no_evidence(study: Study) -> str:
    if study.restore:
        return "not restored yet"
    return "recorded answers, no calls" if study.only_recorded else "no call made yet"
