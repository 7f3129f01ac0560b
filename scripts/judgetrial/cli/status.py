"""`judgetrial status`: progress, spend, and the calls that wait for a decision."""

from argparse import Namespace

from judgetrial.calls.preflight import blocked_lines, resolve_hint
from judgetrial.calls.run_locks import RunLocks
from judgetrial.cli.studies import for_each
from judgetrial.evidence.status import cached_status, describe
from judgetrial.study.load import LoadedStudy


def run(given: Namespace) -> None:
    for_each(given.directory, given.studies, show)


def show(loaded: LoadedStudy) -> None:
    layout, study = loaded.layout, loaded.study
    if not layout.lock.exists():
        idle = (
            "not restored yet"
            if study.restore
            else "recorded answers, no calls"
            if study.only_recorded
            else "no call made yet"
        )
        print(f"{layout.name}: {idle}")
        return
    survey = cached_status(layout, study)
    running = not layout.seal.exists() and RunLocks(layout).running_jobs()
    state = (
        "finished and sealed" if layout.seal.exists() else "sending now" if running else "frozen, not sealed"
    )
    lines = [f"{layout.name}: {state}", *describe(survey, study.budget_usd)]
    if running:
        lines.append("  While it is sending, the calls in flight show as uncertain.")
    elif blocked := blocked_lines(survey):
        lines += [
            *(f"  {line}" for line in blocked),
            f"  The raw replies are in {layout.shown(layout.journals)}.",
        ]
        lines.append(resolve_hint(layout))
    elif not layout.seal.exists():
        lines.append(f"  To go on: {layout.live_command}")
    print("\n".join(lines))
