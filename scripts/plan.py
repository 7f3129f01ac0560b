from judgetrial.workflow.calling import show_plan
from judgetrial.workflow.job import job, study

with job(snakemake.log[0]):
    show_plan(study(snakemake.wildcards.study))
