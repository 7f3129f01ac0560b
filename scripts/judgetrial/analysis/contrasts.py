"""Differences in accuracy: between judges, between conditions, and over all of a study's questions.

Development cases are left out, as they are of the verdict.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import pandas as pd

from judgetrial.analysis.article.quality import Contrast, Summary, SummaryContrast
from judgetrial.analysis.measures import paired, tidy, tidy_interval
from judgetrial.analysis.scored_study import CellKey, ScoredStudy
from judgetrial.stats.bootstrap import bootstrap
from judgetrial.stats.intervals import by_cluster


def contrasts(scored: ScoredStudy) -> Iterator[Contrast]:
    """Compare every two judges under one condition, and every two conditions of one judge, on the same cases."""
    by_question = defaultdict(list)
    for key in scored.evaluation_scores:
        by_question[key.task, key.question].append(key)
    for (task, question), keys in by_question.items():
        outcomes = _outcomes(scored, keys)
        for (i, one), (j, other) in combinations(enumerate(keys), 2):
            between_judges = one.condition == other.condition
            if not between_judges and one.judge != other.judge:
                continue
            pairs = outcomes[["case", "family_code", i, j]].dropna()
            pairs.columns = ["id", "family_code", "left", "right"]
            if between_judges:
                # Two judges pair by evaluation, and two conditions by case.
                pairs["id"] += f"__{one.condition}"
            result = paired(pairs, scored.study.seed)
            if result and between_judges:
                yield Contrast("judges", task, question, one.condition, one.judge, other.judge, result)
            elif result:
                yield Contrast(
                    "conditions", task, question, one.judge, one.condition, other.condition, result
                )


def _outcomes(scored: ScoredStudy, keys: list[CellKey]) -> pd.DataFrame:
    """A task's cases in order of id, with a column for each pass, numbered from 0: 1 if right, 0 if wrong."""
    cases = scored.cases.loc[scored.cases["task"] == keys[0].task, ["case", "family_code"]].sort_values(
        "case"
    )
    for number, key in enumerate(keys):
        correct = scored.evaluation_scores[key].set_index("case")["correct"].astype(float)
        cases[number] = correct.reindex(cases["case"]).to_numpy()
    return cases


def summary(scored: ScoredStudy) -> Summary | None:
    """Each judge's mean accuracy over the headline cells. None for a study with fewer than two such cells.

    Tasks are the strata, weighted by their cells, and a case's cells are resampled together.
    """
    judges, wanted = scored.study.baseline_judges, scored.study.summary_conditions
    names = dict.fromkeys((key.task, key.question, key.condition) for key in scored.evaluation_scores)
    if len(names) < 2:
        return None
    cells_by_task, conditions = defaultdict(list), []
    for task, question, condition in names:
        keys = [CellKey(task, question, condition, judge) for judge in judges]
        included = scored.is_headline(task) and (not wanted or condition in wanted)
        if keys and included and all(key in scored.evaluation_scores for key in keys):
            answered_by_all = _outcomes(scored, keys).dropna()
            if len(answered_by_all):
                cells_by_task[task].append(answered_by_all)
                conditions.append(condition)
    if len(conditions) < 2:
        return None
    strata = [(pd.concat(cells), len(cells) / len(conditions)) for cells in cells_by_task.values()]
    accuracy = [
        math.fsum(weight * rows[i].sum() / len(rows) for rows, weight in strata) for i in range(len(judges))
    ]
    differences = []
    for i, j in combinations(range(len(judges)), 2):
        parts = [(*by_cluster(rows[j] - rows[i], rows["family_code"]), weight) for rows, weight in strata]
        interval = tidy_interval(bootstrap(parts, scored.study.seed))
        differences.append(SummaryContrast(judges[i], judges[j], tidy(accuracy[j] - accuracy[i]), interval))
    return Summary(
        cells=len(conditions),
        conditions=list(dict.fromkeys(conditions)),
        accuracy=dict(zip(judges, map(tidy, accuracy), strict=True)),
        contrasts=differences,
    )
