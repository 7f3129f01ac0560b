# Each step's outputs, prerequisites and work are declared in judgetrial.steps. The rules only wire them.
from functools import partial

from judgetrial.steps import goals
from judgetrial.steps.goals import STEPS
from judgetrial.steps.step import Job
from judgetrial.workflow.digests import FileDigests, code_digest
from judgetrial.workflow.hooks import BuildLocks, point_to_reports, without_traceback
from judgetrial.workflow.job import shard_of
from judgetrial.workflow.options import read_options
from judgetrial.workflow.project import Project, call_threads, file_names, is_large, rule_outputs

STUDY_NAMES, OPTIONS = without_traceback(read_options)(
    config, workflow.config_settings.config, as_module=not workflow.modifier.is_main_snakefile()
)
PROJECT = Project(STUDY_NAMES, OPTIONS)
ENFORCE = "enforce" in workflow.resource_settings.resources.keys()
DIGESTS = FileDigests()
LOCKS = BuildLocks()


wildcard_constraints:
    study="[^/]+",
    judge="[^/]+",
    stage="[a-z0-9]+",
    shard="[0-9]+",


def hold_lock(name):
    """Take a chosen study's build lock, if this is the process that starts jobs and it will start some."""
    starts_jobs = workflow.is_main_process and workflow.executor_plugin and not workflow.dryrun
    if starts_jobs and name in STUDY_NAMES:
        without_traceback(LOCKS.hold)(name)
        if name == OPTIONS.live:
            LOCKS.release_on_signal(name)


def build_of(wildcards):
    """The study that a job belongs to."""
    return without_traceback(PROJECT.__getitem__)(wildcards.study)


def inputs_of(step):
    """An input function that gives the files which a step's job waits for."""

    @without_traceback
    def inputs(wildcards):
        hold_lock(wildcards.study)
        # The job of a broken study has nothing to wait for, and fails with the study's mistakes.
        if step == "refuse" and not PROJECT.is_valid(wildcards.study):
            return []
        shard = shard_of(wildcards) if step == "respond" else None
        return file_names(Job(STEPS[step], build_of(wildcards), shard).inputs())

    return inputs


def outputs_of(step):
    """A step's outputs by name, with folders marked as such."""
    return rule_outputs(STEPS[step], directory)


def params_of(step):
    """A parameter function that tells a job's script which step to run, and with which options."""

    def params(wildcards):
        # Snakemake sets its own signal handler once the graph is built, and asks for this again afterwards.
        hold_lock(wildcards.study)
        return PROJECT.job_params(STEPS[step], wildcards.study)

    return params


def targets_of(jobs):
    """An input function that gives the outputs of these jobs, for every chosen study."""
    return lambda wildcards: without_traceback(PROJECT.targets)(jobs)


all_targets = targets_of(partial(goals.all_jobs, enforce=ENFORCE))
report_targets = targets_of(partial(goals.report_jobs, enforce=ENFORCE))
plan_targets = targets_of(goals.plan_jobs)


def reported_studies():
    """The chosen studies whose report this run asked for. Any other report may be out of date."""
    drawn = {job.wildcards.study for job in workflow.dag.jobs if job.rule.name == "draw"}
    return [name for name in STUDY_NAMES if name in drawn]


def chosen_articles(wildcards):
    return without_traceback(PROJECT.articles)()


def build_started(wildcards):
    """A file that is newer than every output. It starts a live run where Snakemake has no record of the last."""
    hold_lock(wildcards.study)
    path = build_of(wildcards).layout.build_started
    return file_names([path]) if path.exists() else []


def run_token(wildcards):
    return PROJECT.run_token(build_of(wildcards))


def sources_digest(wildcards):
    return DIGESTS.sources(build_of(wildcards))


def locks_digest(wildcards):
    return DIGESTS.locks(build_of(wildcards))


def evidence_digest(wildcards):
    """Of the whole study's evidence or, for a calling job, of its own judge's and stage's."""
    return DIGESTS.evidence(build_of(wildcards), wildcards.get("judge", "*"), wildcards.get("stage", "*"))


def respond_threads(wildcards):
    return call_threads(build_of(wildcards), wildcards.judge, workflow.cores)


def whole_study_threads(wildcards):
    """On one machine, the jobs that hold all of a large study's answers take turns, to save memory."""
    return workflow.cores if workflow.local_exec and is_large(build_of(wildcards)) else 1
