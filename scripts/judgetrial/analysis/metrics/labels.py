"""The metrics of answers that are labels, against gold."""

from collections.abc import Iterator

from judgetrial.analysis.measures import rate
from judgetrial.analysis.metrics.base import Answers, Estimate, from_rate, metric


@metric(en="Accuracy", ko="정확도")
def accuracy(answers: Answers) -> Iterator[Estimate]:
    """The share of answers that equal the gold label."""
    rows = answers.scorable
    yield from_rate(rate(rows["correct"], rows["family_code"]))


@metric(en="Precision", ko="정밀도")
def precision(answers: Answers) -> Iterator[Estimate]:
    """For each label, the share of the answers with that label that are right."""
    rows = answers.scorable
    for label in answers.labels:
        yield from_rate(rate(rows["correct"], rows["family_code"], rows["prediction"] == label), label)


@metric(en="Recall", ko="재현율")
def recall(answers: Answers) -> Iterator[Estimate]:
    """For each label, the share of the cases with that gold label that get it."""
    rows = answers.scorable
    for label in answers.labels:
        yield from_rate(rate(rows["correct"], rows["family_code"], rows["gold"] == label), label)
