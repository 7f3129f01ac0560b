"""How far several people agree with each other, and how far a judge agrees with them, by the same measure.

Both come from one list of every two labels that different people gave to one case. The people's kappa compares
the two. A judge's kappa puts its answer in the place of the first, so neither is helped by a majority.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from judgetrial.analysis.article.quality import MetricRow
from judgetrial.analysis.metrics.base import Answers, Estimate, from_statistic, metric
from judgetrial.analysis.scored_study import ScoredStudy
from judgetrial.common.records import PEOPLE, Shape
from judgetrial.stats.classification import cohen_kappa
from judgetrial.stats.ratings import quadratic_kappa

# More people than this are a crowd, and are reported only as a whole.
MOST_NAMED = 10


@metric(en="Kappa with a person", ko="사람과의 카파")
def rater_kappa(answers: Answers) -> Iterator[Estimate]:
    """The judge's kappa with the people's own labels: with all of them, and then with each person's."""
    votes = _answered_votes(answers)
    if votes.empty:
        return
    yield _kappa(_label_pairs(votes), "label_other", "prediction", answers.shape)
    if votes["rater"].nunique() <= MOST_NAMED:
        for rater, own in votes.groupby("rater"):
            yield _kappa(own, "label", "prediction", answers.shape)._replace(label=str(rater))


@metric(en="Kappa between people", ko="사람 사이의 카파")
def people_kappa(answers: Answers) -> Iterator[Estimate]:
    """The people's kappa with each other, on the cases that this judge answered."""
    votes = _answered_votes(answers)
    if not votes.empty:
        yield _kappa(_label_pairs(votes), "label", "label_other", answers.shape)


def people_rows(scored: ScoredStudy) -> Iterator[MetricRow]:
    """The people's kappa with each other on all cases: as a whole, and then for every two of them."""
    votes = scored.numbered(scored.tables.votes)
    for (task, question), own in votes.groupby(["task", "question"], sort=False):
        shape, pairs = scored.tables.facts.shapes[str(task)][str(question)], _label_pairs(own)
        parts = {"": pairs}
        if own["rater"].nunique() <= MOST_NAMED:
            once = pairs[pairs["rater"] < pairs["rater_other"]].groupby(["rater", "rater_other"])
            parts |= {f"{one} / {other}": part for (one, other), part in once}
        for label, part in parts.items():
            estimate = _kappa(part, "label", "label_other", shape)._replace(label=label)
            if estimate.value is not None:
                yield MetricRow(
                    judge=PEOPLE,
                    task=str(task),
                    question=str(question),
                    condition="",
                    metric=people_kappa.__name__,
                    **estimate._asdict(),
                )


def _answered_votes(answers: Answers) -> pd.DataFrame:
    """The people's labels of the cases that the judge answered, each beside its `prediction`."""
    votes, scores = answers.scored.tables.votes, answers.scores
    if votes.empty:
        return votes
    counted = scores["prediction"].notna() | answers.unanswered_are_wrong
    answered = scores.loc[counted, ["case", "prediction", "family_code"]]
    return votes[votes["question"] == answers.key.question].merge(answered, on="case")


def _label_pairs(votes: pd.DataFrame) -> pd.DataFrame:
    """Each label beside every other person's label of the same case, in `rater_other` and `label_other`."""
    pairs = votes.merge(votes[["case", "rater", "label"]], on="case", suffixes=("", "_other"))
    return pairs[pairs["rater"] != pairs["rater_other"]]


def _kappa(rows: pd.DataFrame, one: str, other: str, shape: Shape) -> Estimate:
    """The kappa between two columns of labels, with quadratic weights for ratings.

    Where `other` is missing, it disagrees with `one` as far as it can.
    """
    if rows.empty:
        return Estimate(None, None, None, 0)
    codes, labels = pd.concat([rows[one], rows[other]]).factorize(sort=True)
    left, right = np.split(codes, 2)
    families, cases = rows["family_code"].to_numpy(), rows["case"].nunique()
    if shape.type == "score":
        position = np.array([shape.position(label) for label in labels], dtype=float)
        top = len(shape.labels) - 1
        farthest = np.where(position[left] > top / 2, 0, top)
        kappa = quadratic_kappa(position[left], np.where(right < 0, farthest, position[right]), families)
    else:
        kappa = cohen_kappa(left, np.where(right < 0, len(labels), right), len(labels), families)
    return from_statistic(kappa, cases)
