"""A study's report and its stages' pages, as HTML or as Markdown."""

from collections.abc import Mapping

from markupsafe import Markup

from judgetrial.analysis.article import Article
from judgetrial.analysis.article.study import StageInfo
from judgetrial.report.render import Format, Renderer
from judgetrial.report.sections import (
    cascade,
    changes,
    cost,
    development,
    evidence,
    method,
    metrics,
    mistakes,
    monitor,
    pairs,
    quality,
    rates,
    reading,
    requirements,
    stages,
    verdict,
    warnings,
)
from judgetrial.report.view import View

# The report's sections, in order. Each is `templates/sections/NAME.j2`, under the catalogue's `NAME.title`.
SECTIONS = (
    "verdict",
    "monitor",
    "mistakes",
    "requirements",
    "about",
    "rates",
    "detection",
    "results",
    "development",
    "pairs",
    "raters",
    "cascade",
    "queue",
    "trade_off",
    "confidence",
    "stability",
    "comparison",
    "cost",
    "method",
    "limits",
    "provenance",
)
# The others are folded away.
OPEN_SECTIONS = ("verdict", "monitor", "mistakes", "requirements")
# The modules whose tables and sentences the templates ask for.
_CONTENT = {
    "cascade": cascade,
    "changes": changes,
    "cost": cost,
    "development": development,
    "evidence": evidence,
    "method": method,
    "metrics": metrics,
    "mistakes": mistakes,
    "monitor": monitor,
    "pairs": pairs,
    "quality": quality,
    "rates": rates,
    "reading": reading,
    "requirements": requirements,
    "stages": stages,
    "verdict": verdict,
    "warnings": warnings,
}


class StudyPages:
    """The pages about one study, in one format.

    `figures` holds the SVGs that were drawn, by name. `has_cases` is false for a published copy, which has no
    case browser to link to.
    """

    def __init__(
        self,
        article: Article,
        page_format: Format,
        figures: Mapping[str, bytes] | None = None,
        *,
        has_cases: bool = True,
    ) -> None:
        self._has_cases = has_cases
        self._view = View(article)
        self._renderer = Renderer(page_format, article.language, figures or {})

    def report(self) -> str:
        """Return the whole report."""
        # A study without a verdict has only its results to show.
        unfolded = OPEN_SECTIONS if self._view.article.verdicts else (*OPEN_SECTIONS, "results")
        return f"{self._render('report', sections=self.sections(), unfolded=unfolded)}\n"

    def sections(self) -> dict[str, Markup]:
        """Return the body of each section that has something to say about this study, by name."""
        bodies = {name: self._render(f"sections/{name}") for name in SECTIONS}
        return {name: body for name, body in bodies.items() if body}

    def stage(self, stage: StageInfo) -> str:
        """Return the page about one stage of the study."""
        return f"{self._render('stage', stage=stage)}\n"

    def summary(self) -> str:
        """Return the verdict and the main table, without a page around them."""
        return str(self._render("summary"))

    def _render(self, template: str, **values: object) -> Markup:
        return self._renderer.render(
            template,
            view=self._view,
            article=self._view.article,
            has_cases=self._has_cases,
            **_CONTENT,
            **values,
        )
