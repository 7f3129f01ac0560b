from pathlib import Path

from judgetrial.analysis.article import read_article
from judgetrial.workflow.analysing import enforce
from judgetrial.workflow.job import job

with job(snakemake.log[0]):
    enforce(read_article(snakemake.input[0]), Path(snakemake.output[0]))
