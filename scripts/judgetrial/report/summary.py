"""The verdict in brief, for a terminal or a notebook."""

from judgetrial.analysis.article import Article
from judgetrial.report.pages import StudyPages
from judgetrial.report.sections import rates, reading, requirements, verdict
from judgetrial.report.view import View


def verdict_lines(article: Article) -> list[str]:
    """Return the report's first lines as plain text: the advice, its grounds, and any warning or caveat."""
    view = View(article)
    lines = rates.headlines(view)
    for statement in verdict.statements(view):
        lines += [statement.advice, statement.grounds]
    lines += view.cautions("incomplete")
    lines += reading.cut_runs(view)
    if article.requirements:
        lines.append(requirements.requirements_outcome(view))
    return [*lines, *verdict.caveats(view)]


def summary_html(article: Article) -> str:
    """Return the verdict and the main table as an HTML fragment with its own styles, for Jupyter."""
    return StudyPages(article, "html").summary()
