"""The sets of answers that every metric is measured on."""

from collections.abc import Iterator

import pandas as pd

from judgetrial.analysis.metrics.base import Answers
from judgetrial.analysis.scored_study import PASS_COLUMNS, YES_OR_NO, CellKey, ScoredStudy
from judgetrial.scoring.cascade import routed_questions
from judgetrial.scoring.decisions import topic_name
from judgetrial.study.schema import CASCADE


def answer_sets(scored: ScoredStudy, routed: pd.DataFrame | None) -> list[Answers]:
    """Every first pass without its development cases, then the final decisions about the `routed` cases."""
    shapes = scored.tables.facts.shapes
    sets = [
        Answers(scores, shapes[key.task][key.question], key, scored)
        for key, scores in scored.evaluation_scores.items()
    ]
    if routed is not None:
        sets += _final_decisions(scored, routed)
    return sets


def _final_decisions(scored: ScoredStudy, routed: pd.DataFrame) -> Iterator[Answers]:
    """A cascade's decisions about each task, laid out as the scores of a judge named `cascade`."""
    study = scored.study
    questions = routed_questions(study, scored.tables.facts.shapes)
    shape = next(iter(questions.values()))
    gold, decision = routed["gold"], routed["decision"]
    if shape.type == "noul":
        gold, decision = (side.replace(YES_OR_NO) for side in (gold, decision))
    is_scorable = gold.notna() & decision.notna()
    status = pd.Series("pending", routed.index).mask(routed["settled"], "undecided")
    decided = routed[["case", "task", "split", "case_row", "family_code"]].assign(
        gold=gold,
        prediction=decision,
        correct=routed["right"].astype("Int64").where(is_scorable),
        status=status.mask(decision.notna(), "ok"),
    )
    for task, rows in decided.groupby("task", sort=False):
        condition = study.cascade_condition(study.all_tasks[str(task)])
        key = CellKey(str(task), topic_name(questions), condition, CASCADE)
        scores = rows.reindex(columns=scored.scores.columns.difference(PASS_COLUMNS, sort=False))
        yield Answers(scores, shape, key, scored)
