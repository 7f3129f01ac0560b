"""The jobs that turn responses into tables and article data."""

from pathlib import Path

from judgetrial.analysis.article import Article
from judgetrial.analysis.build import build_article
from judgetrial.common.errors import refuse
from judgetrial.common.files import write_json
from judgetrial.policy import Policy
from judgetrial.scoring.results import Results
from judgetrial.scoring.scores import Score
from judgetrial.scoring.tables import UsageRow, usage_rows, write_table


def write_article(results: Results, policy: Policy | None, extended: Results | None, folder: Path) -> None:
    write_json(folder / "article.json", build_article(results, policy, extended))
    write_table(folder / "scores.parquet", Score, results.each_score())
    for name in ("usage.csv", "usage.parquet"):
        write_table(folder / name, UsageRow, usage_rows(results))


def enforce(article: Article, output: Path) -> None:
    unmet = [
        f"{' '.join(filter(None, (row.judge, row.question)))}: {row.measure} is {row.limit:g}, but "
        + ("it could not be measured" if row.value is None else f"{row.value:.4g} was measured")
        for row in article.requirements
        if not row.met
    ]
    refuse(f"{article.study} does not meet its `require` thresholds:", unmet)
    output.touch()
