from pathlib import Path

from judgetrial.analysis.article import read_article
from judgetrial.report.index import write_index
from judgetrial.workflow.job import logged

with logged(snakemake.log[0]):
    write_index([read_article(path) for path in snakemake.input], Path(snakemake.output.html).parent)
