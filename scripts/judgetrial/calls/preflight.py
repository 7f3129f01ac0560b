"""Everything that is checked before a live run's first call."""

import secrets
import time

from judgetrial.calls.estimate import estimate_cost
from judgetrial.calls.reuse import copy_answers
from judgetrial.calls.run_budget import RunBudget
from judgetrial.calls.run_locks import RunLocks, is_held, judges_digest
from judgetrial.common.errors import UserError, refuse, say
from judgetrial.common.layout import Layout
from judgetrial.evidence.journal import is_torn
from judgetrial.evidence.lock import RESTORE, freeze_recorded_answers, read_manifest
from judgetrial.evidence.status import StudyStatus
from judgetrial.providers import provider_of
from judgetrial.study.load import LoadedStudy

# The jobs of a Snakemake that was killed notice within this time, and finish what is in flight.
GRACE_SECONDS = 3


def open_run(loaded: LoadedStudy, limit: int | None) -> str:
    """Returns the token without which no job can send."""
    layout, study, shared = loaded.layout, loaded.study, RunLocks(loaded.layout)
    deadline = time.monotonic() + GRACE_SECONDS
    while shared.running_jobs() and time.monotonic() < deadline:
        time.sleep(0.1)
    with shared.alone():
        manifest = read_manifest(layout.manifest, layout)
        if layout.lock.exists() and layout.lock.read_bytes() != layout.manifest.read_bytes():
            raise UserError(
                f"{layout.shown(layout.manifest)} is not the lock. Delete results/ and run again."
            )
        journals = sorted(layout.journals.glob("*/[!.]*.jsonl"))
        if journals and not layout.lock.exists():
            raise UserError(f"{layout.shown(layout.lock)} is missing, though calls were journaled. {RESTORE}")
        if layout.lock.exists():
            freeze_recorded_answers(layout)
        ahead = estimate_cost(layout, study, manifest)
        if _batches_out(ahead.survey):
            from judgetrial.calls.batch_collect import collect

            collect(loaded, manifest, shared)
            ahead = estimate_cost(layout, study, manifest)
        if blocked_lines(ahead.survey):
            for path in filter(is_torn, journals):
                say(
                    f"{layout.shown(path)} ends in a line torn by a kill or a full disk. It counts as unwritten."
                )
        refuse_blocked(layout, ahead.survey)
        paid = [name for name in ahead.projections if study.judges[name].paid]
        problems = [
            f"judges.{name} needs a `price`, in USD per million tokens"
            for name in paid
            if not study.judges[name].price
        ]
        if study.budget_usd is None and any(ahead.projections[name].worst_usd != 0 for name in paid):
            problems.append("`budget_usd` is missing: the most that the whole study may spend")
        for name in paid:
            try:
                provider_of(study.judges[name]).check_access(layout.root, name)
            except UserError as error:
                problems.append(str(error))
        refuse(f"{layout.shown(layout.study_file)}: no call was made, because", problems)
        copy_answers(layout, study, manifest, ahead.reusable)
        spent = sum(row.spent_usd for row in ahead.survey.values())
        totals = RunBudget(secrets.token_hex(8), study.budget_usd, spent, limit, is_held(layout.build_lock))
        totals.judges = judges_digest(study)
        totals.batches_out = _batches_out(ahead.survey)
        shared.begin(totals)
    say("\n".join([f"{layout.name}: starting a live run", *ahead.describe()]))
    return totals.run


def _batches_out(survey: StudyStatus) -> bool:
    return any(row.statuses.get("submitted") for row in survey.values())


def blocked_lines(survey: StudyStatus) -> list[str]:
    return [
        f"{status}: {name} {key} ({why})" for name, row in survey.items() for key, status, why in row.blocked
    ]


def resolve_hint(layout: Layout) -> str:
    return (
        "An uncertain call may have been billed; a held reply broke the contract. Decide with\n"
        f'  judgetrial resolve {layout.name} --resend --reason "..."   (or --failed; for held replies also --accept)'
    )


def refuse_blocked(layout: Layout, survey: StudyStatus) -> None:
    refuse(
        f"{layout.name} has calls that wait for your decision:", blocked_lines(survey), resolve_hint(layout)
    )
