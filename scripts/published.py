from pathlib import Path

from judgetrial.importers.published import check_published
from judgetrial.workflow.job import job, study

with job(snakemake.log[0]):
    files = snakemake.input
    check_published(
        study(snakemake.wildcards.study), Path(files.article), files.scores, Path(snakemake.output[0])
    )
