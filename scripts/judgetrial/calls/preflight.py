"""Everything that is checked before a live run's first call."""

import secrets
import time

from judgetrial.calls.estimate import CostEstimate, estimate_cost
from judgetrial.calls.hosts import refuse_changed_hosts
from judgetrial.calls.question import blocked_lines, resolve_hint
from judgetrial.calls.reuse import copy_answers
from judgetrial.calls.run_budget import RunBudget
from judgetrial.calls.run_locks import RunLocks, is_held, judges_digest
from judgetrial.common.errors import RESTORE, UserError, refuse, say
from judgetrial.common.hashing import file_sha256
from judgetrial.common.layout import Layout
from judgetrial.common.records import Manifest
from judgetrial.evidence.journal import is_torn
from judgetrial.evidence.lock import freeze_recorded_answers
from judgetrial.evidence.marker import refuse_lost_evidence, remember
from judgetrial.evidence.status import JudgeStatus, StudyStatus
from judgetrial.providers import provider_of
from judgetrial.study.load import LoadedStudy

# The jobs of a Snakemake that was killed notice within this time, and finish what is in flight.
GRACE_SECONDS = 3


def open_run(loaded: LoadedStudy, manifest: Manifest, limit: int | None) -> str:
    """Check that a live run may start, set up its budget, and return the token that its jobs need to send.

    It also collects finished batches and copies reused answers. `limit` is the most calls for each judge.
    """
    layout, study = loaded.layout, loaded.study
    locks = RunLocks(layout)
    deadline = time.monotonic() + GRACE_SECONDS
    while locks.running_jobs() and time.monotonic() < deadline:
        time.sleep(0.1)
    with locks.alone():
        _check_lock(layout)
        if layout.lock.exists():
            freeze_recorded_answers(layout)
        estimate = estimate_cost(layout, study, manifest)
        refuse_lost_evidence(layout, manifest)
        unfinished = [name for name, judge in estimate.status.items() if _has_work(judge)]
        refuse_changed_hosts(loaded, manifest, unfinished)
        remember(layout, manifest)
        if _batches_out(estimate.status):
            from judgetrial.calls.batch_collect import collect

            collect(loaded, manifest, locks)
            estimate = estimate_cost(layout, study, manifest)
        _refuse_undecided_calls(layout, estimate.status)
        _check_prices_and_keys(loaded, estimate)
        copy_answers(layout, study, manifest, estimate.reusable)
        budget = RunBudget(
            run=secrets.token_hex(8),
            budget_usd=study.budget_usd,
            spent_usd=sum(judge.spent_usd for judge in estimate.status.values()),
            limit=limit,
            watched=is_held(layout.build_lock),
            judges=judges_digest(study),
            batches_out=_batches_out(estimate.status),
        )
        locks.begin(budget)
    say("\n".join([f"{layout.name}: starting a live run", *estimate.describe()]))
    return budget.run


def _has_work(judge: JudgeStatus) -> bool:
    """Whether a judge may yet be called: it has open evaluations, or escalations that nothing has called for."""
    return bool(judge.unsettled or judge.statuses.get("skipped"))


def _check_lock(layout: Layout) -> None:
    """Refuse a manifest that differs from the lock, and a journal that has no lock."""
    if layout.lock.exists():
        if file_sha256(layout.lock) != file_sha256(layout.manifest):
            raise UserError(
                f"{layout.shown(layout.manifest)} is not the lock. Delete results/ and run again."
            )
    elif layout.journal_files():
        raise UserError(f"{layout.shown(layout.lock)} is missing, though calls were journaled. {RESTORE}")


def _refuse_undecided_calls(layout: Layout, study_status: StudyStatus) -> None:
    """Refuse to run while uncertain or held calls wait for the user's decision."""
    if blocked := blocked_lines(study_status):
        for path in filter(is_torn, layout.journal_files()):
            say(f"{layout.shown(path)} ends in a line torn by a kill or a full disk. It counts as unwritten.")
        refuse(f"{layout.name} has calls that wait for your decision:", blocked, resolve_hint(layout))


def _check_prices_and_keys(loaded: LoadedStudy, estimate: CostEstimate) -> None:
    """Refuse to run if a paid judge with calls to make lacks a price or a key, or the study a budget."""
    layout, study = loaded.layout, loaded.study
    paid = [name for name in estimate.judges if study.judges[name].paid]
    priced = [name for name in paid if not study.judges[name].reports_cost]
    problems = [
        f"judges.{name} needs a `price`, in USD per million tokens"
        for name in priced
        if not study.judges[name].price
    ]
    if study.budget_usd is None and any(estimate.judges[name].worst_usd != 0 for name in priced):
        problems.append("`budget_usd` is missing: the most that the whole study may spend")
    for name in paid:
        try:
            provider_of(study.judges[name]).check_access(layout.root, name)
        except UserError as error:
            problems.append(str(error))
    refuse(f"{layout.shown(layout.study_file)}: no call was made, because", problems)


def _batches_out(study_status: StudyStatus) -> bool:
    """Whether any batch is submitted and not yet collected."""
    return any(judge.statuses.get("submitted") for judge in study_status.values())
