from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"
include: "rules/manifest.smk"
include: "rules/calls.smk"
include: "rules/scores.smk"
include: "rules/report.smk"


onsuccess:
    point_to_reports(reported_studies())


onerror:
    LOCKS.repeat_errors()


rule all:
    """Everything, from the pinned sources on. Calls a model only under live=NAME."""
    default_target: True
    input:
        all_targets,
        "results/index.html",


rule report:
    """Tables, figures and reports, offline and from evidence alone."""
    input:
        report_targets,
        "results/index.html",


rule plan:
    """Manifests, requests, review packets, and what a live run would take."""
    input:
        plan_targets,
