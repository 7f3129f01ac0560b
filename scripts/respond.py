from judgetrial.workflow.calling import write_responses
from judgetrial.workflow.job import job, study

with job(snakemake.log[0]):
    names, files = snakemake.wildcards, snakemake.input
    shard = names.judge, names.stage, int(names.shard)
    write_responses(
        study(names.study), shard, files.plan[0], files.run, files.previous, files.policy, snakemake.output[0]
    )
