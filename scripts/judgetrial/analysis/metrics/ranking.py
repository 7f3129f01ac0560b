"""The metrics of how well a judge's numbers rank the cases, wherever a threshold is then put."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from judgetrial.analysis.measures import sureness
from judgetrial.analysis.metrics.base import Answers, Estimate, from_statistic, metric
from judgetrial.analysis.scored_study import Topic
from judgetrial.stats.classification import area_under_roc
from judgetrial.stats.intervals import Floats


@metric(en="AUROC", ko="AUROC")
def auroc(answers: Answers) -> Iterator[Estimate]:
    """The chance that a yes case scores above a no case. For other questions, each label against the rest."""
    rows = answers.scorable
    if answers.shape.type == "noul":
        scores = _or_recorded(answers, rows["p_yes"].to_numpy(float), "score")
        yield from _area(rows, rows["gold"] == "yes", scores)
    elif answers.listed_labels and rows["probability"].notna().any():
        yield from _each_against_the_rest(answers)


@metric(en="AUROC of confidence, right against wrong", ko="확신도의 AUROC(정답 대 오답)")
def confidence_auroc(answers: Answers) -> Iterator[Estimate]:
    """The chance that the judge is surer of a right answer than of a wrong one, which a cascade relies on."""
    rows = answers.scorable
    yield from _area(rows, rows["correct"] == 1, _or_recorded(answers, sureness(rows), "confidence"))


def _or_recorded(answers: Answers, numbers: Floats, column: str) -> Floats:
    """These numbers of the scorable rows or, if there are none, that column of the judge's decisions."""
    if not np.isnan(numbers).all():
        return numbers
    key = answers.key
    topic = Topic(key.task, key.question, key.condition, {key.question: answers.shape})
    decisions = answers.scored.decisions(topic, key.judge)
    if decisions[column].isna().all():
        return numbers
    return decisions.set_index("case_row")[column].reindex(answers.scorable["case_row"]).to_numpy()


def _each_against_the_rest(answers: Answers) -> Iterator[Estimate]:
    """Each label's AUROC among the cases that offer it, if every answer gives every label a probability."""
    rows, known = answers.scorable[["gold", "prediction", "family_code"]], answers.scored.tables.probabilities
    known = known[known["score_row"].isin(rows.index) & known["complete"]]
    unanswered = rows["prediction"].isna()
    if known["score_row"].nunique() < (~unanswered).sum():
        return
    by_label = dict(iter(known.set_index("score_row").groupby("label")["probability"]))
    for label in answers.listed_labels:
        if label in by_label:
            scores = by_label[label].reindex(rows.index)
            offered = scores.notna() | unanswered
            yield from _area(rows[offered], rows["gold"][offered] == label, scores[offered].to_numpy(), label)


def _area(
    rows: pd.DataFrame, positive: "pd.Series[bool]", scores: Floats, label: str = ""
) -> Iterator[Estimate]:
    """The AUROC of these rows, if every answer has a score. A case without an answer is ranked worst."""
    is_positive, answered = positive.to_numpy(bool), rows["prediction"].notna().to_numpy()
    # A table may give a number only where the answer was right, and the area of those alone would mislead.
    if answered.any() and not np.isnan(scores[answered]).any():
        ranked = np.where(answered, scores, np.where(is_positive, -np.inf, np.inf))
        area = area_under_roc(is_positive, ranked, rows["family_code"].to_numpy())
        yield from_statistic(area, len(rows), label)
