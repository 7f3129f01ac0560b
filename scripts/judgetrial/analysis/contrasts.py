"""Differences in accuracy: between judges, between conditions, and over all of a study's questions.

Development cases are left out, as they are of the verdict.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from judgetrial.analysis.article.quality import Contrast, Summary, SummaryContrast
from judgetrial.analysis.columns import ascending
from judgetrial.analysis.measures import paired, tidy, tidy_interval
from judgetrial.analysis.scored_study import CellKey, ScoredStudy
from judgetrial.common.grouping import grouped
from judgetrial.stats.bootstrap import bootstrap
from judgetrial.stats.intervals import Codes, Floats, by_family


def contrasts(scored: ScoredStudy) -> Iterator[Contrast]:
    """Compare every two judges under one condition, and every two conditions of one judge, on the same cases."""
    ids, families = scored.cases["case"].array, scored.cases["family_code"].to_numpy()
    by_question = grouped(scored.evaluation_scores, lambda key: (key.task, key.question))
    for (task, question), keys in by_question.items():
        outcomes = {key: _outcomes(scored, key) for key in keys}
        for one, other in combinations(keys, 2):
            between_judges = one.condition == other.condition
            if not between_judges and one.judge != other.judge:
                continue
            left, right = outcomes[one], outcomes[other]
            both = ~np.isnan(left + right)
            # Two judges pair by evaluation, and two conditions by case.
            suffix = f"__{one.condition}" if between_judges else ""
            result = paired(
                left[both],
                right[both],
                ids=ids[both] + suffix,
                families=families[both],
                seed=scored.study.seed,
            )
            if result and between_judges:
                yield Contrast("judges", task, question, one.condition, one.judge, other.judge, result)
            elif result:
                yield Contrast(
                    "conditions", task, question, one.judge, one.condition, other.condition, result
                )


def _outcomes(scored: ScoredStudy, key: CellKey) -> Floats:
    """For each of the study's cases, 1 if this pass is right about it, 0 if it is wrong, and otherwise NaN."""
    rows, outcomes = scored.evaluation_scores[key], np.full(len(scored.cases), np.nan)
    outcomes[rows["case_row"].to_numpy()] = rows["correct"].to_numpy(float, na_value=np.nan)
    return outcomes


def summary(scored: ScoredStudy) -> Summary | None:
    """Each judge's mean accuracy over the headline cells. None for a study with fewer than two such cells.

    Tasks are the strata, weighted by their cells, and a case's cells are resampled together.
    """
    judges, wanted = scored.study.baseline_judges, scored.study.summary_conditions
    names = dict.fromkeys((key.task, key.question, key.condition) for key in scored.evaluation_scores)
    if len(names) < 2:
        return None
    by_id = ascending(scored.cases["case"])
    families = scored.cases["family_code"].to_numpy()[by_id]
    cells_by_task, conditions = defaultdict(list), []
    for task, question, condition in names:
        keys = [CellKey(task, question, condition, judge) for judge in judges]
        included = scored.is_headline(task) and (not wanted or condition in wanted)
        if keys and included and all(key in scored.evaluation_scores for key in keys):
            outcomes = np.column_stack([_outcomes(scored, key)[by_id] for key in keys])
            answered_by_all = ~np.isnan(outcomes).any(axis=1)
            if answered_by_all.any():
                cells_by_task[task].append((outcomes[answered_by_all], families[answered_by_all]))
                conditions.append(condition)
    if len(conditions) < 2:
        return None
    strata = [_stratum(cells, len(cells) / len(conditions)) for cells in cells_by_task.values()]
    accuracy = [
        math.fsum(weight * rows[:, i].sum() / len(rows) for rows, _, weight in strata)
        for i in range(len(judges))
    ]
    differences = []
    for i, j in combinations(range(len(judges)), 2):
        parts = [(*by_family(rows[:, j] - rows[:, i], codes), weight) for rows, codes, weight in strata]
        interval = tidy_interval(bootstrap(parts, scored.study.seed))
        differences.append(SummaryContrast(judges[i], judges[j], tidy(accuracy[j] - accuracy[i]), interval))
    return Summary(
        cells=len(conditions),
        conditions=list(dict.fromkeys(conditions)),
        accuracy=dict(zip(judges, map(tidy, accuracy), strict=True)),
        contrasts=differences,
    )


def _stratum(cells: list[tuple[Floats, Codes]], weight: float) -> tuple[Floats, Codes, float]:
    """Stack the outcomes and families of a task's cells. Families are numbered anew, as they first appear."""
    outcomes, families = map(np.concatenate, zip(*cells, strict=True))
    return outcomes, pd.factorize(families)[0], weight
