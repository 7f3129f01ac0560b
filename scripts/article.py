from judgetrial.evidence.lock import policy_in
from judgetrial.scoring.results import load_results
from judgetrial.workflow.analysing import write_article
from judgetrial.workflow.job import job, study

with job(snakemake.log[0]):
    loaded, files, mirror = study(snakemake.wildcards.study), snakemake.input, snakemake.params.mirror
    extended = None
    if files.extended_plan:
        extended = load_results(
            study(loaded.study.extends), files.extended_plan[0], files.extended_responses, mirror
        )
    write_article(
        load_results(loaded, files.plan[0], files.responses, mirror), policy_in(files.policy), extended
    )
