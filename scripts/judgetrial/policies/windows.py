"""Which window's answer stands for a run that a judge read in several."""

from collections import Counter
from collections.abc import Sequence

from judgetrial.common.answers import Answer
from judgetrial.common.records import Shape


def deciding_window(answers: Sequence[Answer], shape: Shape) -> int:
    """Choose, from each window's answer to one question, the index of the one that stands for the run.

    A window without an answer comes first, so that the run has none. A yes/no question takes the highest
    score. A rating takes the highest level, and a choice the commonest option, from the least sure window
    that gave it.
    """
    labels = [answer.label for answer in answers]
    if None in labels:
        return labels.index(None)
    if shape.type == "noul":
        return max(range(len(answers)), key=lambda i: (labels[i] == "yes", _yes_score(answers[i])))
    if shape.type == "score":
        label = max(filter(None, labels), key=shape.position)
    else:
        label = Counter(filter(None, labels)).most_common(1)[0][0]
    giving = (i for i, given in enumerate(labels) if given == label)
    return min(giving, key=lambda i: answers[i].probability or answers[i].score or 0)


def windows_differ(answers: Sequence[Answer], shape: Shape) -> bool:
    """Whether windows gave different options or levels, so that no cascade may accept one of them."""
    return shape.type != "noul" and len({answer.label for answer in answers}) > 1


def _yes_score(answer: Answer) -> float:
    return answer.probabilities["yes"] if answer.probabilities else answer.score or 0
