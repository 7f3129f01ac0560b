from pathlib import Path

from judgetrial.calls.preflight import open_run
from judgetrial.workflow.job import job, study

with job(snakemake.log[0]):
    Path(snakemake.output[0]).write_text(open_run(study(snakemake.wildcards.study), snakemake.params.limit))
