"""The jobs that turn responses into tables and article data."""

from pathlib import Path

from judgetrial.analysis.article import Article
from judgetrial.common.errors import refuse


def enforce(article: Article, output: Path) -> None:
    unmet = [
        f"{' '.join(filter(None, (row.judge, row.question)))}: {row.measure} is {row.limit:g}, but "
        + ("it could not be measured" if row.value is None else f"{row.value:.4g} was measured")
        for row in article.requirements
        if not row.met
    ]
    refuse(f"{article.study} does not meet its `require` thresholds:", unmet)
    output.touch()
