"""What `run()` returns."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from judgetrial.common.errors import UserError
from judgetrial.common.layout import Layout
from judgetrial.steps.build import Build
from judgetrial.steps.build_lock import holding_build_lock
from judgetrial.steps.goals import all_jobs
from judgetrial.steps.queue import QUEUE, QUEUE_REVIEW
from judgetrial.steps.reporting import ARTICLE, BROWSE, DRAW
from judgetrial.steps.runner import run_in_turn
from judgetrial.steps.step import Job

if TYPE_CHECKING:
    import pandas as pd


class Verdict(str):
    """The report's first lines. It is a string that a prompt or a notebook shows without quotes."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


class Result:
    """A study's tables and verdict. In Jupyter it shows the verdict and the main table."""

    def __init__(self, build: Build) -> None:
        self._build = build
        self._article_file = Job(ARTICLE, build).output("article")
        self._article_json = self._article_file.read_bytes()

    @property
    def folder(self) -> Path:
        """The folder that holds the study's results as files."""
        return self._build.layout.results

    # The tables are copies, so that a change to one cannot reach the pages.
    @cached_property
    def scores(self) -> "pd.DataFrame":
        """A row for each planned evaluation and question, as in scores.csv."""
        return self._build.tables.scores.copy()

    @cached_property
    def usage(self) -> "pd.DataFrame":
        """A row for each evaluation, with its calls, tokens and cost, as in usage.csv."""
        return self._build.tables.usage.copy()

    @cached_property
    def routing(self) -> "pd.DataFrame":
        """A row for each case of the cascade, as in routing.csv. It is empty without a cascade."""
        return self._build.tables.routing.copy()

    @cached_property
    def metrics(self) -> "pd.DataFrame":
        """A row for each judge, question and metric, with its interval, as in metrics.csv."""
        from judgetrial.analysis.metrics import metrics_frame

        return metrics_frame(self._build.article)

    @cached_property
    def rates(self) -> "pd.DataFrame":
        """The true share of each label, overall and by group, with its interval, as in rates.csv."""
        from judgetrial.analysis.rates.table import rates_frame

        return rates_frame(self._build.article)

    @cached_property
    def article(self) -> dict[str, Any]:
        """Every number in the report, as in article.json."""
        return msgspec.json.decode(self._article_json, type=dict[str, Any])

    @cached_property
    def verdict(self) -> Verdict:
        """The report's first lines: which judge to use, on what grounds, and any warning."""
        from judgetrial.report.summary import verdict_lines

        return Verdict("\n".join(verdict_lines(self._build.article)))

    def report(self) -> Path:
        """Write the report, its figures, the case browser and the index, and return the path of report.html."""
        with holding_build_lock(self._build.layout):
            if not self._article_file.exists() or self._article_file.read_bytes() != self._article_json:
                raise UserError(f"{self.folder} has changed since this result was made. Call run() again.")
            run_in_turn(page_jobs(self._build))
        _write_index(self._build.layout)
        return Job(DRAW, self._build).output("html")

    def __repr__(self) -> str:
        return f"<judgetrial.Result of {self._build.layout.name}>\n{self.verdict}"

    def _repr_html_(self) -> str:
        from judgetrial.report.summary import summary_html

        return summary_html(self._build.article)


def _write_index(layout: Layout) -> None:
    """Write the index that a report links to, over every study of the project that has a report."""
    from judgetrial.analysis.article import read_article
    from judgetrial.report.index import write_index

    articles = []
    for report in sorted(layout.results.parent.glob("*/report.html")):
        # Another study's results may be half built, or those of an earlier version.
        with suppress(FileNotFoundError, msgspec.DecodeError):
            articles.append(read_article(report.with_name("article.json")))
    copies = {article.study for article in articles if layout.of(article.study).is_copy}
    write_index(articles, layout.results.parent, copies)


def page_jobs(build: Build) -> list[Job]:
    """Return the jobs that `run()` leaves until `Result.report` is called."""
    return [job for job in all_jobs(build) if job.step in (DRAW, BROWSE, QUEUE, QUEUE_REVIEW)]
