"""Each judge's first pass against gold, for all cases and for each group of them."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from judgetrial.analysis.article import CalibrationBin, Cell, CoveragePoint, Probabilistic
from judgetrial.analysis.measures import counts, mean, mean_of_all, rate, tally, tidy
from judgetrial.analysis.scored_study import CellKey, ScoredStudy
from judgetrial.common.records import Kind

CALIBRATION_BINS, COVERAGE_STEPS = 10, 20
# A column with more values than this names cases rather than groups; scores.csv can still be split by it.
MOST_GROUPS = 50


def cells(scored: ScoredStudy) -> Iterator[Cell]:
    """Measure every judge's first pass over every question: as a whole, by split, and by each grouping column."""
    groups = {
        str(name): values.set_index("case")["value"]
        for name, values in scored.tables.groups.groupby("name", sort=False)
    }
    for key, rows in scored.first_scores.items():
        kind = scored.tables.facts.shapes[key.task][key.question].type
        yield _cell(key, "", rows, kind)
        columns = {"split": rows["split"]} if rows["split"].iloc[0] else {}
        for name, values in groups.items():
            if rows["case"].iloc[0] in values.index:
                columns[name] = rows["case"].map(values)
        for name, values in columns.items():
            if values.nunique() <= MOST_GROUPS:
                for value, part in rows.groupby(values):
                    yield _cell(key, f"{name}={value!s}", part, kind)


def _cell(key: CellKey, group: str, rows: pd.DataFrame, kind: Kind) -> Cell:
    labelled, scorable = rows["gold"].notna().to_numpy(), rows["correct"].notna().to_numpy()
    right, families = rows["correct"].to_numpy(bool, na_value=False), rows["family_code"].to_numpy()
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
        commonest_label_share=tidy(max(gold_counts.values()) / labelled.sum()) if gold_counts else None,
        predictions=tally(rows["prediction"]),
        mean_level_error=mean(rows["level_error"].astype(float)),
        probabilistic=_probabilistic(rows[scorable]),
    )
    if kind == "noul" and scorable.any():
        positive = (rows["gold"] == "yes").to_numpy()
        cell.unanswered_positives = int((positive & ~scorable).sum())
        cell.precision = rate(right, families, scorable & (rows["prediction"] == "yes").to_numpy())
        cell.recall = rate(right, families, scorable & positive)
        cell.false_alarms = rate(~right, families, scorable & ~positive)
    return cell


def _probabilistic(scorable: pd.DataFrame) -> Probabilistic | None:
    """Measure the probabilities of the answers that have a label. None for a judge that gives none."""
    # How sure an answer is: P(yes)'s distance from a half, else the vendor's confidence, else its probability.
    sureness = (scorable["p_yes"] - 0.5).abs().fillna(scorable["confidence"]).fillna(scorable["probability"])
    if sureness.isna().all():
        return None
    rows = scorable.assign(sureness=sureness)[sureness.notna()]
    rows = rows.sort_values(["sureness", "case"], ascending=[False, True])
    right = rows["correct"].to_numpy(float)
    bins = _calibration(rows["probability"].to_numpy(), right)
    gaps = (each.cases * abs(each.probability - each.accuracy) for each in bins)
    return Probabilistic(
        # A table may give a probability only where the answer was right, and a mean of those would flatter.
        brier=mean_of_all(rows["brier"]),
        log_loss=mean_of_all(rows["log_loss"]),
        calibration_error=tidy(math.fsum(gaps) / len(rows)) if bins else None,
        calibration=bins,
        coverage=list(_coverage(right)),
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
