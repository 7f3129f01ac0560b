from judgetrial.manifest.build import write_plan
from judgetrial.workflow.job import job, study

with job(snakemake.log[0]):
    write_plan(study(snakemake.wildcards.study), snakemake.params.mirror)
