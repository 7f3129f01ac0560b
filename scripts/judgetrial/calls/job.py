"""A calling job: send what the journal lacks, then write the response file from the journal."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from judgetrial.common.records import Manifest
from judgetrial.evidence.history import History
from judgetrial.evidence.journal import Place
from judgetrial.evidence.responses import Response, response, write_responses
from judgetrial.study.load import LoadedStudy

# The evaluations that are called for, given the answers so far. None while that cannot be told.
Chooser = Callable[[History], Collection[str] | None]


@dataclass(frozen=True)
class Job:
    """One shard of one judge's evaluations in one stage: the unit of work that makes calls."""

    loaded: LoadedStudy
    manifest: Manifest
    judge: str
    stage: str
    shard: int
    choose: Chooser = lambda history: history.evaluations
    policy: Path | None = None
    """The file of the policy that these calls depend on, which is frozen before the first."""

    @property
    def name(self) -> str:
        """The job's name in messages and lock files."""
        return f"{self.judge}.{self.stage}-{self.shard}"

    @property
    def shards(self) -> int:
        """The number of jobs that share this judge's calls in this stage."""
        return self.loaded.study.shards(self.judge, self.stage)

    def history(self) -> History:
        """Read from the journal what has happened to this job's evaluations."""
        own = [e for e in self.manifest.evaluations if e.judge == self.judge and e.stage == self.stage]
        # First passes come first, so that a run which stops early has the calls that matter most.
        own.sort(key=lambda evaluation: (evaluation.repeat, bool(evaluation.variant)))
        layout, judge = self.loaded.layout, self.loaded.study.judges[self.judge]
        return History(layout, self.manifest, self.judge, judge, self.stage, own[self.shard :: self.shards])


def respond(job: Job, output: Path, run: str | None) -> None:
    """Run a job: make the calls that its journal lacks, then write its response file to `output`.

    `run` is the token from `open_run`. Without one, nothing is sent. It works in any thread that runs no event loop.
    """
    if run:
        from judgetrial.calls.sending import send_missing

        history = send_missing(job, run)
    else:
        history = job.history()
    write_responses(output, _responses(job, history))


def _responses(job: Job, history: History) -> Iterator[tuple[Response, Place | None]]:
    """The response of each of the job's evaluations, with the place of its raw reply in the journal."""
    chosen = job.choose(history)
    for evaluation_id, evaluation in history.evaluations.items():
        if chosen is None:
            yield Response(evaluation_id, evaluation.request, "pending"), None
        elif evaluation_id not in chosen:
            yield Response(evaluation_id, evaluation.request, "skipped"), None
        else:
            attempt = history.last_attempt(evaluation_id)
            yield response(history, evaluation_id), attempt.place if attempt else None
