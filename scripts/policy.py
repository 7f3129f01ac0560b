from judgetrial.workflow.calling import write_policy
from judgetrial.workflow.job import job, study

with job(snakemake.log[0]):
    loaded, files = study(snakemake.wildcards.study), snakemake.input
    write_policy(loaded, files.plan, files.dev, snakemake.output[0], snakemake.params.mirror)
