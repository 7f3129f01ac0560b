"""The verdict in brief, for a terminal or a notebook."""

from judgetrial.analysis.article import Article
from judgetrial.report.sections import rates, verdict, warnings
from judgetrial.report.view import View


def verdict_lines(article: Article) -> list[str]:
    """Return the report's first lines as plain text: the advice, its grounds, and any warning or caveat."""
    view = View(article)
    lines = rates.headlines(view)
    for statement in verdict.statements(view):
        lines += [statement.advice, statement.detail, *(fact.line for fact in statement.facts)]
    lines += [*warnings.undermining(view), *warnings.qualifying(view), *warnings.study_caveats(view)]
    return [line for line in lines if line]


def brief_lines(article: Article) -> list[str]:
    """Return the answer without its grounds, for a list of several studies. No warning is left out."""
    view = View(article)
    lines = rates.headlines(view)
    for statement in verdict.statements(view):
        briefs = " ".join(fact.brief_line for fact in statement.facts)
        lines += [statement.advice, briefs]
    return [line for line in [*lines, *warnings.undermining(view)] if line]


def summary_html(article: Article) -> str:
    """Return the verdict and the main table as an HTML fragment with its own styles, for Jupyter."""
    # The plain lines above need no Jinja2, which is slow to import.
    from judgetrial.report.pages import StudyPages

    return StudyPages(article, "html").summary()
