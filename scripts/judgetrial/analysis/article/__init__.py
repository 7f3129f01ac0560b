"""The article data: every number that a report or figure shows. Shares run from 0 to 1; intervals are 95%."""

from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from judgetrial.analysis.article.cascade import CascadeInfo, TradeOff
from judgetrial.analysis.article.changes import Comparison, FlipContrast, Flips
from judgetrial.analysis.article.development import WordingComparison
from judgetrial.analysis.article.monitor import Monitor
from judgetrial.analysis.article.pairs import Raters, UndeclaredSwap
from judgetrial.analysis.article.quality import (
    Cell,
    Confusion,
    Contrast,
    Detection,
    GroupDetection,
    MetricRow,
    RequirementResult,
    Summary,
)
from judgetrial.analysis.article.rates import QuestionRates
from judgetrial.analysis.article.study import (
    Caution,
    Example,
    JudgeInfo,
    LabelReviewInfo,
    LaterLabelsInfo,
    LedgerEntry,
    Provenance,
    StageInfo,
    TaskInfo,
)
from judgetrial.analysis.article.verdict import Verdict
from judgetrial.common.reading import Reading


class Article(Struct):
    """Every number that a study's report and figures show."""

    format: int
    study: str
    title: str
    description: str | None
    language: Literal["en", "ko"]
    labelled_by: str | None
    credits: list[str]
    caveats: list[str]
    warnings: list[Caution]
    verdicts: list[Verdict]
    judges: list[JudgeInfo]
    tasks: list[TaskInfo]
    stages: list[StageInfo]
    cells: list[Cell]
    metrics: list[MetricRow]
    confusions: list[Confusion]
    metric_titles: dict[str, str]
    contrasts: list[Contrast]
    summary: Summary | None
    flips: list[Flips]
    flip_contrasts: list[FlipContrast]
    detection: list[Detection]
    cascade: CascadeInfo | None
    trade_offs: list[TradeOff]
    label_review: LabelReviewInfo | None
    raters: list[Raters]
    undeclared_swaps: list[UndeclaredSwap]
    later_labels: list[LaterLabelsInfo]
    comparisons: list[Comparison]
    examples: list[Example]
    ledger: list[LedgerEntry]
    repricings: dict[str, Any]
    requirements: list[RequirementResult]
    provenance: Provenance
    wordings: list[WordingComparison] = []
    has_review_queue: bool = False
    earlier_looks: int = 0
    """How many other trials had been scored on the evaluation cases when this one was planned."""
    rates: list[QuestionRates] = []
    reading: list[Reading] = []
    """What each judge was shown of the runs that were past its bound."""
    group_detection: list[GroupDetection] = []
    monitor: Monitor | None = None
    """The series and its alarm, in a study that `follows` another."""

    def main_cells(self) -> list[Cell]:
        """Each judge's result on each question: on the evaluation cases, where there are development cases."""
        group = {task.name: "split=eval" if "dev" in task.splits else "" for task in self.tasks}
        return [replace(cell, group="") for cell in self.cells if cell.group == group[cell.task]]


def read_article(path: Path | str) -> Article:
    """Read a study's `article.json`."""
    return msgspec.json.decode(Path(path).read_bytes(), type=Article)
