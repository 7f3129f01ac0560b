from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"
include: "rules/manifest.smk"
include: "rules/calls.smk"
include: "rules/scores.smk"
include: "rules/review.smk"
include: "rules/published.smk"
include: "rules/report.smk"
include: "rules/browser.smk"


onstart:
    hold_studies(PROJECT.options.studies)
    logger.addFilter(is_news)


onsuccess:
    end_promptly()
    point_to_reports(PROJECT.options.studies)


onerror:
    end_promptly()
    if workflow.non_local_exec:
        explain_stop(PROJECT.options.live)


rule all:
    """Everything, from the pinned sources on. Calls a model only under live=NAME."""
    default_target: True
    input:
        all_targets,


rule report:
    """Tables, figures and reports, offline and from evidence alone."""
    input:
        report_targets,


rule plan:
    """Manifests, requests, review packets, and what a live run would take."""
    input:
        plan_targets,
