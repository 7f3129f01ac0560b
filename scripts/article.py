from judgetrial.evidence.lock import policy_in
from judgetrial.scoring.results import load_results
from judgetrial.workflow.analysing import write_article
from judgetrial.workflow.job import job, study

with job(snakemake.log[0]):
    loaded, files, mirror = study(snakemake.wildcards.study), snakemake.input, snakemake.params.mirror
    results, extended = load_results(loaded, files.plan[0], files.responses, mirror), None
    if files.extended_plan:
        parent = study(loaded.study.extends)
        extended = load_results(parent, files.extended_plan[0], files.extended_responses, mirror)
    write_article(results, policy_in(files.policy), extended, loaded.layout.results)
