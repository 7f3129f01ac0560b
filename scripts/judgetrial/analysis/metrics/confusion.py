"""Which answers the cases of each gold label got."""

from collections.abc import Iterator

import numpy as np

from judgetrial.analysis.article.quality import SMALL_MATRIX, Confusion
from judgetrial.analysis.columns import ABSENT, places, tally
from judgetrial.analysis.metrics.base import Answers, Estimate, metric
from judgetrial.common import limits


def confusion_matrix(answers: Answers) -> Confusion | None:
    """Count the answers to each gold label. None where there is nothing to count, or labels are not classes."""
    if not answers.listed_labels:
        return None
    gold, given = answers.scores["gold"], answers.scores["prediction"]
    seen = {*tally(gold), *answers.labels}
    labels = [label for label in dict.fromkeys([*answers.shape.labels, *sorted(seen)]) if label in seen]
    if len(labels) > limits.OPTIONS:
        return None
    # The last column is for no answer.
    row, column = places(gold, labels), places(given.fillna(""), [*labels, ""])
    counted = (row != ABSENT) & (column != ABSENT)
    matrix = np.zeros((len(labels), len(labels) + 1), dtype=int)
    np.add.at(matrix, (row[counted], column[counted]), 1)
    counts, unanswered = {}, {}
    for label, (*answered, missing) in zip(labels, matrix.tolist(), strict=True):
        counts[label] = {answer: count for answer, count in zip(labels, answered, strict=True) if count}
        if missing:
            unanswered[label] = missing
    return Confusion(**answers.key._asdict(), counts=counts, unanswered=unanswered)


@metric(en="Confusion matrix", ko="혼동 행렬")
def confusion(answers: Answers) -> Iterator[Estimate]:
    """How many cases of a gold label got an answer, labelled `gold → answer`. A large matrix omits its zeros."""
    if not (matrix := confusion_matrix(answers)):
        return
    is_small = len(matrix.counts) <= SMALL_MATRIX
    for gold, given in matrix.counts.items():
        counts = dict.fromkeys(matrix.counts, 0) | given if is_small else given
        columns = [*counts.items(), ("(no answer)", matrix.unanswered.get(gold, 0))]
        cases = sum(count for _, count in columns)
        for answer, count in columns:
            if count or is_small:
                yield Estimate(float(count), None, None, cases, f"{gold} → {answer}")
