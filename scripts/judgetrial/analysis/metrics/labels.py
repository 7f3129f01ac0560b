"""The metrics of answers that are labels, against gold."""

from collections.abc import Iterator

from judgetrial.analysis.measures import rate, tidy
from judgetrial.analysis.metrics.base import Answers, Estimate, from_rate, from_statistic, metric
from judgetrial.stats.classification import cohen_kappa, mean_f1


@metric(en="Accuracy", ko="정확도")
def accuracy(answers: Answers) -> Iterator[Estimate]:
    """The share of answers that equal the gold label."""
    rows = answers.scorable
    if len(rows):
        yield from_rate(rate(rows["correct"], rows["family_code"]))


@metric(en="Cohen's kappa", ko="코언의 카파")
def kappa(answers: Answers) -> Iterator[Estimate]:
    """How far the answers agree with gold beyond chance: 1 is always, and 0 is no more than chance."""
    if answers.labels:
        gold, given, families = answers.numbered
        yield from_statistic(cohen_kappa(gold, given, len(answers.labels), families), len(gold))


@metric(en="Macro F1", ko="매크로 F1")
def macro_f1(answers: Answers) -> Iterator[Estimate]:
    """The plain mean of the labels' F1, so that a rare label counts as much as a common one."""
    if answers.labels:
        gold, given, families = answers.numbered
        yield from_statistic(mean_f1(gold, given, len(answers.labels), families), len(gold))


@metric(en="Precision", ko="정밀도")
def precision(answers: Answers) -> Iterator[Estimate]:
    """For each label, the share of the answers with that label that are right."""
    gold, given, families = answers.numbered
    for number, label in enumerate(answers.listed_labels):
        yield from_rate(rate(gold == given, families, given == number), label)


@metric(en="Recall", ko="재현율")
def recall(answers: Answers) -> Iterator[Estimate]:
    """For each label, the share of the cases with that gold label that get it."""
    gold, given, families = answers.numbered
    for number, label in enumerate(answers.listed_labels):
        yield from_rate(rate(gold == given, families, gold == number), label)


@metric(en="F1", ko="F1")
def f1(answers: Answers) -> Iterator[Estimate]:
    """For each label, the harmonic mean of precision and recall.

    F1 rises with a plain rate, Jaccard's index: the share that is right among the cases that have the label on
    either side. So that rate's interval gives F1's.
    """
    gold, given, families = answers.numbered
    for number, label in enumerate(answers.listed_labels):
        jaccard = rate(gold == given, families, (gold == number) | (given == number))
        interval = jaccard.best_interval
        assert interval
        value, low, high = (tidy(2 * j / (1 + j)) for j in (jaccard.count / jaccard.of, *interval))
        yield Estimate(value, low, high, jaccard.of, label)
