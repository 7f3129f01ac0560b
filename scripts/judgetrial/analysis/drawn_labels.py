"""Keeps the labels of a `rate` or `comparison` draw away from the measures that need a random sample."""

from dataclasses import replace

import pandas as pd

from judgetrial.analysis.scored_study import ScoredStudy, Topic
from judgetrial.common.draws import Draw

FROM_GOLD = ["gold", "correct", "level_error", "brier", "log_loss"]


def uneven_draw(scored: ScoredStudy, task: str) -> Draw | None:
    """The draw that gave a task's cases unequal chances of a label. None if there is none, or all have labels."""
    draw = scored.draw
    if not draw or draw.is_simple_random or draw.task != task or not draw.added:
        return None
    scores = scored.tables.scores
    evaluated = scores[(scores["task"] == task) & (scores["split"] != "dev")]
    return draw if evaluated["gold"].isna().any() else None


def serves(draw: Draw, topic: Topic) -> bool:
    """Whether a draw's labels can be weighted for a topic. Disagreements belong to one question and condition."""
    return draw.goal == "rate" or (draw.question, draw.condition) == (topic.name, topic.condition)


def without_drawn_labels(scored: ScoredStudy) -> ScoredStudy:
    """The study as if the cases of an uneven draw had no labels. Development cases keep those that they had before."""
    draw = uneven_draw(scored, scored.draw.task) if scored.draw else None
    if not draw:
        return scored
    tables, cases = scored.tables, scored.tables.cases
    in_scope = (cases["task"] == draw.task) & ((cases["split"] != "dev") | cases["case"].isin(draw.added))
    withheld = cases.loc[in_scope, "case"]

    def blank(frame: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
        rows = frame["case"].isin(withheld)
        return frame.assign(**{column: frame[column].mask(rows) for column in columns})

    labelled = tables.decisions[tables.decisions["case"].isin(draw.sheet)].drop_duplicates(["topic", "case"])
    return ScoredStudy(
        scored.study,
        replace(
            tables,
            scores=blank(tables.scores, FROM_GOLD),
            decisions=blank(tables.decisions, ["gold"]),
            cases=blank(cases, ["gold", "defect_gold"]),
        ),
        {str(topic): rows.set_index("case")["gold"] for topic, rows in labelled.groupby("topic")},
    )
