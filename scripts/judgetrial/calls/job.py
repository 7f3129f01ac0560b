"""A calling job: send what the journal lacks, then write the response file from the journal."""

from collections.abc import Callable, Collection
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from judgetrial.calls.preflight import resolve_hint
from judgetrial.calls.recorder import CallRecorder
from judgetrial.calls.run_locks import RunLocks, judges_digest
from judgetrial.calls.signals import stop_on_signals
from judgetrial.common.answers import OPEN
from judgetrial.common.errors import UserError
from judgetrial.common.records import Manifest
from judgetrial.evidence.history import History
from judgetrial.evidence.lock import freeze
from judgetrial.evidence.responses import Response, response, write_responses
from judgetrial.plan.stage_review import read_review
from judgetrial.study.load import LoadedStudy

# The evaluations that are called for, given the answers so far. None while that cannot be told.
Chooser = Callable[[History], Collection[str] | None]


@dataclass(frozen=True)
class Job:
    loaded: LoadedStudy
    manifest: Manifest
    judge: str
    stage: str
    shard: int
    choose: Chooser = lambda history: history.evaluations
    policy: Path | None = None

    @property
    def name(self) -> str:
        return f"{self.judge}.{self.stage}-{self.shard}"

    @property
    def shards(self) -> int:
        return self.loaded.study.shards(self.judge, self.stage)

    def history(self) -> History:
        own = [e for e in self.manifest.evaluations if e.judge == self.judge and e.stage == self.stage]
        # First passes come first, so that a run which stops early has the calls that matter most.
        own.sort(key=lambda evaluation: (evaluation.repeat, bool(evaluation.variant)))
        layout, judge = self.loaded.layout, self.loaded.study.judges[self.judge]
        return History(layout, self.manifest, self.judge, judge, self.stage, own[self.shard :: self.shards])


def respond(job: Job, output: Path, run: str | None) -> None:
    """Without a run's token, nothing can be sent."""
    if run:
        shared = RunLocks(job.loaded.layout)
        with shared.job(job.name, run):
            history = job.history()
            _send(job, history, shared)
    else:
        history = job.history()
    chosen = job.choose(history)
    write_responses(
        output,
        (
            (response(history, key), last.place if (last := history.last(key)[1]) else None)
            if chosen is not None and key in chosen
            else (Response(key, evaluation.request, "pending" if chosen is None else "skipped"), None)
            for key, evaluation in history.evaluations.items()
        ),
    )


def _having(job: Job, history: History, statuses: Collection[str]) -> list[str]:
    return [key for key in job.choose(history) or () if history.standing(key)[0] in statuses]


def _send(job: Job, history: History, shared: RunLocks) -> None:
    layout, study = job.loaded.layout, job.loaded.study
    with closing(CallRecorder(history, shared, job.name, {}, job.policy)) as recorder:
        recorder.catch_up()
        if job.policy and history.attempts:
            # Reused answers may leave no call to freeze it.
            with shared.mutex:
                freeze(layout, job.policy)
        if not _having(job, history, OPEN):
            return
        put_off = ""
        try:
            with shared.totals() as totals:
                if totals.judges != judges_digest(study):
                    raise UserError("The judges in study.yaml were edited during this run. Run again.")
            if _having(job, history, ("uncertain", "held")):
                raise UserError(
                    f"{layout.name} has calls that wait for your decision.\n{resolve_hint(layout)}"
                )
            for stage, file in study.reviews(job.stage).items():
                recorder.reviews[stage] = read_review(layout, stage, file, job.manifest.sha256)[1]
            if history.judge.uses_batches:
                _submit(job, recorder)
            else:
                put_off = _send_live(job, recorder)
        except UserError as error:
            with shared.totals() as totals:
                totals.halt(str(error))
    with shared.totals() as totals:
        reason = totals.stop or put_off
        failed = bool(reason and _having(job, history, OPEN))
        # However many jobs stop for one reason, it is said once.
        message = "" if totals.told and totals.stop else f"{layout.name}: {reason}"
        totals.told |= failed and bool(totals.stop)
    if failed:
        raise UserError(message)


def _submit(job: Job, recorder: CallRecorder) -> None:
    from judgetrial.calls.batch_submit import Submitter

    submitter = Submitter(recorder)
    with stop_on_signals(submitter.interrupt):
        submitter.run(_having(job, recorder.history, ("pending",)))


def _send_live(job: Job, recorder: CallRecorder) -> str:
    """Make the job's calls one by one. Returns why some were left for a later run, or an empty string."""
    from judgetrial.calls.sender import Sender

    history = recorder.history
    with recorder.shared.totals() as totals:
        if totals.stop:
            return ""
    sender = Sender(recorder, history.provider.open_transport(history.layout.root, history.name), job.shards)
    with stop_on_signals(sender.interrupt):
        sender.send_all(lambda: _having(job, history, ("pending",)))
    return sender.put_off
