"""How right each judge is."""

from typing import Literal

from msgspec import Struct

from judgetrial.analysis.article.measures import Counts, Interval, Paired, Rate
from judgetrial.common.records import Record

# With more labels than this, tables leave out the empty cells of a confusion matrix, and reports most of the rest.
SMALL_MATRIX = 12


class CalibrationBin(Struct):
    """The answers whose stated probability lies in one range, and how many were right."""

    cases: int
    probability: float
    accuracy: float


class CoveragePoint(Struct):
    """The errors among the most confident share of the answers."""

    coverage: float
    kept: int
    errors: int
    error_rate: float


class Probabilistic(Struct):
    """How good a judge's probabilities are."""

    brier: float | None
    """Summed over options, so from 0 to 2. Null where only some options' probabilities are known."""
    log_loss: float | None
    calibration_error: float | None
    calibration: list[CalibrationBin]
    coverage: list[CoveragePoint]


class Cell(Struct):
    """One judge's first pass over one question. `group` is empty for all cases, else like `split=eval`."""

    judge: str
    task: str
    question: str
    condition: str
    group: str
    counts: Counts
    accuracy: Rate
    """Of the answered cases that have a label."""
    accuracy_of_planned: Rate
    commonest_label_share: float | None
    """The accuracy of always giving the commonest label."""
    predictions: dict[str, int]
    precision: Rate | None = None
    recall: Rate | None = None
    false_alarms: Rate | None = None
    unanswered_positives: int = 0
    """Cases labelled yes that have no answer, and so are not in `recall`."""
    mean_level_error: float | None = None
    probabilistic: Probabilistic | None = None


class MetricRow(Record, omit_defaults=False):
    """One metric of one judge's first pass over one question. `label` is empty for a metric over all labels."""

    judge: str
    task: str
    question: str
    condition: str
    metric: str
    label: str
    value: float
    low: float | None
    high: float | None
    cases: int


class Confusion(Struct):
    """The confusion matrix of one judge's first pass over one question, or of the cascade's final decisions."""

    judge: str
    task: str
    question: str
    condition: str
    counts: dict[str, dict[str, int]]
    """By gold label, then by answer. Every label that occurs has a row, and zeros are left out of it."""
    unanswered: dict[str, int]
    """By gold label."""


class Contrast(Struct):
    """The difference in accuracy between two judges, or between two conditions."""

    between: Literal["judges", "conditions"]
    task: str
    question: str
    within: str
    """The condition under which two judges are compared, or the judge under two conditions."""
    left: str
    right: str
    paired: Paired


class SummaryContrast(Struct):
    """The right judge's mean accuracy minus the left one's."""

    left: str
    right: str
    difference: float
    interval: Interval


class Summary(Struct):
    """Mean accuracy over the headline cells, on the cases that every judge answered."""

    cells: int
    conditions: list[str]
    accuracy: dict[str, float]
    contrasts: list[SummaryContrast]


class Detection(Struct):
    """Defect or clean, by a judge's first pass, a check, the cascade, or its hypothetical replay."""

    source: Literal["judge", "check", "cascade", "replay"]
    name: str
    task: str
    split: str
    without_ambiguous: bool
    detection: Rate
    false_alarms: Rate
    false_clears: Rate
    undecided: int
    undecided_defects: int
    flagged: Rate
    """Of all decided cases, labelled or not."""
    extra_flags: int | None = None
    missed_flags: int | None = None


class GroupDetection(Struct):
    """Detection among the cases with one value of a grouping column, without the development cases."""

    group: str
    """As `column=value`."""
    result: Detection


class RequirementResult(Struct):
    """One `require` threshold, beside what was measured."""

    judge: str
    task: str
    question: str
    measure: str
    """The key in the study file, such as `min_kappa`."""
    limit: float
    value: float | None
    met: bool
    label: str = ""
    of_interval: bool = False
    """Whether `value` is the less favourable end of the 95% interval."""
