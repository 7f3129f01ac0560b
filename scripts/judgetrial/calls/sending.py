"""What a calling job does in a live run: its last checks, and then its calls, one by one or in batches."""

from collections.abc import Collection
from contextlib import closing

from judgetrial.calls.job import Job
from judgetrial.calls.question import resolve_hint
from judgetrial.calls.recorder import CallRecorder
from judgetrial.calls.run_budget import Start
from judgetrial.calls.run_locks import RunLocks, judges_digest
from judgetrial.calls.signals import stop_on_signals
from judgetrial.calls.watch import Watch
from judgetrial.common.errors import UserError
from judgetrial.evidence.history import History
from judgetrial.evidence.lock import freeze
from judgetrial.plan.stage_review import read_review

# The statuses of evaluations that a job can neither go on without, nor has set aside.
UNFINISHED = ("pending", "submitted", "uncertain")


def send_missing(job: Job, run: str) -> History:
    """Make the calls that a job's journal lacks, as part of the run with this token, and return its history."""
    locks = RunLocks(job.loaded.layout)
    with locks.job(job.name, run):
        history = job.history()
        _send(job, history, locks)
    return history


def _with_status(job: Job, history: History, statuses: Collection[str]) -> list[str]:
    """The ids of the evaluations that are called for and have one of these statuses."""
    return [
        evaluation_id
        for evaluation_id in job.choose(history) or ()
        if history.standing(evaluation_id).status in statuses
    ]


def _send(job: Job, history: History, locks: RunLocks) -> None:
    """Make the calls that the journal lacks. Raises a UserError if the run stopped with some still open."""
    layout = job.loaded.layout
    with closing(CallRecorder(history, locks, job.name, job.policy)) as recorder:
        recorder.catch_up()
        if job.policy and history.attempts:
            # Reused answers may leave no call to freeze it.
            with locks.mutex:
                freeze(layout, job.policy)
        if not _with_status(job, history, UNFINISHED):
            return
        try:
            _check_before_sending(job, recorder)
            if history.judge.uses_batches:
                _submit(job, recorder)
            else:
                _send_live(job, recorder)
        except UserError as error:
            with locks.totals() as budget:
                budget.halt(str(error))
    with locks.totals() as budget:
        if not (budget.stop and _with_status(job, history, UNFINISHED)):
            return
        # However many jobs stop for one reason, it is said once.
        message = "" if budget.told else f"{layout.name}: {budget.stop}"
        budget.told = True
    raise UserError(message)


def _check_before_sending(job: Job, recorder: CallRecorder) -> None:
    """Refuse to send if the judges were edited, a call is uncertain, or a stage lacks its review."""
    layout, study = job.loaded.layout, job.loaded.study
    with recorder.locks.totals() as budget:
        if budget.judges != judges_digest(study):
            raise UserError("The judges in study.yaml were edited during this run. Run again.")
    if _with_status(job, recorder.history, ("uncertain",)):
        raise UserError(f"{layout.name} has calls that wait for your decision.\n{resolve_hint(layout)}")
    for stage, file in study.reviews(job.stage).items():
        _, recorder.reviews[stage] = read_review(layout, stage, file, job.manifest.sha256)


def _submit(job: Job, recorder: CallRecorder) -> None:
    """Submit the job's pending calls as batches, for a later run to collect."""
    from judgetrial.calls.batch_submit import Submitter

    pending = _with_status(job, recorder.history, ("pending",))
    watch, start = Watch(recorder.history), Start()
    watch.catch_up(start)
    if pending and (objection := watch.objection(start)):
        raise UserError(objection)
    submitter = Submitter(recorder)
    with stop_on_signals(submitter.interrupt):
        submitter.run(pending)


def _send_live(job: Job, recorder: CallRecorder) -> None:
    """Make the job's calls one by one."""
    from judgetrial.calls.sender import Sender

    history = recorder.history
    with recorder.locks.totals() as budget:
        if budget.stop:
            return
    transport = history.provider.open_transport(history.layout.root, history.name)
    sender = Sender(recorder, transport, job.shards)
    with stop_on_signals(sender.interrupt):
        sender.send_all(lambda: _with_status(job, history, ("pending",)))
