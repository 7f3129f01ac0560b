from judgetrial.workflow.calling import write_policy
from judgetrial.workflow.job import job, study

with job(snakemake.log[0]):
    write_policy(
        study(snakemake.wildcards.study), snakemake.input.plan, snakemake.input.dev, snakemake.output[0]
    )
