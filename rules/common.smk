from judgetrial.workflow.hooks import (
    briefly,
    explain_stop,
    hold_studies,
    is_news,
    point_to_reports,
    end_promptly,
)
from judgetrial.workflow.project import Project, code_digest, files_digest

PROJECT = briefly(Project)(config, enforce="enforce" in workflow.resource_settings.resources.keys())
MIRROR = PROJECT.options.mirror


wildcard_constraints:
    study="[^/]+",
    judge="[^/]+",
    stage="[a-z0-9]+",
    shard="[0-9]+",


def files_of(wildcards):
    return briefly(PROJECT.__getitem__)(wildcards.study)


def of_study(get):
    """An input or parameter that depends on the study alone."""
    return lambda wildcards: get(files_of(wildcards))


def of_chosen(get, *shared):
    @briefly
    def files():
        return [*shared, *(get(study) for study in PROJECT.chosen), *PROJECT.refusals]

    return lambda wildcards: list(flatten(files()))


all_targets = of_chosen(lambda study: study.all_targets(), "results/index.html")
report_targets = of_chosen(lambda study: study.report_targets(), "results/index.html")
plan_targets = of_chosen(lambda study: study.plan_targets())
answers = of_study(lambda study: study.answers)
settings = of_study(lambda study: [study.sources_digest, study.evidence_digest()])


def call_inputs(wildcards):
    return files_of(wildcards).call_inputs(wildcards.judge, wildcards.stage)


def call_evidence(wildcards):
    study = files_of(wildcards)
    return [study.run, study.evidence_digest(wildcards.judge, wildcards.stage)]


def call_threads(wildcards):
    return files_of(wildcards).call_threads(wildcards.judge, workflow.cores)


def whole_study_threads(wildcards):
    """On one machine, the jobs that hold all of a large study's answers take turns, to save memory."""
    return workflow.cores if workflow.local_exec and files_of(wildcards).is_large() else 1


def refusal_inputs(wildcards):
    """Mistakes in the cases come before the advice to go live."""
    return [f"results/{wildcards.study}/manifest.json"] if PROJECT.works(wildcards.study) else []
