from judgetrial.workflow.calling import close
from judgetrial.workflow.job import job, study

with job(snakemake.log[0]):
    loaded, files = study(snakemake.wildcards.study), snakemake.input
    close(loaded, files.plan[0], files.responses, snakemake.output[0], live=snakemake.params.live)
