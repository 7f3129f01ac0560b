from pathlib import Path

from judgetrial.analysis.article import read_article
from judgetrial.common.layout import Layout
from judgetrial.report.index import write_index
from judgetrial.workflow.job import logged

with logged(snakemake.log[0]):
    articles = [read_article(path) for path in snakemake.input]
    copies = {article.study for article in articles if Layout(article.study).is_copy}
    write_index(articles, Path(snakemake.output.html).parent, copies)
