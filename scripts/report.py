from pathlib import Path

from judgetrial.analysis.article import read_article
from judgetrial.report.build import write_report
from judgetrial.workflow.job import job

with job(snakemake.log[0]):
    write_report(read_article(snakemake.input[0]), Path(snakemake.output.html).parent)
