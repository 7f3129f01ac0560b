"""The step that fails a run under `profiles/ci`: on an unmet `require` threshold, or on an alarm."""

from pathlib import Path

from judgetrial.common.errors import UserError, refuse
from judgetrial.steps.calling import CLOSE_RUN
from judgetrial.steps.queue import QUEUE, QUEUE_REVIEW
from judgetrial.steps.reporting import ARTICLE, BROWSE, DRAW
from judgetrial.steps.step import Job, Step


class AlarmError(UserError):
    """A period's alarm. The message is one line, and `verdict` is the whole account, for the end of the run."""

    def __init__(self, message: str, verdict: str) -> None:
        super().__init__(message)
        self.verdict = verdict


def enforce(job: Job) -> None:
    """Fail where a study does not meet its `require` thresholds, or where its alarm has sounded."""
    from judgetrial.report.summary import verdict_lines

    if (monitor := job.build.article.monitor) and monitor.alarm:
        report = job.layout.shown(Job(DRAW, job.build).output("html"))
        verdict = "\n".join([*verdict_lines(job.build.article), f"Report: {report}"])
        raise AlarmError(f"{job.layout.name} has an alarm. See {report}.", verdict)
    unmet = []
    for requirement in job.build.article.requirements:
        if not requirement.met:
            subject = " ".join(filter(None, (requirement.judge, requirement.question, requirement.label)))
            value = requirement.value
            measured = "it could not be measured" if value is None else f"{value:.4g} was measured"
            if requirement.of_interval:
                measured += " at the end of its 95% interval"
            unmet.append(f"{subject}: {requirement.measure} is {requirement.limit:g}, but {measured}")
    refuse(f"{job.layout.name} does not meet its `require` thresholds:", unmet)


def enforce_needs(job: Job) -> list[Job | Path]:
    """Declare the article and, in a period, the seal and the pages, since an alarm stops all that is left."""
    build = job.build
    steps = [ARTICLE]
    if build.study.follows:
        steps.append(DRAW)
        if build.study.has_review_queue:
            steps.append(QUEUE)
        if build.live:
            steps += [CLOSE_RUN, BROWSE]
        if build.live and build.study.has_review_queue:
            steps.append(QUEUE_REVIEW)
    return [Job(step, build) for step in steps]


ENFORCE = Step(
    name="enforce",
    needs=enforce_needs,
    action=enforce,
    outputs={"done": "logs/{study}/required"},
    last_layer="report",
)
