from pathlib import Path

from judgetrial.plan.review_packets import write_review_packets
from judgetrial.workflow.job import job, study

with job(snakemake.log[0]):
    write_review_packets(study(snakemake.wildcards.study), Path(snakemake.output[0]))
