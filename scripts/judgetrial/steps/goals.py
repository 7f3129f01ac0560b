"""The list of steps, and the jobs that each command asks for."""

from judgetrial.steps.build import Build
from judgetrial.steps.calling import CLOSE_RUN, OPEN_RUN, POLICY, RESPOND
from judgetrial.steps.enforcing import ENFORCE
from judgetrial.steps.labelling import SHEET, sheet_jobs
from judgetrial.steps.planning import MANIFEST, REFUSE, REVIEW_PACKETS, SHOW_PLAN
from judgetrial.steps.queue import QUEUE, QUEUE_REVIEW
from judgetrial.steps.reporting import ARTICLE, ASK, BROWSE, DRAW, PUBLISHED, SCORE
from judgetrial.steps.step import Job

STEPS = {
    step.name: step
    for step in (
        MANIFEST,
        REFUSE,
        REVIEW_PACKETS,
        SHOW_PLAN,
        OPEN_RUN,
        RESPOND,
        POLICY,
        CLOSE_RUN,
        SCORE,
        ARTICLE,
        DRAW,
        BROWSE,
        SHEET,
        QUEUE,
        QUEUE_REVIEW,
        PUBLISHED,
        ENFORCE,
        ASK,
    )
}


def plan_jobs(build: Build) -> list[Job]:
    """Return what `snakemake plan` asks for: all that can be made without a call."""
    if build.layout.is_copy:
        return []
    return [Job(REVIEW_PACKETS, build), Job(SHOW_PLAN, build), *sheet_jobs(build, planning=True)]


def report_jobs(build: Build, *, enforce: bool = False) -> list[Job]:
    """Return what `snakemake report` asks for. With `enforce`, the study's `require` and alarm can fail."""
    steps = [SCORE, ARTICLE, DRAW]
    if build.study.has_review_queue:
        steps.append(QUEUE)
    if build.study.published:
        steps.append(PUBLISHED)
    if enforce and (build.study.require or build.study.follows):
        steps.append(ENFORCE)
    return [Job(step, build) for step in steps]


def article_jobs(build: Build) -> list[Job]:
    """Return what `run()` asks for: from the sources to the verdict, without pages or figures."""
    if build.layout.is_copy:
        return [Job(ARTICLE, build)]
    # A policy's sheet comes first, so that it is written even where the run stops for lack of answers.
    jobs = [Job(MANIFEST, build), *sheet_jobs(build, planning=True)]
    if build.live:
        # Before the tables take their memory. A run that is not live may be refused there, and so scores first.
        jobs.append(Job(CLOSE_RUN, build))
    return [*jobs, Job(SCORE, build), *sheet_jobs(build), *_closing_jobs(build), Job(ARTICLE, build)]


def all_jobs(build: Build, *, enforce: bool = False) -> list[Job]:
    """Return what plain `snakemake` asks for: everything, from the sources on."""
    if build.layout.is_copy:
        return report_jobs(build, enforce=enforce)
    study = build.study
    jobs = [*article_jobs(build), *report_jobs(build, enforce=enforce), Job(BROWSE, build)]
    if study.has_review_queue:
        jobs.append(Job(QUEUE_REVIEW, build))
    if study.label_review or study.reviews("") or any(task.authored for task in study.all_tasks.values()):
        jobs.append(Job(REVIEW_PACKETS, build))
    return jobs


def _closing_jobs(build: Build) -> list[Job]:
    """Return the jobs that seal the study or ask about it, unless there is nothing to seal, to refuse or to say."""
    if build.live or (build.frozen and not build.layout.seal.exists()):
        return [Job(CLOSE_RUN, build), Job(ASK, build)]
    return []
