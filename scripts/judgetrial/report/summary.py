"""The verdict in brief, for a terminal or a notebook."""

from judgetrial.analysis.article import Article
from judgetrial.report.document import Text
from judgetrial.report.html import _blocks
from judgetrial.report.sections import quality, verdict
from judgetrial.report.view import View


def verdict_lines(article: Article) -> list[str]:
    """Return the report's first lines as plain text: the advice, its grounds and any warning."""
    return [block.text for block in verdict.verdict(View(article)) if isinstance(block, Text)]


def summary_html(article: Article) -> str:
    """Return the verdict and the main table as an HTML fragment, for Jupyter."""
    view = View(article)
    cells = [cell for cell in article.cells if not cell.group]
    return f"<div>{_blocks([*verdict.verdict(view), *quality.accuracy(view, cells)])}</div>"
