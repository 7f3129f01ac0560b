"""Each judge's first pass against gold, for all cases and for each group of them."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from judgetrial.analysis.article.quality import CalibrationBin, Cell, CoveragePoint, Probabilistic
from judgetrial.analysis.columns import ascending, tally
from judgetrial.analysis.measures import counts, mean, mean_of_all, rate, sureness, tidy
from judgetrial.analysis.scored_study import CellKey, ScoredStudy
from judgetrial.common import limits
from judgetrial.common.records import Shape

CALIBRATION_BINS, COVERAGE_STEPS = 10, 20


Columns = dict[str, Any]
"""Some rows of the scores, as arrays. A study can have thousands of cells, and DataFrames are slow to slice."""


def cells(scored: ScoredStudy) -> Iterator[Cell]:
    """Measure every judge's first pass over every question: as a whole, by split, and by each grouping column.

    The groups of a grouping column hold no development cases.
    """
    for key, rows in scored.first_scores.items():
        shape, columns = scored.tables.facts.shapes[key.task][key.question], _columns(rows)
        yield _cell(key, "", columns, shape)
        breakdowns = {"split": rows["split"]} if rows["split"].iloc[0] else {}
        for name, of_all_cases in scored.groups.items():
            own = of_all_cases.take(rows["case_row"].to_numpy())
            if pd.notna(own.iloc[0]):
                breakdowns[name] = own.mask(rows["split"].array == "dev")
        for name, values in breakdowns.items():
            codes, distinct = values.factorize(sort=True)
            if len(distinct) <= limits.GROUPS:
                for code, value in enumerate(distinct):
                    yield _cell(key, f"{name}={value}", _select(columns, codes == code), shape)


def _columns(rows: pd.DataFrame) -> Columns:
    """The columns that a cell is measured from. A missing number is NaN."""
    numbers = ("correct", "level_error", "probability", "brier", "log_loss")
    return {
        **{name: rows[name].array for name in ("case", "status", "gold", "prediction")},
        **{name: rows[name].to_numpy(float, na_value=np.nan) for name in numbers},
        "family": rows["family_code"].to_numpy(),
        "sureness": sureness(rows),
    }


def _select(columns: Columns, which: np.ndarray) -> Columns:
    return {name: values[which] for name, values in columns.items()}


def _cell(key: CellKey, group: str, rows: Columns, shape: Shape) -> Cell:
    labelled, scorable = ~rows["gold"].isna(), ~np.isnan(rows["correct"])
    right, families = rows["correct"] == 1, rows["family"]
    gold_counts = tally(rows["gold"])
    cell = Cell(
        judge=key.judge,
        task=key.task,
        question=key.question,
        condition=key.condition,
        group=group,
        counts=counts(rows["status"]),
        accuracy=rate(right, families, scorable),
        accuracy_of_planned=rate(right, families, labelled),
        commonest_label_share=_best_constant_accuracy(gold_counts, shape) if gold_counts else None,
        predictions=tally(rows["prediction"]),
        mean_level_error=mean(rows["level_error"]),
        probabilistic=_probabilistic(rows, scorable & ~np.isnan(rows["sureness"])),
    )
    if shape.type == "noul" and scorable.any():
        positive = rows["gold"] == "yes"
        cell.unanswered_positives = int((positive & ~scorable).sum())
        cell.precision = rate(right, families, scorable & (rows["prediction"] == "yes"))
        cell.recall = rate(right, families, scorable & positive)
        cell.false_alarms = rate(~right, families, scorable & ~positive)
    return cell


def _best_constant_accuracy(gold_counts: dict[str, int], shape: Shape) -> float:
    """The most that always giving one answer gets right. A level is right for the mean ratings near it too."""
    right = list(gold_counts.values())
    if shape.type == "score":
        right = [
            sum(n for gold, n in gold_counts.items() if shape.is_right(level, gold)) for level in shape.labels
        ]
    return tidy(max(right) / sum(gold_counts.values()))


def _probabilistic(all_rows: Columns, measurable: np.ndarray) -> Probabilistic | None:
    """Measure the probabilities of the answers that have them and a label. None if there is no such answer."""
    if not measurable.any():
        return None
    by_id = np.flatnonzero(measurable)[ascending(all_rows["case"][measurable])]
    surest_first = by_id[np.argsort(-all_rows["sureness"][by_id], kind="stable")]
    rows = {name: all_rows[name][surest_first] for name in ("probability", "correct", "brier", "log_loss")}
    bins = _calibration(rows["probability"], rows["correct"])
    gaps = (each.cases * abs(each.probability - each.accuracy) for each in bins)
    return Probabilistic(
        # A table may give a probability only where the answer was right, and a mean of those would flatter.
        brier=mean_of_all(rows["brier"]),
        log_loss=mean_of_all(rows["log_loss"]),
        calibration_error=tidy(math.fsum(gaps) / measurable.sum()) if bins else None,
        calibration=bins,
        coverage=list(_coverage(rows["correct"])),
    )


def _calibration(probabilities: np.ndarray, right: np.ndarray) -> list[CalibrationBin]:
    """Accuracy against stated probability, in equal bins. Empty unless every answer has a probability."""
    if np.isnan(probabilities).any():
        return []
    index = np.minimum(CALIBRATION_BINS - 1, np.round(probabilities * CALIBRATION_BINS, 9).astype(int))
    members = (index == number for number in np.unique(index))
    return [
        CalibrationBin(int(inside.sum()), mean(probabilities[inside]) or 0, mean(right[inside]) or 0)
        for inside in members
    ]


def _coverage(right: np.ndarray) -> Iterator[CoveragePoint]:
    """The errors among ever larger shares of the answers, which come surest first."""
    for step in range(1, COVERAGE_STEPS + 1):
        kept = math.ceil(len(right) * step / COVERAGE_STEPS)
        errors = kept - int(right[:kept].sum())
        yield CoveragePoint(step / COVERAGE_STEPS, kept, errors, tidy(errors / kept))
