from judgetrial.importers.korean.importer import plan_or_restore
from judgetrial.workflow.job import job, study

with job(snakemake.log[0]):
    plan_or_restore(study(snakemake.wildcards.study), snakemake.params.mirror)
